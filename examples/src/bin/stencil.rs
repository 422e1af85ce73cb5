//! Heat spreading over a plate: a loop of two grids that never leaves the device.

use anyhow::ensure;
use clap::Parser;
use hipthreads::Queue;
use hipthreads::execution::{copy, index_2d, parallel_for, repeat, schedule, sync_wait};
use hipthreads::prelude::*;
use hipthreads_examples::report::{start_device_with, timed_with_spinner};

/// Relaxes a square plate whose top edge is held at 100 degrees, and the other edges at 0.
#[derive(Parser)]
struct Options {
    /// The number of cells on a side
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u16).range(3..=32768))]
    side: u16,
    /// The number of steps, each of two sweeps
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
}

/// Sets one inner cell to the mean of its neighbours.
#[device_thread]
fn relax(from: SharedSlice<f32>, to: SharedSlice<f32>, side: usize) {
    let [row, column] = index_2d();
    let i = (row + 1) * side + column + 1;
    let sum = from.load(i - 1) + from.load(i + 1) + from.load(i - side) + from.load(i + side);
    to.store(i, 0.25 * sum);
}

fn relax_on_device(plate: &[f32], side: usize, steps: usize) -> hipthreads::Result<Vec<f32>> {
    let (mut front, mut back) = (Buffer::from_slice(plate)?, Buffer::from_slice(plate)?);
    let (front, back, inner) = (front.shared(), back.shared(), [side - 2; 2]);
    let mut result = vec![0.0; plate.len()];

    let step = parallel_for(inner, relax::task(front, back, side))
        | parallel_for(inner, relax::task(back, front, side));
    let work = schedule(Queue::new().scheduler()) | repeat(steps, step) | copy(front, &mut result);
    sync_wait(work)?;
    Ok(result)
}

fn relax_on_host(plate: &[f32], side: usize, steps: usize) -> Vec<f32> {
    let (mut from, mut to) = (plate.to_vec(), plate.to_vec());
    for _ in 0..2 * steps {
        for i in (1..side - 1).flat_map(|row| row * side + 1..(row + 1) * side - 1) {
            to[i] = 0.25 * (from[i - 1] + from[i + 1] + from[i - side] + from[i + side]);
        }
        (from, to) = (to, from);
    }
    from
}

fn main() -> anyhow::Result<()> {
    let Options { side, steps } = Options::parse();
    let (side, steps) = (usize::from(side), steps as usize);
    let plate: Vec<f32> = (0..side * side).map(|i| if i < side { 100.0 } else { 0.0 }).collect();
    start_device_with(|| relax_on_device(&plate, side, 1))?;

    let (result, time) = timed_with_spinner("relaxing", || relax_on_device(&plate, side, steps));
    let result = result?;
    let (expected, host_time) =
        timed_with_spinner("checking", || relax_on_host(&plate, side, steps));
    println!("{steps} steps in {time:.1?} (with copying), one host thread {host_time:.1?}");
    ensure!(result == expected, "the device's plate differs from the host's");
    println!(
        "the centre is at {:.3} degrees, which matches the host",
        result[side / 2 * (side + 1)]
    );
    Ok(())
}
