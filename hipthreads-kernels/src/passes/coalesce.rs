//! Removes copies by giving their source and destination one name, where they never both matter.

use super::storage::{Conflicts, Storage};
use crate::collections::{BitSet, sort};
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::visit::Rename;
use crate::ir::flat::{Action, Function, Instruction, Operation, Value, Variable};
use crate::ir::verify;

/// Groups of names, none of which conflicts with another in its group.
struct Groups {
    leaders: Vec<usize>,
    conflicts: Vec<BitSet>,
}

impl Groups {
    /// `conflicts` must be symmetric.
    fn new(conflicts: Vec<BitSet>) -> Self {
        Self { leaders: (0..conflicts.len()).collect(), conflicts }
    }

    fn leader(&self, mut name: usize) -> usize {
        while self.leaders[name] != name {
            name = self.leaders[name];
        }
        name
    }

    /// Returns whether two groups became one.
    fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.leader(a), self.leader(b));
        let (leader, follower) = (a.min(b), a.max(b));
        if a == b || self.conflicts[leader].contains(follower) {
            return false;
        }
        self.leaders[follower] = leader;
        let others = std::mem::take(&mut self.conflicts[follower]);
        for other in others.iter() {
            self.conflicts[other].insert(leader);
        }
        self.conflicts[leader].union(&others);
        true
    }
}

/// Removes the moves of large values from one slot to another.
pub fn coalesce_slots(function: &mut Function) {
    let between_slots = |action: &Action| matches!(action, Action::Move(to, from, _) if to.in_slot().and(from.in_slot()).is_some());
    if !function.actions().any(between_slots) {
        return;
    }
    let storage = Storage::new(function);
    let Conflicts { sets, moves, idle_discards } = storage.conflicts(function.slots.len());
    let (mut groups, mut merged) = (Groups::new(sets), BitSet::default());
    for (to, from) in moves {
        let escapes = [to, from].iter().any(|&slot| storage.pointers.escaped.contains(slot));
        if !escapes && function.slots[to] == function.slots[from] && groups.join(to, from) {
            merged.union(&[to, from].into_iter().collect());
        }
    }

    // These markers were about one of the merged slots, and would now be wrong about the other.
    for (label, index) in idle_discards.into_iter().rev() {
        function.blocks[label].instructions.remove(index);
    }
    for block in &mut function.blocks {
        block.instructions.retain(|it| !matches!(it.action, Action::End(s) if merged.contains(s)));
    }
    function.rename(&mut Rename(|variable| variable, |slot| groups.leader(slot)));
    for block in &mut function.blocks {
        block.instructions.retain(|each| match each.action {
            Action::Move(to, from, _) => to.in_slot().is_none() || to.in_slot() != from.in_slot(),
            _ => true,
        });
    }
    function.compact();
    verify!(after("coalesce_slots", function, &[]));
}

/// Removes copies between variables, so that a frame holds each value once.
pub fn coalesce_variables(function: &mut Function) {
    let copied = |action: &Action| match *action {
        Action::Assign(to, Operation::Copy(Value::Variable(from))) => Some((to, from)),
        _ => None,
    };
    let copies: Vec<(Variable, Variable)> = function.actions().filter_map(copied).collect();
    // Only the variables in copies take part, under dense numbers.
    let mut names: Vec<Variable> = copies.iter().flat_map(|&(to, from)| [to, from]).collect();
    sort(&mut names, |&it| it);
    names.dedup();
    let mut numbers = vec![None; function.variables.len()];
    names.iter().enumerate().for_each(|(number, &variable)| numbers[variable] = Some(number));

    let mut conflicts = vec![BitSet::default(); names.len()];
    let mut define = |live: &mut BitSet, variable: Variable, source: Option<Variable>| {
        let Some(number) = numbers[variable] else { return };
        live.remove(number);
        for other in live.iter().filter(|&other| Some(names[other]) != source) {
            conflicts[number].insert(other);
            conflicts[other].insert(number);
        }
    };
    let add = |live: &mut BitSet, variable: Variable| _ = numbers[variable].map(|n| live.insert(n));
    let read = |live: &mut BitSet, value: &Value| {
        if let Value::Variable(variable) = *value {
            add(live, variable);
        }
    };
    let live_in = live_variables(function);
    for (label, block) in function.blocks.iter().enumerate() {
        let live = &mut BitSet::default();
        block.exit.labels(|&next| live_in[next].iter().for_each(|&variable| add(live, variable)));
        block.exit.targets(|&variable| add(live, variable));
        block.exit.targets(|&variable| define(live, variable, None));
        block.exit.values(|value| read(live, value));
        for action in block.instructions.iter().rev().map(|each| &each.action) {
            if let Some(variable) = action.target() {
                define(live, variable, copied(action).map(|(_, from)| from));
            }
            action.values(|value| read(live, value));
        }
        if label == 0 {
            function.parameters.iter().for_each(|&variable| add(live, variable));
            function.parameters.iter().for_each(|&variable| define(live, variable, None));
        }
    }

    let mut groups = Groups::new(conflicts);
    for (to, from) in copies {
        if let (Some(to), Some(from)) = (numbers[to], numbers[from]) {
            groups.join(to, from);
        }
    }
    let leader = |old: Variable| numbers[old].map_or(old, |number| names[groups.leader(number)]);
    function.rename(&mut Rename(leader, |slot| slot));
    for block in &mut function.blocks {
        block.instructions.retain(|each| copied(&each.action).is_none_or(|(to, from)| to != from));
    }
    verify!(after("coalesce_variables", function, &[]));
}

/// Removes a copy that is left because the old value is still read after the new one is worked out, as in
/// `(a, b) = (a + b, a)`. The work takes the copy's place. NVIDIA's assembler would keep a move in a loop.
pub fn delay_copied(function: &mut Function) {
    let mut reads = vec![0; function.variables.len()];
    let mut count = |value: &Value| {
        if let Value::Variable(variable) = *value {
            reads[variable] += 1;
        }
    };
    function.actions().for_each(|action| action.values(&mut count));
    function.blocks.iter().for_each(|block| block.exit.values(&mut count));
    for instructions in function.blocks.iter_mut().map(|block| &mut block.instructions) {
        let mut index = 0;
        while let Some(each) = instructions.get(index) {
            if let Action::Assign(to, Operation::Copy(Value::Variable(from))) = each.action
                && reads[from] == 1
                && let Some((place, operation)) = can_wait(&instructions[..index], from)
            {
                instructions[index].action = Action::Assign(to, operation);
                instructions.remove(place);
            } else {
                index += 1;
            }
        }
    }
    verify!(after("delay_copied", function, &[]));
}

/// The last assignment to a variable and its place, if that is near and would give the same after all these.
fn can_wait(instructions: &[Instruction], variable: Variable) -> Option<(usize, Operation)> {
    const FARTHEST: usize = 32;
    let mut near = instructions.iter().enumerate().rev().take(FARTHEST);
    let (place, found) = near.find(|(_, each)| each.action.target() == Some(variable))?;
    let Action::Assign(_, operation) = found.action else { return None };
    let mut changes = matches!(operation, Operation::Load(_));
    for target in instructions[place + 1..].iter().filter_map(|each| each.action.target()) {
        found.action.values(|&input| changes |= input == Value::Variable(target));
    }
    (!changes).then_some((place, operation))
}
