//! A meeting point that can be used again.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use hipthreads_macros::library;

use super::platform::{self, AtomicU32, AtomicU64, Spin};

const PARKED: u32 = 1;
const ROUND: u32 = 2;

/// Holds threads back until a number of them have arrived. That may be millions.
#[library]
pub struct Barrier {
    parties: u64,
    arrivals: AtomicU64,
    /// Those that watch `rounds` would hold up those that arrive, if both were in one cache line.
    _gap: [u64; 15],
    /// Whether any thread has parked, and above that how many rounds are over. It wraps.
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
        Barrier { parties, arrivals: AtomicU64::new(0), _gap: [0; 15], rounds: AtomicU32::new(0) }
    }

    /// Waits until `n` have arrived. Each then sees what all of them wrote before.
    pub fn wait(&self) -> BarrierWaitResult {
        let ticket = self.arrivals.fetch_add(1, AcqRel);
        let round = ticket / self.parties;
        let is_leader = ticket - round * self.parties == self.parties - 1;
        if is_leader && self.rounds.fetch_add(ROUND, Release) & PARKED != 0 {
            self.rounds.fetch_and(!PARKED, Relaxed);
            platform::wake_all(&self.rounds);
        }
        // The leader takes the same path, so that the lanes of its wave stay together.
        let during = (round as u32).wrapping_mul(ROUND);
        let (mut spin, mut state) = (Spin::among(self.parties), during);
        loop {
            let has_changed = spin.watch(&self.rounds, state);
            state = self.rounds.load(Acquire);
            // With more threads than parties, earlier rounds may not be over yet.
            if is_leader || (state & !PARKED).wrapping_sub(during) as i32 > 0 {
                return BarrierWaitResult(is_leader);
            }
            let mark = || self.rounds.fetch_or(PARKED, Relaxed) | PARKED == state | PARKED;
            let parks = !has_changed && (state & PARKED != 0 || mark());
            if parks && !platform::wait_unordered(&self.rounds, state | PARKED) {
                platform::unwind_abandoned();
            }
        }
    }
}

impl Debug for Barrier {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Barrier").field("n", &self.parties).finish_non_exhaustive()
    }
}
