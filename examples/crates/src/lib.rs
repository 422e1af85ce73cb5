//! What these programs share. They are a package of their own, so the other examples need none of their crates.

#[path = "../../src/start.rs"]
mod start;

use std::time::{Duration, Instant};

pub use start::start_device;

/// Runs `work`, and returns its result and how long it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Times `work`, after one run that is not counted, as a warm-up.
pub fn time(
    runs: u16,
    mut work: impl FnMut() -> hipthreads::Result<()>,
) -> hipthreads::Result<Vec<Duration>> {
    work()?;
    (0..runs).map(|_| timed(&mut work)).map(|(outcome, time)| outcome.map(|()| time)).collect()
}

/// Prints what the benchmark reads: the times in seconds, and a sum that the CUDA peer's result must have too.
pub fn print_samples(times: &[Duration], result: &[u8]) {
    let seconds: Vec<String> = times.iter().map(|time| time.as_secs_f64().to_string()).collect();
    let sum =
        result.iter().fold(0_u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    println!("time {}\nchecksum {sum}", seconds.join(" "));
}

/// Bits that look random, and that the CUDA peers make in the same way.
pub fn scrambled(index: usize) -> u32 {
    let bits = (index as u32).wrapping_mul(0x9e37_79b9);
    (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b)
}
