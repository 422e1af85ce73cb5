//! The heap's types give the host's results, panics and order of destructors.
//!
//! Each `same!` also checks that the heap is empty afterwards.

#![allow(clippy::all, reason = "the tests write things the long or the odd way on purpose")]

#[path = "../support/alone.rs"]
mod alone;
mod boxes;
mod collections;
mod dynamic;
mod formatting;
mod functions;
mod hashing;
mod lending;
mod modules;
mod namesakes;
mod owned;
#[path = "../support/panics.rs"]
mod panics;
#[path = "../support/same.rs"]
mod same;
mod scripted;
#[path = "../support/watchdog.rs"]
mod watchdog;

use std::cell::Cell;

use hipthreads::prelude::*;
use same::same;

/// A digest of events, which depends on their order.
#[derive(DeviceType)]
struct Log {
    digest: Cell<u64>,
    /// How many more destructors run before one panics.
    fuse: Cell<u32>,
}

#[device]
impl Log {
    /// With `fuse` 0, none panics.
    fn new(fuse: u32) -> Log {
        Log { digest: Cell::new(0), fuse: Cell::new(fuse) }
    }

    fn note(&self, event: u64) {
        self.digest.set((self.digest.get() ^ event).wrapping_mul(0x100_0000_01b3).rotate_left(7));
    }

    fn noisy(&self, id: u64) -> Noisy<'_> {
        Noisy { id, log: self }
    }
}

/// Notes when it is dropped.
#[derive(DeviceType)]
struct Noisy<'a> {
    id: u64,
    log: &'a Log,
}

#[device]
impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.log.note(self.id);
        let fuse = self.log.fuse.replace(self.log.fuse.get().saturating_sub(1));
        assert!(fuse != 1, "the destructor of {} panics", self.id);
    }
}
