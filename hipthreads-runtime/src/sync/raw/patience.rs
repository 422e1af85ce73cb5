//! How long a thread is willing to wait. It is a type, so that a plain wait has the smallest frame.

use std::time::Duration;

use hipthreads_macros::library;

use crate::sync::platform::{self, AtomicU32, Instant, NEVER, Spin};

/// How a wait in line ended.
#[library]
pub enum Answer {
    GaveUp,
    Woken,
    /// It was handed the lock, and must pass it to this line.
    Turn {
        rest: u64,
    },
    /// It was handed the lock, as the last of a line of so many.
    LastTurn {
        length: u32,
    },
}

/// Each wait returns false if the thread has given up.
#[library(both)]
pub trait Patience: Copy {
    /// Whether it may spin first. That would not look at the time.
    fn may_spin(self) -> bool;

    fn wait(self, word: &AtomicU32, expected: u32) -> bool;

    fn wait_in_line(self, word: &AtomicU32, expected: u32) -> Answer;

    /// For waiters that are only ever woken all at once.
    fn wait_unordered(self, word: &AtomicU32, expected: u32) -> bool;

    /// Follows giving up, once the primitive is in order. It returns false, or else unwinds.
    fn give_up(self) -> bool;
}

/// It gives up only if its wait is abandoned.
#[library]
#[derive(Clone, Copy)]
pub struct Forever;

#[library(both)]
impl Patience for Forever {
    fn may_spin(self) -> bool {
        true
    }

    fn wait(self, word: &AtomicU32, expected: u32) -> bool {
        platform::wait(word, expected)
    }

    fn wait_in_line(self, word: &AtomicU32, expected: u32) -> Answer {
        platform::wait_in_line(word, expected)
    }

    fn wait_unordered(self, word: &AtomicU32, expected: u32) -> bool {
        Spin::new().watch(word, expected) || platform::wait_unordered(word, expected)
    }

    fn give_up(self) -> bool {
        platform::unwind_abandoned()
    }
}

/// Until a deadline or a stop request.
#[library]
#[derive(Clone, Copy)]
pub struct Limit {
    deadline: u64,
    stoppable: bool,
}

#[library(both)]
impl Limit {
    pub const STOP: Limit = Limit { deadline: NEVER, stoppable: true };

    pub fn after(timeout: Duration) -> Limit {
        let whole = timeout.as_secs().saturating_mul(1_000_000_000);
        let nanoseconds = whole.saturating_add(timeout.subsec_nanos() as u64);
        Limit { deadline: platform::now().saturating_add(nanoseconds), stoppable: false }
    }

    pub fn at(deadline: Instant) -> Limit {
        Limit::after(deadline.saturating_duration_since(Instant::now()))
    }

    pub fn is_reached(self) -> bool {
        if self.stoppable { platform::stop_requested() } else { platform::now() >= self.deadline }
    }
}

#[library(both)]
impl Patience for Limit {
    fn may_spin(self) -> bool {
        self.deadline == NEVER
    }

    fn wait(self, word: &AtomicU32, expected: u32) -> bool {
        // A word that keeps changing would otherwise never let the wait begin, or time out.
        !self.is_reached() && platform::wait_until(word, expected, self.deadline, self.stoppable)
    }

    fn wait_in_line(self, word: &AtomicU32, expected: u32) -> Answer {
        if self.wait(word, expected) { Answer::Woken } else { Answer::GaveUp }
    }

    fn wait_unordered(self, word: &AtomicU32, expected: u32) -> bool {
        self.wait(word, expected)
    }

    fn give_up(self) -> bool {
        false
    }
}
