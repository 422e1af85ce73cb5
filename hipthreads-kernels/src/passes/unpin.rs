//! Keeps an array that a loop uses out of the frame, except while the thread is suspended.
//!
//! The C++ compiler can then hold it in registers. That is possible if no pointer to it outlives a
//! suspension, since it comes back at another address.

use std::mem::take;

use super::frame::oversized_slots;
use super::slices::is_pause;
use super::storage::Storage;
use crate::collections::BitSet;
use crate::ir::flat::graph::{Dominators, predecessors};
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::loops::find_loops;
use crate::ir::flat::{Action, Exit, Function, Label, Value, Variable};
use crate::ir::verify;

/// It is copied at each suspension, both ways. Pauses are rare enough for any size.
const MOST_BYTES: usize = 256;

pub fn unpin_slots(function: &mut Function) {
    let (live, storage) = (live_variables(function), Storage::new(function));
    let (mut movable, oversized) = (used_in_loops(function), oversized_slots(function));
    let mut suspensions: Vec<(Label, BitSet)> = Vec::new();
    for (label, block) in function.blocks.iter().enumerate() {
        let suspends = match &block.exit {
            Exit::Suspend(_) => true,
            Exit::Call(call) if call.effects.is_none_or(|it| it.blocks) => false,
            _ => continue,
        };
        let across: Vec<Variable> =
            block.exit.successors().iter().flat_map(|&next| live[next].clone()).collect();
        let held = storage.held_across(label, &across);
        // A copy around a call would be made even if the callee does not suspend.
        let pinned =
            if suspends { storage.pointed_to_across(label, &across) } else { held.clone() };
        pinned.iter().for_each(|slot| movable.remove(slot));
        suspensions.extend(suspends.then_some((label, held)));
    }

    for slot in movable.iter().filter(|&slot| suspensions.iter().any(|it| it.1.contains(slot))) {
        let layout = function.slots[slot];
        let holding = || suspensions.iter().filter(|it| it.1.contains(slot)).map(|it| it.0);
        let is_often_copied = holding().any(|label| !is_pause(&function.blocks[label]));
        if oversized.contains(slot) || (layout.size > MOST_BYTES && is_often_copied) {
            continue;
        }
        let (near, far) = (Value::Slot(slot, 0).into(), function.slot(layout).into());
        for label in holding() {
            function.push(label, Action::Move(far, near, layout));
            let mut exit = take(&mut function.blocks[label].exit);
            exit.labels_mut(|next| {
                *next = function.block(vec![Action::Move(near, far, layout)], Exit::Goto(*next))
            });
            function.blocks[label].exit = exit;
        }
    }
    verify!(after("unpin_slots", function, &[]));
}

/// The slots that a loop mentions in which the thread does not suspend, but to pause.
fn used_in_loops(function: &Function) -> BitSet {
    let (predecessors, mut used) = (predecessors(function), BitSet::default());
    for each in find_loops(&predecessors, &Dominators::new(&predecessors)) {
        let blocks = || each.body.iter().map(|label| &function.blocks[label]);
        if blocks().any(|block| matches!(block.exit, Exit::Suspend(_)) && !is_pause(block)) {
            continue;
        }
        for instruction in blocks().flat_map(|block| &block.instructions) {
            instruction.action.values(|value| {
                if let Value::Slot(slot, _) = *value {
                    used.insert(slot);
                }
            });
        }
    }
    used
}
