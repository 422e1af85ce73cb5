//! Moves arithmetic on loaded values below the checks that follow it.
//!
//! In `a[i] + a[j] + a[k]` the first sum comes before the check of `k`. A GPU would stall there
//! until two loads return, and only then start the third. Its compiler moves neither across a branch.

use hipthreads_abi::intrinsics::LOADS;

use crate::ir::flat::graph::predecessors;
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::loops::panicking_blocks;
use crate::ir::flat::{Action, Exit, Function, Instruction, Operation, Value, Variable};
use crate::ir::verify;

/// Each one that is put off keeps its inputs in registers.
const MOST_DEFERRED: usize = 8;

pub fn sink_past_checks(function: &mut Function) {
    let (panics, predecessors) = (panicking_blocks(function), predecessors(function));
    let live = live_variables(function);
    let mut is_loaded = vec![false; function.variables.len()];
    for label in 0..function.blocks.len() {
        let block = &mut function.blocks[label];
        block.instructions.iter().for_each(|each| note_loaded(&each.action, &mut is_loaded));
        let Exit::Branch(condition, yes, no) = block.exit else { continue };
        let (failed, next) = if panics[yes] { (yes, no) } else { (no, yes) };
        if !panics[failed] || panics[next] || predecessors[next].len() != 1 {
            continue;
        }

        // What the instructions that stay, the branch and the panic read, and what they assign.
        let (mut read, mut assigned) = (live[failed].clone(), Vec::new());
        read.extend(variable(&condition));
        let mut deferred: Vec<Instruction> = Vec::new();
        for index in (0..block.instructions.len()).rev().take(8 * MOST_DEFERRED) {
            let action = &block.instructions[index].action;
            let inputs = inputs(action);
            let can_wait = |target| {
                !read.contains(&target)
                    && !assigned.contains(&target)
                    && inputs.iter().all(|input| !assigned.contains(input))
            };
            match *action {
                Action::Assign(target, operation)
                    if !matches!(operation, Operation::Load(_))
                        && is_loaded[target]
                        && can_wait(target)
                        && deferred.len() < MOST_DEFERRED =>
                {
                    deferred.push(block.instructions.remove(index));
                }
                _ => {
                    assigned.extend(action.target());
                    read.extend(inputs);
                }
            }
        }
        function.blocks[next].instructions.splice(..0, deferred.into_iter().rev());
    }
    verify!(after("sink_past_checks", function, &[]));
}

fn variable(value: &Value) -> Option<Variable> {
    if let Value::Variable(variable) = *value { Some(variable) } else { None }
}

fn inputs(action: &Action) -> Vec<Variable> {
    let mut inputs = Vec::new();
    action.values(|value| inputs.extend(variable(value)));
    inputs
}

/// Marks what comes from memory, at once or through other operations.
fn note_loaded(action: &Action, is_loaded: &mut [bool]) {
    let Some(target) = action.target() else { return };
    is_loaded[target] = match action {
        Action::Assign(_, Operation::Load(_)) => true,
        Action::Intrinsic(intrinsic) => intrinsic.callee.has(LOADS),
        _ => inputs(action).into_iter().any(|input| is_loaded[input]),
    };
}
