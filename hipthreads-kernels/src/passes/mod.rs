//! From the typed IR to flat functions that neither suspend nor recurse.
//!
//! `docs/lowering.md` describes the steps.

mod base_case;
mod coalesce;
mod cycles;
mod dead_code;
mod exits;
mod flatten;
mod fold;
mod frame;
mod hoist;
mod inline;
mod machine;
mod moving;
mod optimiser;
mod pointers;
mod polling;
mod promote;
mod propagate;
mod recursion;
mod saves;
mod shapes;
mod sink;
mod slices;
mod spill;
mod storage;
#[cfg(test)]
mod tests;
mod tidy;
mod trampoline;
mod unpin;

use std::fmt;

use hipthreads_abi::intrinsics::Declaration;

use self::base_case::base_case;
use self::coalesce::coalesce_variables;
use self::frame::Frame;
use self::machine::{Role, build_machine};
use self::optimiser::{Optimiser, effects, simplify, with_helpers};
use self::slices::{Cost, Reentries, slice_loops};
use self::tidy::tidy;
use crate::collections::IdMap;
use crate::ir::flat::{
    Action, Address, Call, Exit, Finished, Function, Kind, Lowered, Operation, Thread, Value,
    Variable,
};
use crate::ir::verify;
use crate::ir::{EntryId, FunctionId, Module, Origin, print};

const TRY_BASE_CASE: Declaration = Declaration::named("try_base_case");

/// `simplified` receives the text of each function as it is before it becomes a state machine.
pub fn lower(module: &Module, simplified: Option<&mut String>) -> Lowered {
    with_helpers(module, |optimiser| lower_in_order(module, optimiser, simplified))
}

fn lower_in_order<'a>(
    module: &'a Module,
    optimiser: Optimiser<'a>,
    simplified: Option<&'a mut String>,
) -> Lowered {
    let (frames, costs, functions) = (IdMap::default(), IdMap::default(), Vec::new());
    let mut lowering =
        Lowering { module, optimiser, frames, costs, functions, tried: Vec::new(), simplified };
    let mut wrappers = Vec::new();
    for (index, entry) in module.entries.iter().enumerate() {
        let Some(body) = entry.function else { continue };
        let wrapper = lowering.wrapper(body);
        lowering.finish_callees(&wrapper);
        lowering.note(format_args!("entry {index}"), &wrapper);
        wrappers.push((EntryId(index as u32), body, wrapper));
    }
    // Only now is it known whose base cases are tried.
    let mut threads = Vec::new();
    for (id, body, wrapper) in wrappers {
        threads.push(lowering.thread(id, body, wrapper));
    }
    let lowered = Lowered { functions: lowering.functions, threads };
    verify!(linked(module, &lowered));
    lowered
}

struct Lowering<'a> {
    module: &'a Module,
    optimiser: Optimiser<'a>,
    /// Every finished function, with its frame if it is a machine.
    frames: IdMap<FunctionId, Option<Frame>>,
    costs: IdMap<FunctionId, Cost>,
    functions: Vec<(FunctionId, Finished)>,
    /// The thread bodies whose base case some function tries.
    tried: Vec<EntryId>,
    simplified: Option<&'a mut String>,
}

impl Lowering<'_> {
    /// Looks at a simplified function that will be in the output.
    fn note(&mut self, title: fmt::Arguments, function: &Function) {
        for call in function.intrinsics() {
            if call.callee.name == TRY_BASE_CASE.name {
                self.tried.append(&mut call.entries(&self.module.types));
            }
        }
        if let Some(text) = &mut self.simplified {
            **text += &format!("// {title}\n{}\n", print::flat::function(function));
        }
    }

    fn finish_callees(&mut self, caller: &Function) {
        for id in caller.calls().map(|call| call.function) {
            if self.frames.contains_key(&id) {
                continue;
            }
            let callee = self.optimiser.function(id);
            let mut body = callee.body.clone();
            self.finish_callees(&body);
            match self.module.functions[id.index()].origin {
                Origin::Gate => body = trampoline::gate(&body, |callee| self.frames[&callee]),
                Origin::Trampoline => {
                    body = trampoline::trampoline(&body, |callee| self.frames[&callee])
                }
                _ => {}
            }
            self.note(format_args!("f{}", id.0), &body);
            let cost = slice_loops(&mut body, |callee| self.costs[&callee]);
            let machine = || self.machine(&mut body, Role::Callee).holding(callee.heap_frames);
            let frame = (callee.effects.blocks || cost.pauses).then(machine);
            self.frames.insert(id, frame);
            self.costs.insert(id, cost);
            // Callers were compiled against these effects, even if less is left by now.
            let unwinds = callee.effects.panics || frame.is_some();
            let uses_lane = callee.effects.uses_lane;
            self.functions.push((id, Finished { uses_lane, unwinds, ..finish(body) }));
        }
    }

    fn machine(&self, function: &mut Function, role: Role) -> Frame {
        if function.is_compiled() {
            spill::spill_variables(function, spill::MOST_SAVES);
        }
        let pauses = |callee| self.costs[&callee].pauses;
        let reentries = Reentries::of(function, pauses);
        unpin::unpin_slots(function);
        coalesce_variables(function);
        build_machine(function, role, &reentries, |callee| self.frames[&callee])
    }

    fn thread(&mut self, id: EntryId, body: FunctionId, mut function: Function) -> Thread {
        let source = &self.module.functions[body.index()];
        let (output, arguments) = (source.locals[0], source.locals[1]);
        let base_case =
            if self.tried.contains(&id) { base_case(&function).map(finish) } else { None };
        let (blocks, heap_frames) =
            (effects(&function).blocks, self.optimiser.function(body).heap_frames);
        let pauses = slice_loops(&mut function, |callee| self.costs[&callee]).pauses;
        let machine = || self.machine(&mut function, Role::Thread).holding(heap_frames);
        let frame = (blocks || pauses).then(machine);
        Thread {
            id,
            arguments,
            output,
            function: finish(function),
            base_case,
            blocks,
            frame: frame.map(|frame| frame.layout),
            frame_digest: frame.map_or(0, |frame| frame.digest),
            large_arguments: self.optimiser.shapes.of(arguments).pieces.is_none(),
        }
    }

    /// A thread's body between code that reads its arguments and code that writes its output.
    fn wrapper(&mut self, id: FunctionId) -> Function {
        let source = &self.module.functions[id.index()];
        let (output, arguments) = (source.locals[0], source.locals[1]);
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
        let call = Call {
            function: id,
            effects,
            arguments: values,
            results,
            next: done,
            unwind,
            has_frame: false,
        };
        function.blocks[run].exit = Exit::Call(Box::new(call));
        function.blocks[done].exit = Exit::Return(Vec::new());
        inline::inline(&mut function, run, &body.body);
        verify!(after("inline", &function, &[Resolved]));
        simplify(&mut function);
        function
    }
}

fn finish(mut body: Function) -> Finished {
    for block in &mut body.blocks {
        block.instructions.retain(|each| !each.action.is_marker());
    }
    tidy(&mut body);
    propagate::propagate(&mut body);
    tidy(&mut body);
    dead_code::remove_dead_code(&mut body);
    dead_code::define_variables(&mut body);
    if hoist::hoist_checks(&mut body) {
        dead_code::remove_dead_code(&mut body);
    }
    exits::join_exits(&mut body);
    sink::sink_past_checks(&mut body);
    coalesce_variables(&mut body);
    coalesce::delay_copied(&mut body);
    tidy(&mut body);
    body.compact();
    verify!(after("finish", &body, &[Sorted, Defined, Resolved, NoSuspension, NoMarkers]));
    let effects = effects(&body);
    Finished { body, uses_lane: effects.uses_lane, unwinds: effects.panics }
}
