//! Makes one branch of two that leave a loop for the same place.
//!
//! `while a && b` has two, and in a small loop a GPU spends more on a branch than on working out a `b`
//! that is not needed.

use super::tidy::tidy;
use crate::ir::flat::graph::{Dominators, predecessors};
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::loops::{find_loops, panicking_blocks};
use crate::ir::flat::{Action, Exit, Function, Instruction, Kind, Label, Operation, Value};
use crate::ir::{BinaryOp, UnaryOp, verify};

/// How many instructions may run in vain, in a loop's last round.
const MOST_BETWEEN: usize = 6;

pub fn join_exits(function: &mut Function) {
    verify!(before("join_exits", function, &[Sorted]));
    while let Some([first, second, out]) = find_pair(function) {
        let between = std::mem::take(&mut function.blocks[second].instructions);
        function.blocks[first].instructions.extend(between);
        let ((early, _), (late, next)) =
            (stays(function, first, out, first), stays(function, second, out, first));
        let both =
            function.compute(first, Kind::BOOL, Operation::Binary(BinaryOp::BitAnd, early, late));
        function.blocks[first].exit = Exit::Branch(both, next, out);
        tidy(function);
    }
    verify!(after("join_exits", function, &[Sorted]));
}

/// Two blocks of a loop, of which the second follows only the first, and where both may leave it for.
fn find_pair(function: &Function) -> Option<[Label; 3]> {
    let predecessors = predecessors(function);
    let mut pairs = Vec::new();
    for each in find_loops(&predecessors, &Dominators::new(&predecessors)) {
        for first in each.body.iter() {
            let Exit::Branch(_, yes, no) = function.blocks[first].exit else { continue };
            let (second, out) = if each.body.contains(yes) { (yes, no) } else { (no, yes) };
            let block = &function.blocks[second];
            if !each.body.contains(out)
                && predecessors[second] == [first]
                && matches!(block.exit, Exit::Branch(_, yes, no) if (yes == out) != (no == out))
                && block.instructions.len() <= MOST_BETWEEN
                && block.instructions.iter().all(is_harmless)
            {
                pairs.push([first, second, out]);
            }
        }
    }
    if pairs.is_empty() {
        return None;
    }
    let (live, panics) = (live_variables(function), panicking_blocks(function));
    pairs.into_iter().find(|&[first, second, out]| {
        let mut needed = live[out].clone();
        function.blocks[first].exit.values(|value| {
            if let Value::Variable(condition) = *value {
                needed.push(condition);
            }
        });
        let mut targets = function.blocks[second].instructions.iter().map(|it| it.action.target());
        !panics[out] && !targets.any(|target| target.is_some_and(|it| needed.contains(&it)))
    })
}

/// Whether it is cheap, and defined whatever its operands are.
fn is_harmless(instruction: &Instruction) -> bool {
    use BinaryOp::{Div, Rem, Shl, Shr};
    match instruction.action {
        Action::Assign(_, Operation::Binary(op, ..)) => !matches!(op, Div | Rem | Shl | Shr),
        Action::Assign(_, Operation::Copy(_) | Operation::Unary(..)) => true,
        _ => false,
    }
}

/// Works out in the block `within` whether the branch of `label` avoids `out`. Also gives where it then goes.
fn stays(function: &mut Function, label: Label, out: Label, within: Label) -> (Value, Label) {
    let Exit::Branch(condition, yes, no) = function.blocks[label].exit else {
        unreachable!("both blocks of a pair end in a branch")
    };
    match yes == out {
        true => {
            (function.compute(within, Kind::BOOL, Operation::Unary(UnaryOp::Not, condition)), no)
        }
        false => (condition, yes),
    }
}
