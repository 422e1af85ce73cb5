//! All that the primitives need of the host or the device. Each function exists for both.
//!
//! A wait returns at once unless the word holds `expected`, and may return for no reason. Waiters
//! are woken oldest first, and see what their waker did before.

use std::cell::Cell;
use std::ptr;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
pub use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64, fence};
use std::time::Duration;
pub use std::time::Instant;

use hipthreads_abi::records::threads::SPIN_CREDIT;
use hipthreads_core::bridge;
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::raw::Answer;
pub use crate::Result;
use crate::intrinsics::{self, wait as device};
pub use crate::this_thread::{stop_requested, yield_now};
use crate::{Capture, Error, ErrorKind, this_thread};

/// A deadline that never comes.
pub const NEVER: u64 = u64::MAX;

/// Nanoseconds on a steady clock.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

#[library]
pub fn now() -> u64 {
    device::now()
}

/// Never 0.
#[library(both)]
pub fn thread_id() -> u64 {
    this_thread::id().as_u64()
}

/// Whether this is the copy of a lock in a message, whose sender holds the real one.
pub fn names_speaker(owner: &AtomicU64) -> bool {
    bridge::speaker_of(owner).is_some_and(|id| id == owner.load(Relaxed))
}

#[library]
pub fn names_speaker(_owner: &AtomicU64) -> bool {
    false
}

fn futex(word: &AtomicU32, operation: i32, value: u32, timeout: Option<Duration>) -> i64 {
    let timeout = timeout
        .map(|it| libc::timespec { tv_sec: it.as_secs() as _, tv_nsec: it.subsec_nanos().into() });
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: the word and the timeout outlive the call, which writes to neither.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, timeout) }
}

#[library]
fn address(word: &AtomicU32) -> *const u32 {
    builtin::cast(builtin::address_of(word))
}

/// No thread has the copy of a lock that came in a message, so none would end the wait.
fn refuse_endless_wait(word: &AtomicU32) {
    assert!(!bridge::is_being_shown(word), "{}", bridge::only_shown("lock"));
}

/// A short time for which a device thread may watch a word, before it waits in earnest.
#[library(no_capture)]
pub struct Spin {
    credit: u32,
    in_crowd: bool,
}

#[library(both)]
impl Spin {
    pub fn new() -> Spin {
        Spin { credit: SPIN_CREDIT, in_crowd: false }
    }
}

/// For one of so many threads that all wait for each other. If they fit in the lanes, it lasts for
/// longer than waking them all would take.
#[library]
impl Spin {
    #[host]
    pub fn among(_threads: u64) -> Spin {
        Spin::new()
    }

    pub fn among(threads: u64) -> Spin {
        let in_crowd = threads <= intrinsics::lane_count() as u64;
        Spin { credit: if in_crowd { 16 * SPIN_CREDIT } else { SPIN_CREDIT }, in_crowd }
    }
}

/// Each of these says whether it saw the value change. It orders no memory.
#[library]
impl Spin {
    #[host]
    pub fn watch(&mut self, _word: &AtomicU32, _expected: u32) -> bool {
        false
    }

    pub fn watch(&mut self, word: &AtomicU32, expected: u32) -> bool {
        device::spin(address(word), expected, &mut self.credit, self.in_crowd)
    }

    #[host]
    pub fn watch_upper_half(&mut self, _word: &AtomicI64, _expected: i64) -> bool {
        false
    }

    pub fn watch_upper_half(&mut self, word: &AtomicI64, expected: i64) -> bool {
        let halves: *const u32 = builtin::cast(builtin::address_of(word));
        device::spin(
            builtin::offset(halves, 1),
            (expected >> 32) as u32,
            &mut self.credit,
            self.in_crowd,
        )
    }
}

/// False if it was *abandoned*, as it held up a `bulk` that has run out of memory. It has then used
/// up no wake. The thread puts its primitive in order, and calls [`unwind_abandoned`].
#[must_use]
pub fn wait(word: &AtomicU32, expected: u32) -> bool {
    refuse_endless_wait(word);
    futex(word, libc::FUTEX_WAIT, expected, None);
    true
}

#[library]
pub fn wait(word: &AtomicU32, expected: u32) -> bool {
    device::wait(address(word), expected)
}

pub fn unwind_abandoned() -> ! {
    unreachable!("no wait of a host thread is abandoned")
}

#[library]
pub fn unwind_abandoned() -> ! {
    device::unwind_abandoned()
}

/// A wait that [`take_line`] may turn into a place in a line.
pub fn wait_in_line(word: &AtomicU32, expected: u32) -> Answer {
    if wait(word, expected) { Answer::Woken } else { Answer::GaveUp }
}

#[library]
pub fn wait_in_line(word: &AtomicU32, expected: u32) -> Answer {
    match device::wait_in_line(address(word), expected) {
        0 => Answer::Woken,
        1 => Answer::GaveUp,
        rest if rest % 2 == 0 => Answer::Turn { rest },
        last => Answer::LastTurn { length: (last / 2) as u32 },
    }
}

/// Makes a line of all the word's waiters, who then wake only by [`pass_turn`]. It gives 0 if there
/// are none, if one has a deadline, and on the host.
pub fn take_line(_word: &AtomicU32) -> u64 {
    0
}

#[library]
pub fn take_line(word: &AtomicU32) -> u64 {
    intrinsics::take_line(address(word))
}

/// Wakes the first of a line of the word's waiters. The caller may be made to yield.
pub fn pass_turn(_word: &AtomicU32, _line: u64) {
    // Only the copy of a lock in a message has one on the host, and its waiters are not here.
}

#[library]
pub fn pass_turn(_word: &AtomicU32, line: u64) {
    device::pass_turn(line);
}

/// A wait that only [`wake_all`] is sure to end.
#[must_use]
pub fn wait_unordered(word: &AtomicU32, expected: u32) -> bool {
    wait(word, expected)
}

#[library]
pub fn wait_unordered(word: &AtomicU32, expected: u32) -> bool {
    device::wait_unordered(address(word), expected)
}

/// False if the deadline or a stop request ended the wait, and then it has used up no wake.
pub fn wait_until(word: &AtomicU32, expected: u32, deadline: u64, _stoppable: bool) -> bool {
    if deadline == NEVER {
        refuse_endless_wait(word);
    }
    let timeout = Duration::from_nanos(deadline.saturating_sub(now()));
    futex(word, libc::FUTEX_WAIT, expected, Some(timeout)) == 0
        || std::io::Error::last_os_error().raw_os_error() != Some(libc::ETIMEDOUT)
}

#[library]
pub fn wait_until(word: &AtomicU32, expected: u32, deadline: u64, stoppable: bool) -> bool {
    device::wait_until(address(word), expected, deadline, stoppable) == device::Wakeup::Woken
}

/// Returns how many it woke. `count` is from 1 to `i32::MAX`.
pub fn wake(word: &AtomicU32, count: u32) -> u32 {
    futex(word, libc::FUTEX_WAKE, count, None).max(0) as u32
}

#[library]
pub fn wake(word: &AtomicU32, count: u32) -> u32 {
    device::wake(address(word), count)
}

pub fn wake_all(word: &AtomicU32) {
    wake(word, i32::MAX as u32);
}

#[library]
pub fn wake_all(word: &AtomicU32) {
    device::wake_all(address(word));
}

/// The outcome of a wait that gave nothing only if it was stopped.
#[library(both)]
pub fn unless_stopped<T>(outcome: Option<T>) -> Result<T> {
    outcome.ok_or(Error(const { ErrorKind::Stopped as u64 }))
}

/// A number that orders the objects that are alive.
pub fn position<T>(object: &T) -> usize {
    ptr::from_ref(object).addr()
}

#[library]
pub fn position<T>(object: &T) -> usize {
    builtin::cast(builtin::address_of(object))
}

/// Data that a primitive guards.
///
/// `shared` and `exclusive` are unchecked, like `UnsafeCell`'s pointer. They are not `unsafe` only
/// because device Rust has no such word, so this type must stay private to `sync`.
#[library(lock, no_capture)]
pub struct Guarded<T>(Cell<T>);

// SAFETY: the primitive lets one thread at a time change it. One that lets several read it at once
// must also hold a `PhantomData<T>`.
unsafe impl<T: Send> Sync for Guarded<T> {}

// SAFETY: it is only a `T`.
unsafe impl<T: Capture> Capture for Guarded<T> {}

#[library(both)]
impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Guarded(Cell::new(value))
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T> Guarded<T> {
    pub fn shared(&self) -> &T {
        // SAFETY: the caller keeps writers out for as long as it uses the reference.
        unsafe { &*self.0.as_ptr() }
    }

    #[expect(clippy::mut_from_ref, reason = "the caller holds a lock")]
    pub fn exclusive(&self) -> &mut T {
        // SAFETY: the caller keeps everyone out for as long as it uses the reference.
        unsafe { &mut *self.0.as_ptr() }
    }
}

#[library]
impl<T> Guarded<T> {
    pub fn shared(&self) -> &T {
        builtin::transmute(self)
    }

    pub fn exclusive(&self) -> &mut T {
        builtin::transmute(self)
    }
}
