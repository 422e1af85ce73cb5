//! Device code gives rustc's answer. Each function runs on the host, as the oracle, and as a thread.

#![allow(clippy::all, reason = "the tests write things the long or the odd way on purpose")]

#[path = "../support/alone.rs"]
mod alone;
mod checked_loops;
mod closures;
mod control_flow;
mod drops;
mod generics;
mod long_loops;
mod names;
mod numbers;
mod panics;
mod patterns;
mod references;
mod types;
#[path = "../support/watchdog.rs"]
mod watchdog;

use std::cell::Cell;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hipthreads::prelude::*;

/// Asserts that a thread body gives the same result, or the same panic, on the host and the device.
macro_rules! same {
    ($body:ident $(::<$($generic:tt),*>)? ($($argument:expr),* $(,)?)) => {{
        let _watchdog = crate::watchdog::watchdog();
        crate::compare(
            stringify!($body($($argument),*)),
            || $body $(::<$($generic),*>)? ($($argument),*),
            $body::task $(::<$($generic),*>)? ($($argument),*).run(),
        )
    }};
}
use same;

#[track_caller]
fn compare<R: Debug>(call: &str, host: impl FnOnce() -> R, device: hipthreads::Result<R>) {
    match (catch_unwind(AssertUnwindSafe(host)), device) {
        // `Debug` tells -0.0 from 0.0, and takes NaN as equal to itself.
        (Ok(host), Ok(device)) => assert_eq!(format!("{device:?}"), format!("{host:?}"), "{call}"),
        (Ok(_), Err(error)) => panic!("{call} failed only on the device: {error}"),
        (Err(_), Ok(device)) => {
            panic!("{call} panicked on the host, but the device gave {device:?}")
        }
        (Err(payload), Err(error)) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap();
            assert!(error.to_string().ends_with(text), "{call}: `{error}` should end in `{text}`");
        }
    }
}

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
