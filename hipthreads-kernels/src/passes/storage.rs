//! When each slot is in use.
//!
//! A slot is live from its first mention until its contents can no longer be read, directly or
//! through a pointer. One that has escaped stays live until its owner returns.

use std::mem::take;

use super::pointers::Pointers;
use crate::collections::BitSet;
use crate::ir::flat::{Action, Address, Function, Label, Slot, Value, Variable};

/// What one instruction, or the exit of a block, does to slots.
#[derive(Default)]
struct SlotUse {
    /// The slots that it may read, or write in part.
    used: BitSet,
    /// A slot that it overwrites whole.
    replaced: Option<Slot>,
    ended: Option<Slot>,
    /// Where a copy of a whole slot into `replaced` comes from.
    source: Option<Slot>,
    /// It only says that `replaced` holds nothing.
    discards: bool,
}

impl SlotUse {
    fn start(&self, started: &mut BitSet) {
        started.union(&self.used);
        self.replaced.into_iter().for_each(|slot| _ = started.insert(slot));
        self.ended.into_iter().for_each(|slot| started.remove(slot));
    }

    fn need(&self, needed: &mut BitSet) {
        self.replaced.into_iter().chain(self.ended).for_each(|slot| needed.remove(slot));
        needed.union(&self.used);
    }
}

pub struct Storage<'a> {
    pub pointers: Pointers<'a>,
    /// For each block, what its instructions do and then what its exit does.
    uses: Vec<Vec<SlotUse>>,
    /// For each block, the slots that may have been mentioned before it starts.
    started: Vec<BitSet>,
    /// For each block, the slots whose contents may be used after it ends.
    needed: Vec<BitSet>,
}

/// Which slots may not share bytes.
pub struct Conflicts {
    /// For each slot, those that are live while it is used, or used while it is live.
    pub sets: Vec<BitSet>,
    /// The destination and source of each copy of a whole slot. That alone is no conflict.
    pub moves: Vec<(Slot, Slot)>,
    /// The block and position of each `Discard` of a slot that is not then filled in parts.
    pub idle_discards: Vec<(Label, usize)>,
}

impl<'a> Storage<'a> {
    pub fn new(function: &'a Function) -> Self {
        let pointers = Pointers::of_slots(function);
        let mut uses = Vec::new();
        for block in &function.blocks {
            let actions = block.instructions.iter().map(|each| &each.action);
            let mut list: Vec<SlotUse> =
                actions.map(|it| slot_use(function, &pointers, it)).collect();
            let mut used = BitSet::default();
            block.exit.values(|value| pointers.add_targets(value, &mut used));
            list.push(SlotUse { used: pointers.reach(used), ..SlotUse::default() });
            uses.push(list);
        }

        let mut started = vec![BitSet::default(); uses.len()];
        let mut changed = true;
        while take(&mut changed) {
            for (label, block) in function.blocks.iter().enumerate() {
                let mut slots = started[label].clone();
                uses[label].iter().for_each(|each| each.start(&mut slots));
                block.exit.labels(|&next| changed |= started[next].union(&slots) && next <= label);
            }
        }

        let mut needed = vec![BitSet::default(); uses.len()];
        let mut needed_before = needed.clone();
        changed = true;
        while take(&mut changed) {
            for (label, block) in function.blocks.iter().enumerate().rev() {
                block.exit.labels(|&next| _ = needed[label].union(&needed_before[next]));
                let mut slots = needed[label].clone();
                uses[label].iter().rev().for_each(|each| each.need(&mut slots));
                changed |= needed_before[label].union(&slots);
            }
        }
        Self { pointers, uses, started, needed }
    }

    /// The slots that must stay where they are while a block's exit runs, given the variables that
    /// are live across it.
    pub fn held_across(&self, label: Label, variables: &[Variable]) -> BitSet {
        let mut started = self.started[label].clone();
        self.uses[label].iter().for_each(|each| each.start(&mut started));
        let mut held = self.named_across(label, variables);
        held.union(&self.needed[label]);
        held.intersect(&started);
        held = self.pointers.reach(held);
        held.intersect(&started);
        held
    }

    /// Of those, the ones whose address matters too.
    pub fn pointed_to_across(&self, label: Label, variables: &[Variable]) -> BitSet {
        let mut slots = self.named_across(label, variables);
        for slot in self.held_across(label, variables).iter() {
            slots.union(&self.pointers.loaded(&Value::Slot(slot, 0)));
        }
        slots
    }

    /// The slots that have escaped, or that the exit or one of the variables may point to.
    fn named_across(&self, label: Label, variables: &[Variable]) -> BitSet {
        let mut slots = self.uses[label].last().expect("a block has an exit").used.clone();
        slots.union(&self.pointers.escaped);
        for &variable in variables {
            self.pointers.add_targets(&Value::Variable(variable), &mut slots);
        }
        slots
    }

    pub fn conflicts(&self, slots: usize) -> Conflicts {
        let mut sets = vec![BitSet::default(); slots];
        let (mut moves, mut idle_discards) = (Vec::new(), Vec::new());
        for (label, uses) in self.uses.iter().enumerate() {
            let mut needed = self.needed[label].clone();
            let mut needed_after = Vec::new();
            for each in uses.iter().rev() {
                let matters = each.replaced.is_some() || !each.used.is_empty();
                needed_after.push(matters.then(|| needed.clone()));
                each.need(&mut needed);
            }
            let mut started = self.started[label].clone();
            for (index, (each, live)) in uses.iter().zip(needed_after.iter().rev()).enumerate() {
                each.start(&mut started);
                let Some(mut live) = live.clone() else { continue };
                live.union(&self.pointers.escaped);
                live.intersect(&started);
                if each.discards && each.replaced.is_some_and(|slot| !live.contains(slot)) {
                    idle_discards.push((label, index));
                    continue;
                }
                if let (Some(to), Some(from)) = (each.replaced, each.source) {
                    moves.push((to, from));
                    sets[to].union(&live);
                    continue;
                }
                live.union(&each.used);
                for slot in each.used.iter().chain(each.replaced) {
                    sets[slot].union(&live);
                }
            }
        }
        for slot in 0..slots {
            for other in sets[slot].clone().iter() {
                sets[other].insert(slot);
            }
        }
        Conflicts { sets, moves, idle_discards }
    }
}

fn slot_use(function: &Function, pointers: &Pointers, action: &Action) -> SlotUse {
    let whole = |address: Address, size: usize| match address.in_slot() {
        Some((slot, 0)) if size >= function.slots[slot].size => Some(slot),
        _ => None,
    };
    let mut found = SlotUse::default();
    let mut mention = |value: &Value| pointers.add_targets(value, &mut found.used);
    match *action {
        Action::End(slot) => found.ended = Some(slot),
        Action::Discard(address, size) => {
            (found.replaced, found.discards) = (whole(address, size), true);
            if found.replaced.is_none() {
                mention(&address.base);
            }
        }
        Action::Store(address, value) => {
            found.replaced = whole(address, function.kind_of(value).size());
            if found.replaced.is_some() { mention(&value) } else { action.values(mention) }
        }
        Action::Move(to, from, layout) => {
            (found.replaced, found.source) = (whole(to, layout.size), whole(from, layout.size));
            if found.replaced.is_some() { mention(&from.base) } else { action.values(mention) }
        }
        _ => action.values(mention),
    }
    // Only an intrinsic follows pointers further by itself.
    if matches!(action, Action::Intrinsic(_)) {
        found.used = pointers.reach(found.used);
    }
    found
}
