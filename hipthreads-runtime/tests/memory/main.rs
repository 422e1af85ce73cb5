//! Buffers, boxes and views, on whichever backend is selected.

mod aligned;
#[path = "../support/alone.rs"]
mod alone;
mod boxes;
mod buffers;
mod team;
mod views;
#[path = "../support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;
use watchdog::watchdog;

/// Has another layout on the device than on the host, where the tag hides in the `bool`.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Reading {
    Missing,
    Value { valid: bool, level: u32 },
}

fn reading(i: usize) -> Reading {
    match i % 3 {
        0 => Reading::Missing,
        rest => Reading::Value { valid: rest == 1, level: i as u32 },
    }
}

#[device_thread]
fn sum(values: Slice<u64>) -> u64 {
    let mut total = 0;
    for i in 0..values.len() {
        total += values[i];
    }
    total
}
