//! The function that drops a value of a given type: its destructor, then its parts in order.

use super::builder::{Builder, TypedPlace, number, read};
use super::{Flow, Glue, Translator, unexpected};
use crate::ir::types::{Scalar, TypeRef};
use crate::ir::{BinaryOp, BlockId, FunctionId, Local, Operand, Rvalue, Step, Terminator};

const CALLER: Local = Local(2);

impl Translator {
    /// Takes a pointer to the value, and the location to report a library's panic at.
    pub(super) fn drop_glue(&mut self, ty: TypeRef) -> FunctionId {
        let parameters = [self.describer.reference(ty, true), self.describer.scalar(Scalar::U32)];
        let unit = self.describer.tuple(&[]);
        self.glue(Glue::Drop(ty), "drop", &parameters, unit, |builder| builder.drop_value())
    }

    /// The glue function with this key, which `body` writes the first time.
    pub(super) fn glue(
        &mut self,
        key: Glue,
        name: &str,
        parameters: &[TypeRef],
        output: TypeRef,
        body: impl FnOnce(&mut Builder) -> Flow<()>,
    ) -> FunctionId {
        if let Some(&function) = self.glue.get(&key) {
            return function;
        }
        let function = self.reserve_function();
        self.glue.insert(key, function);
        let mut builder = Builder::new(self, None, parameters, Some(output));
        let flow = body(&mut builder);
        let body = builder.finish(name, flow);
        self.define(function, body);
        function
    }
}

impl Builder<'_> {
    fn drop_value(&mut self) -> Flow<()> {
        let value = self.deref(&self.typed_place(Local(1)), true)?;
        let error = self.scalar_local(Scalar::U64, Rvalue::Use(number(0)));
        let describer = &self.translator.describer;
        if describer.owned(value.ty).is_some() {
            self.drop_owner(&value, &read(CALLER), error)?;
        } else if describer.is_opaque(value.ty) {
            self.drop_opaque(&value, &read(CALLER), error)?;
        } else {
            self.drop_parts(&value, read(Local(1)), error, |this, part, _| {
                this.drop_despite_panic(part, &read(CALLER), error)
            })?;
        }
        let failed = self.compare(BinaryOp::Ne, read(error), number(0));
        self.when(failed, |this| this.end_block(Terminator::Unwind(read(error))))?;
        self.end_block(Terminator::Return)
    }

    /// Runs the destructor of the value at `pointer`, and then `drop_part` on each part that has one.
    /// That is told which is the last. Only in drop glue.
    pub fn drop_parts(
        &mut self,
        value: &TypedPlace,
        pointer: Operand,
        error: Local,
        drop_part: impl Fn(&mut Self, &TypedPlace, bool) -> Flow<()>,
    ) -> Flow<()> {
        let behaviour =
            self.translator.describer.behaviours.get(&value.ty).cloned().unwrap_or_default();
        if let Some(destructor) = behaviour.drop {
            let function = self.translator.function(destructor)?;
            let instance = self.translator.instance(destructor)?;
            let mut arguments = vec![pointer];
            arguments.extend(instance.tracks_caller().then(|| read(CALLER)));
            self.despite_panic(error, |this, edge| {
                this.emit_call(function, arguments, instance.output, Some(edge));
            })?;
        }
        if self.element_type(value.ty).is_some() {
            self.for_each_element(value, |this, element| drop_part(this, &element, false))
        } else if behaviour.forgets_fields {
            Ok(())
        } else {
            self.for_each_field(value, Self::needs_drop, |this, field| {
                let Some(&Step::Field { variant, index }) = field.place.path.last() else {
                    return unexpected(&field);
                };
                let later = this.fields(value, variant).split_off(index as usize + 1);
                drop_part(this, &field, !later.iter().any(|it| this.needs_drop(it.ty)))
            })
        }
    }

    /// Drops the whole of a value, and goes to `edge` if that panics.
    pub fn call_drop_glue(
        &mut self,
        typed: &TypedPlace,
        caller: &Operand,
        edge: Option<(Local, BlockId)>,
    ) {
        if self.needs_drop(typed.ty) {
            let function = self.translator.drop_glue(typed.ty);
            let (pointer, unit) = (self.borrow(typed, true).operand, self.unit().ty);
            self.emit_call(function, vec![pointer, caller.clone()], unit, edge);
        }
    }

    pub fn drop_despite_panic(
        &mut self,
        typed: &TypedPlace,
        caller: &Operand,
        error: Local,
    ) -> Flow<()> {
        self.despite_panic(error, |this, edge| this.call_drop_glue(typed, caller, Some(edge)))
    }

    /// Makes a call, and goes on even if it panics. `error` keeps the code of the first panic.
    pub fn despite_panic(
        &mut self,
        error: Local,
        call: impl FnOnce(&mut Self, (Local, BlockId)),
    ) -> Flow<()> {
        let code = self.new_local(self.locals[error.index()]);
        let (panicked, after) = (self.new_block(), self.new_block());
        call(self, (code, panicked));
        self.continue_in(Terminator::Goto(after), panicked);
        let is_first = self.compare(BinaryOp::Eq, read(error), number(0));
        self.require(is_first, true, after);
        self.assign(error.into(), Rvalue::Use(read(code)));
        self.continue_in(Terminator::Goto(after), after);
        Ok(())
    }
}
