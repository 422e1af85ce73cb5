//! The C++ that surrounds generated code. It is pasted together, so no compiler opens a file.

macro_rules! headers {
    ($($path:literal)*) => {
        concat!($("#line 1 \"", $path, "\"\n", include_str!(concat!("../include/", $path)),)*)
    };
}

const BEFORE: &str = headers! {
    "prelude.h"
    "arithmetic.h"
    "math.h"
    "atomic.h"
    "shared.h"
    "scheduler/platform.h"
    "scheduler/atomics.h"
    "scheduler/state.h"
    "scheduler/arena.h"
    "scheduler/queues.h"
    "scheduler/policy.h"
    "scheduler/signals.h"
    "scheduler/ending.h"
    "scheduler/waits.h"
    "scheduler/jobs.h"
    "scheduler/teams.h"
    "scheduler/commands.h"
    "scheduler/idling.h"
    "scheduler/messages.h"
    "scheduler/trace.h"
    "scheduler/intrinsics.h"
    "scheduler/senders.h"
    "scheduler/shifts.h"
};

const AFTER: &str = headers! {
    "scheduler/running.h"
    "scheduler/step.h"
    "scheduler/sprint.h"
    "scheduler/relay.h"
    "scheduler/kernel.h"
};

/// A whole module: the scheduler around the source of some thread bodies.
pub fn translation_unit(generated: &str) -> String {
    [BEFORE, "#line 1 \"generated\"\n", generated, "\n", AFTER].concat()
}
