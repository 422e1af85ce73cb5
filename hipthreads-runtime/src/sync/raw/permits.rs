//! A fair counting semaphore.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hipthreads_macros::library;

use super::Patience;
use super::bell::Bell;
use crate::sync::platform::{AtomicI64, Spin};

// The state is the number of waiters, and above it the number of permits. That is too low, and may
// be negative, while a thread that found none has yet to undo its subtraction.
const WAITER: i64 = 1;
const PERMIT: i64 = 1 << 32;

/// They last about as long as serving a queue of some thousands does.
const MOST_SPINS: u32 = 256;

#[library(both)]
fn permits(state: i64) -> i64 {
    state >> 32
}

#[library(both)]
fn waiters(state: i64) -> i64 {
    state & (PERMIT - 1)
}

/// How many permits no waiter has a claim to.
#[library(both)]
fn spare(state: i64) -> i64 {
    permits(state) - waiters(state)
}

#[library]
pub struct Permits {
    state: AtomicI64,
    bell: Bell,
}

#[library(both)]
impl Permits {
    /// The most to start with or to release at once. The state has room for three times as many.
    pub const MAX: usize = 1 << 29;

    pub const fn new(count: usize) -> Permits {
        Permits { state: AtomicI64::new(count as i64 * PERMIT), bell: Bell::new() }
    }

    pub fn available(&self) -> usize {
        spare(self.state.load(Relaxed)).max(0) as usize
    }

    /// Subtracts `amount`, which includes one permit, if there is one.
    fn take(&self, amount: i64) -> bool {
        while permits(self.state.fetch_sub(amount, Acquire)) <= 0 {
            // A permit that came in the meantime was hidden from the others, so it is this thread's.
            if permits(self.state.fetch_add(amount, Release)) < 0 {
                return false;
            }
        }
        true
    }

    /// For a caller that has just seen one available.
    pub fn take_one(&self) -> bool {
        self.take(PERMIT)
    }

    pub fn try_acquire(&self) -> bool {
        spare(self.state.load(Relaxed)) > 0 && self.take_one()
    }

    /// Tries for a spare permit for a while, and longer if permits keep coming. If everyone joined a
    /// queue that is being served, it would never end.
    fn spin(&self) -> bool {
        let mut state = self.state.load(Relaxed);
        let (mut spin, mut has_moved, mut spins) = (Spin::new(), false, 1);
        loop {
            // A thread that lost the race for a permit knows that none was left.
            let has_changed =
                spin.watch_upper_half(&self.state, if spare(state) > 0 { 0 } else { state });
            state = self.state.load(Relaxed);
            if spare(state) > 0 && self.take(PERMIT) {
                return true;
            }
            if !has_changed {
                if !has_moved || spins == MOST_SPINS {
                    return false;
                }
                (spin, spins) = (Spin::new(), spins + 1);
            }
            has_moved = has_changed;
        }
    }

    pub fn acquire<P: Patience>(&self, patience: P) -> bool {
        if self.try_acquire() || (patience.may_spin() && self.spin()) {
            return true;
        }
        let mut heard = self.bell.listen();
        let mut may_try = spare(self.state.fetch_add(WAITER, Release)) > 0;
        while !may_try || !self.take(PERMIT + WAITER) {
            if !self.bell.wait(heard, patience) {
                // A release may have counted on this thread.
                let state = self.state.fetch_sub(WAITER, Relaxed) - WAITER;
                if permits(state) > 0 && waiters(state) > 0 {
                    self.bell.ring(1);
                }
                return patience.give_up();
            }
            heard = self.bell.listen();
            may_try = true;
        }
        true
    }

    pub fn release(&self, count: usize) {
        let served =
            waiters(self.state.fetch_add(count as i64 * PERMIT, Release)).min(count as i64);
        if served > 0 {
            self.bell.ring(served as u32);
        }
    }
}
