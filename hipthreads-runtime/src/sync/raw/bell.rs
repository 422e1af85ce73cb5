//! A first-come, first-served waiting room.
//!
//! A thread first listens, then counts itself as a waiter in its primitive's state, with `Release`,
//! and then waits. Whoever frees something and finds waiters counted rings. Only a thread whose wait
//! has returned may try for it, so a newcomer cannot overtake the thread that is being woken.
//!
//! The word changes only when too few threads were asleep to answer. It is then that some counted
//! waiter is still on its way to sleep, and the change stops it. As nobody is queued at that moment,
//! nobody is overtaken.

use std::sync::atomic::Ordering::{Acquire, Release};

use hipthreads_macros::library;

use super::{Answer, Patience};
use crate::sync::platform::{self, AtomicU32, fence};

#[library]
pub struct Bell {
    unanswered: AtomicU32,
}

#[library(both)]
impl Bell {
    pub const fn new() -> Bell {
        Bell { unanswered: AtomicU32::new(0) }
    }

    pub fn listen(&self) -> u32 {
        self.unanswered.load(Acquire)
    }

    /// False if the thread gave up. Listen again before looking at the state.
    pub fn wait<P: Patience>(&self, heard: u32, patience: P) -> bool {
        patience.wait(&self.unanswered, heard)
    }

    /// The same for a lock, which may be handed to the thread while it waits.
    pub fn wait_in_line<P: Patience>(&self, heard: u32, patience: P) -> Answer {
        patience.wait_in_line(&self.unanswered, heard)
    }

    /// Those that are asleep, or 0 if they cannot be lined up.
    pub fn take_line(&self) -> u64 {
        platform::take_line(&self.unanswered)
    }

    pub fn pass_turn(&self, line: u64) {
        platform::pass_turn(&self.unanswered, line);
    }

    /// Makes sure that `count` more of the waiters look at the state, or else all of them.
    pub fn ring(&self, count: u32) {
        if count == 0 {
            return;
        }
        let woken = platform::wake(&self.unanswered, count);
        if woken < count {
            // The waiters that the caller counted listened before this change.
            fence(Acquire);
            self.unanswered.fetch_add(1, Release);
            platform::wake(&self.unanswered, count - woken);
        }
    }

    /// The same for all, and quicker than counting them.
    pub fn ring_all(&self) {
        fence(Acquire);
        self.unanswered.fetch_add(1, Release);
        platform::wake_all(&self.unanswered);
    }
}
