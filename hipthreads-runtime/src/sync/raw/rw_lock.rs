//! A phase-fair lock: a reader waits for at most one writer, and writers take turns.
//!
//! Readers count themselves in on arrival, and out in another word. A writer starts an odd phase,
//! and waits until as many are out as were in. Readers that arrive in an odd phase are already
//! counted for the next writer, and wait only for the phase to change.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hipthreads_macros::library;

use super::{Forever, Patience, RawMutex};
use crate::sync::platform::{self, AtomicU32, AtomicU64};

// `arrivals` is the phase, and above it the number of readers so far. Both wrap.
const READER: u64 = 1 << 32;

#[library(both)]
fn phase(arrivals: u64) -> u32 {
    arrivals as u32
}

#[library(both)]
fn readers(arrivals: u64) -> u32 {
    (arrivals >> 32) as u32
}

#[library(both)]
fn has_writer(arrivals: u64) -> bool {
    arrivals & 1 != 0
}

#[library]
pub struct RawRwLock {
    writers: RawMutex,
    arrivals: AtomicU64,
    /// A waiting writer offsets it, so that the last reader brings it to zero.
    departures: AtomicU32,
    /// Changes after a phase that readers waited in.
    gate: AtomicU32,
}

#[library(both)]
impl RawRwLock {
    pub const fn new() -> RawRwLock {
        RawRwLock {
            writers: RawMutex::new(),
            arrivals: AtomicU64::new(0),
            departures: AtomicU32::new(0),
            gate: AtomicU32::new(0),
        }
    }

    pub fn is_locked(&self) -> bool {
        let (departures, arrivals) = (self.departures.load(Acquire), self.arrivals.load(Relaxed));
        has_writer(arrivals) || readers(arrivals) != departures
    }

    /// Panics if this thread is the writer.
    #[track_caller]
    pub fn refuse_relock(&self) {
        self.writers.refuse_relock();
    }

    pub fn try_read(&self) -> bool {
        if has_writer(self.arrivals.load(Relaxed)) {
            return false;
        }
        let found = self.arrivals.fetch_add(READER, Acquire);
        !has_writer(found) || !self.withdraw(phase(found))
    }

    #[track_caller]
    pub fn read(&self) {
        let found = self.arrivals.fetch_add(READER, Acquire);
        if has_writer(found) {
            if self.writers.is_mine() {
                self.withdraw(phase(found));
                self.writers.refuse_relock();
            }
            if !self.outwait(phase(found), Forever) && self.withdraw(phase(found)) {
                Forever.give_up();
            }
        }
    }

    pub fn read_with<P: Patience>(&self, patience: P) -> bool {
        let found = self.arrivals.fetch_add(READER, Acquire);
        !has_writer(found)
            || self.outwait(phase(found), patience)
            || !self.withdraw(phase(found))
            || patience.give_up()
    }

    fn outwait<P: Patience>(&self, blocked_in: u32, patience: P) -> bool {
        loop {
            let gate = self.gate.load(Acquire);
            if phase(self.arrivals.load(Acquire)) != blocked_in {
                return true;
            }
            if !patience.wait_unordered(&self.gate, gate) {
                return false;
            }
        }
    }

    /// Takes back a reader's arrival. False if that is too late, and it holds the lock.
    fn withdraw(&self, blocked_in: u32) -> bool {
        let mut arrivals = self.arrivals.load(Acquire);
        while phase(arrivals) == blocked_in {
            let without = arrivals.wrapping_sub(READER);
            match self.arrivals.compare_exchange(arrivals, without, Acquire, Acquire) {
                Ok(_) => return true,
                Err(found) => arrivals = found,
            }
        }
        false
    }

    pub fn unlock_read(&self) {
        if self.departures.fetch_add(1, Release) == u32::MAX {
            platform::wake(&self.departures, 1);
        }
    }

    pub fn try_write(&self) -> bool {
        if !self.writers.try_lock() {
            return false;
        }
        let (departures, arrivals) = (self.departures.load(Acquire), self.arrivals.load(Relaxed));
        let is_taken = readers(arrivals) == departures
            && self.arrivals.compare_exchange(arrivals, arrivals + 1, Relaxed, Relaxed).is_ok();
        if !is_taken {
            self.writers.unlock();
        }
        is_taken
    }

    #[track_caller]
    pub fn write(&self) {
        self.writers.lock();
        self.drain(Forever);
    }

    pub fn write_with<P: Patience>(&self, patience: P) -> bool {
        self.writers.lock_with(patience) && self.drain(patience)
    }

    /// Shuts new readers out, and waits for the others to leave. If it gives up, it unlocks.
    fn drain<P: Patience>(&self, patience: P) -> bool {
        let arrived = readers(self.arrivals.fetch_add(1, Relaxed));
        if self.departures.load(Acquire) == arrived {
            return true;
        }
        let mut missing = self.departures.fetch_sub(arrived, Acquire).wrapping_sub(arrived);
        while missing != 0 && patience.wait(&self.departures, missing) {
            missing = self.departures.load(Acquire);
        }
        self.departures.fetch_add(arrived, Relaxed);
        if missing != 0 {
            self.unlock_write();
        }
        missing == 0 || patience.give_up()
    }

    pub fn unlock_write(&self) {
        let departures = self.departures.load(Relaxed);
        // Only the writer changes the phase. Adding could carry into the readers.
        let ending = phase(self.arrivals.load(Relaxed));
        let found = self.arrivals.fetch_xor((ending ^ ending.wrapping_add(1)) as u64, Release);
        if readers(found) != departures {
            self.gate.fetch_add(1, Release);
            platform::wake_all(&self.gate);
        }
        self.writers.unlock();
    }

    pub fn downgrade(&self) {
        self.arrivals.fetch_add(READER, Relaxed);
        self.unlock_write();
    }
}
