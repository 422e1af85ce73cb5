//! Waiting on an address, as with a futex. Locks are built on this. It exists only on the device.
//!
//! A wait returns at once unless the address holds `expected`, and orders no memory: read the value
//! again afterwards. Waiters are woken oldest first. A wake never reads the address, and may come
//! late, for an earlier object that lay there.
//!
//! A wait with no deadline is *abandoned* if it holds up a job that has run out of memory. The
//! thread should then leave its primitive as after a timeout, and [`unwind_abandoned`].

use std::time::Duration;

use hipthreads_abi::records::threads::{
    SPIN_CHANGED, SPIN_CREDIT_SHIFT, SPIN_ENDS, TIMED_OUT, TIMED_WAITER_BYTES, WAITER_BYTES, WOKEN,
};
use hipthreads_core::library::{builtin, clock_nanoseconds};
use hipthreads_macros::library;

use crate::intrinsics::{self, bytes_of, place};

/// Why a wait ended.
#[library]
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wakeup {
    /// By a wake, or because the value had changed.
    Woken,
    TimedOut,
    Stopped,
}

/// Nanoseconds on the device's steady clock.
#[library]
pub(crate) fn now() -> u64 {
    clock_nanoseconds()
}

/// Looks at the address for as long as `credit` lasts, and returns whether its value changed.
#[library]
pub(crate) fn spin(address: *const u32, expected: u32, credit: &mut u32, in_crowd: bool) -> bool {
    loop {
        let answer = intrinsics::spin(address, expected, *credit, in_crowd);
        *credit = answer >> SPIN_CREDIT_SHIFT;
        match answer % (1 << SPIN_CREDIT_SHIFT) {
            SPIN_CHANGED => return true,
            SPIN_ENDS => return false,
            _ => builtin::suspend(),
        }
    }
}

#[library]
pub(crate) fn unwind_abandoned() -> ! {
    builtin::resume_unwind(intrinsics::heap_refusal())
}

/// False if it was abandoned.
#[library]
pub(crate) fn wait(address: *const u32, expected: u32) -> bool {
    let waiter: [u128; WAITER_BYTES / 16] = builtin::uninit();
    intrinsics::prepare_wait(bytes_of(&waiter), address, expected, false, place());
    builtin::suspend();
    !intrinsics::was_abandoned(bytes_of(&waiter))
}

/// A wait that may also end by [`pass_turn`]. It gives what `end_wait_in_line` does.
#[library]
pub(crate) fn wait_in_line(address: *const u32, expected: u32) -> u64 {
    let waiter: [u128; WAITER_BYTES / 16] = builtin::uninit();
    intrinsics::prepare_wait(bytes_of(&waiter), address, expected, false, place());
    builtin::suspend();
    intrinsics::end_wait_in_line(bytes_of(&waiter))
}

#[library]
pub(crate) fn pass_turn(line: u64) {
    if intrinsics::pass_turn(line) {
        builtin::suspend();
    }
}

/// A wait that only [`wake_all`] ends, and that stays fast with millions of waiters.
#[library]
pub(crate) fn wait_unordered(address: *const u32, expected: u32) -> bool {
    let waiter: [u128; WAITER_BYTES / 16] = builtin::uninit();
    intrinsics::prepare_wait(bytes_of(&waiter), address, expected, true, place());
    builtin::suspend();
    intrinsics::end_unordered_wait(address);
    !intrinsics::was_abandoned(bytes_of(&waiter))
}

/// A deadline of `u64::MAX` never comes.
#[library]
pub(crate) fn wait_until(
    address: *const u32,
    expected: u32,
    deadline: u64,
    stoppable: bool,
) -> Wakeup {
    let waiter: [u128; TIMED_WAITER_BYTES / 16] = builtin::uninit();
    intrinsics::prepare_timed_wait(
        bytes_of(&waiter),
        address,
        expected,
        deadline,
        stoppable,
        place(),
    );
    builtin::suspend();
    match intrinsics::end_timed_wait(bytes_of(&waiter)) {
        WOKEN => Wakeup::Woken,
        TIMED_OUT => Wakeup::TimedOut,
        _ => Wakeup::Stopped,
    }
}

/// The time this long from now, or never if that does not fit.
#[library]
pub(crate) fn deadline_after(duration: Duration) -> u64 {
    let whole = duration.as_secs().saturating_mul(1_000_000_000);
    whole.saturating_add(duration.subsec_nanos() as u64).saturating_add(now())
}

#[library]
pub(crate) fn sleep_until(deadline: u64, stoppable: bool) -> Wakeup {
    let unchanging = 0;
    loop {
        // A late wake may be meant for what lay here before.
        let wakeup = wait_until(&unchanging, 0, deadline, stoppable);
        if wakeup != Wakeup::Woken {
            return wakeup;
        }
    }
}

/// Comes before each print, and waits while the host has no room for more text.
pub fn await_output() {}

#[library]
pub fn await_output() {
    let waiter: [u128; WAITER_BYTES / 16] = builtin::uninit();
    while intrinsics::prepare_print(bytes_of(&waiter), place()) {
        builtin::suspend();
    }
}

/// Returns how many it woke.
#[library]
pub(crate) fn wake(address: *const u32, count: u32) -> u32 {
    intrinsics::wake(address, count)
}

#[library]
pub(crate) fn wake_all(address: *const u32) {
    intrinsics::wake_all(address);
}
