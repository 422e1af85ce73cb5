//! Keeps variables in the frame, in a large compiled function where many of them outlive many calls.
//!
//! A machine saves and restores each live variable at each call that may suspend, so its size is their product, and
//! the vendors' compilers take far longer still. Here such a variable gets a slot, which is written where it is assigned
//! and read at its first use after a call. A loop with no such call still works in registers.

use std::mem::take;

use super::coalesce::coalesce_variables;
use super::tidy::tidy;
use crate::collections::BitSet;
use crate::ir::flat::graph::{Dominators, loop_headers, predecessors};
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::loops::find_loops;
use crate::ir::flat::{
    Action, Address, Block, Exit, Function, Instruction, Label, Operation, Value, Variable,
};
use crate::ir::verify;

/// A function that would save no more values than this is left alone, as registers are faster.
pub const MOST_SAVES: usize = 200;
/// So is a variable that outlives no more calls than this.
const MOST_CALLS: usize = 1;

/// A loop with no call that may suspend, and no such loop around it.
struct CalmLoop {
    /// The spilled variables that it reads, and all that it assigns.
    mentioned: BitSet,
    assigned: BitSet,
}

pub fn spill_variables(function: &mut Function, most_saves: usize) {
    verify!(before("spill_variables", function, &[Sorted, Resolved]));
    coalesce_variables(function);
    let live = live_variables(function);
    let mut calls = vec![0; function.variables.len()];
    for block in function.blocks.iter().filter(|it| is_blocking_call(it)) {
        let mut across = BitSet::default();
        block.exit.labels(|&next| live[next].iter().for_each(|&it| _ = across.insert(it)));
        block.exit.targets(|&variable| across.remove(variable));
        across.iter().for_each(|variable| calls[variable] += 1);
    }
    if calls.iter().sum::<usize>() <= most_saves {
        return;
    }
    let slot = |(variable, &calls): (Variable, &usize)| {
        (calls > MOST_CALLS).then(|| function.slot(function.variables[variable].layout()).into())
    };
    let homes = Homes(calls.iter().enumerate().map(slot).collect());
    let (loops, within) = calm_loops(function, &homes);

    // What is in registers where each block starts. Blocks are sorted, so only a loop's header is reached from below.
    let mut held: Vec<Option<BitSet>> =
        loop_headers(function).into_iter().map(|it| it.then(BitSet::default)).collect();
    held[0] = Some(function.parameters.iter().copied().collect());
    for label in 0..function.blocks.len() {
        let calm = within[label].map(|index| &loops[index]);
        let mut at_end = match calm {
            Some(calm) => calm.mentioned.clone(),
            None => {
                homes.rewrite(&mut function.blocks[label], held[label].take().unwrap_or_default())
            }
        };
        let block = &function.blocks[label];
        let mut unstored = calm.map(|it| it.assigned.clone()).unwrap_or_default();
        if calm.is_none() && (is_blocking_call(block) || matches!(block.exit, Exit::Suspend(_))) {
            at_end = BitSet::default();
        }
        block.exit.targets(|&variable| _ = (unstored.insert(variable), at_end.insert(variable)));
        for next in BitSet::from_iter(block.exit.successors()).iter() {
            if calm.is_some() && within[next] == within[label] {
                continue;
            }
            let live = || live[next].iter().copied();
            let mut actions: Vec<Action> = live()
                .filter(|&it| unstored.contains(it))
                .filter_map(|it| homes.store(it))
                .collect();
            if let Some(entered) = within[next].map(|index| &loops[index]) {
                let lacks =
                    |it: &Variable| entered.mentioned.contains(*it) && !at_end.contains(*it);
                actions.extend(live().filter(lacks).filter_map(|it| homes.load(it)));
            }
            if let Some(held) = held.get_mut(next).filter(|_| next > label) {
                held.get_or_insert_with(|| at_end.clone()).intersect(&at_end);
            }
            if !actions.is_empty() {
                let edge = function.block(actions, Exit::Goto(next));
                function.blocks[label].redirect(next, edge);
            }
        }
    }
    let stores = function.parameters.iter().filter_map(|&it| homes.store(it));
    function.blocks[0].instructions.splice(0..0, stores.map(Instruction::from));
    tidy(function);
    verify!(after("spill_variables", function, &[Sorted, Defined]));
}

fn is_blocking_call(block: &Block) -> bool {
    matches!(&block.exit, Exit::Call(call) if call.effects.is_some_and(|it| it.blocks))
}

/// All of them, and for each block the one that it is in.
fn calm_loops(function: &Function, homes: &Homes) -> (Vec<CalmLoop>, Vec<Option<usize>>) {
    let (mut loops, mut within) = (Vec::new(), vec![None; function.blocks.len()]);
    let predecessors = predecessors(function);
    // Outer loops come first. One that has block 0 has several ways in.
    for each in find_loops(&predecessors, &Dominators::new(&predecessors)) {
        let is_unfit =
            |it: Label| it == 0 || within[it].is_some() || is_blocking_call(&function.blocks[it]);
        if each.body.iter().any(is_unfit) {
            continue;
        }
        let (mut mentioned, mut assigned) = (BitSet::default(), BitSet::default());
        for label in each.body.iter() {
            within[label] = Some(loops.len());
            let block = &function.blocks[label];
            let mut read = |value: &Value| _ = homes.spilled(value).map(|it| mentioned.insert(it));
            for action in block.instructions.iter().map(|each| &each.action) {
                action.values(&mut read);
                action.target().into_iter().for_each(|variable| _ = assigned.insert(variable));
            }
            block.exit.values(&mut read);
            block.exit.targets(|&variable| _ = assigned.insert(variable));
        }
        mentioned.union(&assigned);
        loops.push(CalmLoop { mentioned, assigned });
    }
    (loops, within)
}

/// The slot of each variable that is spilled.
struct Homes(Vec<Option<Address>>);

impl Homes {
    fn spilled(&self, value: &Value) -> Option<Variable> {
        match *value {
            Value::Variable(variable) => self.0[variable].map(|_| variable),
            _ => None,
        }
    }

    fn load(&self, variable: Variable) -> Option<Action> {
        self.0[variable].map(|home| Action::Assign(variable, Operation::Load(home)))
    }

    fn store(&self, variable: Variable) -> Option<Action> {
        self.0[variable].map(|home| Action::Store(home, Value::Variable(variable)))
    }

    /// Adds the loads and stores within a block, given what is in registers at its start. Returns what is at its end.
    fn rewrite(&self, block: &mut Block, mut held: BitSet) -> BitSet {
        let fetch = |value: &Value, held: &mut BitSet, before: &mut Vec<Instruction>| {
            let lacking = self.spilled(value).filter(|&variable| held.insert(variable));
            before.extend(lacking.and_then(|it| self.load(it)).map(Instruction::from));
        };
        for instruction in take(&mut block.instructions) {
            instruction.action.values(|value| fetch(value, &mut held, &mut block.instructions));
            let target = instruction.action.target();
            block.instructions.push(instruction);
            if let Some((variable, store)) = target.zip(target.and_then(|it| self.store(it))) {
                held.insert(variable);
                block.instructions.push(store.into());
            }
        }
        block.exit.values(|value| fetch(value, &mut held, &mut block.instructions));
        held
    }
}
