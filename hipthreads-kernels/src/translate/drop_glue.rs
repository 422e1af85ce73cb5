//! The function that drops a value of a given type: its destructor, then its parts in order.

use super::builder::{Builder, TypedPlace, number, read};
use super::{Flow, Glue, Translator};
use crate::ir::types::{Scalar, TypeRef};
use crate::ir::{BinaryOp, BlockId, FunctionId, Local, Operand, Rvalue, Terminator};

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
        let behaviour =
            self.translator.describer.behaviours.get(&value.ty).cloned().unwrap_or_default();
        let error = self.scalar_local(Scalar::U64, Rvalue::Use(number(0)));
        if let Some(destructor) = behaviour.drop {
            let function = self.translator.function(destructor)?;
            let instance = self.translator.instance(destructor)?;
            let mut arguments = vec![read(Local(1))];
            arguments.extend(instance.tracks_caller().then(|| read(CALLER)));
            self.despite_panic(error, |this, edge| {
                this.emit_call(function, arguments, instance.output, Some(edge));
            })?;
        }
        let drop_part = |this: &mut Self, part: TypedPlace| {
            this.drop_despite_panic(&part, &read(CALLER), error)
        };
        if self.element_type(value.ty).is_some() {
            self.for_each_element(&value, drop_part)?;
        } else if !behaviour.forgets_fields {
            self.for_each_field(&value, Self::needs_drop, drop_part)?;
        }
        let failed = self.compare(BinaryOp::Ne, read(error), number(0));
        self.when(failed, |this| this.end_block(Terminator::Unwind(read(error))))?;
        self.end_block(Terminator::Return)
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
    fn despite_panic(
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
