//! The runtime's `sync/platform.rs`, in `loom`'s terms. Time stands still, but a timed wait may
//! give up at any moment.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
pub use std::time::Instant;

use loom::cell::UnsafeCell;
pub use loom::sync::atomic::{AtomicI64, AtomicU64, fence};
use loom::sync::{Condvar, Mutex};
pub use loom::thread::yield_now;

use super::raw::Answer;

pub type Result<T> = std::result::Result<T, ()>;

pub const NEVER: u64 = u64::MAX;

pub fn now() -> u64 {
    0
}

pub fn stop_requested() -> bool {
    false
}

pub fn unless_stopped<T>(outcome: Option<T>) -> Result<T> {
    outcome.ok_or(())
}

pub fn thread_id() -> u64 {
    static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
    loom::thread_local!(static ID: u64 = NEXT.fetch_add(1, Relaxed));
    ID.with(|id| *id)
}

pub fn names_speaker(_owner: &AtomicU64) -> bool {
    false
}

pub fn position<T>(object: &T) -> usize {
    std::ptr::from_ref(object).addr()
}

/// A word with its own queue, so that waits on one order nothing for another.
pub struct AtomicU32 {
    value: loom::sync::atomic::AtomicU32,
    waiters: Mutex<Waiters>,
    woken: Condvar,
}

#[derive(Default)]
struct Waiters {
    queue: VecDeque<u64>,
    /// Those in the queue that may give up.
    timed: usize,
    line: VecDeque<u64>,
    line_length: u32,
    /// Whose turn it is.
    handed: Option<u64>,
}

impl AtomicU32 {
    pub fn new(value: u32) -> Self {
        Self { value: value.into(), waiters: Mutex::default(), woken: Condvar::new() }
    }
}

impl Deref for AtomicU32 {
    type Target = loom::sync::atomic::AtomicU32;

    fn deref(&self) -> &Self::Target {
        &self.value
    }
}

/// It looks once.
pub struct Spin {
    has_looked: bool,
}

impl Spin {
    pub fn new() -> Self {
        Self { has_looked: false }
    }

    pub fn among(_threads: u64) -> Self {
        Self::new()
    }

    pub fn watch(&mut self, word: &AtomicU32, expected: u32) -> bool {
        !replace(&mut self.has_looked, true) && word.load(Relaxed) != expected
    }

    pub fn watch_upper_half(&mut self, word: &AtomicI64, expected: i64) -> bool {
        !replace(&mut self.has_looked, true) && word.load(Relaxed) >> 32 != expected >> 32
    }
}

pub fn wait(word: &AtomicU32, expected: u32) -> bool {
    wait_in_line(word, expected);
    true
}

pub fn unwind_abandoned() -> ! {
    unreachable!("only a timed wait gives up here")
}

pub fn wait_in_line(word: &AtomicU32, expected: u32) -> Answer {
    let mut waiters = word.waiters.lock().unwrap();
    if word.load(Relaxed) == expected {
        waiters.queue.push_back(thread_id());
    }
    while waiters.queue.contains(&thread_id()) || waiters.line.contains(&thread_id()) {
        waiters = word.woken.wait(waiters).unwrap();
    }
    match (waiters.handed.take_if(|id| *id == thread_id()), waiters.line.front()) {
        (None, _) => Answer::Woken,
        (Some(_), Some(&rest)) => Answer::Turn { rest },
        (Some(_), None) => Answer::LastTurn { length: waiters.line_length },
    }
}

pub fn take_line(word: &AtomicU32) -> u64 {
    let mut waiters = word.waiters.lock().unwrap();
    assert!(waiters.line.is_empty());
    if waiters.timed == 0 {
        waiters.line = take(&mut waiters.queue);
        waiters.line_length = waiters.line.len() as u32;
    }
    waiters.line.front().copied().unwrap_or(0)
}

pub fn pass_turn(word: &AtomicU32, line: u64) {
    let mut waiters = word.waiters.lock().unwrap();
    waiters.handed = waiters.line.pop_front();
    assert_eq!(waiters.handed, Some(line));
    word.woken.notify_all();
}

pub fn wait_unordered(word: &AtomicU32, expected: u32) -> bool {
    wait(word, expected)
}

pub fn wait_until(word: &AtomicU32, expected: u32, _deadline: u64, _stoppable: bool) -> bool {
    let mut waiters = word.waiters.lock().unwrap();
    if word.load(Relaxed) != expected {
        return true;
    }
    waiters.queue.push_back(thread_id());
    waiters.timed += 1;
    drop(waiters);

    let mut waiters = word.waiters.lock().unwrap();
    waiters.timed -= 1;
    let place = waiters.queue.iter().position(|&waiter| waiter == thread_id());
    place.and_then(|place| waiters.queue.remove(place)).is_none()
}

pub fn wake(word: &AtomicU32, count: u32) -> u32 {
    let mut waiters = word.waiters.lock().unwrap();
    let woken = waiters.queue.len().min(count as usize);
    waiters.queue.drain(..woken);
    if woken > 0 {
        word.woken.notify_all();
    }
    woken as u32
}

pub fn wake_all(word: &AtomicU32) {
    wake(word, u32::MAX);
}

/// `loom` reports any two accesses to it that nothing orders.
pub struct Guarded<T>(UnsafeCell<T>);

impl<T> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.exclusive()
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    pub fn shared(&self) -> &T {
        // SAFETY: `loom` has just checked that no write races with it.
        self.0.with(|value| unsafe { &*value })
    }

    #[expect(clippy::mut_from_ref, reason = "the caller holds a lock")]
    pub fn exclusive(&self) -> &mut T {
        // SAFETY: `loom` has just checked that no access races with it.
        self.0.with_mut(|value| unsafe { &mut *value })
    }
}
