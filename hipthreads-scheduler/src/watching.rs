//! How a host thread or a future waits for something that the kernel does.
//!
//! The kernel cannot wake anyone. So the monitor looks at each condition while the kernel is resident,
//! and once more when it has left.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use hipthreads_driver::{Backend, contained};

use crate::{Runtime, lock};

/// Something that can be waited for.
pub trait Condition: Send + Sync + 'static {
    /// Whether the wait is over. It must be once the runtime has failed.
    fn holds(&self) -> bool;

    /// Those that wait.
    fn wakers(&self) -> &Wakers;
}

/// A set, so that a future may be polled any number of times.
#[derive(Default)]
pub struct Wakers(Mutex<HashMap<[usize; 2], Waker>>);

#[derive(Default)]
pub(crate) struct Watched {
    /// Apart from the rest, so that nobody waits while the monitor goes through those.
    new: Mutex<Vec<Arc<dyn Condition>>>,
    all: Mutex<Vec<Arc<dyn Condition>>>,
}

impl Runtime {
    /// Has `waker` woken once the condition holds.
    pub fn wake_when<C: Condition>(&self, condition: &Arc<C>, waker: &Waker) {
        let mut wakers = lock(&condition.wakers().0);
        let is_first = wakers.is_empty();
        let identity = [waker.data().addr(), std::ptr::from_ref(waker.vtable()).addr()];
        wakers.entry(identity).or_insert_with(|| waker.clone());
        drop(wakers);
        if is_first {
            lock(&self.watched.new).push(Arc::<C>::clone(condition));
            self.wake_monitor();
        }
    }

    /// Keeps a value until the condition holds.
    pub fn keep_until<C: Condition>(&self, condition: &Arc<C>, value: impl Send + Sync + 'static) {
        if !condition.holds() {
            self.wake_when(condition, &Waker::from(Arc::new(KeepAlive { _held: value })));
        }
    }

    /// Blocks until the condition holds. False if the deadline passes first.
    pub fn block_until<C: Condition>(&self, condition: &Arc<C>, deadline: Option<Instant>) -> bool {
        self.spin_until(deadline, || condition.holds())
            || self.sleep_until(condition, deadline, || condition.holds())
    }

    /// Sleeping costs more than a short thread takes. On the CPU the waves need the core.
    pub(crate) fn spin_until(&self, deadline: Option<Instant>, is_over: impl Fn() -> bool) -> bool {
        let on_cpu = self.device.backend() == Backend::Cpu;
        let end = Instant::now() + Duration::from_micros(if on_cpu { 100 } else { 2000 });
        while Instant::now() < deadline.map_or(end, |deadline| deadline.min(end)) {
            for _ in 0..if on_cpu { 1 } else { 256 } {
                if is_over() {
                    return true;
                }
                if on_cpu { thread::yield_now() } else { std::hint::spin_loop() }
            }
        }
        false
    }

    /// It asks `is_over` when the condition holds, and every second.
    pub(crate) fn sleep_until<C: Condition>(
        &self,
        condition: &Arc<C>,
        deadline: Option<Instant>,
        is_over: impl Fn() -> bool,
    ) -> bool {
        const NAP: Duration = Duration::from_secs(1);
        // There is none while a thread-local's destructor waits.
        let waker = UNPARKER.try_with(Waker::clone).unwrap_or_else(|_| unparker());
        while !is_over() {
            let left = deadline.map_or(NAP, |end| end.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return false;
            }
            self.wake_when(condition, &waker);
            if !condition.holds() {
                thread::park_timeout(left.min(NAP));
            }
        }
        true
    }

    /// Returns whether any condition holds.
    pub(crate) fn wake_watchers(&self) -> bool {
        let met: Vec<_> = {
            let mut all = lock(&self.watched.all);
            all.append(&mut lock(&self.watched.new));
            all.extract_if(.., |condition| condition.holds()).collect()
        };
        for condition in &met {
            let wakers = mem::take(&mut *lock(&condition.wakers().0));
            wakers.into_values().for_each(|waker| contained(|| waker.wake()));
        }
        !met.is_empty()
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
