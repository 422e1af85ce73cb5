//! Buffers, boxes and views, on whichever backend is selected.

mod aligned;
#[path = "../support/alone.rs"]
mod alone;
mod boxes;
mod buffers;
mod heap;
mod limit;
mod raw;
mod starved;
mod team;
mod views;
#[path = "../support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;
use hipthreads::{Backend, Device};
use watchdog::watchdog;

/// A size that suits the backend.
fn scaled(interpreted: usize, on_cpu: usize, on_gpu: usize) -> usize {
    match Device::current().unwrap().backend() {
        _ if std::env::var_os("HIP_DOUBLE_TARGET").is_some() => interpreted,
        Backend::Cpu => on_cpu,
        _ => on_gpu,
    }
}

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
