//! Finds loops that end within a few rounds, by running them on what is known when they start.
//!
//! Only where to look at the clock depends on the answer, and no result does.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::collections::BitSet;
use crate::ir::BinaryOp;
use crate::ir::flat::loops::{Loop, panicking_blocks};
use crate::ir::flat::{Action, Exit, Function, Kind, Label, Operation, Value, Variable};
use crate::ir::types::Scalar;
use crate::passes::fold::fold;

/// How many assignments a value is traced back through.
const MOST_TRACED: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Exact(Value),
    /// So much more than an address, or than what a variable held before the loop.
    Near(Value, i64),
}

type Known = BTreeMap<Variable, Number>;

pub struct Rounds<'a> {
    function: &'a Function,
    /// For each variable, the blocks that assign it, and the operation if that is how.
    assignments: Vec<Vec<(Label, Option<Operation>)>>,
    /// The body of the loop that each header starts.
    bodies: BTreeMap<Label, BitSet>,
    panics: Vec<bool>,
}

impl<'a> Rounds<'a> {
    pub fn new(function: &'a Function, loops: &[Loop]) -> Self {
        let mut assignments = vec![Vec::new(); function.variables.len()];
        function.parameters.iter().for_each(|&variable| assignments[variable].push((0, None)));
        for (label, block) in function.blocks.iter().enumerate() {
            for action in block.instructions.iter().map(|each| &each.action) {
                match *action {
                    Action::Assign(_, Operation::Copy(Value::Undefined(_))) => {}
                    Action::Assign(to, operation) => assignments[to].push((label, Some(operation))),
                    _ => action
                        .target()
                        .into_iter()
                        .for_each(|to| assignments[to].push((label, None))),
                }
            }
            block.exit.targets(|&variable| assignments[variable].push((label, None)));
        }
        let bodies = loops.iter().map(|each| (each.header, each.body.clone())).collect();
        Self { function, assignments, bodies, panics: panicking_blocks(function) }
    }

    /// How many rounds it starts at most, if those are no more than `most`.
    pub fn at_most(&self, each: &Loop, most: u32) -> Option<u32> {
        let mut known = Known::new();
        let mut note = |value: &Value| {
            if let Value::Variable(variable) = *value {
                known.extend(
                    self.traced(variable, &each.body, MOST_TRACED).map(|it| (variable, it)),
                );
            }
        };
        for block in each.body.iter().map(|label| &self.function.blocks[label]) {
            block.instructions.iter().for_each(|instruction| instruction.action.values(&mut note));
            block.exit.values(&mut note);
        }
        for round in 1..=most {
            match self.run_round(each, known.clone(), false) {
                // A counter may step over its bound and wrap, so the end must not rely on that.
                (None, _) => return self.run_round(each, known, true).0.is_none().then_some(round),
                (Some(next), true) => known = next,
                (Some(_), false) => break,
            }
        }
        None
    }

    /// A variable's value, as far as one assignment outside the blocks that are `skipped` gives it.
    fn traced(&self, variable: Variable, skipped: &BitSet, depth: u32) -> Option<Number> {
        let mut others = self.assignments[variable].iter().filter(|it| !skipped.contains(it.0));
        let value = match (others.next()?, others.next(), depth) {
            (&(_, Some(operation)), None, 1..) => {
                // Any other input may have changed since.
                let input = |input: Variable| match self.assignments[input].len() {
                    1 => self.traced(input, &BitSet::default(), depth - 1),
                    _ => None,
                };
                self.evaluate(variable, operation, false, input)
            }
            _ => None,
        };
        value.or(Some(Number::Near(Value::Variable(variable), 0)))
    }

    /// Unless it `may_wrap`, a number that is near something unknown is taken not to.
    fn evaluate(
        &self,
        target: Variable,
        operation: Operation,
        may_wrap: bool,
        input: impl Fn(Variable) -> Option<Number>,
    ) -> Option<Number> {
        use BinaryOp::{Add, Eq, Ge, Gt, Le, Lt, Ne, Sub};
        use Number::{Exact, Near};
        use Operation::{Aligned, Binary, Cast, Copy, Offset, Reinterpret};
        let number = |value| match value {
            Value::Variable(variable) => input(variable),
            Value::Slot(slot, offset) => Some(Near(Value::Slot(slot, 0), offset)),
            Value::Static(id, offset) => Some(Near(Value::Static(id, 0), offset)),
            _ => Some(Exact(value)),
        };
        let mut action = Action::Assign(target, operation);
        let mut inputs = [None; 2];
        let mut places = inputs.iter_mut();
        action.values_mut(|value| {
            let known = number(*value);
            places.next().into_iter().for_each(|place| *place = known);
            if let Some(Exact(exact)) = known {
                *value = exact;
            }
        });
        let Action::Assign(_, mut operation) = action else { unreachable!("it was made as one") };
        let kinds = &self.function.variables;
        match (operation, inputs) {
            _ if kinds[target].scalar().is_float() => return None,
            (Binary(Lt | Le | Gt | Ge, number, _), [Some(Near(_, left)), Some(Near(_, right))])
                if may_wrap && left != right && self.function.kind_of(number) != Kind::Pointer =>
            {
                return None;
            }
            (Cast(from), [Some(Near(_, offset)), _])
                if may_wrap
                    && offset != 0
                    && self.function.kind_of(from).size() < kinds[target].size() =>
            {
                return None;
            }
            (
                Copy(from) | Aligned(from) | Cast(from) | Reinterpret(from),
                [near @ Some(Near(..)), _],
            ) => {
                return near.filter(|_| self.function.kind_of(from).size() <= kinds[target].size());
            }
            (
                Binary(Add | Sub, ..) | Offset(..),
                [Some(Near(base, offset)), Some(Exact(Value::Constant(kind, bits)))],
            ) => {
                let sign = if matches!(operation, Binary(Sub, ..)) { -1 } else { 1 };
                let change = (kind.extend(bits) as i64).wrapping_mul(sign);
                return Some(Near(base, offset.wrapping_add(change)));
            }
            (
                Binary(op @ (Sub | Eq | Ne | Lt | Le | Gt | Ge), ..),
                [Some(Near(a, left)), Some(Near(b, right))],
            ) if a == b => {
                let signed = |offset: i64| {
                    Value::Constant(Kind::Scalar(Scalar::I64), (offset as u64).into())
                };
                operation = Binary(op, signed(left), signed(right));
            }
            _ => {}
        }
        fold(operation, kinds[target], kinds)
            .filter(|it| matches!(it, Value::Constant(..)))
            .map(Exact)
    }

    /// What is known when the next round starts, if one may. Also whether known values kept the loop going.
    fn run_round(&self, each: &Loop, known: Known, may_wrap: bool) -> (Option<Known>, bool) {
        // The next round comes after every block.
        const NEXT_ROUND: Label = Label::MAX;
        let (mut pending, mut was_tested) = (BTreeMap::from([(each.header, known)]), false);
        while let Some((label, mut known)) = pending.pop_first() {
            if label == NEXT_ROUND {
                return (Some(known), was_tested);
            }
            if let Some(inner) = self.bodies.get(&label).filter(|_| label != each.header) {
                known.retain(|&it, _| !self.assignments[it].iter().any(|at| inner.contains(at.0)));
            }
            let block = &self.function.blocks[label];
            for action in block.instructions.iter().map(|each| &each.action) {
                let Some(target) = action.target() else { continue };
                let value = match *action {
                    Action::Assign(_, operation) => {
                        self.evaluate(target, operation, may_wrap, |variable| {
                            known.get(&variable).copied()
                        })
                    }
                    _ => None,
                };
                known.remove(&target);
                known.extend(value.map(|value| (target, value)));
            }
            block.exit.targets(|variable| _ = known.remove(variable));

            let mut nexts = block.exit.successors();
            if let Exit::Branch(Value::Variable(condition), yes, no) = block.exit
                && let Some(&Number::Exact(Value::Constant(_, holds))) = known.get(&condition)
            {
                was_tested |= nexts.iter().any(|&it| !each.body.contains(it) && !self.panics[it]);
                nexts = vec![if holds == 0 { no } else { yes }];
            }
            for next in nexts.into_iter().filter(|&it| each.body.contains(it)) {
                let next = if next == each.header { NEXT_ROUND } else { next };
                match pending.entry(next) {
                    _ if next <= label => {}
                    Entry::Vacant(entry) => _ = entry.insert(known.clone()),
                    Entry::Occupied(entry) => {
                        entry.into_mut().retain(|it, value| known.get(it) == Some(value))
                    }
                }
            }
        }
        (None, was_tested)
    }
}
