//! Which variables hold a value that may still be read.

use std::iter::successors;

use super::graph::predecessors;
use super::{Function, Label, Value, Variable};

const NONE: usize = usize::MAX;

/// A list of blocks for each variable. They share one allocation, as most are very short.
struct Lists {
    newest: Vec<usize>,
    /// A block, and the place of the one before it.
    links: Vec<(Label, usize)>,
}

impl Lists {
    fn new(variables: usize) -> Self {
        Self { newest: vec![NONE; variables], links: Vec::with_capacity(variables) }
    }

    fn push(&mut self, variable: Variable, label: Label) {
        self.links.push((label, self.newest[variable]));
        self.newest[variable] = self.links.len() - 1;
    }

    fn of(&self, variable: Variable) -> impl Iterator<Item = Label> {
        successors(self.links.get(self.newest[variable]), |link| self.links.get(link.1))
            .map(|link| link.0)
    }
}

/// For each block, the variables that are live where it starts, in ascending order.
///
/// Each variable is traced back from its uses, so the cost is the total length of the live ranges.
pub fn live_variables(function: &Function) -> Vec<Vec<Variable>> {
    let count = function.variables.len();
    let (mut read_first, mut assigned) = (Lists::new(count), Lists::new(count));
    let mut last_seen = vec![NONE; count];
    for (label, block) in function.blocks.iter().enumerate() {
        let mut read = |last_seen: &mut [Label], value: &Value| {
            if let Value::Variable(variable) = *value
                && last_seen[variable] != label
            {
                last_seen[variable] = label;
                read_first.push(variable, label);
            }
        };
        for instruction in &block.instructions {
            instruction.action.values(|value| read(&mut last_seen, value));
            if let Some(variable) = instruction.action.target() {
                last_seen[variable] = label;
                assigned.push(variable, label);
            }
        }
        block.exit.values(|value| read(&mut last_seen, value));
        block.exit.targets(|&variable| assigned.push(variable, label));
    }

    let predecessors = predecessors(function);
    let mut live = vec![Vec::new(); function.blocks.len()];
    let mut settled = vec![NONE; function.blocks.len()];
    let mut pending = Vec::new();
    for variable in 0..count {
        pending.extend(read_first.of(variable));
        if pending.is_empty() {
            continue;
        }
        for label in assigned.of(variable).chain(pending.iter().copied()) {
            settled[label] = variable;
        }
        while let Some(label) = pending.pop() {
            live[label].push(variable);
            for &from in &predecessors[label] {
                if settled[from] != variable {
                    settled[from] = variable;
                    pending.push(from);
                }
            }
        }
    }
    live
}
