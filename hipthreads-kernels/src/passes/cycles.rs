//! Finds the recursive cycles in the call graph, by Tarjan's algorithm.

use std::sync::Arc;

use crate::collections::{IdMap, sort};
use crate::ir::{FunctionId, Module, Terminator};

/// For each recursive function that an entry reaches, all the functions on its cycle, in order.
pub fn find_cycles(module: &Module) -> IdMap<FunctionId, Arc<[FunctionId]>> {
    let mut search = Search {
        module,
        visits: vec![Visit::Unseen; module.functions.len()],
        stack: Vec::new(),
        cycles: IdMap::default(),
    };
    for function in module.entries.iter().filter_map(|entry| entry.function) {
        search.visit(function);
    }
    search.cycles
}

#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    /// At this position on the stack.
    Open(usize),
    Closed,
}

struct Search<'a> {
    module: &'a Module,
    visits: Vec<Visit>,
    stack: Vec<FunctionId>,
    cycles: IdMap<FunctionId, Arc<[FunctionId]>>,
}

impl Search<'_> {
    /// Returns the lowest position on the stack that the function reaches.
    fn visit(&mut self, function: FunctionId) -> usize {
        match self.visits[function.index()] {
            Visit::Unseen => {}
            Visit::Open(position) => return position,
            Visit::Closed => return usize::MAX,
        }
        let position = self.stack.len();
        self.visits[function.index()] = Visit::Open(position);
        self.stack.push(function);
        let mut lowest = usize::MAX;
        for block in &self.module.functions[function.index()].blocks {
            if let Terminator::Call(call) = &block.terminator {
                lowest = lowest.min(self.visit(call.function));
            }
        }
        if lowest < position {
            return lowest;
        }
        let mut members = self.stack.split_off(position);
        members.iter().for_each(|member| self.visits[member.index()] = Visit::Closed);
        if lowest == position {
            sort(&mut members, |&it| it);
            let members: Arc<[FunctionId]> = members.into();
            members.iter().for_each(|&member| self.cycles.insert(member, members.clone()));
        }
        usize::MAX
    }
}
