//! Routes a function's jumps so that each loop has one way in and one way out.
//!
//! AMD's compiler needs that form, and LLVM 19 can go wrong where it has to make it:
//!
//! - When it merges a loop's exits, a constant that leaves by only one of them can end up in a
//!   scalar register, which the lanes that took another path then overwrite.
//! - When a loop's only condition is computed in a loop inside it, only the lanes of the inner
//!   loop's last round leave (LLVM's pull request 118081).
//!
//! So a jump that enters or leaves a loop notes its target and goes to a *junction*, which the
//! compiler cannot see through. A loop around another also gets a condition of its own.
//! `.ci/check-loops` looks for both faults in what LLVM makes of the result.
//!
//! NVIDIA's compiler needs the same where a pause leaves several loops at once. It would otherwise no longer
//! bring lanes together after the branches in those loops.

use std::fmt;

use crate::collections::BitSet;
use crate::ir::flat::graph::{never_runs, predecessors};
use crate::ir::flat::{Function, Label};

/// Where a jump goes first. A junction has the number of its loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hop {
    Block(Label),
    Entrance(usize),
    Exit(usize),
}

/// Its label in C++.
impl fmt::Display for Hop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Block(label) => write!(f, "b{label}"),
            Self::Entrance(index) => write!(f, "enter{index}"),
            Self::Exit(index) => write!(f, "leave{index}"),
        }
    }
}

/// Blocks that can all reach each other. A thread that resumes may enter them at several.
pub struct Loop {
    pub parent: Option<usize>,
    /// No loop inside it has any of these, so every round passes one.
    pub entries: Vec<Label>,
    /// The blocks outside it that it jumps to.
    pub exits: Vec<Label>,
    /// Whether it has a loop inside, perhaps in what it calls.
    pub is_outer: bool,
}

pub struct Routes {
    pub loops: Vec<Loop>,
    /// For each block, the smallest loop that has it.
    innermost: Vec<Option<usize>>,
    /// The compiler removes these blocks, with the jumps to them.
    dead_ends: BitSet,
}

impl Routes {
    /// `hides_loop` says whether a block calls something that may have a loop.
    pub fn new(function: &Function, hides_loop: impl Fn(Label) -> bool) -> Self {
        let (blocks, predecessors) = (&function.blocks, predecessors(function));
        let successors: Vec<_> = blocks.iter().map(|block| block.exit.successors()).collect();
        let mut routes = Self {
            loops: Vec::new(),
            innermost: vec![None; blocks.len()],
            dead_ends: (0..blocks.len()).filter(|&label| never_runs(&blocks[label])).collect(),
        };
        let mut pending = vec![(None, BitSet::from_iter(0..blocks.len()))];
        while let Some((parent, among)) = pending.pop() {
            for mut body in cycles(among, &successors, &predecessors) {
                let index = routes.loops.len();
                let (mut entries, mut exits, mut is_outer) = (Vec::new(), BitSet::default(), false);
                for label in body.iter() {
                    routes.innermost[label] = Some(index);
                    is_outer |= hides_loop(label);
                    if predecessors[label].iter().any(|&from| !body.contains(from)) {
                        entries.push(label);
                    }
                    for &next in &successors[label] {
                        if !body.contains(next) && !routes.dead_ends.contains(next) {
                            exits.insert(next);
                        }
                    }
                }
                assert!(!entries.is_empty(), "every block of a finished function can be reached");
                entries.iter().for_each(|&entry| body.remove(entry));
                routes.loops.push(Loop {
                    parent,
                    entries,
                    exits: exits.iter().collect(),
                    is_outer,
                });
                if let Some(parent) = parent {
                    routes.loops[parent].is_outer = true;
                }
                pending.push((Some(index), body));
            }
        }
        routes
    }

    /// The smallest loop that has a block.
    pub fn innermost(&self, label: Label) -> Option<usize> {
        self.innermost[label]
    }

    /// The loops that have a block, from the smallest.
    pub fn around(&self, label: Label) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[label], |&it| self.loops[it].parent)
    }

    /// Whether a block is in a loop, at any depth.
    pub fn has(&self, index: usize, label: Label) -> bool {
        self.around(label).any(|it| it == index)
    }

    /// Where a block jumps on its way to another.
    pub fn between(&self, from: Label, to: Label) -> Hop {
        self.towards(self.innermost[from], to)
    }

    /// Whether a block gets there with no jump.
    pub fn falls(&self, from: Label, to: Label) -> bool {
        self.between(from, to) == Hop::Block(from + 1)
    }

    /// Where code jumps from directly inside a loop, or from outside all.
    pub fn towards(&self, within: Option<usize>, to: Label) -> Hop {
        match (within, self.entered_at(to)) {
            _ if self.dead_ends.contains(to) => Hop::Block(to),
            (Some(index), _) if !self.has(index, to) => Hop::Exit(index),
            (_, Some(index)) if self.loops[index].entries.len() > 1 => Hop::Entrance(index),
            _ => Hop::Block(to),
        }
    }

    /// The exit that a loop never takes, if it needs one and its rounds start here.
    pub fn idle_exit(&self, at: Hop) -> Option<Hop> {
        let index = match at {
            Hop::Block(label) => {
                self.entered_at(label).filter(|&it| self.loops[it].entries.len() == 1)?
            }
            Hop::Entrance(index) => index,
            Hop::Exit(_) => return None,
        };
        let found = &self.loops[index];
        (found.is_outer && !found.exits.is_empty()).then_some(Hop::Exit(index))
    }

    fn entered_at(&self, label: Label) -> Option<usize> {
        self.innermost[label].filter(|&index| self.loops[index].entries.contains(&label))
    }
}

/// The largest sets among these blocks in which each can reach itself and the others, by
/// Kosaraju's algorithm.
fn cycles(
    mut among: BitSet,
    successors: &[Vec<Label>],
    predecessors: &[Vec<Label>],
) -> Vec<BitSet> {
    let (mut unseen, mut postorder) = (among.clone(), Vec::new());
    for root in among.iter() {
        let mut path = Vec::new();
        if unseen.contains(root) {
            unseen.remove(root);
            path.push((root, successors[root].iter()));
        }
        while let Some((label, rest)) = path.last_mut() {
            if let Some(&next) = rest.find(|&&next| unseen.contains(next)) {
                unseen.remove(next);
                path.push((next, successors[next].iter()));
            } else {
                postorder.push(*label);
                path.pop();
            }
        }
    }

    let mut found = Vec::new();
    for root in postorder.into_iter().rev() {
        let (mut cycle, mut pending) = (BitSet::default(), predecessors[root].clone());
        while let Some(label) = pending.pop() {
            if among.contains(root) && among.contains(label) && cycle.insert(label) {
                pending.extend(&predecessors[label]);
            }
        }
        among.remove(root);
        cycle.iter().for_each(|label| among.remove(label));
        if !cycle.is_empty() {
            found.push(cycle);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::flat::{Exit, Value};

    /// Each block goes to those that are listed for it, or returns.
    fn routes_of(graph: &[&[Label]]) -> Routes {
        let mut function = Function::default();
        for next in graph {
            let exit = match next {
                [] => Exit::Return(Vec::new()),
                _ => Exit::Switch(Value::u64(0), next.to_vec()),
            };
            function.block(Vec::new(), exit);
        }
        Routes::new(&function, |_| false)
    }

    #[test]
    fn a_jump_out_of_two_loops_passes_the_exit_of_each() {
        let routes = routes_of(&[&[1], &[2, 5], &[3, 4], &[2, 6], &[1], &[], &[]]);
        assert_eq!(routes.between(3, 6), Hop::Exit(1));
        assert_eq!(routes.towards(routes.loops[1].parent, 6), Hop::Exit(0));
        assert_eq!(routes.towards(routes.loops[0].parent, 6), Hop::Block(6));
        assert_eq!(routes.between(3, 2), Hop::Block(2));
        assert_eq!([1, 2].map(|it| routes.idle_exit(Hop::Block(it))), [Some(Hop::Exit(0)), None]);
    }

    #[test]
    fn a_loop_with_two_entries_is_entered_and_repeated_through_its_entrance() {
        let routes = routes_of(&[&[1, 3], &[2], &[3], &[1, 4], &[]]);
        assert_eq!(routes.loops.len(), 1);
        for (from, to) in [(0, 1), (0, 3), (2, 3), (3, 1)] {
            assert_eq!(routes.between(from, to), Hop::Entrance(0));
        }
        assert_eq!(routes.between(1, 2), Hop::Block(2));
    }
}
