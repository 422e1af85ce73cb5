//! Something that one thread does once, and that any number wait for.

use std::sync::atomic::Ordering::{Acquire, Release};

use hipthreads_macros::library;

use super::Patience;
use crate::sync::platform::{self, AtomicU32};

const CLAIMED: u32 = 1;
const COMPLETE: u32 = 2;
const AWAITED: u32 = 4;

#[library]
pub struct Once {
    state: AtomicU32,
}

#[library(both)]
impl Once {
    pub const fn new(is_complete: bool) -> Once {
        Once { state: AtomicU32::new(if is_complete { CLAIMED | COMPLETE } else { 0 }) }
    }

    pub fn is_complete(&self) -> bool {
        self.state.load(Acquire) & COMPLETE != 0
    }

    /// True if this thread must complete it or abandon it. Otherwise it waits until it is complete.
    pub fn claim(&self) -> bool {
        while self.state.fetch_or(CLAIMED, Acquire) & CLAIMED != 0 {
            let state = self.state.fetch_or(AWAITED, Acquire) | AWAITED;
            if state & COMPLETE != 0 {
                return false;
            }
            if state & CLAIMED != 0 && !platform::wait_unordered(&self.state, state) {
                platform::unwind_abandoned();
            }
        }
        true
    }

    /// Ends a claim. If it is not complete, another thread may claim it.
    pub fn settle(&self, is_complete: bool) {
        let state = if is_complete { CLAIMED | COMPLETE } else { 0 };
        if self.state.swap(state, Release) & AWAITED != 0 {
            platform::wake_all(&self.state);
        }
    }

    pub fn wait<P: Patience>(&self, patience: P) -> bool {
        while !self.is_complete() {
            let state = self.state.fetch_or(AWAITED, Acquire) | AWAITED;
            if state & COMPLETE == 0 && !patience.wait_unordered(&self.state, state) {
                return self.is_complete() || patience.give_up();
            }
        }
        true
    }
}
