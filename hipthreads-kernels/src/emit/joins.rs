//! Finds the values that AMD's compiler must not take for the same in every lane.
//!
//! It keeps such a value in a scalar register. If one reaches a join by two of three or more ways,
//! LLVM 19 sees that too late to keep the register alive, and the lanes on another way overwrite it.
//! So whatever meets another value is hidden. `.ci/check-loops` looks for the fault.

use super::routes::Routes;
use crate::collections::BitSet;
use crate::ir::flat::graph::predecessors;
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::{Function, Kind, Label, Value, Variable};

/// The variables in which the values of several ways meet.
pub fn joined_variables(function: &Function, routes: &Routes) -> BitSet {
    let mut assigned: Vec<Vec<Label>> = vec![Vec::new(); function.variables.len()];
    let mut read = assigned.clone();
    function.parameters.iter().for_each(|&parameter| assigned[parameter].push(0));
    for (label, block) in function.blocks.iter().enumerate() {
        let mut note = |value: &Value| {
            if let Value::Variable(variable) = *value {
                read[variable].push(label);
            }
        };
        for action in block.instructions.iter().map(|each| &each.action) {
            action.values(&mut note);
            action.target().into_iter().for_each(|variable| assigned[variable].push(label));
        }
        block.exit.values(&mut note);
        block.exit.targets(|&variable| assigned[variable].push(label));
    }

    // A loop's counter meets only itself. If it were hidden, the compiler could not count rounds.
    let is_counter = |variable: Variable| {
        let [start, step] = assigned[variable][..] else { return false };
        routes.innermost(step).is_some_and(|it| {
            !routes.has(it, start) && read[variable].iter().all(|&label| routes.has(it, label))
        })
    };
    let (live, predecessors) = (live_variables(function), predecessors(function));
    let joins = live.iter().zip(&predecessors).filter(|(_, from)| from.len() > 1);
    let at_joins: BitSet = joins.flat_map(|(live, _)| live.iter().copied()).collect();
    let is_joined = |&variable: &Variable| {
        assigned[variable].len() > 1
            && can_be_lost(function.variables[variable])
            && !is_counter(variable)
    };
    at_joins.iter().filter(is_joined).collect()
}

/// A `bool` is a mask of lanes, which is merged in another way.
pub fn can_be_lost(kind: Kind) -> bool {
    kind != Kind::BOOL
}
