//! Queues and streams. Both are bookkeeping on the host over signals.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hipthreads_abi::error::Result;

use crate::signal::{Signal, barrier_and, barrier_or, reports};
use crate::thread::{JoinHandle, Spawnable, spawn_after};

/// What a queue or a stream shares with its schedulers.
pub(crate) struct Timeline {
    pub(crate) in_order: bool,
    backlog: Mutex<Backlog>,
}

pub(crate) struct Backlog {
    in_order: bool,
    /// What new work waits for.
    fence: Signal,
    /// What it was before the newest item, unless it has been made anew since.
    earlier_fence: Option<Signal>,
    /// Whether the fence may carry a failure that has been reported.
    is_stale: bool,
    /// All that is running or has an unreported failure, and some that no longer is or has.
    items: VecDeque<Signal>,
    sweep_at: usize,
    /// What [`reports`] was when all the items were last looked at.
    reports_seen: u64,
}

/// Whether nothing more is to be learnt from an item.
fn is_settled(item: &Signal) -> bool {
    let is_reported = item.completion().is_some_and(|item| item.joined.load(Relaxed));
    item.outcome().is_some_and(|outcome| outcome.is_ok() || is_reported)
}

fn has_failed(signal: &Signal) -> bool {
    matches!(signal.outcome(), Some(Err(_)))
}

impl Backlog {
    const SMALLEST_SWEEP: usize = 64;

    /// What the next item must wait for.
    pub(crate) fn fence(&mut self) -> Signal {
        if self.in_order {
            self.forget_reported_failures();
        }
        self.fence.clone()
    }

    /// It goes by the items, because the fence may complete long after the one that fails it.
    fn forget_reported_failures(&mut self) {
        while self.items.front().is_some_and(is_settled) {
            self.is_stale |= self.items.pop_front().as_ref().is_some_and(has_failed);
        }
        // A sender can fail before its turn.
        while self.items.back().is_some_and(is_settled) {
            self.is_stale |= self.items.pop_back().as_ref().is_some_and(has_failed);
            self.earlier_fence = None;
        }
        // So it can also lie between two that have not ended.
        let reports = reports();
        if std::mem::replace(&mut self.reports_seen, reports) != reports {
            self.sweep();
        }
        // Behind an unreported failure, a new fence would fail as well.
        if self.is_stale && !self.items.front().is_some_and(has_failed) {
            self.sweep();
            self.fence = barrier_and(self.items.iter().cloned());
            (self.is_stale, self.earlier_fence) = (false, None);
        }
    }

    fn sweep(&mut self) {
        self.items.retain(|item| {
            let is_settled = is_settled(item);
            self.is_stale |= is_settled && has_failed(item);
            !is_settled
        });
        self.sweep_at = Self::SMALLEST_SWEEP.max(2 * self.items.len());
    }

    /// Adds an item. `follows_fence` says that it cannot complete before the fence has.
    pub(crate) fn record(&mut self, item: Signal, follows_fence: bool) {
        if self.in_order {
            self.earlier_fence = Some(self.fence.clone());
            if follows_fence { self.fence = item.clone() } else { self.hold_back(item.clone()) }
        }
        if self.items.len() >= self.sweep_at {
            self.sweep();
        }
        self.items.push_back(item);
    }

    /// Takes the newest item back if it is one of `adopted`. The next item waits for those, and
    /// either handles their failure or passes it on.
    pub(crate) fn withdraw(&mut self, adopted: &[Signal]) {
        let newest = self.items.back().and_then(Signal::completion);
        let mut adopted = adopted.iter().filter_map(Signal::completion);
        if newest.is_some_and(|newest| adopted.any(|other| Arc::ptr_eq(newest, other)))
            && let Some(fence) = self.earlier_fence.take()
        {
            self.items.pop_back();
            self.fence = fence;
        }
    }

    fn hold_back(&mut self, until: Signal) {
        self.fence = barrier_and([self.fence.clone(), until]);
    }
}

impl Timeline {
    fn new(in_order: bool) -> Arc<Self> {
        let backlog = Backlog {
            in_order,
            fence: Signal::COMPLETE,
            earlier_fence: None,
            is_stale: false,
            items: VecDeque::new(),
            sweep_at: 0,
            reports_seen: 0,
        };
        Arc::new(Self { in_order, backlog: Mutex::new(backlog) })
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn submit<T: Spawnable<Output: 'static> + 'static>(&self, task: T) -> JoinHandle<T::Output> {
        let mut backlog = self.lock();
        let mut handle = spawn_after(task, backlog.fence());
        let was_started = handle.signal().completion().is_some();
        handle.share_failure();
        backlog.record(handle.signal(), was_started);
        handle
    }

    fn wait(&self) -> Result<()> {
        let (items, fence) = {
            let backlog = self.lock();
            (backlog.items.clone(), backlog.fence.clone())
        };
        let mut outcome = Ok(());
        for item in &items {
            let result = item.wait();
            let was_reported = item.completion().is_some_and(|it| it.joined.swap(true, Relaxed));
            outcome = outcome.and(if was_reported { Ok(()) } else { result });
        }
        // The failure of a barrier counts even if it held nothing back.
        let barriers = fence.wait();
        let mut backlog = self.lock();
        backlog.items.retain(|item| item.completion().is_some());
        backlog.sweep();
        backlog.is_stale |= barriers.is_err();
        if !self.in_order && has_failed(&backlog.fence) {
            backlog.fence = Signal::COMPLETE;
        }
        if self.in_order { outcome } else { outcome.and(barriers) }
    }
}

/// Starts what it is given at once and in any order, unless one of its barriers holds it back.
///
/// Clones are the same queue. Dropping it waits for nothing and cancels nothing.
///
/// ```
/// use hipthreads::{Queue, prelude::*};
///
/// #[device_thread]
/// fn double(x: u32) -> u32 {
///     2 * x
/// }
///
/// let queue = Queue::new();
/// let first = queue.submit(double::task(1));
/// queue.barrier_and([first.signal()]);
/// let second = queue.submit(double::task(2));
/// queue.wait()?;
/// assert_eq!((first.join()?, second.join()?), (2, 4));
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(pub(crate) Arc<Timeline>);

impl Queue {
    /// Holds back all that is submitted from now on, until all the signals have completed.
    ///
    /// If one fails, so does all of that, until [`wait`](Self::wait) reports the cause.
    pub fn barrier_and(&self, signals: impl IntoIterator<Item = Signal>) {
        let barrier = barrier_and(signals);
        self.0.lock().hold_back(barrier);
    }

    /// Holds back all that is submitted from now on, until one of the signals has succeeded.
    ///
    /// If all fail, so does all of that, until [`wait`](Self::wait) reports the cause.
    pub fn barrier_or(&self, signals: impl IntoIterator<Item = Signal>) {
        let barrier = barrier_or(signals);
        self.0.lock().hold_back(barrier);
    }
}

/// Runs what it is given in order: each item starts when the one before it has ended.
///
/// After a failure, later items fail with its cause and do not run, until [`wait`](Self::wait) has
/// returned it or every failed item has been joined. Clones are the same stream. Dropping it waits
/// for nothing and cancels nothing.
#[derive(Clone)]
pub struct ExecutionStream(pub(crate) Arc<Timeline>);

macro_rules! timeline_methods {
    ($name:ident, in_order: $in_order:literal) => {
        impl $name {
            /// An empty one. Work runs on the device that is current where it is submitted.
            pub fn new() -> Self {
                Self(Timeline::new($in_order))
            }

            /// Spawns a task as the next item. For one that borrows, use a
            /// [sender](crate::execution::submit).
            pub fn submit<T: Spawnable<Output: 'static> + 'static>(
                &self,
                task: T,
            ) -> JoinHandle<T::Output> {
                self.0.submit(task)
            }

            /// Waits for all that has been submitted. It returns the first failure that no
            /// `join`, `sync_wait` or earlier `wait` has, and later work starts afresh.
            pub fn wait(&self) -> Result<()> {
                self.0.wait()
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

timeline_methods!(Queue, in_order: false);
timeline_methods!(ExecutionStream, in_order: true);
