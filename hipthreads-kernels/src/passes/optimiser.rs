//! Optimises each function after its callees, and decides what to inline.
//!
//! A decision looks only at the caller and what it calls, never at who else calls the callee. So a
//! thread's frame has the same layout whatever else is in the module.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;

use super::coalesce::coalesce_slots;
use super::cycles::find_cycles;
use super::dead_code::{define_variables, remove_dead_code};
use super::flatten::flatten;
use super::frame::oversized_slots;
use super::inline::inline;
use super::pointers::Pointers;
use super::polling::{insert_yields, polls, polls_for_caller};
use super::promote::promote;
use super::propagate::propagate;
use super::recursion::merge_cycle;
use super::shapes::Shapes;
use super::tidy::tidy;
use crate::collections::IdMap;
use crate::ir::flat::graph::loop_headers;
use crate::ir::flat::{Effects, Exit, Function, Intrinsic, KEEP_APART};
use crate::ir::verify;
use crate::ir::{FunctionId, Module, Origin};

/// Each round undoes one level of pointers to locals. Few functions need more than three.
const MOST_ROUNDS: usize = 12;
/// A callee up to this size is no larger than its call.
const TINY: usize = 16;
/// How much all the inlined copies of one callee may add to one caller.
const ORDINARY_GROWTH: usize = 120;
/// The same where inlining frees a caller's locals from memory, or saves a nested frame.
const PROFITABLE_GROWTH: usize = 600;
/// The size up to which a library function is inlined at any number of calls.
const SMALL_LIBRARY: usize = 64;
/// A caller of this size takes in only tiny callees.
const FULL: usize = 6000;
/// The same for callees that block. Each resumes in the middle of its caller's loops, and AMD's compiler
/// takes quadratic time over that.
const FULL_FOR_BLOCKING: usize = 1000;

/// A function that is ready to be inlined or finished.
pub struct Optimised {
    pub body: Function,
    pub effects: Effects,
    size: usize,
    /// It stands for a recursive cycle.
    merged: bool,
    /// The digest of the frames of its recursive calls, or 0.
    pub heap_frames: u64,
}

/// What the optimisers of one module share, so that each function is done once.
struct Progress {
    cycles: IdMap<FunctionId, Arc<[FunctionId]>>,
    /// Two optimisers never wait for each other here, as a cycle is done as a whole.
    done: Vec<OnceLock<Optimised>>,
}

/// Gives `work` an optimiser. A first spawn waits for it, so other cores optimise ahead, from the last body back.
pub fn with_helpers<R>(module: &Module, work: impl FnOnce(Optimiser) -> R) -> R {
    const MOST_HELPERS: usize = 7;
    // Optimising recurses as deep as calls go.
    const STACK_BYTES: usize = 16 << 20;
    let done = module.functions.iter().map(|_| OnceLock::new()).collect();
    let (progress, taken) = (Progress { cycles: find_cycles(module), done }, AtomicUsize::new(0));
    let help = || {
        let mut optimiser = Optimiser::new(module, &progress);
        while let Some(entry) = module.entries.iter().nth_back(taken.fetch_add(1, Relaxed)) {
            entry.function.map(|body| optimiser.function(body));
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 0..(cores - 1).min(module.entries.len() / 2).min(MOST_HELPERS) {
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help);
        }
        work(Optimiser::new(module, &progress))
    })
}

pub struct Optimiser<'a> {
    module: &'a Module,
    pub shapes: Shapes<'a>,
    progress: &'a Progress,
}

impl<'a> Optimiser<'a> {
    fn new(module: &'a Module, progress: &'a Progress) -> Self {
        Self { module, shapes: Shapes::new(&module.types), progress }
    }

    pub fn function(&mut self, id: FunctionId) -> &'a Optimised {
        self.progress.done[id.index()].get_or_init(|| self.optimised(id))
    }

    fn optimised(&mut self, id: FunctionId) -> Optimised {
        if let Origin::Gate | Origin::Trampoline = self.module.functions[id.index()].origin {
            return self.stand_in(id);
        }
        let cycle = self.progress.cycles.get(&id);
        let (mut body, heap_frames) = match cycle {
            Some(cycle) => self.merged(id, cycle),
            None => (self.prepared(id, &[]), 0),
        };
        if cycle.is_none() {
            insert_yields(&mut body, false);
        }
        let (effects, size) = (effects(&body), body.size());
        Optimised { body, effects, size, merged: cycle.is_some(), heap_frames }
    }

    /// A gate or a trampoline cannot be written before its callees have frames. Until then it only names them.
    fn stand_in(&mut self, id: FunctionId) -> Optimised {
        let mut body = flatten(self.module, &mut self.shapes, &self.module.functions[id.index()]);
        tidy(&mut body);
        body.push(0, Intrinsic::action(KEEP_APART, &[], None));
        for block in &mut body.blocks {
            if let Exit::Call(call) = &mut block.exit {
                call.effects = Some(self.function(call.function).effects);
            }
        }
        simplify(&mut body);
        let first = body.calls().find_map(|call| call.effects).unwrap_or_default();
        let effects = Effects { blocks: true, panics: true, uses_lane: true, ..first };
        Optimised { size: body.size(), body, effects, merged: false, heap_frames: 0 }
    }

    /// A function with all its calls resolved, but for those to its own cycle.
    fn prepared(&mut self, id: FunctionId, cycle: &[FunctionId]) -> Function {
        let mut function =
            flatten(self.module, &mut self.shapes, &self.module.functions[id.index()]);
        tidy(&mut function);
        let mut sites: HashMap<FunctionId, usize> = HashMap::new();
        function.calls().for_each(|call| *sites.entry(call.function).or_default() += 1);
        let (is_compiled, is_never_full) = (function.is_compiled(), function.is_kept_inline());
        let mut size = function.size();
        for label in 0..function.blocks.len() {
            let Exit::Call(call) = &mut function.blocks[label].exit else { continue };
            if cycle.contains(&call.function) {
                continue;
            }
            let callee = self.function(call.function);
            call.effects = Some(callee.effects);
            call.unwind = call.unwind.filter(|_| callee.effects.panics);
            let library = self.module.functions[call.function.index()].origin == Origin::Library;
            // LLVM has chosen already, so a compiled function counts as full.
            let taken = if is_compiled { usize::MAX } else { size };
            let taken = if is_never_full { 0 } else { taken };
            if worth_inlining(callee, library, sites[&call.function], taken) {
                size += callee.size;
                inline(&mut function, label, &callee.body);
            }
        }
        verify!(after("inline", &function, &[]));
        simplify(&mut function);
        function
    }

    /// A whole cycle as one function, to be entered at `root`, and the digest of its frames.
    fn merged(&mut self, root: FunctionId, cycle: &[FunctionId]) -> (Function, u64) {
        let order = std::iter::once(&root).chain(cycle.iter().filter(|&&id| id != root));
        let mut members: Vec<_> = order.map(|&id| (id, self.prepared(id, cycle))).collect();

        // Closures and adapters on the cycle would each cost a frame for every level.
        for index in (1..members.len()).rev() {
            let (id, body) = &members[index];
            let calls_to = |body: &Function| body.calls().filter(|it| it.function == *id).count();
            let sites: usize = members.iter().map(|member| calls_to(&member.1)).sum();
            let growth = if body.is_compiled() { TINY * sites } else { PROFITABLE_GROWTH };
            if calls_to(body) > 0 || (sites > 1 && sites * body.size() > growth) {
                continue;
            }
            let (id, body) = members.remove(index);
            for (_, caller) in &mut members {
                let length = caller.blocks.len();
                for label in 0..length {
                    if matches!(&caller.blocks[label].exit, Exit::Call(it) if it.function == id) {
                        inline(caller, label, &body);
                    }
                }
                if caller.blocks.len() > length {
                    verify!(after("inline", caller, &[]));
                    simplify(caller);
                }
            }
        }

        let any_polls = members.iter().any(|member| polls(&member.1, false));
        members.iter_mut().for_each(|member| insert_yields(&mut member.1, any_polls));
        if members[0].1.calls().all(|call| call.effects.is_some()) {
            return (members.swap_remove(0).1, 0);
        }
        let (mut merged, digest) = merge_cycle(members);
        simplify(&mut merged);
        (merged, digest)
    }
}

fn worth_inlining(callee: &Optimised, library: bool, sites: usize, caller_size: usize) -> bool {
    let returns = callee.body.blocks.iter().any(|block| matches!(block.exit, Exit::Return(_)));
    if callee.body.is_kept_apart() {
        return false;
    }
    if callee.size <= TINY || (callee.body.is_kept_inline() && !callee.merged) {
        return true;
    }
    let full = if callee.effects.blocks { FULL_FOR_BLOCKING } else { FULL };
    if callee.merged || !returns || caller_size > full {
        return false;
    }
    // A callee with a loop may have to pause in it.
    let loops = caller_size <= FULL_FOR_BLOCKING && loop_headers(&callee.body).contains(&true);
    let is_profitable = library || callee.effects.blocks || loops;
    let growth = if is_profitable { PROFITABLE_GROWTH } else { ORDINARY_GROWTH };
    callee.size * sites <= growth || (library && callee.size <= SMALL_LIBRARY)
}

/// Runs the local optimisations until they find little more.
pub fn simplify(function: &mut Function) {
    tidy(function);
    promote(function);
    for _ in 0..MOST_ROUNDS {
        let rerouted = propagate(function);
        tidy(function);
        remove_dead_code(function);
        if !promote(function) && !rerouted {
            break;
        }
    }
    tidy(function);
    coalesce_slots(function);
    define_variables(function);
    function.compact();
    verify!(after("simplify", function, &[Sorted, Defined]));
}

pub fn effects(function: &Function) -> Effects {
    let (borrows, borrows_contents) = Pointers::borrowed_parameters(function);
    let ends = |test: fn(&Exit) -> bool| function.blocks.iter().any(|block| test(&block.exit));
    let calls = |test: fn(Effects) -> bool| function.calls().any(|it| it.effects.is_some_and(test));
    Effects {
        blocks: ends(|exit| matches!(exit, Exit::Suspend(_)))
            || calls(|callee| callee.blocks)
            || !oversized_slots(function).is_empty(),
        panics: ends(|exit| matches!(exit, Exit::Unwind(_))),
        uses_lane: function.intrinsics().any(|call| call.takes_lane())
            || calls(|callee| callee.uses_lane),
        polls: polls_for_caller(function),
        borrows,
        borrows_contents,
    }
}
