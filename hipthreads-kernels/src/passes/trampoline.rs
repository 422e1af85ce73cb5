//! Runs the calls of a compiled module that cannot be calls in C++, such as those of a cycle that is too large to merge.
//!
//! `lower/requests.rs` in `hipthreads-rustc` has replaced them by *requests*. A request leaves its
//! address with the wave and suspends, so its callers save themselves as for any other suspension. That ends at a
//! *gate*, which calls the *trampoline* and then resumes them. The trampoline runs the callee in a frame from the arena.
//! If that makes a request too, it gets the next frame of a chain. So the C++ stack does not grow.

use hipthreads_abi::intrinsics::Declaration;

use super::frame::Frame;
use super::recursion::{ALLOCATE_FRAME, FRAME_UNAVAILABLE, FREE_FRAME};
use super::tidy::tidy;
use crate::ir::flat::{
    Action, Address, Call, Effects, Exit, Function, Intrinsic, KEEP_APART, Kind, Label, Operation,
    Value, Variable,
};
use crate::ir::{BinaryOp, FunctionId, verify};

const TAKE_CALL: Declaration = Declaration::named("take_call");

/// A request starts with the number of its callee. These are where the size of that one's block is noted, and where
/// its error code goes.
const BLOCK_BYTES: usize = 4;
const CODE: usize = 8;
/// A block starts with the address of the one before. These are where its request's address and its frame are.
const REQUEST: usize = 8;
const FRAME: usize = 16;

/// The real body for a function that calls another and then the trampoline.
pub fn gate(stand_in: &Function, frame_of: impl Fn(FunctionId) -> Option<Frame>) -> Function {
    let [member, trampoline] = Vec::from_iter(stand_in.calls())[..] else {
        unreachable!("a gate has two calls");
    };
    let (mut writer, frame) = (Writer::like(stand_in), frame_of(member.function));
    let function = &mut writer.function;
    let own = frame.map(|frame| (frame, function.slot(frame.layout)));
    let returned = function.block(Vec::new(), Exit::Return(values(&member.results)));
    let [start, resume, stopped] = writer.blocks();
    let [first, again] = writer.round([start, resume]);
    writer.exit(0, Exit::Goto(first));
    writer.steps([start, resume], Call { next: returned, ..member.clone() }, own, stopped);

    let (unwound, requested, request) = writer.after_stop(stopped, again);
    writer.exit(unwound, Exit::Unwind(Value::Variable(writer.code)));
    // A panic of the request's callee comes back in the request.
    let effects = trampoline.effects.map(|it| Effects { panics: false, ..it });
    let arguments = [&[request], &trampoline.arguments[1..]].concat();
    let serve = Call { arguments, next: again, effects, unwind: None, ..trampoline.clone() };
    writer.exit(requested, Exit::Call(Box::new(serve)));
    writer.finish()
}

/// The real body for a function that takes a request, and calls all that it may be for.
pub fn trampoline(stand_in: &Function, frame_of: impl Fn(FunctionId) -> Option<Frame>) -> Function {
    let mut writer = Writer::like(stand_in);
    let (request, code) = (writer.function.parameters[0], writer.code);
    let [top, block, own] = [(); 3].map(|()| writer.function.variable(Kind::Pointer));
    let bytes = writer.function.variable(Kind::U32);
    let [push, allocate, begin, resume, stopped, returned, pop, answer] = writer.blocks();
    let [first, again] = writer.round([begin, resume]);
    writer.function.push(0, Action::copy(top, Value::NULL));
    writer.exit(0, Exit::Goto(push));

    let (mut sizes, mut starts, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for callee in stand_in.calls() {
        let (frame, [size, start, step]) = (frame_of(callee.function), writer.blocks());
        let needed = FRAME + frame.map_or(0, |frame| frame.layout.size);
        writer.function.push(size, Action::copy(bytes, Value::Constant(Kind::U32, needed as u128)));
        writer.exit(size, Exit::Goto(allocate));
        let call = Call { next: returned, ..callee.clone() };
        writer.steps([start, step], call, frame.map(|it| (it, Value::Variable(own))), stopped);
        sizes.push(size);
        starts.push(start);
        steps.push(step);
    }
    writer.switch(push, request, sizes);

    writer
        .function
        .push(allocate, Intrinsic::action(ALLOCATE_FRAME, &values(&[bytes]), Some(block)));
    let (refused, granted) = writer.test(allocate, block, Value::NULL);
    writer.function.push(refused, Intrinsic::action(FRAME_UNAVAILABLE, &[], Some(code)));
    let [waited] = writer.blocks();
    writer.exit(refused, Exit::Suspend(waited));
    let (retry, exhausted) = writer.test(waited, code, Value::u64(0));
    writer.exit(retry, Exit::Goto(push));
    writer.exit(exhausted, Exit::Goto(answer));
    writer.store(granted, field(request, BLOCK_BYTES), bytes);
    writer.store(granted, field(block, 0), top);
    writer.store(granted, field(block, REQUEST), request);
    writer.function.push(granted, Action::copy(top, Value::Variable(block)));
    writer.exit(granted, Exit::Goto(first));

    for (label, targets) in [(begin, starts), (resume, steps)] {
        writer.load(label, request, field(top, REQUEST));
        writer.function.push(
            label,
            Action::Assign(own, Operation::Offset(Value::Variable(top), Value::u64(FRAME as u64))),
        );
        writer.switch(label, request, targets);
    }
    let (unwound, requested, inner) = writer.after_stop(stopped, again);
    writer.function.push(requested, Action::copy(request, inner));
    writer.exit(requested, Exit::Goto(push));
    writer.exit(unwound, Exit::Goto(pop));
    writer.function.push(returned, Action::copy(code, Value::u64(0)));
    writer.exit(returned, Exit::Goto(pop));

    writer.function.push(pop, Action::copy(block, Value::Variable(top)));
    writer.load(pop, top, field(block, 0));
    writer.load(pop, bytes, field(request, BLOCK_BYTES));
    writer.function.push(pop, Intrinsic::action(FREE_FRAME, &values(&[block, bytes]), None));
    writer.exit(pop, Exit::Goto(answer));
    writer.store(answer, field(request, CODE), code);
    let (outermost, nested) = writer.test(answer, top, Value::NULL);
    writer.exit(outermost, Exit::Return(Vec::new()));
    writer.exit(nested, Exit::Goto(again));
    writer.finish()
}

fn values(variables: &[Variable]) -> Vec<Value> {
    variables.iter().copied().map(Value::Variable).collect()
}

fn field(pointer: Variable, offset: usize) -> Address {
    Address::from(Value::Variable(pointer)).plus(offset)
}

struct Writer {
    function: Function,
    /// What a callee has stopped with.
    code: Variable,
}

impl Writer {
    /// The stand-in's calls pass on its parameters, so their arguments stay valid.
    fn like(stand_in: &Function) -> Self {
        let mut function = Function { blocks: Vec::new(), ..stand_in.clone() };
        function.block(vec![Intrinsic::action(KEEP_APART, &[], None)], Exit::Unreachable);
        Self { code: function.variable(Kind::U64), function }
    }

    fn finish(mut self) -> Function {
        tidy(&mut self.function);
        verify!(after("trampoline", &self.function, &[Sorted, Defined, Resolved]));
        self.function
    }

    fn blocks<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        [(); COUNT].map(|()| self.function.block(Vec::new(), Exit::Unreachable))
    }

    fn exit(&mut self, label: Label, exit: Exit) {
        self.function.blocks[label].exit = exit;
    }

    fn load(&mut self, label: Label, variable: Variable, from: Address) {
        self.function.push(label, Action::Assign(variable, Operation::Load(from)));
    }

    fn store(&mut self, label: Label, to: Address, variable: Variable) {
        self.function.push(label, Action::Store(to, Value::Variable(variable)));
    }

    /// Ends a block with a comparison. Returns the blocks for equal and for unequal.
    fn test(&mut self, label: Label, variable: Variable, value: Value) -> (Label, Label) {
        let test = Operation::Binary(BinaryOp::Eq, Value::Variable(variable), value);
        let (test, [yes, no]) = (self.function.compute(label, Kind::BOOL, test), self.blocks());
        self.exit(label, Exit::Branch(test, yes, no));
        (yes, no)
    }

    /// Ends a block by going to the target for a request's callee.
    fn switch(&mut self, label: Label, request: Variable, targets: Vec<Label>) {
        let number = self.function.compute(label, Kind::U32, Operation::Load(field(request, 0)));
        self.exit(label, Exit::Switch(number, targets));
    }

    /// Gives a way to each of two blocks through one, which so heads their loop. The loop may pause there, and must not
    /// between a callee's suspension and the look at why it suspended.
    fn round(&mut self, [start, resume]: [Label; 2]) -> [Label; 2] {
        let resumes = self.function.variable(Kind::BOOL);
        let header =
            self.function.block(Vec::new(), Exit::Branch(Value::Variable(resumes), resume, start));
        let way = |flag| vec![Action::copy(resumes, Value::Constant(Kind::BOOL, flag))];
        [0, 1].map(|flag| self.function.block(way(flag), Exit::Goto(header)))
    }

    /// Ends two blocks with calls that start a callee and resume it. They go to `stopped` if it suspends or unwinds.
    fn steps(
        &mut self,
        [start, resume]: [Label; 2],
        mut call: Call,
        frame: Option<(Frame, Value)>,
        stopped: Label,
    ) {
        let may_stop = frame.is_some() || call.effects.is_some_and(|it| it.panics);
        call.unwind = may_stop.then_some((self.code, stopped));
        if let Some((frame, address)) = frame {
            assert!(frame.is_told, "only compiled functions make requests");
            call.has_frame = true;
            let unmoved =
                |(index, &value)| frame.unmoved_argument(index, self.function.kind_of(value));
            let mut arguments = Vec::from_iter(call.arguments.iter().enumerate().map(unmoved));
            arguments.extend([Value::Constant(Kind::BOOL, 1), address]);
            self.exit(resume, Exit::Call(Box::new(Call { arguments, ..call.clone() })));
            call.arguments.extend([Value::Constant(Kind::BOOL, 0), address]);
        }
        self.exit(start, Exit::Call(Box::new(call)));
    }

    /// Passes a real suspension on, and then goes to `resume`. Returns the blocks for a panic and for a request, and that
    /// request.
    fn after_stop(&mut self, label: Label, resume: Label) -> (Label, Label, Value) {
        let (suspended, unwound) = self.test(label, self.code, Value::SUSPENDED);
        let request = self.function.variable(Kind::Pointer);
        self.function.push(suspended, Intrinsic::action(TAKE_CALL, &[], Some(request)));
        let (waits, requested) = self.test(suspended, request, Value::NULL);
        self.exit(waits, Exit::Suspend(resume));
        (unwound, requested, Value::Variable(request))
    }
}
