//! From the typed IR to flat functions that neither suspend nor recurse.
//!
//! `docs/lowering.md` describes the steps.

mod base_case;
mod coalesce;
pub(crate) mod code;
mod cycles;
mod dead_code;
mod flatten;
pub(crate) mod fold;
mod frame;
pub(crate) mod graph;
mod inline;
mod liveness;
pub(crate) mod loops;
mod machine;
mod optimiser;
mod pointers;
mod polling;
mod promote;
mod propagate;
mod recursion;
mod saves;
mod shapes;
mod sink;
mod storage;
mod visit;

use std::collections::HashMap;

use self::coalesce::coalesce_variables;
use self::code::{Action, Address, Call, Exit, Function, Kind, Operation, Value, Variable};
use self::frame::Frame;
use self::machine::{Role, build_machine};
use self::optimiser::{Optimiser, effects, simplify};
use crate::ir::{EntryId, FunctionId, Module};
use crate::types::{Layout, TypeRef};

/// A function that is ready to be printed.
pub struct Finished {
    pub body: Function,
    pub uses_lane: bool,
    /// It returns an error code, or `SUSPENDED`, beside its results.
    pub unwinds: bool,
}

pub struct Thread {
    pub id: EntryId,
    pub arguments: TypeRef,
    pub output: TypeRef,
    /// Takes the addresses of the arguments, of the output, and of the frame if there is one.
    /// A machine resumes if the first is null.
    pub function: Finished,
    /// Takes the same first two. It gives the output if that takes only a few steps with no other
    /// effect, and otherwise unwinds.
    pub base_case: Option<Finished>,
    /// `None` if it cannot block.
    pub frame: Option<Layout>,
    /// The arguments are copied as a block of memory, not read into variables.
    pub large_arguments: bool,
}

pub struct Lowered {
    /// Each comes after its callees.
    pub functions: Vec<(FunctionId, Finished)>,
    pub threads: Vec<Thread>,
}

pub fn lower(module: &Module) -> Lowered {
    let optimiser = Optimiser::new(module);
    let mut lowering =
        Lowering { module, optimiser, frames: HashMap::new(), functions: Vec::new() };
    let entries = (0..).map(EntryId).zip(&module.entries);
    let threads =
        entries.filter_map(|(id, entry)| Some(lowering.thread(id, entry.function?))).collect();
    Lowered { functions: lowering.functions, threads }
}

struct Lowering<'a> {
    module: &'a Module,
    optimiser: Optimiser<'a>,
    /// Every finished function, with its frame if it is a machine.
    frames: HashMap<FunctionId, Option<Frame>>,
    functions: Vec<(FunctionId, Finished)>,
}

impl Lowering<'_> {
    fn finish_callees(&mut self, caller: &Function) {
        for id in caller.calls().map(|call| call.function) {
            if self.frames.contains_key(&id) {
                continue;
            }
            let callee = self.optimiser.function(id);
            let mut body = callee.body.clone();
            self.finish_callees(&body);
            let frame = callee.effects.blocks.then(|| self.machine(&mut body, Role::Callee));
            self.frames.insert(id, frame);
            // Callers were compiled against these effects, even if less is left by now.
            let unwinds = callee.effects.panics || callee.effects.blocks;
            let uses_lane = callee.effects.uses_lane;
            self.functions.push((id, Finished { uses_lane, unwinds, ..finish(body) }));
        }
    }

    fn machine(&self, function: &mut Function, role: Role) -> Frame {
        coalesce_variables(function);
        build_machine(function, role, |callee| self.frames[&callee])
    }

    fn thread(&mut self, id: EntryId, body: FunctionId) -> Thread {
        let source = &self.module.functions[body.index()];
        let (output, arguments) = (source.locals[0], source.locals[1]);
        let mut function = self.wrapper(body, arguments, output);
        self.finish_callees(&function);
        let base_case = base_case::base_case(&function).map(finish);
        let blocks = effects(&function).blocks;
        let frame = blocks.then(|| self.machine(&mut function, Role::Thread).layout);
        let large_arguments = self.optimiser.shapes.of(arguments).pieces.is_none();
        Thread {
            id,
            arguments,
            output,
            function: finish(function),
            base_case,
            frame,
            large_arguments,
        }
    }

    /// A thread's body between code that reads its arguments and code that writes its output.
    fn wrapper(&mut self, id: FunctionId, arguments: TypeRef, output: TypeRef) -> Function {
        let body = self.optimiser.function(id);
        let [arguments, output] = [arguments, output].map(|ty| self.optimiser.shapes.of(ty));
        let mut function = Function { name: body.body.name.clone(), ..Function::default() };
        let [from, to] =
            [(); 2].map(|()| Address::from(Value::Variable(function.parameter(Kind::Pointer))));
        let [run, done] = [(); 2].map(|()| function.block(Vec::new(), Exit::Unreachable));

        let load = |&(at, kind)| function.compute(run, kind, Operation::Load(from.plus(at)));
        let mut values: Vec<Value> = arguments.pieces.iter().flatten().map(load).collect();
        if arguments.pieces.is_none() {
            values.push(function.slot(arguments.layout));
            function.push(run, Action::Move(values[0].into(), from, arguments.layout));
        }
        let mut results: Vec<Variable> = Vec::new();
        for &(offset, kind) in output.pieces.iter().flatten() {
            let result = function.variable(kind);
            function.push(done, Action::Store(to.plus(offset), Value::Variable(result)));
            results.push(result);
        }
        if output.pieces.is_none() {
            let result = function.slot(output.layout);
            function.push(run, Action::Discard(result.into(), output.layout.size));
            function.push(done, Action::Move(to, result.into(), output.layout));
            values.push(result);
        }
        let code = function.variable(Kind::U64);
        let unwind = Some((code, function.block(Vec::new(), Exit::Unwind(Value::Variable(code)))));
        let effects = Some(body.effects);
        let call = Call { function: id, effects, arguments: values, results, next: done, unwind };
        function.blocks[run].exit = Exit::Call(Box::new(call));
        function.blocks[done].exit = Exit::Return(Vec::new());
        inline::inline(&mut function, run, &body.body);
        simplify(&mut function);
        function
    }
}

fn finish(mut body: Function) -> Finished {
    for block in &mut body.blocks {
        block.instructions.retain(|each| !each.action.is_marker());
    }
    graph::tidy(&mut body);
    propagate::propagate(&mut body);
    graph::tidy(&mut body);
    dead_code::remove_dead_code(&mut body);
    sink::sink_past_checks(&mut body);
    dead_code::define_variables(&mut body);
    coalesce_variables(&mut body);
    graph::tidy(&mut body);
    body.compact();
    let effects = effects(&body);
    Finished { body, uses_lane: effects.uses_lane, unwinds: effects.panics }
}
