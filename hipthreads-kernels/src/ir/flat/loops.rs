//! Finds a function's loops, which of them are sure to end, and which paths only panic.

use hipthreads_abi::intrinsics::GIVES_WAY;

use super::graph::{Dominators, predecessors, reaching};
use super::{Action, Exit, Function, Intrinsic, Label, Operation, Value, Variable};
use crate::collections::BitSet;
use crate::ir::{BinaryOp, UnaryOp};

/// How far a condition is taken apart. Without a bound, `a = !a` would be for ever.
const MOST_NESTED: u32 = 8;

pub struct Loop {
    pub header: Label,
    /// The blocks that go back to the header.
    pub latches: Vec<Label>,
    pub body: BitSet,
    /// The blocks that every iteration runs.
    pub every_round: BitSet,
}

pub fn find_loops(predecessors: &[Vec<Label>], dominators: &Dominators) -> Vec<Loop> {
    let at_header = |(header, sources): (Label, &Vec<Label>)| {
        let latches: Vec<Label> = sources.iter().copied().filter(|&from| from >= header).collect();
        let last = latches.iter().copied().reduce(|a, b| dominators.common(a, b))?;
        let body = reaching(predecessors, latches.iter().copied(), Some(header));
        let every_round = dominators.chain(last).take_while(|&label| label >= header).collect();
        Some(Loop { header, latches, body, every_round })
    };
    predecessors.iter().enumerate().filter_map(at_header).collect()
}

/// For each block, whether it heads a loop that might run for ever with no side effect.
pub fn unbounded_loops(function: &Function) -> Vec<bool> {
    let predecessors = predecessors(function);
    let mut unbounded = vec![false; function.blocks.len()];
    for each in find_loops(&predecessors, &Dominators::new(&predecessors)) {
        let is_kept = |call: &Intrinsic| call.is_atomic() || call.callee.has(GIVES_WAY);
        let bounds = |label: Label| {
            function.blocks[label].has_intrinsic(is_kept) || each.counts(function, label)
        };
        unbounded[each.header] = !each.every_round.iter().any(bounds);
    }
    unbounded
}

/// For each block of a finished function, whether every way on from it ends in a panic.
pub fn panicking_blocks(function: &Function) -> Vec<bool> {
    let ends_well = |&label: &Label| {
        matches!(function.blocks[label].exit, Exit::Return(_) | Exit::Unwind(Value::SUSPENDED))
    };
    let labels = 0..function.blocks.len();
    let may_end_well = reaching(&predecessors(function), labels.clone().filter(ends_well), None);
    labels.map(|label| !may_end_well.contains(label)).collect()
}

fn actions(function: &Function, label: Label) -> impl Iterator<Item = &Action> {
    function.blocks[label].instructions.iter().map(|each| &each.action)
}

impl Loop {
    /// Whether a block leaves the loop when a counter reaches a value that does not change.
    fn counts(&self, function: &Function, label: Label) -> bool {
        let Exit::Branch(condition, yes, no) = function.blocks[label].exit else { return false };
        self.is_count(function, condition, yes, no, 0)
    }

    /// The same for a branch on this condition, which may be made of others.
    fn is_count(
        &self,
        function: &Function,
        condition: Value,
        yes: Label,
        no: Label,
        depth: u32,
    ) -> bool {
        use BinaryOp::{BitAnd, Eq, Ge, Gt, Le, Lt, Ne};
        let (Value::Variable(condition), ..MOST_NESTED) = (condition, depth) else { return false };
        let part = |part, yes, no| self.is_count(function, part, yes, no, depth + 1);
        let (op, a, b) = match self.only_assignment(function, condition) {
            Some(Operation::Unary(UnaryOp::Not, inner)) => return part(inner, no, yes),
            Some(Operation::Binary(BitAnd, a, b)) if self.body.contains(yes) => {
                return part(a, yes, no) || part(b, yes, no);
            }
            Some(Operation::Binary(op, a, b)) => (op, a, b),
            _ => return false,
        };
        let when_equal = match op {
            Eq | Le | Ge => yes,
            Ne | Lt | Gt => no,
            _ => return false,
        };
        let fixed = |value| self.is_fixed(function, value);
        let steps = |value| matches!(value, Value::Variable(it) if self.steps(function, it));
        !self.body.contains(when_equal) && ((steps(a) && fixed(b)) || (steps(b) && fixed(a)))
    }

    /// Whether the loop leaves a value as it is.
    pub fn is_fixed(&self, function: &Function, value: Value) -> bool {
        !matches!(value, Value::Variable(it) if self.assignments(function, it).next().is_some())
    }

    /// Whether an integer takes every value in turn, or a pointer walks along an array.
    fn steps(&self, function: &Function, counter: Variable) -> bool {
        let mut operation = self.only_assignment(function, counter);
        if let Some(Operation::Copy(Value::Variable(next))) = operation {
            operation = self.only_assignment(function, next);
        }
        let old = match operation {
            Some(Operation::Binary(
                BinaryOp::Add | BinaryOp::Sub,
                old,
                Value::Constant(kind, 1),
            )) if !kind.scalar().is_float() => old,
            Some(Operation::Offset(old, Value::Constant(..))) => old,
            _ => return false,
        };
        let copy = Some(Operation::Copy(Value::Variable(counter)));
        matches!(old, Value::Variable(old) if old == counter || self.only_assignment(function, old) == copy)
    }

    /// Each assignment to a variable in the loop: its block, and its operation unless it is a call.
    fn assignments(
        &self,
        function: &Function,
        variable: Variable,
    ) -> impl Iterator<Item = (Label, Option<Operation>)> {
        self.body.iter().flat_map(move |label| {
            let mut by_call = None;
            let exit = &function.blocks[label].exit;
            exit.targets(|&target| by_call = by_call.or((target == variable).then_some(None)));
            let assigning =
                actions(function, label).filter(move |it| it.target() == Some(variable));
            let operations = assigning.map(|action| match *action {
                Action::Assign(_, operation) => Some(operation),
                _ => None,
            });
            operations.chain(by_call).map(move |operation| (label, operation))
        })
    }

    /// What every iteration assigns to a variable, if nothing else in the loop does.
    pub fn only_assignment(&self, function: &Function, variable: Variable) -> Option<Operation> {
        let mut assignments = self.assignments(function, variable);
        let (label, operation) = assignments.next()?;
        operation.filter(|_| self.every_round.contains(label) && assignments.next().is_none())
    }
}
