//! The code that finds out whether the next rounds of a loop pass all their checks.
//!
//! It works out the first, the second and the last of them on copies of the variables.

use std::collections::BTreeMap;

use super::Step;
use super::trends::{Trend, Trends};
use crate::ir::BinaryOp::{self, Add, Eq, Lt, Mul, Ne, Sub};
use crate::ir::flat::{Action, Exit, Function, Kind, Label, Operation, Value, Variable};
use crate::ir::types::Scalar;

/// What stands for each variable that a round has changed.
type Copies = BTreeMap<Variable, Value>;
/// The inputs of each step of one round.
type Inputs = Vec<Vec<Value>>;

/// Adds a guard for so many rounds, and returns its first block.
pub fn guard(
    function: &mut Function,
    round: &[Step],
    trends: &Trends,
    rounds: u32,
    [passed, failed]: [Label; 2],
) -> Label {
    let start = function.block(Vec::new(), Exit::Unreachable);
    let mut guard = Guard { function, round, trends, label: start, failed };
    let mut before = Copies::new();
    let settles = !trends.settling.is_empty();
    if settles {
        guard.work_out(&mut before, true);
    }
    let distance = rounds - 1 - u32::from(settles);
    let mut after = before.clone();
    let first = guard.work_out(&mut after, true);
    let second = guard.work_out(&mut after.clone(), false);
    for &counter in &trends.counters {
        let old = before.get(&counter).copied().unwrap_or(Value::Variable(counter));
        let last = guard.extend(old, after[&counter], distance);
        after.insert(counter, last);
    }
    let last = guard.work_out(&mut after, true);
    guard.require_straight_lines([&first, &second, &last], distance);
    guard.function.blocks[guard.label].exit = Exit::Goto(passed);
    start
}

struct Guard<'a> {
    function: &'a mut Function,
    round: &'a [Step],
    trends: &'a Trends,
    /// The block that is being filled.
    label: Label,
    failed: Label,
}

impl Guard<'_> {
    /// A division or a load is reached only past the checks before it, as in the loop. Those of a
    /// round that is not checked are fixed, so they have been reached already.
    fn work_out(&mut self, copies: &mut Copies, checks: bool) -> Inputs {
        let mut inputs = vec![Vec::new(); self.round.len()];
        for (index, step) in self.round.iter().enumerate() {
            let copied = |value: Value| match value {
                Value::Variable(variable) => copies.get(&variable).copied().unwrap_or(value),
                _ => value,
            };
            match *step {
                Step::Check { condition, expected, .. } if checks => {
                    self.require(copied(condition), expected)
                }
                Step::Do(ref instruction) if self.trends.steps[index].0 != Trend::Unknown => {
                    let mut action = instruction.action.clone();
                    action.values_mut(|value| *value = copied(*value));
                    action.values(|&value| inputs[index].push(value));
                    let Some(target) = action.target_mut() else { continue };
                    let copy = self.function.variable(self.function.variables[*target]);
                    copies.insert(std::mem::replace(target, copy), Value::Variable(copy));
                    self.function.push(self.label, action);
                }
                _ => {}
            }
        }
        inputs
    }

    /// Requires that nothing wraps that is tested or widened, and that unequal numbers do not cross.
    fn require_straight_lines(&mut self, [first, second, last]: [&Inputs; 3], distance: u32) {
        let mut seen = Vec::new();
        for (index, step) in self.round.iter().enumerate() {
            let (trend, ref moves) = self.trends.steps[index];
            let Step::Do(instruction) = step else { continue };
            let Action::Assign(target, operation) = instruction.action else { continue };
            let widens = matches!(operation, Operation::Cast(from)
                if self.function.kind_of(from).size() < self.function.variables[target].size());
            if trend != Trend::Test && !(trend.moves() && widens) {
                continue;
            }
            for input in (0..moves.len()).filter(|&input| moves[input]) {
                let values = [first, second, last].map(|round| round[index][input]);
                if !seen.contains(&values) {
                    seen.push(values);
                    self.require_no_wrap(values, distance);
                }
                // A product can be too low at first, then fit, and then be too high.
                if let Operation::Overflows(Mul, ..) = operation {
                    let zero = Value::Constant(self.function.kind_of(values[0]), 0);
                    self.require_same_order([values[0], zero], [values[2], zero]);
                }
            }
            if let Operation::Binary(Eq | Ne, ..) = operation {
                let [early, late] = [first, last].map(|it| [it[index][0], it[index][1]]);
                self.require_same_order(early, late);
            }
        }
    }

    fn require_same_order(&mut self, early: [Value; 2], late: [Value; 2]) {
        let [early, late] = [early, late].map(|[left, right]| self.test(Lt, left, right));
        let same = self.test(Eq, early, late);
        self.require(same, true);
    }

    fn require_no_wrap(&mut self, [first, second, last]: [Value; 3], distance: u32) {
        let (step, kind) = self.step(first, second);
        let overflows = Operation::Overflows(Mul, step, Value::Constant(kind, distance.into()));
        let overflows = self.function.compute(self.label, Kind::BOOL, overflows);
        self.require(overflows, false);
        let (falls, fell) =
            (self.test(Lt, step, Value::Constant(kind, 0)), self.test(Lt, last, first));
        let agree = self.test(Eq, falls, fell);
        self.require(agree, true);
    }

    /// A counter's value so many rounds after `first`.
    fn extend(&mut self, first: Value, second: Value, distance: u32) -> Value {
        let ((step, signed), kind) = (self.step(first, second), self.function.kind_of(first));
        let span = self.compute(
            signed,
            Operation::Binary(Mul, step, Value::Constant(signed, distance.into())),
        );
        let first = self.compute(signed, Operation::Reinterpret(first));
        let last = self.compute(signed, Operation::Binary(Add, first, span));
        self.compute(kind, Operation::Reinterpret(last))
    }

    /// The difference, as a signed number.
    fn step(&mut self, first: Value, second: Value) -> (Value, Kind) {
        let signed = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];
        let kind = Kind::Scalar(signed[self.function.kind_of(first).size().ilog2() as usize]);
        let [first, second] =
            [first, second].map(|it| self.compute(kind, Operation::Reinterpret(it)));
        (self.compute(kind, Operation::Binary(Sub, second, first)), kind)
    }

    fn compute(&mut self, kind: Kind, operation: Operation) -> Value {
        self.function.compute(self.label, kind, operation)
    }

    fn test(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(Kind::BOOL, Operation::Binary(op, left, right))
    }

    fn require(&mut self, condition: Value, expected: bool) {
        let next = self.function.block(Vec::new(), Exit::Unreachable);
        let (yes, no) = if expected { (next, self.failed) } else { (self.failed, next) };
        self.function.blocks[self.label].exit = Exit::Branch(condition, yes, no);
        self.label = next;
    }
}
