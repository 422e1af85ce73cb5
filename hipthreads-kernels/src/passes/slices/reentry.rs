//! Lets a paused thread back into its loops only through their headers.
//!
//! A GPU's compiler brings lanes together after a branch only within loops that have one way in. A jump
//! into the middle of a nest would leave each lane on its own from then on, even in threads that never pause.

use std::collections::BTreeMap;
use std::mem::take;

use super::is_pause;
use crate::ir::BinaryOp::{Eq, Ne};
use crate::ir::FunctionId;
use crate::ir::flat::graph::{Dominators, predecessors};
use crate::ir::flat::loops::find_loops;
use crate::ir::flat::{Action, Exit, Function, Kind, Label, Operation, Value};

/// For each block that may pause, the headers that lie on the way back to it, from the outermost.
#[derive(Default)]
pub struct Reentries(BTreeMap<Label, Vec<Label>>);

impl Reentries {
    /// The function is sorted, and not yet a machine. Its blocks must keep their labels from here on.
    pub fn of(function: &Function, pauses: impl Fn(FunctionId) -> bool) -> Self {
        let mut ways: BTreeMap<Label, Vec<Label>> = BTreeMap::new();
        for (label, block) in function.blocks.iter().enumerate() {
            if is_pause(block) || matches!(&block.exit, Exit::Call(it) if pauses(it.function)) {
                ways.insert(label, Vec::new());
            }
        }
        if ways.is_empty() {
            return Self(ways);
        }
        let predecessors = predecessors(function);
        let loops = find_loops(&predecessors, &Dominators::new(&predecessors));
        for (&label, headers) in &mut ways {
            let around = loops.iter().filter(|it| it.body.contains(label) && !it.body.contains(0));
            headers.extend(around.map(|each| each.header));
            // A pause goes on at its own loop's header in any case.
            if is_pause(&function.blocks[label]) {
                headers.pop();
            }
        }
        Self(ways)
    }

    /// Changes where a machine resumes. `sites` are the blocks that it suspended in, one for each target.
    pub fn reroute(&self, function: &mut Function, sites: &[Label], targets: &mut [Label]) {
        if self.0.values().all(Vec::is_empty) {
            return;
        }
        let route = function.variable(Kind::U32);
        let number = |number: usize| Value::Constant(Kind::U32, number as u128);
        function.push(0, Action::copy(route, number(0)));
        // For each header, the routes that pass it, and where each goes next.
        let mut turns: BTreeMap<Label, Vec<(usize, Label)>> = BTreeMap::new();
        for (index, (site, target)) in sites.iter().zip(targets).enumerate() {
            let Some(headers) = self.0.get(site).filter(|it| !it.is_empty()) else { continue };
            let mut next =
                function.block(vec![Action::copy(route, number(0))], Exit::Goto(*target));
            for &header in headers.iter().rev() {
                turns.entry(header).or_default().push((index + 1, next));
                next = header;
            }
            *target =
                function.block(vec![Action::copy(route, number(index + 1))], Exit::Goto(next));
        }
        for (header, turns) in turns {
            let mut choice = turns[0].1;
            for &(taken, next) in &turns[1..] {
                let test = function.block(Vec::new(), Exit::Unreachable);
                let is_it = Operation::Binary(Eq, Value::Variable(route), number(taken));
                let is_it = function.compute(test, Kind::BOOL, is_it);
                function.blocks[test].exit = Exit::Branch(is_it, next, choice);
                choice = test;
            }
            let round = take(&mut function.blocks[header]);
            function.blocks.push(round);
            let resumes = Operation::Binary(Ne, Value::Variable(route), number(0));
            let resumes = function.compute(header, Kind::BOOL, resumes);
            function.blocks[header].exit = Exit::Branch(resumes, choice, function.blocks.len() - 1);
        }
    }
}
