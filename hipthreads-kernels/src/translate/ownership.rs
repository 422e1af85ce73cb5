//! Finds which places may hold a value, and which may not, wherever one is dropped.
//!
//! This is rustc's analysis, on the same graph. It must be: rustc drops an array last to first if
//! it cannot prove that the array is whole.

use std::collections::HashMap;

use super::builder::{DraftBlock, DropSite, Instruction, OnPanic};
use crate::collections::BitSet;
use crate::ir::{BlockId, Local, Place, Step, Terminator};

/// Each local that owns a value, and each part of one that is ever moved alone. Any other part
/// shares the fate of the nearest one around it.
#[derive(Debug, Default)]
pub struct Parts {
    /// The number of each part, by its path.
    by_local: HashMap<Local, Vec<(Vec<Step>, usize)>>,
    count: usize,
}

/// What is known of each part at one point. In code that never runs, all sets are empty.
#[derive(Clone, Debug, Default)]
pub struct State {
    full: BitSet,
    empty: BitSet,
    /// Those in a variant that the current match has ruled out. rustc counts them as empty. It
    /// tests a variant once for all arms, so an arm that finds the variant takes them out again.
    ruled_out: BitSet,
}

impl State {
    pub fn may_be_full(&self, part: usize) -> bool {
        self.full.contains(part)
    }

    pub fn may_be_empty(&self, part: usize) -> bool {
        self.empty.contains(part) || self.ruled_out.contains(part)
    }

    /// Returns whether anything changed.
    fn join(&mut self, other: &Self) -> bool {
        self.full.union(&other.full)
            | self.empty.union(&other.empty)
            | self.ruled_out.union(&other.ruled_out)
    }
}

impl Parts {
    pub fn of(blocks: &[DraftBlock], is_owned: impl Fn(&Place) -> bool) -> Self {
        let mut parts = Self::default();
        for instruction in reachable(blocks).iter().flat_map(|at| &blocks[at].instructions) {
            match instruction {
                Instruction::Moved(place) if is_owned(place) => (0..=place.path.len())
                    .for_each(|end| parts.add(place.local, &place.path[..end])),
                Instruction::Filled(place) if place.path.is_empty() => parts.add(place.local, &[]),
                _ => {}
            }
        }
        parts
    }

    fn add(&mut self, local: Local, path: &[Step]) {
        let known = self.by_local.entry(local).or_default();
        if known.iter().all(|(other, _)| other != path) {
            known.push((path.to_vec(), self.count));
            self.count += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// A place and the parts inside it, outermost first. Nothing if it is no part itself.
    pub fn within(&self, place: &Place) -> Vec<usize> {
        let known = self.by_local.get(&place.local).into_iter().flatten();
        known.filter(|(path, _)| path.starts_with(&place.path)).map(|(_, part)| *part).collect()
    }

    /// The state at the start of each block.
    pub fn analyse(&self, blocks: &[DraftBlock]) -> Vec<State> {
        let mut states = vec![State::default(); blocks.len()];
        states[0].empty = (0..self.count).collect();
        let mut pending = BitSet::from_iter([0]);
        while let Some(index) = pending.pop_first() {
            let mut state = states[index].clone();
            let mut reach = |next: BlockId, state: &State| {
                if states[next.index()].join(state) {
                    pending.insert(next.index());
                }
            };
            for instruction in &blocks[index].instructions {
                let cleanup =
                    cleanup(instruction).filter(|(place, _)| !self.is_empty(place, &state));
                self.apply(instruction, &mut state);
                cleanup.into_iter().for_each(|(_, block)| reach(block, &state));
            }
            successors(&blocks[index].terminator).into_iter().for_each(|next| reach(next, &state));
        }
        states
    }

    /// Whether a place is known to hold nothing to drop.
    pub fn is_empty(&self, place: &Place, state: &State) -> bool {
        let within = self.within(place);
        match within.is_empty() {
            true => place.path.is_empty(),
            false => !within.iter().any(|part| state.may_be_full(*part)),
        }
    }

    pub fn apply(&self, instruction: &Instruction, state: &mut State) {
        let State { full, empty, ruled_out } = state;
        let (place, gains, loses) = match instruction {
            Instruction::Filled(place) => (place, full, empty),
            Instruction::Moved(place) | Instruction::Drop(place, _) => (place, empty, full),
            Instruction::Matching => {
                empty.union(&std::mem::take(ruled_out));
                return;
            }
            Instruction::Tested(place, tested, holds) => {
                for (path, part) in self.by_local.get(&place.local).into_iter().flatten() {
                    match path.strip_prefix(&place.path[..]) {
                        Some([Step::Field { variant, .. }, ..])
                            if (variant == tested) != *holds =>
                        {
                            ruled_out.insert(*part);
                        }
                        Some([_, ..]) if *holds => ruled_out.remove(*part),
                        _ => {}
                    }
                }
                return;
            }
            Instruction::Assign(_) | Instruction::Taken(..) => return,
        };
        for part in self.within(place) {
            gains.insert(part);
            loses.remove(part);
            ruled_out.remove(part);
        }
    }
}

/// What a drop drops, and where it goes if that panics.
fn cleanup(instruction: &Instruction) -> Option<(&Place, BlockId)> {
    match instruction {
        Instruction::Drop(place, DropSite { on_panic: OnPanic::Unwind(Some((_, block))), .. }) => {
            Some((place, *block))
        }
        _ => None,
    }
}

fn reachable(blocks: &[DraftBlock]) -> BitSet {
    let (mut seen, mut pending) = (BitSet::default(), vec![BlockId(0)]);
    while let Some(block) = pending.pop() {
        if seen.insert(block.index()) {
            let DraftBlock { instructions, terminator } = &blocks[block.index()];
            pending.extend(instructions.iter().filter_map(cleanup).map(|(_, next)| next));
            pending.extend(successors(terminator));
        }
    }
    seen
}

fn successors(terminator: &Terminator) -> Vec<BlockId> {
    match terminator {
        Terminator::Goto(next) | Terminator::Suspend(next) => vec![*next],
        Terminator::Branch(_, yes, no) => vec![*yes, *no],
        Terminator::Call(call) => call.unwind.iter().map(|it| it.1).chain([call.next]).collect(),
        Terminator::Return | Terminator::Unwind(_) | Terminator::Unreachable => Vec::new(),
    }
}
