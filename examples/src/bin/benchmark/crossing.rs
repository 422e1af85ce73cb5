//! The workloads that format text, and that move heap values between the host and the device.

use anyhow::Result;
use hipthreads::prelude::*;

use crate::probes::equals;
use crate::samples::{print, time};

/// How many texts a thread makes when it is alone.
const IN_A_ROW: usize = 100;

#[device_thread]
fn format_numbers(count: usize, needs_host: bool) {
    for number in 1000..1000 + count {
        let text = if needs_host { format!("row {number:?}") } else { format!("row {number}") };
        assert!(text.len() == 8);
    }
}

#[device_thread(owned)]
fn note_length(mut numbers: Vec<u32>) -> Vec<u32> {
    numbers[0] = numbers.len() as u32;
    numbers
}

/// The time of one `format!` that the host does, for a lone thread. The other series are for one that
/// the device does, and for each of both in a crowd.
pub fn format(crowd: usize, runs: usize) -> Result<Vec<f64>> {
    let each = |threads: usize, count: usize, needs_host| -> Result<Vec<f64>> {
        let task = format_numbers::task(count, needs_host);
        let times = time(runs, || task.bulk(threads).run(), Ok)?;
        Ok(times.iter().map(|time| time / (threads * count) as f64).collect())
    };
    print("plain", &each(1, IN_A_ROW, false)?);
    print("plain-crowd", &each(crowd, 1, false)?);
    print("crowd", &each(crowd, 1, true)?);
    each(1, IN_A_ROW, true)
}

/// The time that a vector takes to a thread and back. The other series is for one of a single element.
pub fn round_trip(length: usize, runs: usize) -> Result<Vec<f64>> {
    let trips = |length: usize, runs| {
        let mut numbers = vec![1; length];
        let trip = || {
            numbers = note_length::task(std::mem::take(&mut numbers)).run()?;
            Ok(numbers[0] as usize)
        };
        time(runs, trip, equals(length))
    };
    print("small", &trips(1, 40 * runs)?);
    trips(length, runs)
}
