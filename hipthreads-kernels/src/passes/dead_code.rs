//! Removes computations whose results nothing needs.

use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::{Action, Function, Instruction, Value, Variable};
use crate::ir::verify;

pub fn remove_dead_code(function: &mut Function) {
    let useful = useful_variables(function);
    for block in &mut function.blocks {
        block.instructions.retain(|each| match each.action {
            Action::Assign(variable, _) => useful[variable],
            Action::Discard(address, _) => match address.base {
                Value::Variable(variable) => useful[variable],
                base => matches!(base, Value::Slot(..)),
            },
            _ => true,
        });
    }

    // Going backwards, and updating each block's live set, clears a chain of blocks in one sweep.
    let mut live_in = live_variables(function);
    let mut live_at = vec![usize::MAX; function.variables.len()];
    for (label, block) in function.blocks.iter_mut().enumerate().rev() {
        let mut seen = Vec::new();
        let mut mark = |live_at: &mut [usize], variable: Variable| {
            if live_at[variable] != label {
                live_at[variable] = label;
                seen.push(variable);
            }
        };
        block.exit.labels(|&next| live_in[next].iter().for_each(|&each| mark(&mut live_at, each)));
        block.exit.targets(|&variable| live_at[variable] = usize::MAX);
        let mut read = |live_at: &mut [usize], value: &Value| {
            if let Value::Variable(variable) = *value {
                mark(live_at, variable);
            }
        };
        block.exit.values(|value| read(&mut live_at, value));
        block.instructions.reverse();
        block.instructions.retain_mut(|Instruction { action, .. }| {
            if let Some(variable) = action.target() {
                let dead = live_at[variable] != label;
                live_at[variable] = usize::MAX;
                match action {
                    Action::Intrinsic(intrinsic) if dead => intrinsic.result = None,
                    Action::Assign(..) if dead => return false,
                    _ => {}
                }
            }
            action.values(|value| read(&mut live_at, value));
            true
        });
        block.instructions.reverse();
        seen.retain(|&variable| live_at[variable] == label);
        live_in[label] = seen;
    }
    verify!(after("remove_dead_code", function, &[]));
}

/// The variables that some side effect depends on. This finds dead cycles, which liveness cannot.
fn useful_variables(function: &Function) -> Vec<bool> {
    let mut sources = vec![Vec::new(); function.variables.len()];
    let mut pending = Vec::new();
    let note = |list: &mut Vec<Variable>, value: &Value| {
        if let Value::Variable(variable) = *value {
            list.push(variable);
        }
    };
    for block in &function.blocks {
        for instruction in &block.instructions {
            match &instruction.action {
                Action::Assign(variable, operation) => {
                    operation.values(|value| note(&mut sources[*variable], value));
                }
                Action::Discard(..) => {}
                action => action.values(|value| note(&mut pending, value)),
            }
        }
        block.exit.values(|value| note(&mut pending, value));
    }
    let mut useful = vec![false; function.variables.len()];
    while let Some(variable) = pending.pop() {
        useful[variable] = true;
        pending.append(&mut sources[variable]);
    }
    useful
}

/// Assigns at the start each variable that some path reads before writing it.
///
/// That keeps it from looking live in a caller's loop, and from being indeterminate in C++.
pub fn define_variables(function: &mut Function) {
    let live = live_variables(function).swap_remove(0);
    let unset = live.into_iter().filter(|variable| !function.parameters.contains(variable));
    let define = |variable| Action::copy(variable, Value::Undefined(function.variables[variable]));
    let definitions: Vec<Instruction> = unset.map(|variable| define(variable).into()).collect();
    function.blocks[0].instructions.splice(0..0, definitions);
    verify!(after("define_variables", function, &[Defined]));
}
