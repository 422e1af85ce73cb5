//! A fair lock that knows its owner.
//!
//! Where it can, an unlock takes the sleeping waiters as a line. The lock then stays held while they
//! hand it along, and the last of them takes them all off the count.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hipthreads_macros::library;

use super::bell::Bell;
use super::{Answer, Forever, Patience};
use crate::sync::platform::{AtomicU32, AtomicU64, Guarded, Spin, names_speaker, thread_id};

// The state is this bit, and above it the number of waiters.
const HELD: u32 = 1;
const WAITER: u32 = 2;

const NOBODY: u64 = 0;

#[library]
pub struct RawMutex {
    state: AtomicU32,
    bell: Bell,
    /// A thread finds its own id here only if it holds the lock, so this needs no ordering.
    owner: AtomicU64,
    /// Those that its holder must hand it to, or 0.
    line: Guarded<u64>,
}

#[library(both)]
impl RawMutex {
    pub const fn new() -> RawMutex {
        RawMutex {
            state: AtomicU32::new(0),
            bell: Bell::new(),
            owner: AtomicU64::new(NOBODY),
            line: Guarded::new(0),
        }
    }

    pub fn is_locked(&self) -> bool {
        self.state.load(Relaxed) & HELD != 0
    }

    pub fn is_mine(&self) -> bool {
        self.owner.load(Relaxed) == thread_id() || names_speaker(&self.owner)
    }

    #[track_caller]
    pub fn refuse_relock(&self) {
        assert!(!self.is_mine(), "deadlock: this thread already holds the lock");
    }

    /// Fails while any thread waits, too.
    pub fn try_lock(&self) -> bool {
        let is_taken = self.state.compare_exchange(0, HELD, Acquire, Relaxed).is_ok();
        if is_taken {
            self.owner.store(thread_id(), Relaxed);
        }
        is_taken
    }

    #[track_caller]
    pub fn lock(&self) {
        if !self.try_lock() {
            self.refuse_relock();
            if !self.queue(Forever) {
                Forever.give_up();
            }
        }
    }

    /// For a caller that has more to do before it unwinds.
    pub fn lock_unless_abandoned(&self) -> bool {
        self.try_lock() || self.queue(Forever)
    }

    pub fn lock_with<P: Patience>(&self, patience: P) -> bool {
        self.try_lock() || self.queue(patience) || patience.give_up()
    }

    fn queue<P: Patience>(&self, patience: P) -> bool {
        // Behind waiters there is no hope of getting it by spinning.
        let mut spin = Spin::new();
        while patience.may_spin()
            && spin.watch(&self.state, HELD)
            && self.state.load(Relaxed) <= HELD
        {
            if self.try_lock() {
                return true;
            }
        }
        let mut heard = self.bell.listen();
        let mut may_try = self.state.fetch_add(WAITER, Release) == 0;
        let served = loop {
            if may_try && self.state.fetch_or(HELD, Acquire) & HELD == 0 {
                break 1;
            }
            match self.bell.wait_in_line(heard, patience) {
                Answer::GaveUp => {
                    // The last unlock may have counted on this thread.
                    let state = self.state.fetch_sub(WAITER, Relaxed) - WAITER;
                    if state != 0 && state & HELD == 0 {
                        self.bell.ring(1);
                    }
                    return false;
                }
                Answer::Woken => (heard, may_try) = (self.bell.listen(), true),
                Answer::Turn { rest } => {
                    *self.line.exclusive() = rest;
                    break 0;
                }
                Answer::LastTurn { length } => {
                    *self.line.exclusive() = 0;
                    break length;
                }
            }
        };
        if served != 0 {
            self.state.fetch_sub(served * WAITER, Relaxed);
        }
        self.owner.store(thread_id(), Relaxed);
        true
    }

    pub fn unlock(&self) {
        self.owner.store(NOBODY, Relaxed);
        let mut line = *self.line.exclusive();
        if line == 0 {
            if self.state.compare_exchange(HELD, 0, Release, Relaxed).is_ok() {
                return;
            }
            line = self.bell.take_line();
        }
        if line != 0 {
            self.bell.pass_turn(line);
        } else if self.state.fetch_sub(HELD, Release) != HELD {
            self.bell.ring(1);
        }
    }
}
