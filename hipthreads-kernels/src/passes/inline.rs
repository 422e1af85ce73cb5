//! Copies a callee into its caller.

use std::mem::take;

use crate::ir::flat::visit::Rename;
use crate::ir::flat::{Action, Exit, Function, Label, Source, Value, Variable};

/// Where the names of one function begin after it was copied into another.
pub struct Placement {
    /// The labels of its blocks. It starts at the first.
    pub labels: std::ops::Range<Label>,
    pub parameters: Vec<Variable>,
    /// Ends the slots that it still holds when it returns.
    pub epilogue: Vec<Action>,
}

/// Appends the blocks, variables and slots of `callee` to `caller`. Nothing jumps to them yet.
pub fn append(caller: &mut Function, callee: &Function) -> Placement {
    let (variables, slots, start) =
        (caller.variables.len(), caller.slots.len(), caller.blocks.len());
    if caller.source == Source::Described && callee.source != Source::Described {
        caller.source = Source::Mixed;
    }
    caller.variables.extend(&callee.variables);
    caller.slots.extend(&callee.slots);
    let mut names = Rename(|variable| variable + variables, |slot| slot + slots);
    for block in &callee.blocks {
        let mut block = block.clone();
        block.rename(&mut names);
        block.exit.labels_mut(|label| *label += start);
        caller.blocks.push(block);
    }
    let mut held = vec![true; callee.slots.len()];
    for action in callee.actions() {
        if let Action::End(slot) = *action {
            held[slot] = false;
        }
    }
    let held = (0..held.len()).filter(|&slot| held[slot]);
    Placement {
        labels: start..caller.blocks.len(),
        parameters: callee.parameters.iter().map(|parameter| parameter + variables).collect(),
        epilogue: held.map(|slot| Action::End(slot + slots)).collect(),
    }
}

/// Replaces the call that ends a block by the callee's body.
pub fn inline(caller: &mut Function, site: Label, callee: &Function) {
    let Exit::Call(call) = take(&mut caller.blocks[site].exit) else {
        unreachable!("only a call is inlined");
    };
    let Placement { labels, parameters, epilogue } = append(caller, callee);
    for (&parameter, &argument) in parameters.iter().zip(&call.arguments) {
        caller.push(site, Action::copy(parameter, argument));
    }
    caller.blocks[site].exit = Exit::Goto(labels.start);

    let returned = caller.block(epilogue.clone(), Exit::Goto(call.next));
    let unwound = call.unwind.map(|(code, next)| (code, caller.block(epilogue, Exit::Goto(next))));
    for label in labels {
        caller.blocks[label].exit = match (take(&mut caller.blocks[label].exit), unwound) {
            (Exit::Return(values), _) => {
                assign_all(caller, label, &call.results, &values);
                Exit::Goto(returned)
            }
            (Exit::Unwind(value), Some((code, next))) => {
                caller.push(label, Action::copy(code, value));
                Exit::Goto(next)
            }
            (Exit::Unwind(_), None) => Exit::Unreachable,
            (other, _) => other,
        };
    }
}

/// Appends copies to a block. No value may be one of the variables.
pub fn assign_all(function: &mut Function, label: Label, variables: &[Variable], values: &[Value]) {
    for (&variable, &value) in variables.iter().zip(values) {
        function.push(label, Action::copy(variable, value));
    }
}
