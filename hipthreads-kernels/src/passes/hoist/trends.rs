//! How each value in a loop changes from round to round.

use std::collections::BTreeMap;

use hipthreads_abi::intrinsics::STEADY;

use super::{Step, instructions};
use crate::ir::flat::{Action, Function, Kind, Operation, Value, Variable};
use crate::ir::{BinaryOp, UnaryOp};

/// A loop that ends at a smaller constant is left whole, for the C++ compiler to unroll.
const FEW_ROUNDS: u128 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Trend {
    Fixed,
    /// It is what this variable was when the round began, plus something fixed.
    Follows(Variable),
    /// It changes by the same amount in every round, and may wrap.
    Linear,
    /// A comparison of such values, or whether their sum or product overflows.
    Test,
    Unknown,
}

impl Trend {
    pub fn moves(self) -> bool {
        matches!(self, Self::Follows(_) | Self::Linear)
    }
}

pub struct Trends {
    /// For each step, the trend of what it assigns, and whether each of its inputs moves.
    pub steps: Vec<(Trend, Vec<bool>)>,
    /// The variables that each round changes by a fixed amount.
    pub counters: Vec<Variable>,
    /// Those that are fixed only from the second round on, as the distance to a `step_by`'s next item is.
    pub settling: Vec<Variable>,
    /// Whether the loop may change memory.
    pub writes: bool,
    /// The C++ compiler would not unroll the loop by itself.
    pub gains: bool,
}

/// What is known of the variables that the loop assigns.
type Known = BTreeMap<Variable, Trend>;

impl Trends {
    /// `None` unless a guard can decide every check.
    pub fn of(function: &Function, round: &[Step]) -> Option<Self> {
        let assigned = actions(round).filter_map(Action::target);
        let mut start: Known = assigned.map(|variable| (variable, Trend::Unknown)).collect();
        let writes = writes(function, round);
        let after = |start: &Known| follow(function, round, writes, start.clone()).0;

        start = after(&start);
        let settled: Vec<Variable> =
            start.keys().copied().filter(|it| start[it] == Trend::Fixed).collect();
        for (&variable, trend) in start.iter_mut().filter(|it| *it.1 != Trend::Fixed) {
            *trend = if is_number(function.variables[variable]) {
                Trend::Follows(variable)
            } else {
                Trend::Unknown
            };
        }
        let end = after(&start);
        for (variable, trend) in start.iter_mut().filter(|it| it.1.moves()) {
            *trend = if end[variable] == *trend { Trend::Linear } else { Trend::Unknown };
        }
        let counters: Vec<Variable> =
            start.keys().copied().filter(|it| start[it].moves()).collect();
        let (_, steps) = follow(function, round, writes, start);

        let mut gains = false;
        for (step, (trend, _)) in round.iter().zip(&steps) {
            match *step {
                Step::Check { .. } if *trend == Trend::Unknown => return None,
                Step::Check { panics, .. } => gains |= panics && *trend == Trend::Test,
                Step::Do(_) => {}
            }
        }
        let settling = settled.into_iter().filter(|&it| is_read_first(round, it)).collect();
        gains |= has_unknown_step(round, &counters);
        gains &= !is_over_array(round);
        Some(Self { steps, counters, settling, writes, gains })
    }
}

fn actions(round: &[Step]) -> impl Iterator<Item = &Action> {
    instructions(round).map(|(_, instruction)| &instruction.action)
}

fn is_number(kind: Kind) -> bool {
    kind != Kind::BOOL && !kind.scalar().is_float() && kind.size() <= 8
}

fn is_read_first(round: &[Step], variable: Variable) -> bool {
    let mut is_read = false;
    for step in round {
        match step {
            Step::Check { condition, .. } => is_read |= *condition == Value::Variable(variable),
            Step::Do(instruction) => {
                instruction.action.values(|value| is_read |= *value == Value::Variable(variable));
                if instruction.action.target() == Some(variable) {
                    break;
                }
            }
        }
    }
    is_read
}

/// Whether a counter grows by a variable, so that only a division would count the rounds.
fn has_unknown_step(round: &[Step], counters: &[Variable]) -> bool {
    let becomes = |sum: Variable, counter: Variable| {
        let copy = Operation::Copy(Value::Variable(sum));
        sum == counter
            || actions(round)
                .any(|it| matches!(*it, Action::Assign(to, from) if (to, from) == (counter, copy)))
    };
    actions(round).any(|action| {
        matches!(*action, Action::Assign(sum, Operation::Binary(BinaryOp::Add, Value::Variable(old), Value::Variable(_)))
            if counters.contains(&old) && becomes(sum, old))
    })
}

/// A local array stays in registers only if its loop is unrolled whole.
fn is_over_array(round: &[Step]) -> bool {
    let mut is_local = false;
    actions(round)
        .for_each(|action| action.values(|value| is_local |= matches!(value, Value::Slot(..))));
    let ends_soon = |condition: Value| {
        actions(round).any(|action| {
            matches!(*action, Action::Assign(test, Operation::Binary(_, _, Value::Constant(_, 1..FEW_ROUNDS)))
                if condition == Value::Variable(test))
        })
    };
    is_local || round.iter().any(|step| matches!(*step, Step::Check { condition, panics: false, .. } if ends_soon(condition)))
}

fn writes(function: &Function, round: &[Step]) -> bool {
    actions(round).any(|action| match action {
        Action::Assign(..) => false,
        Action::Intrinsic(call) => {
            let takes_pointer =
                call.arguments.iter().any(|it| function.kind_of(it.0) == Kind::Pointer);
            let is_arithmetic =
                call.result.is_some() && !takes_pointer && !call.takes_lane() && !call.is_atomic();
            !is_arithmetic && !call.callee.has(STEADY)
        }
        _ => true,
    })
}

/// Goes through one round. Gives what is known after it, and [`Trends::steps`].
fn follow(
    function: &Function,
    round: &[Step],
    writes: bool,
    mut known: Known,
) -> (Known, Vec<(Trend, Vec<bool>)>) {
    let mut steps = Vec::new();
    for step in round {
        let of = |value: &Value| match value {
            Value::Variable(variable) => known.get(variable).copied().unwrap_or(Trend::Fixed),
            _ => Trend::Fixed,
        };
        let action = match step {
            Step::Do(instruction) => &instruction.action,
            Step::Check { condition, .. } => {
                steps.push((of(condition), Vec::new()));
                continue;
            }
        };
        let mut inputs = Vec::new();
        action.values(|value| inputs.push(of(value)));
        let trend = match *action {
            Action::Assign(_, Operation::Load(_)) if writes => Trend::Unknown,
            Action::Assign(to, operation) => {
                trend_of(function, operation, function.variables[to], &inputs)
            }
            Action::Intrinsic(ref call) if call.callee.has(STEADY) => Trend::Fixed,
            _ => Trend::Unknown,
        };
        action.target().into_iter().for_each(|variable| _ = known.insert(variable, trend));
        steps.push((trend, inputs.into_iter().map(Trend::moves).collect()));
    }
    (known, steps)
}

fn trend_of(function: &Function, operation: Operation, kind: Kind, inputs: &[Trend]) -> Trend {
    use BinaryOp::{Add, Eq, Ge, Gt, Le, Lt, Mul, Ne, Shl, Sub};
    use Trend::{Fixed, Linear, Test, Unknown};
    if inputs.iter().all(|&input| input == Fixed) {
        return Fixed;
    }
    let are_linear = inputs.iter().all(|&input| input == Fixed || input.moves());
    match (operation, inputs) {
        (Operation::Copy(_), &[only]) | (Operation::Unary(UnaryOp::Not, _), &[only @ Test]) => only,
        _ if !are_linear => Unknown,
        (
            Operation::Binary(Eq | Ne | Lt | Le | Gt | Ge, ..)
            | Operation::Overflows(Add | Sub, ..),
            _,
        ) => Test,
        (Operation::Overflows(Mul, ..), [Fixed, _] | [_, Fixed]) => Test,
        _ if !is_number(kind) => Unknown,
        (Operation::Binary(Add | Sub, ..) | Operation::Offset(..), &[moving, Fixed]) => moving,
        (Operation::Binary(Add, ..), &[Fixed, moving]) => moving,
        (Operation::Binary(Add | Sub, ..) | Operation::Offset(..), _) => Linear,
        (Operation::Binary(Mul, ..), [Fixed, _])
        | (Operation::Binary(Mul | Shl, ..), [_, Fixed]) => Linear,
        (Operation::Cast(from) | Operation::Reinterpret(from), _)
            if is_number(function.kind_of(from)) =>
        {
            Linear
        }
        _ => Unknown,
    }
}
