//! Checks one flat function.

use super::{Rule, Verdict, require};
use crate::collections::BitSet;
use crate::ir::flat::graph::{predecessors, reaching};
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::{
    Action, Address, Exit, Function, Intrinsic, Kind, Operation, Passing, Value, Variable,
};
use crate::ir::types::Layout;
use crate::ir::{BinaryOp, UnaryOp, print};

pub fn check(function: &Function, rules: &[Rule]) -> Verdict {
    let checker = Checker { function, rules };
    require!(!function.blocks.is_empty(), "it has no blocks");
    checker.distinct(&function.parameters)?;
    for (slot, &layout) in function.slots.iter().enumerate() {
        check_layout(layout).map_err(|fault| format!("s{slot}: {fault}"))?;
    }
    for (label, block) in function.blocks.iter().enumerate() {
        let at = |line: String, fault: String| format!("b{label}, `{line}`: {fault}");
        for instruction in &block.instructions {
            let action = &instruction.action;
            checker.action(action).map_err(|it| at(print::flat::action(function, action), it))?;
        }
        checker.exit(&block.exit).map_err(|it| at(print::flat::exit(function, &block.exit), it))?;
    }
    if rules.contains(&Rule::Sorted) {
        check_order(function)?;
    }
    if rules.contains(&Rule::Defined) {
        for variable in &live_variables(function)[0] {
            let is_set = function.parameters.contains(variable);
            require!(is_set, "v{variable} may be read before it is assigned");
        }
    }
    Ok(())
}

fn check_layout(Layout { size, align }: Layout) -> Verdict {
    require!(align.is_power_of_two(), "the alignment is not a power of two");
    require!(size > 0 && size.is_multiple_of(align), "the size does not suit the alignment");
    Ok(())
}

fn check_order(function: &Function) -> Verdict {
    let predecessors = predecessors(function);
    for (label, sources) in predecessors.iter().enumerate().skip(1) {
        require!(sources.iter().any(|&from| from < label), "no earlier block goes to b{label}");
        for &from in sources.iter().filter(|&&from| from > label) {
            let is_loop = reaching(&predecessors, [from].into_iter(), None).contains(label);
            require!(is_loop, "b{from} goes back to b{label}, but they are not in a loop");
        }
    }
    Ok(())
}

fn is_integer(kind: Kind) -> bool {
    kind != Kind::Pointer && kind != Kind::BOOL && !kind.scalar().is_float()
}

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(op, Eq | Ne | Lt | Le | Gt | Ge)
}

fn agree(found: Kind, wanted: Kind) -> Verdict {
    require!(found == wanted, "expected {}, found {}", print::kind(wanted), print::kind(found));
    Ok(())
}

/// The kind that an operator gives. The typed IR has the same rules.
pub fn unary(op: UnaryOp, kind: Kind) -> Verdict<Kind> {
    let also = if op == UnaryOp::Neg { kind.scalar().is_float() } else { kind == Kind::BOOL };
    require!(is_integer(kind) || also, "it does not apply to {}", print::kind(kind));
    Ok(kind)
}

pub fn binary(op: BinaryOp, left: Kind, right: Kind) -> Verdict<Kind> {
    let also = match op {
        BinaryOp::Shl | BinaryOp::Shr => {
            require!(is_integer(left) && is_integer(right), "a shift takes integers");
            return Ok(left);
        }
        _ if is_comparison(op) => return agree(right, left).map(|()| Kind::BOOL),
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => left == Kind::BOOL,
        _ => left.scalar().is_float(),
    };
    require!(is_integer(left) || also, "it does not apply to {}", print::kind(left));
    agree(right, left).map(|()| left)
}

pub fn overflows(op: BinaryOp, left: Kind, right: Kind) -> Verdict<Kind> {
    let can = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) && is_integer(left);
    require!(can, "only sums, differences and products of integers overflow");
    agree(right, left).map(|()| Kind::BOOL)
}

struct Checker<'a> {
    function: &'a Function,
    rules: &'a [Rule],
}

impl Checker<'_> {
    fn variable(&self, variable: Variable) -> Verdict<Kind> {
        require!(variable < self.function.variables.len(), "there is no v{variable}");
        Ok(self.function.variables[variable])
    }

    fn distinct(&self, variables: &[Variable]) -> Verdict {
        let mut seen = BitSet::default();
        for &variable in variables {
            self.variable(variable)?;
            require!(seen.insert(variable), "v{variable} is assigned twice at once");
        }
        Ok(())
    }

    fn kind(&self, value: Value) -> Verdict<Kind> {
        match value {
            Value::Variable(variable) => return self.variable(variable),
            Value::Constant(kind, bits) => {
                require!(bits <= kind.mask(), "the constant does not fit its kind");
            }
            Value::Slot(slot, _) => {
                require!(slot < self.function.slots.len(), "there is no s{slot}");
            }
            Value::Static(..) | Value::Undefined(_) => {}
        }
        Ok(self.function.kind_of(value))
    }

    fn expect(&self, value: Value, wanted: Kind) -> Verdict {
        agree(self.kind(value)?, wanted)
    }

    fn address(&self, address: Address) -> Verdict {
        self.expect(address.base, Kind::Pointer)
    }

    fn action(&self, action: &Action) -> Verdict {
        require!(!action.is_marker() || !self.rules.contains(&Rule::NoMarkers), "a marker is left");
        match *action {
            Action::Assign(variable, operation) => {
                let wanted = self.variable(variable)?;
                agree(self.operation(operation, wanted)?, wanted)
            }
            Action::Store(to, value) => self.kind(value).and(self.address(to)),
            Action::Move(to, from, layout) => {
                self.address(to).and(self.address(from)).and(check_layout(layout))
            }
            Action::Discard(at, _) => self.address(at),
            Action::End(slot) => self.kind(Value::Slot(slot, 0)).map(drop),
            Action::Intrinsic(ref call) => self.intrinsic(call),
        }
    }

    /// The kind that it gives, which is `wanted` if it can give that.
    fn operation(&self, operation: Operation, wanted: Kind) -> Verdict<Kind> {
        match operation {
            Operation::Copy(value) => self.kind(value),
            Operation::Unary(op, value) => unary(op, self.kind(value)?),
            Operation::Binary(op, a, b) => binary(op, self.kind(a)?, self.kind(b)?),
            Operation::Overflows(op, a, b) => overflows(op, self.kind(a)?, self.kind(b)?),
            Operation::Cast(value) => {
                let has_pointer = [self.kind(value)?, wanted].contains(&Kind::Pointer);
                require!(!has_pointer, "a cast is between scalars");
                Ok(wanted)
            }
            Operation::Reinterpret(value) => {
                require!(self.kind(value)?.size() == wanted.size(), "the sizes differ");
                Ok(wanted)
            }
            Operation::Offset(base, bytes) => {
                self.address(base.into()).and(self.expect(bytes, Kind::U64)).map(|()| Kind::Pointer)
            }
            Operation::Aligned(pointer) => self.address(pointer.into()).map(|()| Kind::Pointer),
            Operation::Load(from) => self.address(from).map(|()| wanted),
        }
    }

    fn intrinsic(&self, call: &Intrinsic) -> Verdict {
        for &(value, passing) in &call.arguments {
            let kind = self.kind(value)?;
            if passing != Passing::Plain {
                agree(kind, Kind::Pointer)?;
            }
        }
        require!(call.result.is_none() || call.destination.is_none(), "it has two results");
        self.distinct(call.result.as_slice())?;
        call.destination.map_or(Ok(()), |(to, _)| self.address(to.into()))
    }

    fn exit(&self, exit: &Exit) -> Verdict {
        for label in exit.successors() {
            require!(label < self.function.blocks.len(), "there is no b{label}");
            require!(label != 0, "nothing may jump to b0");
        }
        match exit {
            Exit::Goto(_) | Exit::Unreachable => {}
            Exit::Branch(condition, ..) => self.expect(*condition, Kind::BOOL)?,
            Exit::Switch(index, labels) => {
                require!(is_integer(self.kind(*index)?), "a switch is on an integer");
                require!(!labels.is_empty(), "it goes nowhere");
            }
            Exit::Call(call) => {
                let is_resolved = call.effects.is_some() || !self.rules.contains(&Rule::Resolved);
                require!(is_resolved, "the callee's effects are not known");
                call.arguments.iter().try_for_each(|&value| self.kind(value).map(drop))?;
                let mut targets = call.results.clone();
                if let Some((code, _)) = call.unwind {
                    agree(self.variable(code)?, Kind::U64)?;
                    targets.push(code);
                }
                let may_panic = call.effects.is_some_and(|effects| effects.panics);
                require!(!may_panic || call.unwind.is_some(), "nothing catches the callee's panic");
                self.distinct(&targets)?;
            }
            Exit::Suspend(_) => {
                require!(!self.rules.contains(&Rule::NoSuspension), "a suspension is left");
            }
            Exit::Return(values) => {
                let results = &self.function.results;
                require!(values.len() == results.len(), "expected {} results", results.len());
                values.iter().zip(results).try_for_each(|(&it, &kind)| self.expect(it, kind))?;
            }
            Exit::Unwind(code) => self.expect(*code, Kind::U64)?,
        }
        Ok(())
    }
}
