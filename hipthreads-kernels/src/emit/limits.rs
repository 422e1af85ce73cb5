//! Finds the limits of loops that NVIDIA's compiler must not see.
//!
//! Take a loop that leaves when a rising number is below a limit, or a falling one above it. It does so at once, or
//! when the number wraps. If NVRTC 13.0 knows how far the limit is from the first number, it unrolls such a loop as if
//! it had one round. So those limits are hidden. An ordinary counter moves towards its limit, which stays in sight.

use std::collections::{HashMap, HashSet};

use super::routes::Routes;
use crate::ir::BinaryOp::{Add, BitAnd, BitOr, Ge, Gt, Le, Lt, Mul, Shl, Sub};
use crate::ir::UnaryOp::Not;
use crate::ir::flat::{Action, Exit, Function, Label, Operation, Value, Variable};

/// For each such comparison, by its block and its place there, whether the limit is on the left.
pub type Limits = HashMap<(Label, usize), bool>;

/// The ways in which a number may move from round to round.
type Drift = u8;
const RISES: Drift = 1;
const FALLS: Drift = 2;

/// What one loop assigns to each variable, and where.
type Assignments = HashMap<Variable, Vec<((Label, usize), Operation)>>;

pub fn hidden_limits(function: &Function, routes: &Routes) -> Limits {
    let mut bodies = vec![Vec::new(); routes.loops.len()];
    for label in 0..function.blocks.len() {
        routes.around(label).for_each(|index| bodies[index].push(label));
    }
    let mut limits = Limits::new();
    for (index, body) in bodies.iter().enumerate() {
        let assignments = assignments(function, body);
        let mut drifts = None;
        // Conditions, each with the value at which the loop leaves.
        let mut pending = Vec::from_iter(body.iter().filter_map(|&label| {
            let Exit::Branch(condition, yes, no) = function.blocks[label].exit else { return None };
            (routes.has(index, yes) != routes.has(index, no))
                .then(|| (condition, routes.has(index, no)))
        }));
        let mut seen = HashSet::new();
        while let Some((condition, leaves)) = pending.pop() {
            let Value::Variable(variable) = condition else { continue };
            let is_new = seen.insert((variable, leaves));
            for &(place, operation) in
                assignments.get(&variable).filter(|_| is_new).into_iter().flatten()
            {
                let (op, left, right) = match operation {
                    Operation::Copy(value) => (BitOr, value, value),
                    Operation::Unary(Not, value) => {
                        pending.push((value, !leaves));
                        continue;
                    }
                    Operation::Binary(op, left, right) => (op, left, right),
                    _ => continue,
                };
                let (lower, upper, is_swapped) = match (op, leaves) {
                    (BitAnd | BitOr, _) => {
                        pending.extend([(left, leaves), (right, leaves)]);
                        continue;
                    }
                    (Lt, true) | (Ge, false) => (left, right, false),
                    (Gt, true) | (Le, false) => (right, left, true),
                    _ => continue,
                };
                let drifts = drifts.get_or_insert_with(|| drifts_of(&assignments));
                match (drift(drifts, lower), drift(drifts, upper)) {
                    _ if function.kind_of(left).scalar().is_float() => {}
                    (moving, 0) if moving & RISES != 0 => _ = limits.insert(place, is_swapped),
                    (0, moving) if moving & FALLS != 0 => _ = limits.insert(place, !is_swapped),
                    _ => {}
                }
            }
        }
    }
    limits
}

fn assignments(function: &Function, body: &[Label]) -> Assignments {
    let mut all = Assignments::new();
    for &label in body {
        for (index, instruction) in function.blocks[label].instructions.iter().enumerate() {
            if let Action::Assign(variable, operation) = instruction.action {
                all.entry(variable).or_default().push(((label, index), operation));
            }
        }
    }
    all
}

fn drift(drifts: &HashMap<Variable, Drift>, value: Value) -> Drift {
    let Value::Variable(variable) = value else { return 0 };
    drifts.get(&variable).copied().unwrap_or(0)
}

fn reversed(drift: Drift) -> Drift {
    (drift & RISES) << 1 | (drift & FALLS) >> 1
}

/// It may name more ways than there are, since it takes each addition to a variable of the loop for a step.
fn drifts_of(assignments: &Assignments) -> HashMap<Variable, Drift> {
    let varies = |value| matches!(value, Value::Variable(it) if assignments.contains_key(&it));
    let is_negative =
        |value| matches!(value, Value::Constant(kind, bits) if bits >> (8 * kind.size() - 1) == 1);
    let mut in_order = Vec::from_iter(
        assignments.iter().flat_map(|(&to, all)| all.iter().map(move |it| (it.0, to, it.1))),
    );
    in_order.sort_by_key(|each| each.0);
    let mut drifts = HashMap::new();
    loop {
        let mut has_changed = false;
        for &(_, variable, operation) in &in_order {
            let of = |value| drift(&drifts, value);
            let signed = |drift, factor| if is_negative(factor) { reversed(drift) } else { drift };
            // What a term adds to a sum with another.
            let term = |value, other| {
                if !varies(value) && varies(other) { signed(RISES, value) } else { of(value) }
            };
            let found = match operation {
                Operation::Copy(a) | Operation::Cast(a) | Operation::Reinterpret(a) => of(a),
                Operation::Binary(Add, a, b) | Operation::Offset(a, b) => term(a, b) | term(b, a),
                Operation::Binary(Sub, a, b) => of(a) | reversed(term(b, a)),
                Operation::Binary(Mul | Shl, a, b) => signed(of(a), b) | signed(of(b), a),
                Operation::Unary(_, a) => reversed(of(a)),
                _ => 0,
            };
            let known = drifts.entry(variable).or_insert(0);
            has_changed |= found & !*known != 0;
            *known |= found;
        }
        if !has_changed {
            return drifts;
        }
    }
}
