//! What a function and its callees amount to, as far as that decides how it is best run.

use hipthreads_abi::intrinsics::Declaration;

use crate::collections::{BitSet, IdMap};
use crate::ir::FunctionId;
use crate::ir::flat::graph::loop_headers;
use crate::ir::flat::{Block, Exit, Function, IS_SLICE_OVER, Intrinsic, Value};
use crate::ir::types::Types;

pub const ALLOCATE_FRAME: Declaration = Declaration::named("allocate_frame");
const CREATE_GRID_LOOP: Declaration = Declaration::named("create_grid_loop");
const TRY_COLLECTIVE: Declaration = Declaration::named("try_collective");
const WATCH_GRID: Declaration = Declaration::named("watch_grid");
const PREPARE_PRINT: Declaration = Declaration::named("prepare_print");
const OPEN_TEAM_MEMORY: Declaration = Declaration::named("open_team_memory");

/// A function that would grow past this many statements if its callees were inlined stays out of
/// line. The GPU compilers otherwise inline everything, which can take exponential time.
const OUT_OF_LINE: usize = 1000;
/// The same for a function that LLVM has already chosen not to inline.
const SMALL_COMPILED: usize = 64;
/// A thread body that runs this many statements, its callees' included, is called heavy.
const HEAVY: usize = 400;

pub type Summaries = IdMap<FunctionId, Summary>;

#[derive(Default)]
pub struct Summary {
    /// Its statements, with those of the callees that may be inlined.
    inlined: usize,
    /// The same with all callees.
    total: usize,
    /// The thread bodies that it names in an intrinsic.
    pub spawned: BitSet,
    pub loops: bool,
    pub has_collectives: bool,
    pub watches_grid: bool,
    /// The most team memory that it can have open, unless it may recurse.
    pub team_bytes: u128,
    pub may_recurse: bool,
    pub makes_grid_loops: bool,
    pub prints: bool,
    /// It is inlined whatever its size.
    pub joins_caller: bool,
    pauses: bool,
    is_kept_apart: bool,
}

impl Summary {
    pub fn of(function: &Function, types: &Types, callees: &Summaries) -> Self {
        let mut this = Self { inlined: function.size(), total: function.size(), ..Self::default() };
        for callee in function.calls().map(|call| &callees[&call.function]) {
            this.inlined += if callee.is_out_of_line() { 0 } else { callee.inlined };
            this.total = this.total.saturating_add(callee.total);
            this.spawned.union(&callee.spawned);
            this.makes_grid_loops |= callee.makes_grid_loops;
            this.prints |= callee.prints;
            this.may_recurse |= callee.may_recurse;
            this.has_collectives |= callee.has_collectives;
            this.watches_grid |= callee.watches_grid;
            this.team_bytes = this.team_bytes.max(callee.team_bytes);
        }
        for call in function.intrinsics() {
            for entry in call.entries(types) {
                this.spawned.insert(entry.index());
            }
            this.makes_grid_loops |= call.callee.name == CREATE_GRID_LOOP.name;
            this.prints |= call.callee.name == PREPARE_PRINT.name;
            this.may_recurse |= call.callee.name == ALLOCATE_FRAME.name;
            this.has_collectives |= call.callee.name == TRY_COLLECTIVE.name;
            this.watches_grid |= call.callee.name == WATCH_GRID.name;
            if call.callee.name == OPEN_TEAM_MEMORY.name {
                let Value::Constant(_, bytes) = call.arguments[0].0 else {
                    unreachable!("the size of team memory is a constant")
                };
                this.team_bytes += bytes;
            }
        }
        this.loops = loop_headers(function).contains(&true)
            || function.blocks.iter().any(|block| hides_loop(block, callees));
        this.is_kept_apart =
            function.is_kept_apart() || function.is_compiled() && this.inlined > SMALL_COMPILED;
        this.pauses = function.blocks.iter().any(|block| pause_depth(block, callees).is_some());
        this
    }

    pub fn is_out_of_line(&self) -> bool {
        self.inlined >= OUT_OF_LINE && !self.joins_caller || self.is_kept_apart
    }

    pub fn is_heavy(&self) -> bool {
        self.total >= HEAVY
    }
}

/// An atomic may be a loop of exchanges. Other intrinsics have no loop whose condition is a result.
pub fn hides_loop(block: &Block, callees: &Summaries) -> bool {
    block.has_intrinsic(Intrinsic::is_atomic)
        || matches!(&block.exit, Exit::Call(call) if callees[&call.function].loops)
}

pub fn has_collective(block: &Block, callees: &Summaries) -> bool {
    block.uses(TRY_COLLECTIVE)
        || matches!(&block.exit, Exit::Call(call) if callees[&call.function].has_collectives)
}

/// In how many loops, at least, a block may pause that cannot be seen from here.
pub fn pause_depth(block: &Block, callees: &Summaries) -> Option<usize> {
    if matches!(&block.exit, Exit::Call(call) if callees[&call.function].pauses) {
        return Some(1);
    }
    block.uses(IS_SLICE_OVER).then_some(0)
}
