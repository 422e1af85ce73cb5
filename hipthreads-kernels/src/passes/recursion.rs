//! Merges functions that call each other into one that does not recurse.
//!
//! A call becomes a jump, and a return becomes a switch on the call site that the caller's frame
//! names. All frames on a cycle have one size. The first is a slot, and the others lie in a chain
//! of segments from the scheduler's arena, each of which starts with the address of the frame
//! before it. One empty segment is kept, so that a loop at a segment's edge does not allocate.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::mem::take;

use hipthreads_abi::intrinsics::Declaration;

use super::frame::{Frame, FramePlan};
use super::inline::{Placement, append, assign_all};
use crate::collections::BitSet;
use crate::ir::flat::visit::Rename;
use crate::ir::flat::{
    Action, Call, Exit, Function, Intrinsic, Kind, Label, Operation, Value, Variable,
};
use crate::ir::types::Layout;
use crate::ir::verify;
use crate::ir::{BinaryOp, FunctionId};

pub const ALLOCATE_FRAME: Declaration = Declaration::named("allocate_frame");
pub const FRAME_UNAVAILABLE: Declaration = Declaration::named("frame_unavailable");
pub const FREE_FRAME: Declaration = Declaration::named("free_frame");

/// The size that a segment stays under, unless one frame is larger. With the arena's header it is
/// a power of two.
const SEGMENT_BYTES: usize = 496;
/// Room for the address of the frame before, keeping any alignment.
const LINK_BYTES: usize = 16;

/// One function of the cycle, in the merged one.
struct Member {
    id: FunctionId,
    placement: Placement,
    results: Vec<Variable>,
    /// Its recursive calls, by the block that they end.
    sites: Vec<Label>,
}

/// The first member is the one that is called from outside. Also gives the digest of the frames.
pub fn merge_cycle(members: Vec<(FunctionId, Function)>) -> (Function, u64) {
    let root = &members[0].1;
    let mut merged = Function {
        name: root.name.clone(),
        source: root.source,
        results: root.results.clone(),
        ..Function::default()
    };
    merged.block(Vec::new(), Exit::Unreachable);
    let [frame, spare, depth, code] =
        [Kind::Pointer, Kind::Pointer, Kind::U64, Kind::U64].map(|kind| merged.variable(kind));
    let recurses = |exit: &Exit| matches!(exit, Exit::Call(call) if call.effects.is_none());
    let none = BitSet::default();
    let plan =
        |body| FramePlan::new(body, |exit| recurses(exit).then_some(Layout::EMPTY), &[], &none);
    let plans: Vec<FramePlan> = members.iter().map(|(_, body)| plan(body)).collect();
    let data = Layout {
        size: plans.iter().map(|plan| plan.data.size).max().unwrap_or(0),
        align: plans.iter().map(|plan| plan.data.align).max().unwrap_or(1),
    };
    let mut digest = DefaultHasher::new();
    for ((_, body), plan) in members.iter().zip(&plans) {
        plan.hash(body, &mut digest);
    }
    let states = plans.iter().map(|plan| plan.save_points.len()).sum();
    let shape = Frame::new(data, states, digest.finish());
    let shape = shape.aligned_to(shape.layout.size.next_power_of_two().min(LINK_BYTES));

    // A frame's state counts the calls to the callee that come before the one in progress.
    let mut earlier_calls: HashMap<FunctionId, usize> = HashMap::new();
    let add_member = |((id, mut body), plan): ((FunctionId, Function), FramePlan)| {
        let number = |call: &Call| {
            let count = earlier_calls.entry(call.function).or_default();
            std::mem::replace(count, *count + 1)
        };
        let states: Vec<usize> =
            body.calls().filter(|it| it.effects.is_none()).map(number).collect();
        let own_frame = body.parameter(Kind::Pointer);
        plan.apply(&mut body, own_frame, shape, states);
        copy_in(&mut merged, id, &body, &plan, frame)
    };
    let members: Vec<Member> = members.into_iter().zip(plans).map(add_member).collect();

    let size = shape.layout.size;
    let frames = 1 << ((SEGMENT_BYTES - LINK_BYTES) / size).max(1).ilog2();
    let first = merged.slot(shape.layout);
    assign_all(&mut merged, 0, &[frame, spare, depth], &[first, Value::NULL, Value::u64(0)]);
    merged.parameters = members[0].placement.parameters.clone();
    merged.blocks[0].exit = Exit::Goto(members[0].placement.labels.start);

    let mut stack = Stack { function: merged, frame, spare, depth, code, shape, frames };
    stack.connect(&members);
    verify!(after("merge_cycle", &stack.function, &[Resolved]));
    (stack.function, shape.digest)
}

/// Copies in a function whose last parameter is its frame.
fn copy_in(
    merged: &mut Function,
    id: FunctionId,
    body: &Function,
    plan: &FramePlan,
    frame: Variable,
) -> Member {
    let mut placement = append(merged, body);
    let own_frame = placement.parameters.pop().expect("the frame is a parameter");
    let mut names = Rename(|old| if old == own_frame { frame } else { old }, |slot| slot);
    merged.blocks[placement.labels.clone()].iter_mut().for_each(|block| block.rename(&mut names));
    let results = body.results.iter().map(|&kind| merged.variable(kind)).collect();
    let sites = plan.save_points.iter().map(|each| placement.labels.start + each.label).collect();
    Member { id, placement, results, sites }
}

struct Stack {
    function: Function,
    /// The running call's frame.
    frame: Variable,
    /// An empty segment, or null.
    spare: Variable,
    /// How many frames are in segments.
    depth: Variable,
    /// The error code while a call returns, or 0.
    code: Variable,
    shape: Frame,
    /// How many frames a segment holds: a power of two.
    frames: usize,
}

impl Stack {
    fn connect(&mut self, members: &[Member]) {
        let mut calls: Vec<Vec<(Label, Call)>> = members.iter().map(|_| Vec::new()).collect();
        for caller in members {
            for &site in &caller.sites {
                let Exit::Call(call) = take(&mut self.function.blocks[site].exit) else {
                    unreachable!("a site ends with a call");
                };
                let callee = members.iter().position(|member| member.id == call.function);
                calls[callee.expect("a recursive call is to a member")].push((site, *call));
            }
        }
        for (index, (member, calls)) in members.iter().zip(calls).enumerate() {
            let [dispatch, leave] = [(); 2].map(|()| self.block());
            let enter = self.enter(member, dispatch);
            let mut continuations = Vec::new();
            for (site, call) in calls {
                self.pass_arguments(site, member, &call.arguments);
                self.exit(site, Exit::Goto(enter));
                continuations.push(self.continuation(member, &call));
            }
            let top = Value::Variable(self.frame).into();
            self.shape.dispatch(&mut self.function, dispatch, top, continuations);
            self.redirect_returns(member, leave);
            self.leave(member, leave, dispatch, index == 0);
        }
    }

    fn block(&mut self) -> Label {
        self.function.block(Vec::new(), Exit::Unreachable)
    }

    fn exit(&mut self, label: Label, exit: Exit) {
        self.function.blocks[label].exit = exit;
    }

    fn segment_bytes(&self) -> Value {
        Value::Constant(Kind::U32, (LINK_BYTES + self.frames * self.shape.layout.size) as u128)
    }

    /// Ends a block by a test for zero. Returns the blocks for zero and for anything else.
    fn test_zero(&mut self, label: Label, value: Value) -> (Label, Label) {
        let zero = Value::Constant(self.function.kind_of(value), 0);
        let test = Operation::Binary(BinaryOp::Eq, value, zero);
        let test = self.function.compute(label, Kind::BOOL, test);
        let (yes, no) = (self.block(), self.block());
        self.exit(label, Exit::Branch(test, yes, no));
        (yes, no)
    }

    /// The same for whether the frames below `depth` fill their segments.
    fn test_edge(&mut self, label: Label) -> (Label, Label) {
        let (depth, mask) = (Value::Variable(self.depth), Value::u64(self.frames as u64 - 1));
        let rest = Operation::Binary(BinaryOp::BitAnd, depth, mask);
        let rest = self.function.compute(label, Kind::U64, rest);
        self.test_zero(label, rest)
    }

    fn set_pointer(&mut self, label: Label, pointer: Variable, base: Variable, bytes: i64) {
        let address = Operation::Offset(Value::Variable(base), Value::u64(bytes as u64));
        self.function.push(label, Action::Assign(pointer, address));
    }

    fn count(&mut self, label: Label, op: BinaryOp) {
        let depth = Operation::Binary(op, Value::Variable(self.depth), Value::u64(1));
        self.function.push(label, Action::Assign(self.depth, depth));
    }

    fn pass_arguments(&mut self, site: Label, callee: &Member, arguments: &[Value]) {
        // An argument may read a parameter that an earlier one replaces.
        let copy = |&value: &Value| {
            self.function.compute(site, self.function.kind_of(value), Operation::Copy(value))
        };
        let copies: Vec<Value> = arguments.iter().map(copy).collect();
        assign_all(&mut self.function, site, &callee.placement.parameters, &copies);
    }

    fn fail(&mut self, label: Label, member: &Member) {
        for &result in &member.results {
            let anything = Value::Undefined(self.function.variables[result]);
            self.function.push(label, Action::copy(result, anything));
        }
    }

    /// Blocks that push a frame and start a member. Without memory the call panics.
    fn enter(&mut self, member: &Member, dispatch: Label) -> Label {
        let [enter, start, link] = [(); 3].map(|()| self.block());
        self.count(start, BinaryOp::Add);
        self.exit(start, Exit::Goto(member.placement.labels.start));
        let (full, room) = self.test_edge(enter);
        self.set_pointer(room, self.frame, self.frame, self.shape.layout.size as i64);
        self.exit(room, Exit::Goto(start));

        let spare = Value::Variable(self.spare);
        self.function.push(link, Action::Store(spare.into(), Value::Variable(self.frame)));
        self.set_pointer(link, self.frame, self.spare, LINK_BYTES as i64);
        self.function.push(link, Action::copy(self.spare, Value::NULL));
        self.exit(link, Exit::Goto(start));

        let (allocate, kept) = self.test_zero(full, spare);
        self.exit(kept, Exit::Goto(link));
        let call = Intrinsic::action(ALLOCATE_FRAME, &[self.segment_bytes()], Some(self.spare));
        self.function.push(allocate, call);
        let (refused, granted) = self.test_zero(allocate, spare);
        self.exit(granted, Exit::Goto(link));
        self.function.push(refused, Intrinsic::action(FRAME_UNAVAILABLE, &[], Some(self.code)));
        let resumed = self.block();
        self.exit(refused, Exit::Suspend(resumed));
        let (again, exhausted) = self.test_zero(resumed, Value::Variable(self.code));
        self.exit(again, Exit::Goto(allocate));
        self.fail(exhausted, member);
        self.exit(exhausted, Exit::Goto(dispatch));
        enter
    }

    fn continuation(&mut self, callee: &Member, call: &Call) -> Label {
        let label = self.block();
        let (returned, unwound) = self.test_zero(label, Value::Variable(self.code));
        let results: Vec<Value> = callee.results.iter().copied().map(Value::Variable).collect();
        assign_all(&mut self.function, returned, &call.results, &results);
        self.exit(returned, Exit::Goto(call.next));
        if let Some((code, cleanup)) = call.unwind {
            self.function.push(unwound, Action::copy(code, Value::Variable(self.code)));
            self.exit(unwound, Exit::Goto(cleanup));
        }
        label
    }

    fn redirect_returns(&mut self, member: &Member, leave: Label) {
        for label in member.placement.labels.clone() {
            let code = match self.function.blocks[label].exit.clone() {
                Exit::Return(values) => {
                    assign_all(&mut self.function, label, &member.results, &values);
                    Value::u64(0)
                }
                Exit::Unwind(code) => {
                    self.fail(label, member);
                    code
                }
                _ => continue,
            };
            self.function.push(label, Action::copy(self.code, code));
            self.exit(label, Exit::Goto(leave));
        }
    }

    /// Frees the spare segment if there is one. Returns the block that follows.
    fn free_spare(&mut self, label: Label) -> Label {
        let spare = Value::Variable(self.spare);
        let (after, free) = self.test_zero(label, spare);
        let call = Intrinsic::action(FREE_FRAME, &[spare, self.segment_bytes()], None);
        self.function.push(free, call);
        self.exit(free, Exit::Goto(after));
        after
    }

    /// Fills in the blocks that pop a member's frame, or return from the merged function.
    fn leave(&mut self, member: &Member, mut label: Label, dispatch: Label, root: bool) {
        for action in &member.placement.epilogue {
            self.function.push(label, action.clone());
        }
        if root {
            let (outermost, nested) = self.test_zero(label, Value::Variable(self.depth));
            let (finish, code) = (self.free_spare(outermost), Value::Variable(self.code));
            let (returned, unwound) = self.test_zero(finish, code);
            let results = member.results.iter().copied().map(Value::Variable).collect();
            self.exit(returned, Exit::Return(results));
            self.exit(unwound, Exit::Unwind(code));
            label = nested;
        }
        self.count(label, BinaryOp::Sub);
        let (emptied, within) = self.test_edge(label);
        self.set_pointer(within, self.frame, self.frame, -(self.shape.layout.size as i64));
        self.exit(within, Exit::Goto(dispatch));

        let unlink = self.free_spare(emptied);
        self.set_pointer(unlink, self.spare, self.frame, -(LINK_BYTES as i64));
        let previous = Operation::Load(Value::Variable(self.spare).into());
        self.function.push(unlink, Action::Assign(self.frame, previous));
        self.exit(unlink, Exit::Goto(dispatch));
    }
}
