//! Makes a loop that waits on an atomic yield, so that the thread that it waits for can run.

use std::mem::take;

use hipthreads_abi::intrinsics::{Declaration, GIVES_WAY, OVERTAKES, YIELDS};

use super::slices::is_short;
use super::tidy::tidy;
use crate::collections::BitSet;
use crate::ir::flat::graph::{Dominators, predecessors, reaching};
use crate::ir::flat::loops::{Loop, find_loops};
use crate::ir::flat::{Action, Block, Exit, Function, Intrinsic, Kind, Label, Operation, Value};
use crate::ir::verify;

const SHOULD_YIELD: Declaration = Declaration::named("should_yield");
const PREPARE_YIELD: Declaration = Declaration::named("prepare_yield");

/// Whether a function looks at the result of an atomic operation. `recursion` is the answer for a
/// callee on its own cycle.
pub fn polls(function: &Function, recursion: bool) -> bool {
    function.blocks.iter().any(|block| block_polls(block, recursion))
}

/// The same as far as a caller's loop may wait for it. In compiled code every panic counts itself with an atomic.
pub fn polls_for_caller(function: &Function) -> bool {
    if !function.is_compiled() {
        return polls(function, false);
    }
    let returning = returning(function, &predecessors(function));
    returning.iter().any(|label| block_polls(&function.blocks[label], false))
}

fn returning(function: &Function, predecessors: &[Vec<Label>]) -> BitSet {
    let returns = |label: &Label| matches!(function.blocks[*label].exit, Exit::Return(_));
    reaching(predecessors, (0..function.blocks.len()).filter(returns), None)
}

fn block_polls(block: &Block, recursion: bool) -> bool {
    block.has_intrinsic(Intrinsic::polls)
        || matches!(&block.exit, Exit::Call(call) if call.effects.map_or(recursion, |of| of.polls))
}

pub fn insert_yields(function: &mut Function, recursion: bool) {
    if !polls(function, recursion) {
        return;
    }
    verify!(before("insert_yields", function, &[Sorted]));
    let predecessors = predecessors(function);
    let dominators = Dominators::new(&predecessors);
    let can_return = returning(function, &predecessors);

    let mut waiting = Vec::new();
    for Loop { header, latches, body, every_round } in find_loops(&predecessors, &dominators) {
        if is_short(function, &body) {
            continue;
        }
        let must_yield = body.iter().any(|label| overtakes(&function.blocks[label]));
        let yields = |block: &Block| {
            let suspends = matches!(block.exit, Exit::Suspend(_))
                || block.has_intrinsic(|call| call.callee.has(GIVES_WAY));
            block.has_intrinsic(|call| call.callee.has(YIELDS)) || (!must_yield && suspends)
        };
        if (PollingLoop { function, body, every_round, recursion }).waits(&can_return) {
            let gives_way = |&latch: &Label| {
                let mut before = dominators.chain(latch).take_while(|&label| label >= header);
                before.any(|label| yields(&function.blocks[label]))
            };
            let spinning: Vec<Label> = latches.into_iter().filter(|it| !gives_way(it)).collect();
            waiting.push((header, spinning));
        }
    }

    for (header, latches) in waiting {
        let answer = function.variable(Kind::BOOL);
        let prepare = Intrinsic::action(PREPARE_YIELD, &[], None);
        let suspend = function.block(vec![prepare], Exit::Suspend(header));
        let ask = Intrinsic::action(SHOULD_YIELD, &[], Some(answer));
        let check =
            function.block(vec![ask], Exit::Branch(Value::Variable(answer), suspend, header));
        latches.into_iter().for_each(|latch| function.blocks[latch].redirect(header, check));
    }
    verify!(after("insert_yields", function, &[]));
    tidy(function);
}

/// Whether it may put work ahead of older threads, which only a yield makes up for.
fn overtakes(block: &Block) -> bool {
    block.has_intrinsic(|call| call.callee.has(OVERTAKES))
        || matches!(&block.exit, Exit::Call(call) if call.effects.is_none_or(|of| of.blocks))
}

/// A loop that may be waiting.
struct PollingLoop<'a> {
    function: &'a Function,
    body: BitSet,
    every_round: BitSet,
    recursion: bool,
}

/// What depends on the result of an atomic operation.
#[derive(Default)]
struct Taint {
    variables: BitSet,
    memory: bool,
    /// Some branch does, and so may every block that some rounds skip.
    control: bool,
    grew: bool,
}

impl Taint {
    fn has(&self, value: &Value) -> bool {
        matches!(*value, Value::Variable(variable) if self.variables.contains(variable))
    }

    fn add(&mut self, variable: usize) {
        self.grew |= self.variables.insert(variable);
    }

    fn add_memory(&mut self) {
        self.grew |= !std::mem::replace(&mut self.memory, true);
    }
}

impl PollingLoop<'_> {
    /// Whether another thread may decide when it ends.
    ///
    /// A way out that only leads to a panic, such as a bounds check on a claimed index, does not
    /// count unless there is no other.
    fn waits(&self, can_return: &BitSet) -> bool {
        let blocks = &self.function.blocks;
        if !self.body.iter().any(|label| block_polls(&blocks[label], self.recursion)) {
            return false;
        }
        let taint = self.taint();
        let leaves = |next: &Label| !self.body.contains(*next) && can_return.contains(*next);
        let ways_out: Vec<Label> = self
            .body
            .iter()
            .filter(|&at| blocks[at].exit.successors().iter().any(leaves))
            .collect();
        ways_out.is_empty()
            || ways_out.into_iter().any(|label| {
                (taint.control && !self.every_round.contains(label))
                    || self.exit_is_tainted(&blocks[label].exit, &taint)
            })
    }

    fn exit_is_tainted(&self, exit: &Exit, taint: &Taint) -> bool {
        let mut tainted = match exit {
            Exit::Call(call) => taint.memory || call.effects.map_or(self.recursion, |of| of.polls),
            _ => false,
        };
        exit.values(|value| tainted |= taint.has(value));
        tainted
    }

    fn taint(&self) -> Taint {
        let mut taint = Taint { grew: true, ..Taint::default() };
        while take(&mut taint.grew) {
            for label in self.body.iter() {
                let block = &self.function.blocks[label];
                let conditional = taint.control && !self.every_round.contains(label);
                for instruction in &block.instructions {
                    spread(&instruction.action, conditional, &mut taint);
                }
                if !conditional && !self.exit_is_tainted(&block.exit, &taint) {
                    continue;
                }
                block.exit.targets(|&variable| taint.add(variable));
                if matches!(block.exit, Exit::Call(_)) {
                    taint.add_memory();
                }
                let mut ways = 0;
                block.exit.labels(|&next| ways += usize::from(self.body.contains(next)));
                if ways > 1 && !taint.control {
                    (taint.control, taint.grew) = (true, true);
                }
            }
        }
        taint
    }
}

fn spread(action: &Action, conditional: bool, taint: &mut Taint) {
    let mut tainted = conditional;
    action.values(|value| tainted |= taint.has(value));
    let writes = match action {
        Action::Assign(_, operation) => {
            tainted |= taint.memory && matches!(operation, Operation::Load(_));
            false
        }
        Action::Intrinsic(intrinsic) => {
            tainted |= taint.memory || intrinsic.polls();
            intrinsic.destination.is_some() || !intrinsic.is_atomic()
        }
        _ => !action.is_marker(),
    };
    if tainted {
        action.target().into_iter().for_each(|variable| taint.add(variable));
        if writes {
            taint.add_memory();
        }
    }
}
