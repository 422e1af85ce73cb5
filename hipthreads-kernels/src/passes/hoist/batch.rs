//! Some rounds of a loop, without their checks.
//!
//! A GPU's compiler starts only a few loads ahead of their use. So if the loop writes no memory, a first
//! loop does all of its loads, into arrays that end up in registers, and a second does the rest.

use std::collections::BTreeMap;

use hipthreads_abi::intrinsics::Declaration;

use super::trends::{Trend, Trends};
use super::{Step, instructions};
use crate::ir::BinaryOp::{Add, Lt, Mul};
use crate::ir::flat::{
    Action, Address, Exit, Function, Intrinsic, Kind, Label, Operation, Value, Variable,
};
use crate::ir::types::Layout;

const START_LOADS: Declaration = Declaration::named("start_loads");

/// Half of a lane's registers.
const MOST_BYTES_AHEAD: usize = 128;

/// Makes the block `start` run so many rounds, and go on at `next`.
pub fn fill_batch(
    function: &mut Function,
    round: &[Step],
    trends: &Trends,
    rounds: u32,
    [mut start, next]: [Label; 2],
) {
    // For each load that is done early, by its place in the round, its array.
    let mut arrays: BTreeMap<usize, Value> = BTreeMap::new();
    let mut room = MOST_BYTES_AHEAD / rounds as usize;
    for (index, instruction) in instructions(round) {
        if let Action::Assign(loaded, Operation::Load(_)) = instruction.action
            && let (Layout { size, align }, [true]) =
                (function.variables[loaded].layout(), &trends.steps[index].1[..])
            && !trends.writes
            && size <= room
        {
            room -= size;
            arrays.insert(index, function.slot(Layout { size: size * rounds as usize, align }));
        }
    }
    if !arrays.is_empty() {
        let loaded =
            function.block(vec![Intrinsic::action(START_LOADS, &[], None)], Exit::Unreachable);
        load_ahead(function, round, trends, &arrays, rounds, [start, loaded]);
        start = loaded;
    }
    repeat(function, rounds, [start, next], |function, body, counter| {
        for (index, instruction) in instructions(round) {
            let mut instruction = instruction.clone();
            if let (Some(&array), Action::Assign(loaded, load)) =
                (arrays.get(&index), &mut instruction.action)
            {
                *load = Operation::Load(element(function, body, array, counter, *loaded));
            }
            function.blocks[body].instructions.push(instruction);
        }
    });
}

/// The first loop. It works out the addresses on copies of the variables.
fn load_ahead(
    function: &mut Function,
    round: &[Step],
    trends: &Trends,
    arrays: &BTreeMap<usize, Value>,
    rounds: u32,
    labels: [Label; 2],
) {
    let mut copies: BTreeMap<Variable, Variable> = BTreeMap::new();
    let mut copy_of = |function: &mut Function, variable: Variable| {
        *copies.entry(variable).or_insert_with(|| function.variable(function.variables[variable]))
    };
    for &variable in trends.counters.iter().chain(&trends.settling) {
        let copy = copy_of(function, variable);
        function.push(labels[0], Action::copy(copy, Value::Variable(variable)));
    }
    let is_assigned =
        |variable| instructions(round).any(|(_, it)| it.action.target() == Some(variable));
    repeat(function, rounds, labels, |function, body, counter| {
        for (index, instruction) in instructions(round) {
            if trends.steps[index].0 == Trend::Unknown && !arrays.contains_key(&index) {
                continue;
            }
            let mut instruction = instruction.clone();
            instruction.action.values_mut(|value| match value {
                Value::Variable(variable) if is_assigned(*variable) => {
                    *variable = copy_of(function, *variable)
                }
                _ => {}
            });
            let Some(target) = instruction.action.target_mut() else { continue };
            *target = copy_of(function, *target);
            let target = *target;
            function.blocks[body].instructions.push(instruction);
            if let Some(&array) = arrays.get(&index) {
                let place = element(function, body, array, counter, target);
                function.push(body, Action::Store(place, Value::Variable(target)));
            }
        }
    });
}

/// The place of a variable's value in an array of them.
fn element(
    function: &mut Function,
    label: Label,
    array: Value,
    index: Value,
    of: Variable,
) -> Address {
    let size = Value::u64(function.variables[of].size() as u64);
    let offset = function.compute(label, Kind::U64, Operation::Binary(Mul, index, size));
    function.compute(label, Kind::Pointer, Operation::Offset(array, offset)).into()
}

/// Ends `start` with a loop of one block, which `fill` is given with the loop's counter.
fn repeat(
    function: &mut Function,
    rounds: u32,
    [start, next]: [Label; 2],
    fill: impl FnOnce(&mut Function, Label, Value),
) {
    let (counter, body) =
        (function.variable(Kind::U64), function.block(Vec::new(), Exit::Unreachable));
    function.push(start, Action::copy(counter, Value::u64(0)));
    function.blocks[start].exit = Exit::Goto(body);
    let done = Value::Variable(counter);
    fill(function, body, done);
    function.push(body, Action::Assign(counter, Operation::Binary(Add, done, Value::u64(1))));
    let again =
        function.compute(body, Kind::BOOL, Operation::Binary(Lt, done, Value::u64(rounds.into())));
    function.blocks[body].exit = Exit::Branch(again, body, next);
}
