//! The operations behind `library::builtin`, which Rust itself cannot spell safely.

use std::cell::Cell;

use hipthreads_abi::intrinsics::Builtin;

use super::builder::{Builder, Value, number, read};
use super::syntax::FactId;
use super::{Flow, Instance, fail, type_in, unexpected};
use crate::describe::{Callee, Cloning, Fact};
use crate::ir::types::{Layout, Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, Operand, Rvalue, Terminator};

/// What a thread can be expected to keep in registers.
const SMALL_BYTES: usize = 128;

impl Builder<'_> {
    pub fn builtin(
        &mut self,
        instance: &Instance,
        generics: &[FactId],
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let (name, output) = (instance.header.name, instance.output);
        let generic =
            || generics.first().map_or_else(|| unexpected(&name), |it| Ok(instance.fact(*it)));
        let arguments: Vec<Value> =
            arguments.into_iter().map(|value| self.release(value)).collect();
        let operand = |index: usize| arguments[index].operand.clone();
        let Some(builtin) = Builtin::find(name) else { return unexpected(&name) };
        let value = match builtin {
            Builtin::SizeOf => {
                Rvalue::Use(number(self.types().layout(type_in(generic()?)?).size as u64))
            }
            Builtin::AlignOf => {
                Rvalue::Use(number(self.types().layout(type_in(generic()?)?).align as u64))
            }
            Builtin::SizeOfValue => {
                let value = self.pointee(arguments[0].clone())?;
                Rvalue::Use(self.size_of_value(&value)?)
            }
            Builtin::WithAddress if self.types().layout(output) == Layout::POINTER => {
                Rvalue::Cast(operand(1))
            }
            Builtin::WithAddress => {
                let length = self.scalar_local(Scalar::U64, Rvalue::Length(operand(0)));
                Rvalue::SlicePointer(operand(1), read(length))
            }
            Builtin::TypeNumber => {
                Rvalue::Use(Operand::Scalar(Scalar::U32, type_in(generic()?)?.0.into()))
            }
            Builtin::NeedsDrop => Rvalue::Use(Operand::Scalar(
                Scalar::Bool,
                self.needs_drop(type_in(generic()?)?).into(),
            )),
            Builtin::AssumeNeedsDrop if self.needs_drop(type_in(generic()?)?) => {
                return Ok(self.unit());
            }
            Builtin::IsInteger => {
                let scalar = self.as_scalar(type_in(generic()?)?);
                let holds = |it: Scalar| it != Scalar::Bool && !it.is_float() && it.size() <= 8;
                return Ok(self.scalar(Scalar::Bool, scalar.is_some_and(holds).into()));
            }
            Builtin::IsSmallAndFrozen => {
                let (ty, describer) = (type_in(generic()?)?, &self.translator.describer);
                let may_change =
                    |ty| describer.is(ty, |it| it.interior_mutability || it.is_compiled);
                let holds = describer.types.layout(ty).size <= SMALL_BYTES
                    && !describer.contains(ty, &|part| may_change(part).then_some(true));
                return Ok(self.scalar(Scalar::Bool, holds.into()));
            }
            Builtin::CallerLocation => Rvalue::Use(self.reported_location()),
            Builtin::Uninit | Builtin::Forget => Rvalue::Use(Operand::Undefined(output)),
            Builtin::Transmute if arguments[0].ty == output => Rvalue::Use(operand(0)),
            Builtin::Transmute => {
                if self.types().layout(arguments[0].ty).size != self.types().layout(output).size {
                    return fail("a transmute changes the size of its value");
                }
                Rvalue::Transmute(operand(0))
            }
            Builtin::Cast => Rvalue::Cast(operand(0)),
            Builtin::Length => Rvalue::Length(operand(0)),
            Builtin::SliceFromParts => Rvalue::SlicePointer(operand(0), operand(1)),
            Builtin::Offset => Rvalue::Offset(operand(0), operand(1)),
            Builtin::AddressOf | Builtin::Deref => {
                Rvalue::AddressOf(self.pointee(arguments[0].clone())?.place)
            }
            Builtin::Read => Rvalue::Use(self.pointee(arguments[0].clone())?.operand()),
            Builtin::CloneOfCopy => match self.written_clone(output)? {
                Some(clone) => return self.call_values(clone, arguments),
                None => Rvalue::Use(self.pointee(arguments[0].clone())?.operand()),
            },
            Builtin::Write => {
                let target = self.pointee(arguments[0].clone())?;
                self.assign(target.place, Rvalue::Use(operand(1)));
                return Ok(self.unit());
            }
            Builtin::DropInPlace => {
                let target = self.pointee(arguments[0].clone())?;
                self.drop_now(target.place);
                return Ok(self.unit());
            }
            Builtin::Discriminant => {
                let subject = self.pointee(arguments[0].clone())?;
                return self.discriminant(&subject, output);
            }
            Builtin::Pack => {
                let value = self.pointee(arguments[0].clone())?;
                Rvalue::Use(self.pack(&value, operand(1), arguments[1].ty)?)
            }
            Builtin::ThreadSlot => self.thread_local(type_in(generic()?)?, output),
            Builtin::Suspend => {
                let next = self.new_block();
                self.continue_in(Terminator::Suspend(next), next);
                return Ok(self.unit());
            }
            Builtin::ResumeUnwind => return self.unwind(operand(0)),
            Builtin::Unreachable | Builtin::AssumeNeedsDrop => {
                return self.end_block(Terminator::Unreachable);
            }
            Builtin::Attempt => Rvalue::Use(self.attempt(arguments[0].clone())?),
            Builtin::RunBody => {
                let &Fact::Body(body) = generic()? else { return unexpected(&name) };
                let tuple = self.materialize(arguments[0].clone(), None);
                return self.call_with_tuple(body, &tuple);
            }
            Builtin::WrappingAdd => Rvalue::Binary(BinaryOp::Add, operand(0), operand(1)),
            Builtin::WrappingSub => Rvalue::Binary(BinaryOp::Sub, operand(0), operand(1)),
            Builtin::WrappingMul => Rvalue::Binary(BinaryOp::Mul, operand(0), operand(1)),
            Builtin::WrappingShl => Rvalue::Binary(BinaryOp::Shl, operand(0), operand(1)),
            Builtin::WrappingShr => Rvalue::Binary(BinaryOp::Shr, operand(0), operand(1)),
            Builtin::AddOverflows => Rvalue::Overflows(BinaryOp::Add, operand(0), operand(1)),
            Builtin::SubOverflows => Rvalue::Overflows(BinaryOp::Sub, operand(0), operand(1)),
            Builtin::MulOverflows => Rvalue::Overflows(BinaryOp::Mul, operand(0), operand(1)),
        };
        Ok(self.temporary(output, value))
    }

    /// The `clone` of a `Copy` type, or `None` if that only copies it.
    fn written_clone(&self, ty: TypeRef) -> Flow<Option<Callee>> {
        let describer = &self.translator.describer;
        let cloning = |ty| describer.behaviours.get(&ty).map_or(Cloning::Fields, |it| it.clone);
        if let Cloning::Written(clone) = cloning(ty) {
            return Ok(Some(clone));
        }
        let culprit = Cell::new(ty);
        let does_more = describer.contains(ty, &|part| {
            culprit.set(part);
            match cloning(part) {
                Cloning::Fields => None,
                Cloning::Copies => Some(false),
                Cloning::Written(_) | Cloning::Unknown => Some(true),
            }
        });
        match &describer.types[culprit.get()] {
            Type::Struct { name, .. } | Type::Enum { name, .. } if does_more => fail(format!(
                "a `Copy` bound does not give the `Clone` of `{name}`: put `#[device]` on its derive or `impl`, and add `Clone` to the bound"
            )),
            _ => Ok(None),
        }
    }

    /// Calls a closure, and gives the error code of its panic or 0.
    fn attempt(&mut self, closure: Value) -> Flow<Operand> {
        let closure = self.materialize(closure, None);
        let Some((function, output)) = self.closure_function(closure.ty) else {
            return unexpected(&closure);
        };
        let environment = self.borrow(&closure, true).operand;
        let (code, after) =
            (self.scalar_local(Scalar::U64, Rvalue::Use(number(0))), self.new_block());
        self.emit_call(function, vec![environment], output, Some((code, after)));
        self.continue_in(Terminator::Goto(after), after);
        Ok(read(code))
    }
}
