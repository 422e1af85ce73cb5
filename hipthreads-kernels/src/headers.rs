//! The C++ that surrounds generated code. It is pasted together, so no compiler opens a file.

macro_rules! headers {
    ($($path:literal)*) => {
        concat!($("#line 1 \"", $path, "\"\n", include_str!(concat!("../include/", $path)),)*)
    };
}

const LANGUAGE: &str = headers! {
    "prelude.h"
    "loops.h"
    "arithmetic.h"
    "math.h"
    "half_floats.h"
};

const BEFORE: &str = headers! {
    "platform/lanes.h"
    "platform/together.h"
    "platform/atomics.h"
    "platform/checks.h"
    "platform/reach.h"
    "platform/lock.h"
    "platform/shared_slice.h"
    "core/items.h"
    "core/tables.h"
    "fast/state.h"
    "core/wave.h"
    "core/hooks.h"
    "arena/sets.h"
    "arena/pages.h"
    "arena/slabs.h"
    "arena/pools.h"
    "arena/caches.h"
    "arena/blocks.h"
    "arena/heap.h"
    "core/queues.h"
    "core/shelves.h"
    "policy/pick.h"
    "host/signals.h"
    "core/stops.h"
    "core/ending.h"
    "core/waits.h"
    "core/alarms.h"
    "core/listeners.h"
    "core/starvation.h"
    "core/invitations.h"
    "core/jobs.h"
    "core/pauses.h"
    "core/atomic_intrinsics.h"
    "platform/chip.h"
    "core/team_memory.h"
    "core/teams.h"
    "core/grid_barrier.h"
    "host/commands.h"
    "core/idling.h"
    "host/messages.h"
    "core/trace.h"
    "core/intrinsics.h"
    "host/senders.h"
    "host/channels.h"
    "host/modules.h"
    "fast/base_case.h"
    "fast/collectives.h"
    "fast/combining.h"
    "fast/grid_loop_setup.h"
    "fast/short_grid.h"
    "fast/spinning.h"
};

const AFTER: &str = headers! {
    "core/running.h"
    "core/step.h"
    "core/loop.h"
    "fast/chain.h"
    "fast/grid_loop.h"
    "fast/lock_line.h"
    "fast/lone_thread.h"
    "fast/recursion.h"
    "fast/hooks.h"
    "platform/kernel.h"
};

/// The paths in `include/fast/` that only save time. `fast/state.h` has the same names in capitals.
pub const FAST_PATHS: &[&str] = &[
    "base_case",
    "chain",
    "collectives",
    "combining",
    "grid_loop",
    "lock_line",
    "lone_thread",
    "recursion",
    "short_grid",
    "spinning",
];

/// What the scheduler is compiled with or without.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// It counts what it does.
    pub counters: bool,
    /// It keeps a trace.
    pub trace: bool,
    /// It checks its invariants, on the CPU backend.
    pub checks: bool,
    /// Chance ends a thread's turn, and not the clock.
    pub random_turns: bool,
    /// Some of [`FAST_PATHS`].
    pub fast_paths_off: Vec<&'static str>,
    /// The most registers of a lane on NVIDIA, if not the usual number.
    pub registers: Option<u64>,
}

impl Options {
    /// What goes before a [`translation_unit`].
    pub fn definitions(&self) -> String {
        let off = self.fast_paths_off.join(" | ").to_uppercase();
        let macros = [
            (self.counters, "HT_COUNTERS"),
            (self.trace, "HT_TRACE"),
            (self.checks, "HT_CHECKS"),
            (self.random_turns, "HT_RANDOM_TURNS"),
            (!off.is_empty(), &format!("HT_FAST_PATHS_OFF {off}")),
            (self.registers.is_some(), &format!("HT_REGISTERS {}", self.registers.unwrap_or(0))),
        ];
        macros.iter().filter(|(on, _)| *on).map(|(_, text)| format!("#define {text}\n")).collect()
    }
}

/// A whole module: the scheduler around the source of some thread bodies.
pub fn translation_unit(generated: &str) -> String {
    let records = hipthreads_abi::records::cpp();
    format!(
        "{LANGUAGE}#line 1 \"records\"\n{records}{BEFORE}#line 1 \"generated\"\n{generated}\n{AFTER}"
    )
}
