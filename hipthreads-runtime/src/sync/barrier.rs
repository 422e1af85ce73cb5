//! A meeting point that can be used again.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use hipthreads_macros::library;

use super::platform::{self, AtomicU32, AtomicU64};

/// Holds threads back until a number of them have arrived. That may be millions.
#[library]
pub struct Barrier {
    parties: u64,
    arrivals: AtomicU64,
    /// How many rounds are over. It wraps.
    rounds: AtomicU32,
}

/// Tells one thread of each round at a [`Barrier`] from the others.
#[library]
#[derive(Clone, Copy, Debug)]
pub struct BarrierWaitResult(bool);

#[library(both)]
impl BarrierWaitResult {
    /// Whether this thread was the last to arrive.
    pub fn is_leader(&self) -> bool {
        self.0
    }
}

#[library(both)]
impl Barrier {
    /// A barrier for `n` threads or fibers. For 0 or 1, nobody waits.
    pub const fn new(n: usize) -> Barrier {
        let parties = if n == 0 { 1 } else { n as u64 };
        Barrier { parties, arrivals: AtomicU64::new(0), rounds: AtomicU32::new(0) }
    }

    /// Waits until `n` have arrived. Each then sees what all of them wrote before.
    pub fn wait(&self) -> BarrierWaitResult {
        let ticket = self.arrivals.fetch_add(1, AcqRel);
        let round = ticket / self.parties;
        if ticket - round * self.parties == self.parties - 1 {
            self.rounds.fetch_add(1, Release);
            if self.parties > 1 {
                platform::wake_all(&self.rounds);
            }
            return BarrierWaitResult(true);
        }
        // With more threads than parties, earlier rounds may not be over yet.
        let round = round as u32;
        loop {
            let over = self.rounds.load(Acquire);
            if over.wrapping_sub(round) as i32 > 0 {
                return BarrierWaitResult(false);
            }
            platform::wait_unordered(&self.rounds, over);
        }
    }
}

impl Debug for Barrier {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Barrier").field("n", &self.parties).finish_non_exhaustive()
    }
}
