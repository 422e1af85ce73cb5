//! Threads and the scheduler, on whichever backend is selected.

#[path = "../support/alone.rs"]
mod alone;
mod bulk;
mod fairness;
mod fork_join;
mod handles;
mod in_step;
mod output;
mod priorities;
mod processes;
mod scaling;
mod scopes;
mod slices;
mod soak;
mod stopping;
#[path = "../support/watchdog.rs"]
mod watchdog;
mod wide;

use alone::alone;
use watchdog::watchdog;

/// The text of the panic that a thread must have ended with.
#[track_caller]
fn panic_text<T: std::fmt::Debug>(outcome: hipthreads::Result<T>) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), hipthreads::ErrorKind::Panic, "{error}");
    error.to_string()
}
