//! Turns a function that may suspend into a state machine.
//!
//! A machine takes the address of its frame as an extra, last, parameter. It suspends by unwinding
//! with the code `SUSPENDED`, and is resumed by being called again, with any arguments but those
//! that its [`Frame`] names. The frame of a callee that is also a machine is part of the caller's.

use std::hash::{DefaultHasher, Hasher};
use std::mem::{replace, take};

use super::frame::{Frame, FramePlan, oversized_slots};
use super::inline::assign_all;
use super::moving::Moves;
use super::slices::Reentries;
use crate::ir::flat::{
    Action, Address, Exit, Function, Kind, Label, Operation, Source, Value, Variable,
};
use crate::ir::types::{Layout, MOST_ALIGNED};
use crate::ir::verify;
use crate::ir::{BinaryOp, FunctionId};

/// How a machine is told to start from the top.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// By state 0. Compiled code has many more such calls, and gets an argument, which saves two trips to memory.
    Callee,
    /// By a first parameter that is not null, so that a thread that never suspends never touches
    /// its frame. The second parameter is valid on every call.
    Thread,
}

/// The scheduler aligns a thread's frame to this.
const THREAD_ALIGN: usize = 16;

pub fn build_machine(
    function: &mut Function,
    role: Role,
    reentries: &Reentries,
    frame_of: impl Fn(FunctionId) -> Option<Frame>,
) -> Frame {
    verify!(before("build_machine", function, &[Resolved]));
    let room = |exit: &Exit| match exit {
        Exit::Suspend(_) => Some(Layout::EMPTY),
        Exit::Call(call) if !call.has_frame => frame_of(call.function).map(|frame| frame.layout),
        _ => None,
    };
    let supplied = (role == Role::Thread).then(|| function.parameters[1]);
    let mut plan = FramePlan::new(function, room, supplied.as_slice(), &oversized_slots(function));
    let is_told = role == Role::Callee && function.is_compiled();
    let calls_compiled =
        function.calls().any(|it| frame_of(it.function).is_some_and(|it| it.is_told));
    let mut moves = Moves::default();
    // What a callee has in a frame of its own is not followed.
    let lends_frames = function.calls().any(|it| it.has_frame);
    if (function.source != Source::Described || calls_compiled) && !lends_frames {
        let parameters = if is_told { &function.parameters[..] } else { &[] };
        moves = Moves::plan(function, parameters, &mut plan, &frame_of);
    }
    let first = usize::from(role == Role::Callee && !is_told);
    let align = if role == Role::Thread { THREAD_ALIGN } else { plan.data.align };
    let states = first..first + plan.save_points.len();
    let mut digest = DefaultHasher::new();
    plan.hash(function, &mut digest);
    for call in function.calls() {
        if let Some(callee) = frame_of(call.function) {
            digest.write_u64(callee.digest);
        }
    }
    let shape = Frame::new(plan.data, states.end, digest.finish()).aligned_to(align);
    let shape = shape.called_so(is_told, moves.parameters);
    let resumes = is_told.then(|| Value::Variable(function.parameter(Kind::BOOL)));
    let pointer = function.parameter(Kind::Pointer);
    let frame = Address::from(Value::Variable(pointer));
    let sites: Vec<Label> = plan.save_points.iter().map(|point| point.label).collect();
    for index in 0..sites.len() {
        let (point, mut passed) = (&mut plan.save_points[index], Vec::new());
        if let Exit::Call(call) = &function.blocks[point.label].exit {
            let callee =
                frame_of(call.function).expect("a call that is a save point is to a machine");
            let arguments = call.arguments.clone();
            let again = |(index, value): (usize, Value)| match moves.moving_base(value) {
                Some(object) => {
                    passed.push((function.variable(Kind::Pointer), object));
                    Value::Variable(function.variables.len() - 1)
                }
                None => callee.unmoved_argument(index, function.kind_of(value)),
            };
            let again = arguments.into_iter().enumerate().map(again).collect();
            point.label =
                call_until_done(function, point.label, callee, frame.plus(point.callee), again);
        }
        moves.surround(function, &plan, &plan.save_points[index], frame, &passed);
    }
    moves.align_slots(function);
    moves.slots.iter().for_each(|slot| plan.keep_on_stack(slot));
    plan.apply(function, pointer, shape, states);

    let mut targets = Vec::new();
    for point in &plan.save_points {
        let exit = replace(&mut function.blocks[point.label].exit, Exit::Unwind(Value::SUSPENDED));
        targets.extend(exit.successors());
    }
    let (top, start) = (take(&mut function.blocks[0]), function.blocks.len());
    function.blocks.push(top);
    reentries.reroute(function, &sites, &mut targets);
    let dispatch = if first == 0 { function.block(Vec::new(), Exit::Unreachable) } else { 0 };
    if role == Role::Thread {
        let arguments = Value::Variable(function.parameters[0]);
        let fresh = Operation::Binary(BinaryOp::Ne, arguments, Value::NULL);
        let fresh = function.compute(0, Kind::BOOL, fresh);
        function.blocks[0].exit = Exit::Branch(fresh, start, dispatch);
    } else if let Some(resumes) = resumes {
        function.blocks[0].exit = Exit::Branch(resumes, dispatch, start);
        moves.note_distances(function, dispatch, frame);
    } else {
        targets.insert(0, start);
    }
    shape.dispatch(function, dispatch, frame, targets);
    // Compiled code keeps more in memory, and the device's compiler can then merge neighbouring accesses.
    if function.source != Source::Described && shape.layout.align == MOST_ALIGNED {
        let aligned = Action::Assign(pointer, Operation::Aligned(frame.base));
        function.blocks[0].instructions.insert(0, aligned.into());
    }
    verify!(after("build_machine", function, &[NoSuspension]));
    shape
}

/// Makes the call that ends a block repeat until the callee is done. Returns the block that
/// suspends in between. The callee is resumed with the arguments `again`.
fn call_until_done(
    function: &mut Function,
    site: Label,
    callee: Frame,
    frame: Address,
    mut again: Vec<Value>,
) -> Label {
    let Exit::Call(mut call) = take(&mut function.blocks[site].exit) else {
        unreachable!("the block ends with a call");
    };
    if callee.is_told {
        call.arguments.push(Value::Constant(Kind::BOOL, 0));
        again.push(Value::Constant(Kind::BOOL, 1));
    }
    let arguments: Vec<Variable> =
        call.arguments.iter().map(|&it| function.variable(function.kind_of(it))).collect();
    assign_all(function, site, &arguments, &call.arguments);
    if let Some((offset, state)) = callee.state(0).filter(|_| !callee.is_told) {
        function.push(site, Action::Store(frame.plus(offset), state));
    }

    let [run, stopped, resume] = [(); 3].map(|()| function.block(Vec::new(), Exit::Unreachable));
    function.blocks[site].exit = Exit::Goto(run);
    assign_all(function, resume, &arguments, &again);
    function.blocks[resume].exit = Exit::Goto(run);

    let suspend = function.block(Vec::new(), Exit::Suspend(resume));
    let code = call.unwind.map_or_else(|| function.variable(Kind::U64), |(code, _)| code);
    function.blocks[stopped].exit = match call.unwind {
        Some((_, cleanup)) => {
            let test = Operation::Binary(BinaryOp::Eq, Value::Variable(code), Value::SUSPENDED);
            Exit::Branch(function.compute(stopped, Kind::BOOL, test), suspend, cleanup)
        }
        None => Exit::Goto(suspend),
    };

    let address = Operation::Offset(frame.base, Value::u64(frame.offset as u64));
    call.arguments = arguments.into_iter().map(Value::Variable).collect();
    call.arguments.push(function.compute(run, Kind::Pointer, address));
    call.unwind = Some((code, stopped));
    function.blocks[run].exit = Exit::Call(call);
    suspend
}
