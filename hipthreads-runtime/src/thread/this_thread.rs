//! The running thread. A host thread counts as index 0, fiber 0 and width 1.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::Priority;
use crate::intrinsics;
use crate::intrinsics::wait::{self, Wakeup};

/// Tells a fiber or a host thread from every other that is alive. A later one may get it again.
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(u64);

#[library(both)]
impl ThreadId {
    /// As a number, which is never 0.
    pub fn as_u64(self) -> u64 {
        self.0
    }
}

/// Which thread of a [`bulk`](crate::Task::bulk) this is, or 0.
pub fn index() -> usize {
    0
}

#[library]
pub fn index() -> usize {
    intrinsics::thread_index()
}

/// Which fiber of a [wide](crate::Task::width) thread this is, or 0.
pub fn fiber_id() -> u32 {
    0
}

#[library]
pub fn fiber_id() -> u32 {
    intrinsics::fiber_id()
}

/// How many fibers this thread has.
pub fn width() -> u32 {
    1
}

#[library]
pub fn width() -> u32 {
    intrinsics::thread_width()
}

/// The priority that this thread was [given](crate::Task::priority), or has inherited.
pub fn priority() -> Priority {
    Priority::Normal
}

#[library]
pub fn priority() -> Priority {
    Priority::from_bits(intrinsics::thread_priority())
}

/// The id of this fiber or host thread.
pub fn id() -> ThreadId {
    // The device's are addresses, below 2⁴⁸, or have the top bit set.
    static NEXT: AtomicU64 = AtomicU64::new(1 << 62);
    thread_local!(static ID: u64 = NEXT.fetch_add(1, Relaxed));
    ThreadId(ID.with(|id| *id))
}

#[library]
pub fn id() -> ThreadId {
    ThreadId(intrinsics::thread_id())
}

/// Lets other threads run. This one goes on after those that yielded before it on its wave.
pub fn yield_now() {
    std::thread::yield_now();
}

#[library]
pub fn yield_now() {
    intrinsics::prepare_yield();
    builtin::suspend();
}

/// Blocks for at least this long. A sleeping thread takes no lane.
pub fn sleep(duration: Duration) {
    std::thread::sleep(duration);
}

#[library]
pub fn sleep(duration: Duration) {
    wait::sleep_until(wait::deadline_after(duration), false);
}

/// Like [`sleep`], but a [stop request](stop_requested) ends it early, with
/// [`ErrorKind::Stopped`].
pub fn sleep_unless_stopped(duration: Duration) -> Result<()> {
    std::thread::sleep(duration);
    Ok(())
}

#[library]
pub fn sleep_unless_stopped(duration: Duration) -> Result<()> {
    match wait::sleep_until(wait::deadline_after(duration), true) {
        Wakeup::Stopped => Err(Error(const { ErrorKind::Stopped as u64 })),
        _ => Ok(()),
    }
}

/// Whether this thread has been asked to stop. Never true on the host.
///
/// A request to a handle or a scope reaches its threads, and every thread that they wait for in
/// `run`, `join` or `scope`. It does not reach those that they `spawn`.
pub fn stop_requested() -> bool {
    false
}

#[library]
pub fn stop_requested() -> bool {
    intrinsics::atomic_stop_requested()
}
