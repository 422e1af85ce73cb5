//! Cleans up a function's control flow, and sorts its blocks.

use std::mem::take;

use crate::ir::flat::graph::never_runs;
use crate::ir::flat::{Block, Exit, Function, Label};
use crate::ir::verify;

/// Skips empty blocks, joins straight lines, drops what cannot be reached and sorts the rest.
pub fn tidy(function: &mut Function) {
    let blocks = &mut function.blocks;
    for label in (0..blocks.len()).rev() {
        let mut exit = take(&mut blocks[label].exit);
        exit.labels_mut(|target| *target = skip_empty(blocks, *target));
        if let Exit::Branch(_, yes, no) = exit {
            let never = |target: Label| target != label && never_runs(&blocks[target]);
            if yes == no || never(no) {
                exit = Exit::Goto(yes);
            } else if never(yes) {
                exit = Exit::Goto(no);
            }
        }
        blocks[label].exit = exit;
    }

    let order = reverse_postorder(blocks);
    let mut entries = vec![0; blocks.len()];
    for &label in &order {
        blocks[label].exit.labels(|&target| entries[target] += 1);
    }
    let mut renamed = vec![0; blocks.len()];
    let mut sorted = Vec::with_capacity(order.len());
    for label in order {
        if label != 0 && entries[label] == 0 {
            continue;
        }
        let mut block = take(&mut blocks[label]);
        while let Exit::Goto(next) = block.exit
            && entries[next] == 1
        {
            entries[next] = 0;
            let mut next = take(&mut blocks[next]);
            block.instructions.append(&mut next.instructions);
            block.exit = next.exit;
        }
        renamed[label] = sorted.len();
        sorted.push(block);
    }
    for block in &mut sorted {
        block.exit.labels_mut(|target| *target = renamed[*target]);
    }
    function.blocks = sorted;
    verify!(after("tidy", function, &[Sorted]));
}

fn skip_empty(blocks: &[Block], mut label: Label) -> Label {
    // The bound ends the walk in `loop {}`.
    for _ in 0..32 {
        match blocks[label].exit {
            Exit::Goto(next) if blocks[label].instructions.is_empty() => label = next,
            _ => break,
        }
    }
    label
}

fn reverse_postorder(blocks: &[Block]) -> Vec<Label> {
    let mut seen = vec![false; blocks.len()];
    let mut order = Vec::with_capacity(blocks.len());
    let mut stack = vec![(0, false)];
    while let Some((label, finished)) = stack.pop() {
        if finished {
            order.push(label);
        } else if !seen[label] {
            seen[label] = true;
            stack.push((label, true));
            blocks[label].exit.labels(|&target| stack.push((target, false)));
        }
    }
    order.reverse();
    order
}
