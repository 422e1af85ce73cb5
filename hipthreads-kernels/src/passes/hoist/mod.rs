//! Takes the checks out of a loop that walks through memory.
//!
//! A GPU starts no load before the branches ahead of it, so a bounds check in each round leaves one
//! load in flight. Here a *guard* proves that no branch leaves the loop in the next 16 rounds, and
//! those then run in a copy without branches. The loop itself runs the rest, so it ends or panics
//! in the same round as before.
//!
//! The proof: if two numbers each change by a fixed step and neither wraps, then a comparison of them
//! that holds in the first and the last round holds in between. The same goes for whether their sum or
//! product overflows, if the factor keeps its sign.

mod batch;
mod guard;
mod trends;

use self::batch::fill_batch;
use self::guard::guard;
use self::trends::Trends;
use super::tidy::tidy;
use crate::ir::flat::graph::{Dominators, predecessors};
use crate::ir::flat::loops::{Loop, find_loops, panicking_blocks};
use crate::ir::flat::{Action, Block, Exit, Function, Instruction, Operation, Value};
use crate::ir::verify;
use hipthreads_abi::intrinsics::LOADS;

/// How many rounds the copies run at a time.
const BATCHES: [u32; 2] = [16, 4];
/// A larger loop has enough else to do while it waits for a load.
const MOST_STEPS: usize = 64;

/// One round of a loop that has no choice but to go on or to leave.
enum Step {
    Do(Instruction),
    /// The loop goes on only if the condition has this value.
    Check {
        condition: Value,
        expected: bool,
        panics: bool,
    },
}

/// A round's instructions, each with its place among the steps.
fn instructions(round: &[Step]) -> impl Iterator<Item = (usize, &Instruction)> {
    round.iter().enumerate().filter_map(|(index, step)| match step {
        Step::Do(instruction) => Some((index, instruction)),
        Step::Check { .. } => None,
    })
}

/// Returns whether it changed anything.
pub fn hoist_checks(function: &mut Function) -> bool {
    verify!(before("hoist_checks", function, &[Sorted]));
    let (predecessors, panics) = (predecessors(function), panicking_blocks(function));
    let count = function.blocks.len();
    for each in find_loops(&predecessors, &Dominators::new(&predecessors)) {
        let Some(round) = round_of(function, &each, &panics) else { continue };
        let Some(trends) = Trends::of(function, &round).filter(|it| it.gains) else { continue };
        let mut entrance = each.header;
        for rounds in BATCHES.into_iter().rev() {
            let batch = function.block(Vec::new(), Exit::Unreachable);
            entrance = guard(function, &round, &trends, rounds, [batch, entrance]);
            fill_batch(function, &round, &trends, rounds, [batch, entrance]);
        }
        for &from in predecessors[each.header].iter().filter(|&&it| !each.body.contains(it)) {
            function.blocks[from].redirect(each.header, entrance);
        }
    }
    let has_changed = function.blocks.len() > count;
    if has_changed {
        tidy(function);
    }
    verify!(after("hoist_checks", function, &[Sorted]));
    has_changed
}

fn round_of(function: &Function, each: &Loop, panics: &[bool]) -> Option<Vec<Step>> {
    let (mut round, mut label, mut loads) = (Vec::new(), each.header, false);
    for _ in each.body.iter() {
        let Block { instructions, exit } = &function.blocks[label];
        for instruction in instructions {
            loads |= match &instruction.action {
                Action::Assign(_, operation) => matches!(operation, Operation::Load(_)),
                Action::Intrinsic(call) => call.callee.has(LOADS),
                action => matches!(action, Action::Move(..)),
            };
            round.push(Step::Do(instruction.clone()));
        }
        label = match *exit {
            Exit::Goto(next) => next,
            Exit::Branch(condition, yes, no)
                if each.body.contains(yes) != each.body.contains(no) =>
            {
                let expected = each.body.contains(yes);
                let (next, out) = if expected { (yes, no) } else { (no, yes) };
                round.push(Step::Check { condition, expected, panics: panics[out] });
                next
            }
            _ => return None,
        };
    }
    (label == each.header && loads && round.len() <= MOST_STEPS).then_some(round)
}
