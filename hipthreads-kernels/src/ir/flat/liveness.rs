//! Which variables hold a value that may still be read.

use super::graph::predecessors;
use super::{Function, Label, Value, Variable};

/// For each block, the variables that are live where it starts, in ascending order.
///
/// Each variable is traced back from its uses, so the cost is the total length of the live ranges.
pub fn live_variables(function: &Function) -> Vec<Vec<Variable>> {
    const NONE: usize = usize::MAX;
    let count = function.variables.len();
    let mut read_first: Vec<Vec<Label>> = vec![Vec::new(); count];
    let mut assigned: Vec<Vec<Label>> = vec![Vec::new(); count];
    let mut last_seen = vec![NONE; count];
    for (label, block) in function.blocks.iter().enumerate() {
        let mut read = |last_seen: &mut [Label], value: &Value| {
            if let Value::Variable(variable) = *value
                && last_seen[variable] != label
            {
                last_seen[variable] = label;
                read_first[variable].push(label);
            }
        };
        for instruction in &block.instructions {
            instruction.action.values(|value| read(&mut last_seen, value));
            if let Some(variable) = instruction.action.target() {
                last_seen[variable] = label;
                assigned[variable].push(label);
            }
        }
        block.exit.values(|value| read(&mut last_seen, value));
        block.exit.targets(|&variable| assigned[variable].push(label));
    }

    let predecessors = predecessors(function);
    let mut live = vec![Vec::new(); function.blocks.len()];
    let mut settled = vec![NONE; function.blocks.len()];
    for (variable, mut pending) in read_first.into_iter().enumerate() {
        if pending.is_empty() {
            continue;
        }
        for &label in assigned[variable].iter().chain(&pending) {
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
