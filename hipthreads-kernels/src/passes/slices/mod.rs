//! Makes long loops give way: now and then they look at the clock, and pause if the time slice is over.
//!
//! A loop that may be long and has none such within it runs in [chunks], and looks between them. Every other
//! takes its cost from the function's *fuel* in each round, and looks when that runs out.

mod chunks;
mod reentry;
mod rounds;

use hipthreads_abi::intrinsics::{Declaration, GIVES_WAY, OVERTAKES, YIELDS};

use self::chunks::{Count, run_in_chunks};
pub use self::reentry::Reentries;
use self::rounds::Rounds;
use super::tidy::tidy;
use crate::collections::BitSet;
use crate::ir::flat::graph::{Dominators, predecessors};
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::loops::{Loop, find_loops};
use crate::ir::flat::{
    Action, Block, Exit, Function, IS_SLICE_OVER, Intrinsic, Kind, Label, Operation, Value,
    Variable,
};
use crate::ir::types::Scalar;
use crate::ir::{BinaryOp, FunctionId, verify};

const PREPARE_PAUSE: Declaration = Declaration::named("prepare_pause");
const MESSAGE_BEGIN: Declaration = Declaration::named("message_begin");
const MESSAGE_PUT: Declaration = Declaration::named("message_put");
const SHORT_LOOP: Declaration = Declaration::named("short_loop");
const SHORT_ROUND: Declaration = Declaration::named("short_round");

/// The work between two looks at the clock, in simple instructions: some 50 µs on a busy GPU.
const BETWEEN_LOOKS: u32 = 8192;
/// What a load or an intrinsic counts as.
const SLOW_INSTRUCTION: u32 = 6;
/// What a loop that looks at the clock counts as from outside. It is often over before it has looked.
const LONG_LOOP: u32 = BETWEEN_LOOKS / 4;
/// How many rounds a loop that is marked as short counts as.
const SHORT_ROUNDS: u32 = 8;
const FUEL: Kind = Kind::Scalar(Scalar::I32);

/// What a caller must know of a function.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    work: u32,
    pub pauses: bool,
    /// It writes part of a message that its caller has begun.
    is_in_message: bool,
}

/// Whether a block's suspension is a pause, and so is rare.
pub fn is_pause(block: &Block) -> bool {
    block.uses(PREPARE_PAUSE)
}

/// Whether the library has marked a loop as short. One around that has both marks, even if the inner has been folded away.
pub fn is_short(function: &Function, body: &BitSet) -> bool {
    let has = |it: Declaration| body.iter().any(|at| function.blocks[at].uses(it));
    has(SHORT_ROUND) && !has(SHORT_LOOP)
}

pub fn slice_loops(function: &mut Function, cost_of: impl Fn(FunctionId) -> Cost) -> Cost {
    verify!(before("slice_loops", function, &[Sorted, Resolved]));
    let mut callees = vec![Cost::default(); function.blocks.len()];
    for (block, callee) in function.blocks.iter_mut().zip(&mut callees) {
        if let Exit::Call(call) = &mut block.exit {
            *callee = cost_of(call.function);
            call.effects.iter_mut().for_each(|effects| effects.blocks |= callee.pauses);
        }
    }
    let Plan { cost, fuelled, chunked } = Plan::new(function, &callees);
    if fuelled.is_empty() && chunked.is_empty() {
        return cost;
    }
    let live = live_variables(function);
    let counts: Vec<_> =
        chunked.iter().map(|(each, _)| Count::of(function, each, &live[each.header])).collect();
    burn_fuel(function, &fuelled);
    for ((each, work), count) in chunked.iter().zip(counts) {
        run_in_chunks(function, each, count, (BETWEEN_LOOKS / work).next_power_of_two());
    }
    tidy(function);
    verify!(after("slice_loops", function, &[Sorted, Defined]));
    cost
}

/// The loops that may be long, each with the work of a round.
struct Plan {
    cost: Cost,
    fuelled: Vec<(Loop, u32)>,
    chunked: Vec<(Loop, u32)>,
}

impl Plan {
    fn new(function: &Function, callees: &[Cost]) -> Self {
        let blocks = &function.blocks;
        let everything: BitSet = (0..blocks.len()).collect();
        // The host reads messages in order, so one that is half written must not wait.
        let is_in_message = |labels: &BitSet| {
            labels.iter().any(|at| callees[at].is_in_message || blocks[at].uses(MESSAGE_PUT))
                && !labels.iter().any(|at| blocks[at].uses(MESSAGE_BEGIN))
        };
        let mut work: Vec<u32> = blocks
            .iter()
            .zip(callees)
            .map(|(block, callee)| work_of(block) + callee.work)
            .collect();
        let total = |work: &[u32], labels: &BitSet| {
            labels.iter().fold(0, |sum, label| (sum + work[label]).min(BETWEEN_LOOKS))
        };
        let predecessors = predecessors(function);
        let dominators = Dominators::new(&predecessors);
        let is_exempt = is_in_message(&everything);
        let mut loops = if is_exempt { Vec::new() } else { find_loops(&predecessors, &dominators) };
        let rounds = (!loops.is_empty()).then(|| Rounds::new(function, &loops));

        let (mut fuelled, mut chunked) = (Vec::new(), Vec::new());
        let mut long = BitSet::default();
        // Inner loops come first.
        while let (Some(mut each), Some(rounds)) = (loops.pop(), &rounds) {
            each.latches = busy_latches(function, &each);
            if each.latches.is_empty() || is_in_message(&each.body) {
                continue;
            }
            let (round, has_one_way_in) = (total(&work, &each.body), !each.body.contains(0));
            let count =
                has_one_way_in.then(|| rounds.at_most(&each, BETWEEN_LOOKS / round)).flatten();
            if let Some(count) = count.or(is_short(function, &each.body).then_some(SHORT_ROUNDS)) {
                each.body.iter().for_each(|label| work[label] *= count);
                continue;
            }
            let is_plain = |label| !long.contains(label) && !may_suspend(&blocks[label]);
            let suits_chunks =
                has_one_way_in && round < LONG_LOOP && each.body.iter().all(is_plain);
            work[each.header] += LONG_LOOP;
            long.insert(each.header);
            if suits_chunks { &mut chunked } else { &mut fuelled }.push((each, round));
        }
        let pauses = !long.is_empty() || callees.iter().any(|callee| callee.pauses);
        let cost = Cost { work: total(&work, &everything), pauses, is_in_message: is_exempt };
        Self { cost, fuelled, chunked }
    }
}

fn may_suspend(block: &Block) -> bool {
    match &block.exit {
        Exit::Call(call) => call.effects.is_none_or(|of| of.blocks),
        exit => matches!(exit, Exit::Suspend(_)),
    }
}

fn work_of(block: &Block) -> u32 {
    let work = block.instructions.iter().map(|each| match each.action {
        Action::Assign(_, Operation::Copy(_)) | Action::Discard(..) | Action::End(_) => 0,
        Action::Assign(_, Operation::Load(_)) | Action::Intrinsic(_) => SLOW_INSTRUCTION as usize,
        Action::Move(_, _, layout) => SLOW_INSTRUCTION as usize + layout.size / 4,
        _ => 1,
    });
    1 + work.sum::<usize>().min(BETWEEN_LOOKS as usize) as u32
}

/// The latches that a round can reach without giving way by itself.
fn busy_latches(function: &Function, each: &Loop) -> Vec<Label> {
    let (mut reached, mut pending) = (BitSet::default(), vec![each.header]);
    while let Some(label) = pending.pop() {
        let block = &function.blocks[label];
        let gives_way = matches!(block.exit, Exit::Suspend(_))
            || block.has_intrinsic(|call| {
                [YIELDS, GIVES_WAY, OVERTAKES].into_iter().any(|effect| call.callee.has(effect))
            });
        if !gives_way && each.body.contains(label) && reached.insert(label) {
            pending.extend(block.exit.successors());
        }
    }
    each.latches.iter().copied().filter(|&latch| reached.contains(latch)).collect()
}

/// Adds a block that goes on at `next`, after a pause if one is due.
fn look_at_clock(function: &mut Function, next: Label) -> Label {
    let answer = function.variable(Kind::BOOL);
    let prepare = Intrinsic::action(PREPARE_PAUSE, &[], None);
    let pause = function.block(vec![prepare], Exit::Suspend(next));
    let ask = Intrinsic::action(IS_SLICE_OVER, &[], Some(answer));
    function.block(vec![ask], Exit::Branch(Value::Variable(answer), pause, next))
}

fn burn_fuel(function: &mut Function, loops: &[(Loop, u32)]) {
    if loops.is_empty() {
        return;
    }
    let fuel: Variable = function.variable(FUEL);
    let amount = |work: u32| Value::Constant(FUEL, work.into());
    let fill = || Action::copy(fuel, amount(BETWEEN_LOOKS));
    let original = 0..function.blocks.len();
    for (each, work) in loops {
        let filled = function.block(vec![fill()], Exit::Goto(each.header));
        let look = look_at_clock(function, filled);
        let burnt = Operation::Binary(BinaryOp::Sub, Value::Variable(fuel), amount(*work));
        let burn = function.block(vec![Action::Assign(fuel, burnt)], Exit::Unreachable);
        let is_out = Operation::Binary(BinaryOp::Le, Value::Variable(fuel), amount(0));
        let is_out = function.compute(burn, Kind::BOOL, is_out);
        function.blocks[burn].exit = Exit::Branch(is_out, look, each.header);
        each.latches.iter().for_each(|&latch| function.blocks[latch].redirect(each.header, burn));
    }
    // It then needs no room in the frame.
    for label in original {
        if let Exit::Suspend(next) = function.blocks[label].exit {
            let filled = function.block(vec![fill()], Exit::Goto(next));
            function.blocks[label].exit = Exit::Suspend(filled);
        }
    }
    function.push(0, fill());
}
