//! Device code gives rustc's answer. Each function runs on the host, as the oracle, and as a thread.

#![allow(clippy::all, reason = "the tests write things the long or the odd way on purpose")]

#[path = "../support/alone.rs"]
mod alone;
mod checked_loops;
mod clones;
mod closures;
mod control_flow;
mod drops;
mod generics;
mod hidden_methods;
mod long_loops;
mod names;
mod numbers;
mod panics;
mod patterns;
mod references;
#[path = "../support/same.rs"]
mod same;
mod types;
#[path = "../support/watchdog.rs"]
mod watchdog;

use std::cell::Cell;

use hipthreads::prelude::*;
use same::{compare, same};

/// Records the order of events, as the digits of a number.
#[derive(DeviceType)]
struct Trace(Cell<u128>);

#[device]
impl Trace {
    fn new() -> Self {
        Self(Cell::new(0))
    }

    fn mark<T>(&self, digit: u8, value: T) -> T {
        self.0.set(self.0.get() * 10 + digit as u128);
        value
    }

    /// A value that marks its digit when it is dropped.
    fn noisy(&self, digit: u8) -> Noisy<'_> {
        Noisy { trace: self, digit }
    }

    fn digits(&self) -> u128 {
        self.0.get()
    }
}

#[derive(DeviceType)]
struct Noisy<'a> {
    trace: &'a Trace,
    digit: u8,
}

#[device]
impl Noisy<'_> {
    fn get(&self) -> u8 {
        self.digit
    }
}

#[device]
impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.trace.mark(self.digit, ());
    }
}
