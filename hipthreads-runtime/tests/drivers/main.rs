//! Choosing, loading and surviving the drivers.
//!
//! A process chooses its backend once, and a driver's fault is for good, so each case runs in a
//! child process. None uses a real GPU.

mod child;
mod devices;
mod double;
mod faults;
mod precompiled;
mod settings;
#[path = "../support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;

#[device_thread]
fn sum(values: Slice<u32>) -> u32 {
    let mut total = 0;
    for i in 0..values.len() {
        total += values[i];
    }
    total
}

/// Stays runnable until it is asked to stop.
#[device_thread]
fn linger(started: SharedSlice<u32>) {
    started.store(0, 1);
    while !this_thread::stop_requested() {
        this_thread::yield_now();
    }
}

/// Uploads, compiles, launches and joins.
fn add_up() -> hipthreads::Result<u32> {
    let values = Buffer::from_slice(&[1, 2, 3])?;
    sum::task(values.slice()).run()
}
