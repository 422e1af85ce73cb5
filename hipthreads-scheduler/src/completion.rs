//! Waiting for something that the host started.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use hipthreads_abi::error::Result;
use hipthreads_driver::Backend;

use crate::slots::{Block, Retired, Slot};
use crate::{Runtime, lock};

/// A thread, a scope, a gate or an event. It completes once, well or with an error.
pub struct Completion {
    pub(crate) runtime: &'static Runtime,
    pub(crate) slot: Slot,
    /// A large result, and after it large captures.
    pub(crate) block: Option<Block>,
    /// Whether a handle took the outcome, so that its scope does not report it.
    pub joined: AtomicBool,
    extras: OnceLock<Box<Extras>>,
    is_retired: bool,
}

/// What most completions never need. Without it they are small enough to allocate fast.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) wakers: Mutex<Vec<Waker>>,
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
        let (joined, extras) = (false.into(), OnceLock::new());
        let new = Self { runtime, slot, block, joined, extras, is_retired: false };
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

    /// Whether it has an outcome.
    pub fn is_complete(&self) -> bool {
        self.slot.report().is_some() || self.preset().is_some() || self.runtime.failure().is_some()
    }

    /// The outcome, if there is one yet. What the device printed before it has been written out.
    pub fn outcome(&self) -> Option<Result<()>> {
        let Some(report) = self.slot.report() else {
            return self.preset().or_else(|| self.runtime.failure().map(Err));
        };
        self.runtime.read_messages_to(report.messages);
        Some(report.value.map(drop))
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
            let mut wakers = lock(&self.extras().wakers);
            let first = wakers.is_empty();
            if !wakers.iter().any(|other| other.will_wake(waker)) {
                wakers.push(waker.clone());
            }
            drop(wakers);
            if first {
                lock(&self.runtime.watched).push(Arc::clone(self));
                self.runtime.wake_monitor();
            }
        }
        self.outcome().map_or(Poll::Pending, Poll::Ready)
    }

    /// Holds a value until this completes.
    pub fn keep_alive(self: &Arc<Self>, value: impl Send + Sync + 'static) {
        let _ = self.poll(&Waker::from(Arc::new(KeepAlive { _held: value })));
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
        if self.is_complete() {
            return self.outcome();
        }
        // Sleeping costs more than a short thread takes. On the CPU the waves need the core.
        let on_cpu = self.runtime.device.backend() == Backend::Cpu;
        let start = Instant::now();
        let spin_end = start + Duration::from_micros(if on_cpu { 100 } else { 2000 });
        while Instant::now() < deadline.map_or(spin_end, |deadline| deadline.min(spin_end)) {
            for _ in 0..if on_cpu { 1 } else { 256 } {
                if self.is_complete() {
                    return self.outcome();
                }
                if on_cpu { thread::yield_now() } else { std::hint::spin_loop() }
            }
        }
        UNPARKER.try_with(|waker| self.sleep_until(waker, deadline)).unwrap_or_else(|_| {
            // A thread-local's destructor is joining.
            self.sleep_until(&unparker(), deadline)
        })
    }

    fn sleep_until(
        self: &Arc<Self>,
        waker: &Waker,
        deadline: Option<Instant>,
    ) -> Option<Result<()>> {
        loop {
            if let Poll::Ready(outcome) = self.poll(waker) {
                return Some(outcome);
            }
            let nap = DEADLOCK_PATIENCE / 10;
            let left = deadline.map_or(nap, |end| end.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return None;
            }
            thread::park_timeout(left.min(nap));
            if !self.is_complete() {
                self.runtime.log_if_stalled(DEADLOCK_PATIENCE);
            }
        }
    }

    /// The error of a completed thread that no handle has joined.
    pub(crate) fn unjoined_failure(&self) -> Result<()> {
        if self.joined.load(Relaxed) { Ok(()) } else { self.outcome().unwrap_or(Ok(())) }
    }

    fn retire(&mut self) -> Retired {
        self.is_retired = true;
        self.extras.take();
        let unnamed_from = self.runtime.page.command_tail.load(Acquire);
        Retired { slot: self.slot, block: self.block.take(), unnamed_from }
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
        if !self.is_retired {
            let retired = self.retire();
            lock(&self.runtime.slots).retire(retired);
        }
    }
}

/// A waker that only owns something.
struct KeepAlive<T> {
    _held: T,
}

impl<T> Wake for KeepAlive<T> {
    fn wake(self: Arc<Self>) {
        drop(self);
    }
}

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn unparker() -> Waker {
    Arc::new(Unparker(thread::current())).into()
}

thread_local! {
    static UNPARKER: Waker = unparker();
}
