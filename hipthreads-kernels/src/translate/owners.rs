//! Makes and drops `Box`, `Rc` and their kin.

use hipthreads_describe::describe::pointers::{Hold, Owner, TAIL_OFFSET};

use super::builder::{Builder, TypedPlace, Value, number, read};
use super::dispatch::Operation;
use super::scope::Hint;
use super::{Flow, unexpected};
use crate::describe::Callee;
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, Local, Operand, Rvalue, Step, Terminator};

impl Builder<'_> {
    /// What the context of `Box::new(value)` wants from the value.
    pub fn hint_inside(&self, hint: Hint) -> Hint {
        let to = hint.ty.and_then(|ty| self.translator.describer.owned(ty)).map(|(_, to)| to);
        Hint::UNCOERCED.with_type(to.filter(|to| !matches!(self.shape(*to), Type::Slice(_))))
    }

    /// Moves a value to the heap. It is dropped if there is no memory.
    pub fn new_owner(&mut self, owner: Owner, value: Value) -> Flow<Value> {
        let bytes = self.types().layout(value.ty).size;
        let bytes = self.scalar(Scalar::U64, bytes as u128);
        let address = self.call_values(owner.allocate, vec![bytes])?;
        let ty = self.translator.describer.owner(owner, value.ty);
        let pointer = self.store(ty, Rvalue::Cast(address.operand));
        let (target, value) =
            (self.typed_place(pointer).then(Step::Deref, value.ty), self.release(value));
        self.assign(target.place, Rvalue::Use(value.operand));
        Ok(self.temporary_in(pointer))
    }

    /// The address of a value of any type, as a `*mut u8`.
    pub fn address(&mut self, value: &TypedPlace) -> Operand {
        let byte = self.types().scalar(Scalar::U8);
        self.first_element(value, byte)
    }

    /// How many bytes a value takes, which may be unsized.
    pub fn size_of_value(&mut self, value: &TypedPlace) -> Flow<Operand> {
        let size = number(self.types().layout(value.ty).size as u64);
        let size = if let Some(tail) = self.tail_of(value) {
            Rvalue::Binary(BinaryOp::Add, self.size_of_value(&tail)?, number(TAIL_OFFSET as u64))
        } else if self.translator.describer.is_opaque(value.ty) {
            let word = self.types().scalar(Scalar::U64);
            return Ok(read(self.dispatch_on(value, Operation::Size, Vec::new(), word, None)));
        } else if matches!(self.shape(value.ty), Type::Slice(_)) {
            Rvalue::Binary(BinaryOp::Mul, size, self.length(value))
        } else {
            return Ok(size);
        };
        Ok(read(self.scalar_local(Scalar::U64, size)))
    }

    /// The value in an unsized cell.
    pub fn tail_of(&mut self, cell: &TypedPlace) -> Option<TypedPlace> {
        let tail = self.translator.describer.tail(cell.ty)?;
        let (start, length) = (self.address(cell), self.length(cell));
        let byte = self.types().scalar(Scalar::U8);
        let (thin, wide) = (self.types().pointer(byte, true), self.types().pointer(tail, true));
        let start = self.store(thin, Rvalue::Offset(start, number(TAIL_OFFSET as u64)));
        let pointer = self.store(wide, Rvalue::SlicePointer(read(start), length));
        Some(self.typed_place(pointer).then(Step::Deref, tail))
    }

    /// Calls one of an owner's functions that cannot panic.
    fn call_for_owner(
        &mut self,
        callee: Callee,
        mut arguments: Vec<Operand>,
        caller: &Operand,
    ) -> Flow<Operand> {
        let (function, instance) =
            (self.translator.function(callee)?, self.translator.instance(callee)?);
        arguments.push(caller.clone());
        Ok(read(self.emit_call(function, arguments, instance.output, None)))
    }

    /// Gives back the memory of an owner whose value is gone.
    pub fn free_owner(&mut self, pointer: &TypedPlace, caller: &Operand) -> Flow<()> {
        let Some((owner, to)) = self.translator.describer.owned(pointer.ty) else {
            return unexpected(pointer);
        };
        let value = pointer.then(Step::Deref, to);
        let arguments = vec![self.address(&value), self.size_of_value(&value)?];
        self.call_for_owner(owner.free, arguments, caller).map(drop)
    }

    /// The glue of an owner. Where the value's last part is another such owner, as in a list, it goes
    /// round a loop, and so needs no memory.
    pub fn drop_owner(&mut self, first: &TypedPlace, caller: &Operand, error: Local) -> Flow<()> {
        let Some((owner, to)) = self.translator.describer.owned(first.ty) else {
            return unexpected(first);
        };
        let [current, next] = [(); 2].map(|()| self.store(first.ty, Rvalue::Use(first.operand())));
        let (head, after) = (self.new_block(), self.new_block());
        self.continue_in(Terminator::Goto(head), head);
        let has_next =
            self.scalar_local(Scalar::Bool, Rvalue::Use(Operand::Scalar(Scalar::Bool, 0)));
        let pointer = self.typed_place(current);
        let value = pointer.then(Step::Deref, to);
        let address = self.address(&value);
        let is_last = self.call_for_owner(owner.release, vec![address], caller)?;
        self.require(is_last, true, after);
        if owner.hold != Hold::Weak {
            self.drop_all_but_link(&value, (next, has_next), caller, error)?;
        }
        self.free_owner(&pointer, caller)?;
        self.require(read(has_next), true, after);
        self.assign(current.into(), Rvalue::Use(read(next)));
        self.continue_in(Terminator::Goto(head), after);
        Ok(())
    }

    /// Drops a value, except that a last part of the type of `next` is moved there.
    fn drop_all_but_link(
        &mut self,
        value: &TypedPlace,
        link @ (next, has_next): (Local, Local),
        caller: &Operand,
        error: Local,
    ) -> Flow<()> {
        let wanted = self.locals[next.index()];
        if value.ty == wanted {
            self.assign(next.into(), Rvalue::Use(value.operand()));
            self.assign(has_next.into(), Rvalue::Use(Operand::Scalar(Scalar::Bool, 1)));
            return Ok(());
        }
        if !self.holds(value.ty, wanted) {
            return self.drop_despite_panic(value, caller, error);
        }
        let pointer = self.borrow(value, true).operand;
        self.drop_parts(value, pointer, error, |this, part, is_last| match is_last {
            true => this.drop_all_but_link(part, link, caller, error),
            false => this.drop_despite_panic(part, caller, error),
        })
    }

    fn holds(&self, whole: TypeRef, part: TypeRef) -> bool {
        self.translator.describer.contains(whole, &|ty| (ty == part).then_some(true))
    }

    /// The glue of a `dyn`, or of an unsized cell.
    pub fn drop_opaque(&mut self, value: &TypedPlace, caller: &Operand, error: Local) -> Flow<()> {
        if let Some(tail) = self.tail_of(value) {
            return self.drop_despite_panic(&tail, caller, error);
        }
        let (unit, location) = (self.unit().ty, self.types().scalar(Scalar::U32));
        let caller = Value { operand: caller.clone(), ty: location };
        self.despite_panic(error, |this, edge| {
            this.dispatch_on(value, Operation::Drop, vec![caller], unit, Some(edge));
        })
    }
}
