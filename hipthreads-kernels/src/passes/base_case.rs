//! Finds the paths on which a thread body only computes a few values and returns.
//!
//! Half the threads of a divide-and-conquer program take such a path. It has no effect that anyone
//! could see, so `join` tries it in the parent, and makes a thread only if that gives up.

use super::optimiser::simplify;
use super::tidy::tidy;
use crate::ir::flat::graph::{loop_headers, predecessors, reaching};
use crate::ir::flat::{Action, Address, Block, Exit, Function, Value};
use crate::ir::verify;

/// The most statements that are worth running twice.
const LARGEST: usize = 48;

/// A copy of a thread's wrapper that unwinds with `SUSPENDED` where the original would do anything
/// more. `None` if it always would.
pub fn base_case(wrapper: &Function) -> Option<Function> {
    verify!(before("base_case", wrapper, &[Sorted]));
    let mut function = wrapper.clone();
    let output = Value::Variable(function.parameters[1]);
    let is_private = |to: &Address| to.base == output || to.in_slot().is_some();
    let is_pure = |action: &Action| match action {
        Action::Assign(..) | Action::Discard(..) | Action::End(_) => true,
        Action::Store(to, _) => is_private(to),
        Action::Move(to, _, layout) => is_private(to) && layout.size <= 4 * LARGEST,
        Action::Intrinsic(_) => false,
    };
    let give_up = || Block { instructions: Vec::new(), exit: Exit::Unwind(Value::SUSPENDED) };

    let headers = loop_headers(&function);
    for (block, loops) in function.blocks.iter_mut().zip(headers) {
        let leaves = matches!(block.exit, Exit::Call(_) | Exit::Suspend(_) | Exit::Unwind(_));
        if loops || leaves || !block.instructions.iter().all(|each| is_pure(&each.action)) {
            *block = give_up();
        }
    }
    tidy(&mut function);

    let returns = |&label: &usize| matches!(function.blocks[label].exit, Exit::Return(_));
    let ends: Vec<_> = (0..function.blocks.len()).filter(returns).collect();
    if ends.is_empty() {
        return None;
    }
    let useful = reaching(&predecessors(&function), ends.into_iter(), None);
    for (label, block) in function.blocks.iter_mut().enumerate() {
        if !useful.contains(label) {
            *block = give_up();
        }
    }
    verify!(after("base_case", &function, &[NoSuspension]));
    simplify(&mut function);
    (function.size() <= LARGEST).then_some(function)
}
