//! Calls and landing pads.

use super::body::{Body, missing};
use super::code::{Callee, Exit, Kind, Operand};
use super::data::Number;
use super::leaves::{Leaf, Lowered, Refusal, kinds};
use super::program::Class;
use crate::llvm::{self, OF_FUNCTION, Value, opcode, type_kind, value_kind};

impl Body<'_> {
    pub fn call(&mut self, call: Value) -> Lowered<()> {
        let callee = call.callee();
        let results = match callee.kind() {
            value_kind::ASSEMBLY => self.assembly(call)?,
            value_kind::FUNCTION if callee.is_declaration() => {
                self.outside(call, &callee.name())?
            }
            value_kind::FUNCTION => self.direct(call, callee)?,
            _ => self.indirect(call)?,
        };
        self.define(call, results);
        if call.is(opcode::INVOKE) {
            let next = self.edge(call.successor(0))?;
            self.code.end(Exit::Goto(next));
        }
        Ok(())
    }

    pub fn arguments(&mut self, call: Value) -> Lowered<Vec<Operand>> {
        let all: Lowered<Vec<_>> = call.arguments().into_iter().map(|it| self.value(it)).collect();
        Ok(all?.concat())
    }

    fn results(&self, call: Value) -> Lowered<Vec<Kind>> {
        Ok(kinds(&self.leaves(call.ty())?))
    }

    /// Where a panic in a call goes.
    fn unwind_edge(&mut self, call: Value) -> Lowered<Option<(Operand, usize)>> {
        if call.is(opcode::INVOKE) {
            return Ok(Some((self.unwinding, self.edge(call.successor(1))?)));
        }
        // LLVM does not know that a recursion or a wait can run out of memory.
        let (callee, never) = (call.callee(), llvm::attribute("nounwind"));
        let by_callee =
            callee.kind() == value_kind::FUNCTION && callee.attribute(OF_FUNCTION, never).is_some();
        if !self.program.needs.threads
            || !by_callee && call.call_attribute(OF_FUNCTION, never).is_none()
        {
            return Ok(None);
        }
        let hook = self.program.hook("cannot_unwind");
        let (from, code) = (self.code.current, &mut self.code);
        let &mut (pad, _) = self.last_calls.entry((hook, None)).or_insert_with(|| {
            let pad = code.block();
            code.current = pad;
            code.call(Callee::Function(hook), &[], &[], None);
            (pad, Vec::new())
        });
        code.current = from;
        Ok(Some((self.unwinding, pad)))
    }

    /// Calls a function for an instruction.
    pub fn call_for(
        &mut self,
        call: Value,
        callee: Callee,
        arguments: &[Operand],
        results: &[Kind],
    ) -> Lowered<Vec<Operand>> {
        let unwind = self.unwind_edge(call)?;
        Ok(self.code.call(callee, arguments, results, unwind))
    }

    fn direct(&mut self, call: Value, callee: Value) -> Lowered<Vec<Operand>> {
        if call.called_type() != callee.value_type() {
            return Err(Refusal(format!(
                "a call to `{}` with other parameters than its own",
                callee.name()
            )));
        }
        let (arguments, results) = (self.arguments(call)?, self.results(call)?);
        self.program.sites.call(self.function, call, callee);
        let index = self.program.function(callee);
        if callee.attribute(OF_FUNCTION, llvm::attribute("noreturn")).is_some()
            && results.is_empty()
        {
            return self.leave_by(call, index, &arguments).map(|()| Vec::new());
        }
        self.call_for(call, Callee::Function(index), &arguments, &results)
    }

    /// Calls a function that never returns. A call costs far more code than a jump, so all that unwind alike share one.
    fn leave_by(&mut self, call: Value, callee: usize, arguments: &[Operand]) -> Lowered<()> {
        let (unwind, from) = (self.unwind_edge(call)?, self.code.current);
        let code = &mut self.code;
        let (label, parameters) =
            self.last_calls.entry((callee, unwind.map(|it| it.1))).or_insert_with(|| {
                let parameters = Vec::from_iter(arguments.iter().map(|it| code.local(it.kind())));
                let label = code.block();
                code.current = label;
                code.call(Callee::Function(callee), &parameters, &[], unwind);
                (label, parameters)
            });
        code.current = from;
        parameters.iter().zip(arguments).for_each(|(&to, &from)| code.assign(to, "use", &[from]));
        code.end(Exit::Goto(*label));
        code.current = code.block();
        Ok(())
    }

    fn indirect(&mut self, call: Value) -> Lowered<Vec<Operand>> {
        let (pointer, arguments, results) =
            (self.value(call.callee())?, self.arguments(call)?, self.results(call)?);
        let class =
            Class { signature: call.called_type(), offset: self.place_in_table(call.callee()) };
        let given: Vec<Kind> = arguments.iter().map(|it| it.kind()).collect();
        let dispatcher = self.program.dispatcher(class, &given, &results);
        self.call_for(call, Callee::Function(dispatcher), &[pointer, arguments].concat(), &results)
    }

    /// rustc marks the loads from a `dyn`'s table as invariant, and no others.
    fn place_in_table(&self, pointer: Value) -> Option<u64> {
        const NAME: &str = "invariant.load";
        let invariant =
            self.program.module.context().metadata_kind(NAME.as_ptr().cast(), NAME.len() as u32);
        if !pointer.is(opcode::LOAD) || pointer.metadata(invariant).is_none() {
            return None;
        }
        // Without a step from the table, the address could still be one of several places in it.
        let address = pointer.operand(0);
        if address.is(opcode::ELEMENT_ADDRESS) {
            let [(Some(index), scale)] = self.program.steps(address)[..] else { return None };
            return (index.kind() == value_kind::INTEGER && is_whole(address.operand(0)))
                .then(|| index.word().wrapping_mul(scale));
        }
        is_whole(address).then_some(0)
    }

    /// Assembly that is left is empty, and gives back what it is given.
    fn assembly(&mut self, call: Value) -> Lowered<Vec<Operand>> {
        let ((text, constraints), results) = (call.callee().assembly(), self.leaves(call.ty())?);
        if call.is(opcode::INVOKE) {
            return Err(Refusal(format!("the assembly `{text}`")));
        }
        let inputs: Vec<&str> =
            constraints.split(',').filter(|it| !it.starts_with(['=', '~'])).collect();
        let (mut outputs, parts) =
            (Vec::new(), call.ty().parts().filter(|_| call.ty().kind() == type_kind::STRUCT));
        for (index, ty) in
            parts.unwrap_or(vec![call.ty()]).into_iter().enumerate().take(results.len())
        {
            let tied = inputs
                .iter()
                .position(|it| it.parse() == Ok(index))
                .map(|at| call.operand(at as u32));
            let source = tied.unwrap_or(ty.zero());
            let (values, from, to) =
                (self.value(source)?, self.leaves(source.ty())?, self.leaves(ty)?);
            outputs.extend(self.repack(&values, &from, &to));
        }
        Ok(outputs)
    }

    /// A call to a function that the bitcode lacks.
    fn outside(&mut self, call: Value, name: &str) -> Lowered<Vec<Operand>> {
        let standing_in = self.program.module.function(&format!("device:{name}"));
        if let Some(function) = standing_in.filter(|it| it.value_type() == call.called_type()) {
            return self.direct(call, function);
        }
        if let Some(results) = self.intrinsic(call, name)? {
            return Ok(results);
        }
        let (arguments, results) = (self.arguments(call)?, self.results(call)?);
        match name.split_once(':') {
            Some(("intrinsic", name)) => {
                Ok(vec![self.code.intrinsic(results.first().copied(), name, &[], &arguments)])
            }
            Some(("service", name)) => {
                self.call_for(call, Callee::Service(name.into()), &arguments, &results)
            }
            Some(("builtin", name)) => {
                self.builtin(call, name, &arguments).map(|result| vec![result])
            }
            _ => Err(missing(call.callee())),
        }
    }

    fn builtin(&mut self, call: Value, name: &str, arguments: &[Operand]) -> Lowered<Operand> {
        Ok(match name {
            "unwind" => {
                match self.unwind_edge(call)? {
                    Some((word, pad)) => {
                        self.code.assign(word, "use", arguments);
                        self.code.end(Exit::Goto(pad));
                    }
                    None => self.code.end(Exit::Unwind(arguments[0])),
                }
                self.code.current = self.code.block();
                arguments[0]
            }
            "create_thread" => self.code.compute(Kind::WORD, "thread", arguments),
            "thread_slot" => self.code.compute(Kind::POINTER, "slot", &[]),
            "locals_template" => self.in_data(self.program.image.locals_start),
            "locals_size" => Operand::word(self.program.image.locals_size),
            "locals_align" => Operand::word(self.program.image.locals_align),
            "entropy" => self.in_data(0),
            _ => return Err(missing(call.callee())),
        })
    }

    /// Gives the exception, and a number that Rust never reads.
    pub fn land(&mut self, pad: Value) -> Vec<Operand> {
        let catches = (0..pad.clause_count())
            .any(|index| pad.clause(index).ty().kind() == type_kind::POINTER);
        // What leaves the module is caught only if it is an exception already.
        if catches && self.program.needs.exceptions && self.function.name() != "hook:escape" {
            let (word, caught) =
                (self.code.compute(Kind::WORD, "use", &[self.unwinding]), self.code.block());
            self.code.call(
                Callee::Function(self.program.hook("catch")),
                &[word],
                &[],
                Some((self.unwinding, caught)),
            );
            self.code.current = caught;
            let low_bits = self.code.with("BitAnd", self.unwinding, 15);
            let is_exception = self.code.with("Eq", low_bits, 0);
            let (after, lost) = self.code.branch(is_exception);
            self.code.current = lost;
            self.code.call(Callee::Function(self.program.hook("cannot_unwind")), &[], &[], None);
            self.code.current = after;
        }
        vec![
            self.code.cast(self.unwinding, Kind::POINTER),
            self.constant(Number { bits: 0, bases: 0 }, Leaf::integer(32)),
        ]
    }
}

/// Whether a pointer to a table is to its start, as far as LLVM's own changes go.
fn is_whole(table: Value) -> bool {
    let mut pending = vec![table];
    let mut seen = std::collections::HashSet::from([table]);
    while let Some(value) = pending.pop() {
        if value.is(opcode::ELEMENT_ADDRESS) || value.kind() == value_kind::EXPRESSION {
            return false;
        }
        if value.is(opcode::PHI) || value.is(opcode::SELECT) {
            pending.extend(value.operands().into_iter().filter(|&it| seen.insert(it)));
        }
    }
    true
}
