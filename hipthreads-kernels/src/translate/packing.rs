//! Gathers what a value's boxes hold into one stream, depth first, for the host to copy.
//!
//! A large block is left out, as the host is quicker to fetch it from where it is than a lane is to
//! copy it. `bridge/parcel.rs` in `hipthreads-core` reads the stream.

use hipthreads_abi::intrinsics::Declaration;
use hipthreads_abi::records::messages::{PACKED_ALIGNMENT, PACKED_LIMIT};

use super::builder::{Builder, RETURN_VALUE, TypedPlace, number, read};
use super::{Flow, Glue};
use crate::ir::types::{Scalar, TypeRef};
use crate::ir::{BinaryOp, Intrinsic, Local, Operand, Rvalue, Terminator};

const HEAP_COPY: Declaration = Declaration::named("heap_copy");

impl Builder<'_> {
    /// Gives the size of the stream, and writes it unless the pointer `to` is null.
    pub fn pack(&mut self, value: &TypedPlace, to: Operand, pointer: TypeRef) -> Flow<Operand> {
        let to = self.store(pointer, Rvalue::Use(to));
        let size = self.scalar_local(Scalar::U64, Rvalue::Use(number(0)));
        self.pack_boxes(value, to, size)?;
        Ok(read(size))
    }

    fn pack_boxes(&mut self, typed: &TypedPlace, to: Local, size: Local) -> Flow<()> {
        let walk = |this: &mut Self, part: TypedPlace| this.pack_boxes(&part, to, size);
        if !self.holds_boxes(typed.ty) {
            Ok(())
        } else if self.translator.describer.is_box(typed.ty) {
            let parameters @ [.., word] =
                [typed.ty, self.locals[to.index()], self.locals[size.index()]];
            let function =
                self.translator
                    .glue(Glue::Pack(typed.ty), "pack", &parameters, word, |it| it.pack_block());
            let end =
                self.emit_call(function, vec![typed.operand(), read(to), read(size)], word, None);
            self.assign(size.into(), Rvalue::Use(read(end)));
            Ok(())
        } else if self.element_type(typed.ty).is_some() {
            self.for_each_element(typed, walk)
        } else {
            self.for_each_field(typed, Self::holds_boxes, walk)
        }
    }

    /// The body of the glue, which takes a box, the stream and its size so far.
    fn pack_block(&mut self) -> Flow<()> {
        let (value, to, size) =
            (self.deref(&self.typed_place(Local(1)), false)?, Local(2), Local(3));
        let word = |this: &mut Self, op, left, right| {
            read(this.scalar_local(Scalar::U64, Rvalue::Binary(op, left, right)))
        };
        let bytes = self.size_in_bytes(&value);
        let is_small = self.compare(BinaryOp::Lt, bytes.clone(), number(PACKED_LIMIT as u64));
        self.when(is_small, |this| {
            let mask = PACKED_ALIGNMENT as u64 - 1;
            let padded = word(this, BinaryOp::Add, bytes.clone(), number(mask));
            let padded = word(this, BinaryOp::BitAnd, padded, number(!mask));
            let address = read(this.scalar_local(Scalar::U64, Rvalue::Cast(read(to))));
            let writes = this.compare(BinaryOp::Ne, address, number(0));
            this.when(writes, |this| {
                let end = this.store(this.locals[to.index()], Rvalue::Offset(read(to), read(size)));
                let (byte, unit) = (this.types().scalar(Scalar::U8), this.unit().ty);
                let arguments = vec![read(end), this.first_element(&value, byte), bytes];
                let copy = Intrinsic { callee: HEAP_COPY, generics: Vec::new(), arguments };
                this.store(unit, Rvalue::Intrinsic(copy));
                Ok(())
            })?;
            this.assign(size.into(), Rvalue::Binary(BinaryOp::Add, read(size), padded));
            Ok(())
        })?;
        self.pack_boxes(&value, to, size)?;
        self.assign(RETURN_VALUE.into(), Rvalue::Use(read(size)));
        self.end_block(Terminator::Return)
    }

    /// A box of a `dyn` does not count, as the host refuses such a value before it is packed.
    fn holds_boxes(&self, ty: TypeRef) -> bool {
        let describer = &self.translator.describer;
        describer.contains(ty, &|ty| {
            describer.owned(ty).map(|(_, to)| describer.is_box(ty) && !describer.is_opaque(to))
        })
    }
}
