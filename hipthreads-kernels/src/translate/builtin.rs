//! The operations behind `library::builtin`, which Rust itself cannot spell safely.

use super::builder::{Builder, Value, number, read};
use super::syntax::FactId;
use super::{Flow, Instance, fail, type_in, unexpected};
use crate::describe::Fact;
use crate::ir::{BinaryOp, Operand, Rvalue, Terminator};
use crate::types::Scalar;

fn unchecked_operator(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "wrapping_add" | "add_overflows" => BinaryOp::Add,
        "wrapping_sub" | "sub_overflows" => BinaryOp::Sub,
        "wrapping_mul" | "mul_overflows" => BinaryOp::Mul,
        "wrapping_shl" => BinaryOp::Shl,
        "wrapping_shr" => BinaryOp::Shr,
        _ => return None,
    })
}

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
        let value = match name {
            "size_of" => Rvalue::Use(number(self.types().layout(type_in(generic()?)?).size as u64)),
            "align_of" => {
                Rvalue::Use(number(self.types().layout(type_in(generic()?)?).align as u64))
            }
            "needs_drop" => Rvalue::Use(Operand::Scalar(
                Scalar::Bool,
                self.needs_drop(type_in(generic()?)?).into(),
            )),
            "assume_needs_drop" if self.needs_drop(type_in(generic()?)?) => return Ok(self.unit()),
            "caller_location" => Rvalue::Use(self.reported_location()),
            "uninit" | "forget" => Rvalue::Use(Operand::Undefined(output)),
            "transmute" if arguments[0].ty == output => Rvalue::Use(operand(0)),
            "transmute" => {
                if self.types().layout(arguments[0].ty).size != self.types().layout(output).size {
                    return fail("a transmute changes the size of its value");
                }
                Rvalue::Transmute(operand(0))
            }
            "cast" => Rvalue::Cast(operand(0)),
            "length" => Rvalue::Length(operand(0)),
            "slice_from_parts" => Rvalue::SlicePointer(operand(0), operand(1)),
            "offset" => Rvalue::Offset(operand(0), operand(1)),
            "address_of" | "deref" => Rvalue::AddressOf(self.pointee(arguments[0].clone())?.place),
            "read" => Rvalue::Use(self.pointee(arguments[0].clone())?.operand()),
            "write" => {
                let target = self.pointee(arguments[0].clone())?;
                self.assign(target.place, Rvalue::Use(operand(1)));
                return Ok(self.unit());
            }
            "drop_in_place" => {
                let target = self.pointee(arguments[0].clone())?;
                self.drop_now(target.place);
                return Ok(self.unit());
            }
            "discriminant" => {
                let subject = self.pointee(arguments[0].clone())?;
                return self.discriminant(&subject, output);
            }
            "thread_slot" => self.thread_local(type_in(generic()?)?, output),
            "suspend" => {
                let next = self.new_block();
                self.continue_in(Terminator::Suspend(next), next);
                return Ok(self.unit());
            }
            "resume_unwind" => return self.unwind(operand(0)),
            "unreachable" | "assume_needs_drop" => return self.end_block(Terminator::Unreachable),
            "attempt" => Rvalue::Use(self.attempt(arguments[0].clone())?),
            "run_body" => {
                let &Fact::Body(body) = generic()? else { return unexpected(&name) };
                let tuple = self.materialize(arguments[0].clone(), None);
                return self.call_with_tuple(body, &tuple);
            }
            _ => match unchecked_operator(name) {
                Some(op) if name.ends_with("overflows") => {
                    Rvalue::Overflows(op, operand(0), operand(1))
                }
                Some(op) => Rvalue::Binary(op, operand(0), operand(1)),
                None => return unexpected(&name),
            },
        };
        Ok(self.temporary(output, value))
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
