//! The shape of a function's control flow.
//!
//! Most of this needs *sorted* blocks, in reverse postorder, as the pass `tidy` leaves them. Then
//! an edge goes back to a loop's header exactly when its target's label is not above its source's.

use std::mem::take;

use super::{Block, Exit, Function, Label};
use crate::collections::BitSet;

pub fn never_runs(block: &Block) -> bool {
    matches!(block.exit, Exit::Unreachable) && block.instructions.is_empty()
}

pub fn predecessors(function: &Function) -> Vec<Vec<Label>> {
    let mut predecessors = vec![Vec::new(); function.blocks.len()];
    for (label, block) in function.blocks.iter().enumerate() {
        block.exit.labels(|&target| predecessors[target].push(label));
    }
    predecessors
}

/// For each block, whether an edge goes back to it.
pub fn loop_headers(function: &Function) -> Vec<bool> {
    let mut headers = vec![false; function.blocks.len()];
    for (label, block) in function.blocks.iter().enumerate() {
        block.exit.labels(|&target| headers[target] |= target <= label);
    }
    headers
}

/// The blocks from which one of `ends` can be reached without going through `stop`.
pub fn reaching(
    predecessors: &[Vec<Label>],
    ends: impl Iterator<Item = Label>,
    stop: Option<Label>,
) -> BitSet {
    let mut found: BitSet = stop.into_iter().collect();
    let mut pending: Vec<Label> = ends.collect();
    while let Some(label) = pending.pop() {
        if found.insert(label) {
            pending.extend(&predecessors[label]);
        }
    }
    found
}

/// Which blocks lie on every path to which.
pub struct Dominators(Vec<Label>);

impl Dominators {
    pub fn new(predecessors: &[Vec<Label>]) -> Self {
        const UNKNOWN: Label = Label::MAX;
        let mut parents = Self(vec![UNKNOWN; predecessors.len()]);
        parents.0[0] = 0;
        let mut changed = true;
        while take(&mut changed) {
            for (label, sources) in predecessors.iter().enumerate().skip(1) {
                let known = sources.iter().copied().filter(|&from| parents.0[from] != UNKNOWN);
                let parent = known.reduce(|a, b| parents.common(a, b)).unwrap_or(UNKNOWN);
                changed |= parents.0[label] != parent;
                parents.0[label] = parent;
            }
        }
        parents
    }

    /// The last block that dominates both.
    pub fn common(&self, mut a: Label, mut b: Label) -> Label {
        while a != b {
            if a > b { a = self.0[a] } else { b = self.0[b] }
        }
        a
    }

    /// A block and then all that dominate it, from the nearest.
    pub fn chain(&self, label: Label) -> impl Iterator<Item = Label> {
        std::iter::successors(Some(label), |&label| (label != 0).then(|| self.0[label]))
    }
}
