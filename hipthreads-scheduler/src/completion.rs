//! Waiting for something that the host started.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use hipthreads_abi::error::Result;
use hipthreads_driver::forked;

use crate::slots::{Block, Report, Retired, Slot};
use crate::watching::{Condition, Wakers};
use crate::{Occasion, Runtime, lock};

/// A thread, a scope, a gate or an event. It completes once, well or with an error.
pub struct Completion {
    pub(crate) runtime: &'static Runtime,
    pub(crate) slot: Slot,
    /// A large result, and after it large captures.
    pub(crate) block: Option<Block>,
    /// Whether a handle took the outcome, so that its scope does not report it.
    pub joined: AtomicBool,
    /// Whether it has a signal, through which others may hear of its failure.
    pub has_signal: AtomicBool,
    /// Whether it has lost its handle, outside any scope.
    pub is_detached: AtomicBool,
    /// Whether it, or something that it waits for, can print.
    prints: AtomicBool,
    extras: OnceLock<Box<Extras>>,
    is_retired: bool,
}

/// What most completions never need. Without it they are small enough to allocate fast.
#[derive(Default)]
pub(crate) struct Extras {
    wakers: Wakers,
    /// The outcome of an event, which the host knows before the device does.
    pub(crate) preset: OnceLock<Result<()>>,
    /// What waits for it but may complete without it.
    pub(crate) racers: Mutex<Vec<Slot>>,
}

/// How long a host thread waits on a deadlocked device before it logs why.
const DEADLOCK_PATIENCE: Duration = Duration::from_secs(10);

impl Completion {
    /// `blank` is one that [`Runtime::release_all`] has emptied, to save an allocation.
    pub(crate) fn new(
        runtime: &'static Runtime,
        slot: Slot,
        block: Option<Block>,
        mut blank: Option<Arc<Self>>,
    ) -> Arc<Self> {
        let [joined, has_signal, is_detached, prints] = [false; 4].map(AtomicBool::new);
        let (extras, is_retired) = (OnceLock::new(), false);
        let new = Self {
            runtime,
            slot,
            block,
            joined,
            has_signal,
            is_detached,
            prints,
            extras,
            is_retired,
        };
        match blank.as_mut().and_then(Arc::get_mut) {
            Some(room) => {
                *room = new;
                blank.expect("it has just been filled")
            }
            None => Arc::new(new),
        }
    }

    /// The scheduler that completes it.
    #[inline]
    pub fn runtime(&self) -> &'static Runtime {
        self.runtime
    }

    pub(crate) fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    fn preset(&self) -> Option<Result<()>> {
        self.extras.get()?.preset.get().copied()
    }

    /// Whether it, or something that it waits for, can print.
    #[inline]
    pub fn prints(&self) -> bool {
        self.prints.load(Relaxed)
    }

    /// If `prints`, it has no outcome until what was printed before its end has been written.
    #[inline]
    pub fn note_printing(&self, prints: bool) {
        if prints {
            self.prints.store(true, Relaxed);
        }
    }

    /// A forked child may lack the cell's memory.
    fn report(&self) -> Option<Report> {
        forked().is_none().then(|| self.slot.report()).flatten()
    }

    fn has_ended(&self) -> bool {
        self.report().is_some() || self.preset().is_some() || self.runtime.failure().is_some()
    }

    fn awaits_output(&self, report: Report) -> bool {
        self.prints()
            && !self.runtime.is_written(report.messages)
            && self.runtime.failure().is_none()
    }

    /// Whether it has an outcome.
    pub fn is_complete(&self) -> bool {
        match self.report() {
            Some(report) => !self.awaits_output(report),
            None => self.preset().is_some() || self.runtime.failure().is_some(),
        }
    }

    /// The outcome, if there is one yet. What it printed has been written out.
    pub fn outcome(&self) -> Option<Result<()>> {
        let Some(report) = self.report() else {
            return self.preset().or_else(|| self.runtime.failure().map(Err));
        };
        self.runtime.await_messages_to(report.messages);
        // Even a silent thread may have heard from one that printed.
        self.runtime.output.await_unless_stuck(report.messages);
        (!self.awaits_output(report)).then(|| report.value.map(drop))
    }

    /// Reads the result of a thread that completed well.
    ///
    /// # Safety
    /// `bytes` is the size that the thread was spawned with.
    pub unsafe fn read_output<T>(&self, bytes: usize, read: impl FnOnce(&[u8]) -> T) -> T {
        match &self.block {
            Some(block) if bytes > 8 => {
                // SAFETY: the block starts with the result, which the device has finished writing.
                read(unsafe { std::slice::from_raw_parts(block.host, bytes) })
            }
            _ => {
                let value = self.slot.report().and_then(|report| report.value.ok());
                read(&value.unwrap_or_default().to_le_bytes()[..bytes])
            }
        }
    }

    /// Like [`Self::outcome`], but has `waker` woken when there is one.
    pub fn poll(self: &Arc<Self>, waker: &Waker) -> Poll<Result<()>> {
        if !self.is_complete() {
            self.runtime.wake_when(self, waker);
        }
        self.outcome().map_or(Poll::Pending, Poll::Ready)
    }

    /// Holds a value until this completes.
    pub fn keep_alive(self: &Arc<Self>, value: impl Send + Sync + 'static) {
        self.runtime.keep_until(self, value);
    }

    /// Blocks the host thread until there is an outcome.
    pub fn wait(self: &Arc<Self>) -> Result<()> {
        loop {
            if let Some(outcome) = self.wait_until(None) {
                return outcome;
            }
        }
    }

    /// `None` if the deadline passes first.
    pub fn wait_until(self: &Arc<Self>, deadline: Option<Instant>) -> Option<Result<()>> {
        let runtime = self.runtime;
        let is_over = || self.has_ended() && (deadline.is_none() || self.outcome().is_some());
        let look_after_nap = || {
            is_over() || {
                runtime.log_if_stalled(DEADLOCK_PATIENCE);
                false
            }
        };
        if !(is_over()
            || runtime.spin_until(deadline, is_over)
            || runtime.sleep_until(self, deadline, look_after_nap))
        {
            return None;
        }
        // This thread may hold the lock of the stream, so it does the writing if it can wait.
        if let Some(report) = self.report().filter(|_| self.prints() && deadline.is_none()) {
            runtime.await_messages_to(report.messages);
            runtime.write_output_to(report.messages);
        }
        self.outcome()
    }

    /// The error of a completed thread that no handle has joined.
    pub(crate) fn unjoined_failure(&self) -> Result<()> {
        if self.joined.load(Relaxed) { Ok(()) } else { self.outcome().unwrap_or(Ok(())) }
    }

    fn retire(&mut self) -> Retired {
        self.is_retired = true;
        self.extras.take();
        let unnamed_from = self.runtime.page.command_tail.load(Acquire);
        let is_unheard = *self.is_detached.get_mut()
            && !*self.has_signal.get_mut()
            && self.runtime.settings.reports_panics;
        Retired { slot: self.slot, block: self.block.take(), unnamed_from, is_unheard }
    }
}

impl Condition for Completion {
    fn holds(&self) -> bool {
        self.is_complete()
    }

    fn wakers(&self) -> &Wakers {
        &self.extras().wakers
    }

    fn occasion(&self) -> Option<Occasion> {
        Some(Occasion::Completed(self.slot.name()))
    }
}

impl Runtime {
    /// Lets go of many of its completions, and takes the lock on the slots only once. Those that had no
    /// other owner stay behind, blank.
    pub(crate) fn release_all(&self, completions: &mut Vec<Arc<Completion>>) {
        let mut retired = Vec::with_capacity(completions.len());
        completions.retain_mut(|completion| {
            Arc::get_mut(completion).map(|unshared| retired.push(unshared.retire())).is_some()
        });
        let mut slots = lock(&self.slots);
        retired.into_iter().for_each(|retired| slots.retire(retired));
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        if self.is_retired || forked().is_some() {
            return;
        }
        let retired = self.retire();
        let is_unheard = retired.is_unheard;
        lock(&self.runtime.slots).retire(retired);
        if is_unheard && self.slot.report().is_some_and(|report| report.value.is_err()) {
            self.runtime.look_for_failures();
        }
    }
}
