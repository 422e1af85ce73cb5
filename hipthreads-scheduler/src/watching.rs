//! How a host thread or a future waits for something that the kernel does.
//!
//! The kernel cannot wake anyone. So the monitor looks at each condition while the kernel is resident,
//! and once more when it has left. When there are many, it sets aside those that wait for a node or a
//! channel, and has the kernel send a notice for each.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use hipthreads_driver::{Backend, contained};

use crate::backlog::is_formatting;
use crate::{Occasion, Runtime, lock};

/// Looking at so many costs less than notices would.
const FEW: usize = 256;
/// So does looking so often at one that soon holds.
const FREE_LOOKS: u32 = 4;
/// The most looks between the monitor's other duties.
const LOOKS_IN_ROUND: usize = 4096;

/// Something that can be waited for.
pub trait Condition: Send + Sync + 'static {
    /// Whether the wait is over. It must be once the runtime has failed.
    fn holds(&self) -> bool;

    /// Those that wait.
    fn wakers(&self) -> &Wakers;

    /// Until when it need not be looked at. It keeps what that names.
    fn occasion(&self) -> Option<Occasion> {
        None
    }
}

/// A set, so that a future may be polled any number of times.
#[derive(Default)]
pub struct Wakers(Mutex<HashMap<[usize; 2], Waker>>);

struct Watch {
    condition: Arc<dyn Condition>,
    /// After how many more looks it may be set aside. `None` if never.
    looks_left: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Watched {
    /// Apart from the rest, so that nobody waits while the monitor goes through those.
    new: Mutex<Vec<Watch>>,
    all: Mutex<VecDeque<Watch>>,
    /// By their occasions' names.
    aside: Mutex<HashMap<u64, Arc<dyn Condition>>>,
    pub(crate) looks: AtomicU64,
}

/// What the monitor knows of the kernel when it looks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kernel {
    /// Another round will follow, so this one need not look at all.
    Resident,
    Out,
    /// It cannot send notices.
    Missing,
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
            let condition = Arc::<C>::clone(condition);
            lock(&self.watched.new).push(Watch { condition, looks_left: Some(FREE_LOOKS) });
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
        // To the monitor, a thread is not complete while its text waits for the one that formats.
        let nap = Duration::from_millis(if is_formatting() { 1 } else { 1000 });
        // There is none while a thread-local's destructor waits.
        let waker = UNPARKER.try_with(Waker::clone).unwrap_or_else(|_| unparker());
        while !is_over() {
            let left = deadline.map_or(nap, |end| end.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return false;
            }
            self.wake_when(condition, &waker);
            if !condition.holds() {
                thread::park_timeout(left.min(nap));
            }
        }
        true
    }

    /// Looks again at the condition that was set aside for an occasion. A notice does so, and so must the host if
    /// it has made the condition hold by itself.
    pub fn watch_again(&self, name: u64) {
        let mut aside = lock(&self.watched.aside);
        let Some(condition) = aside.remove(&name) else { return };
        // A node's cell may not have arrived yet, or its text not have been written. But what a ticket
        // brought may have been taken by another host thread, so that the wait goes on.
        let may_go_on = matches!(condition.occasion(), Some(Occasion::Drawn { .. }));
        let looks_left = may_go_on.then_some(FREE_LOOKS);
        lock(&self.watched.new).push(Watch { condition, looks_left });
    }

    fn set_aside(&self, condition: &Arc<dyn Condition>) -> bool {
        // Nobody can have it looked at again while this is held.
        let mut aside = lock(&self.watched.aside);
        let occasion =
            condition.occasion().filter(|it| !condition.holds() && self.try_ask_for_notice(*it));
        occasion.map(|it| aside.insert(it.name(), Arc::clone(condition))).is_some()
    }

    /// Returns whether any condition holds.
    pub(crate) fn wake_watchers(&self, kernel: Kernel) -> bool {
        let mut all = lock(&self.watched.all);
        if kernel == Kernel::Missing {
            let aside = mem::take(&mut *lock(&self.watched.aside)).into_values();
            all.extend(aside.map(|condition| Watch { condition, looks_left: None }));
        }
        // The new ones come first, as they are the likeliest to hold soon.
        mem::take(&mut *lock(&self.watched.new)).into_iter().for_each(|it| all.push_front(it));
        let looks = all.len().min(if kernel == Kernel::Resident { LOOKS_IN_ROUND } else { !0 });
        self.watched.looks.fetch_add(looks as u64, Relaxed);
        let are_many =
            kernel != Kernel::Missing && all.len() + lock(&self.watched.aside).len() > FEW;
        let (mut met, mut has_asked) = (Vec::new(), false);
        for _ in 0..looks {
            let Some(Watch { condition, looks_left }) = all.pop_front() else { break };
            if condition.holds() {
                met.push(condition);
            } else if are_many && looks_left == Some(0) && self.set_aside(&condition) {
                has_asked = true;
            } else {
                let looks_left = looks_left.map(|left| left.saturating_sub(1));
                all.push_back(Watch { condition, looks_left });
            }
        }
        drop(all);
        if has_asked {
            // So that it launches the kernel for those commands.
            self.wake_monitor();
        }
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
