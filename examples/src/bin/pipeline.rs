//! Producers, workers and a consumer, joined by bounded channels. A thread that waits costs nothing.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::ensure;
use clap::{Parser, value_parser};
use hipthreads::{prelude::*, sync::Channel};
use hipthreads_examples::report::{progress_bar, start_device, timed};

/// Finds the longest Collatz sequence with a pipeline of threads.
#[derive(Parser)]
struct Options {
    /// Tries every start from 1 to this
    #[arg(default_value_t = 1_000_000, value_parser = value_parser!(u32).range(1..))]
    limit: u32,
    /// Threads in the middle stage
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    workers: u32,
}

/// Starts that travel together.
const BATCH: u32 = 256;

#[derive(Clone, Copy, DeviceType)]
struct Batch {
    first: u32,
    last: u32,
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
struct Sequence {
    steps: u32,
    start: u32,
}

#[device]
fn longest(batch: Batch) -> Sequence {
    let mut longest = Sequence::default();
    for start in batch.first..=batch.last {
        let (mut value, mut steps) = (start as u64, 0);
        while value != 1 {
            value = if value & 1 == 0 { value / 2 } else { 3 * value + 1 };
            steps += 1;
        }
        longest = longest.max(Sequence { steps, start });
    }
    longest
}

#[derive(DeviceType)]
struct Pipes {
    batches: Channel<Batch, 64>,
    results: Channel<Sequence, 64>,
    consumed: AtomicU64,
}

#[device_thread]
fn produce(pipes: Ref<Pipes>, limit: u32) {
    for first in (1..=limit).step_by(BATCH as usize) {
        let last = first.saturating_add(BATCH - 1).min(limit);
        pipes.batches.send(Batch { first, last }).unwrap();
    }
    pipes.batches.close();
}

#[device_thread]
fn work(pipes: Ref<Pipes>) {
    while let Ok(batch) = pipes.batches.recv() {
        pipes.results.send(longest(batch)).unwrap();
    }
}

/// The last worker to end cannot know that it is the last, so this closes the channel for them.
#[device_thread]
fn run_workers(pipes: Ref<Pipes>, workers: u32) -> hipthreads::Result<()> {
    let outcome = work::task(pipes).bulk(workers as usize).run();
    pipes.batches.close();
    pipes.results.close();
    outcome
}

#[device_thread]
fn consume(pipes: Ref<Pipes>) -> Sequence {
    let mut longest = Sequence::default();
    while let Ok(sequence) = pipes.results.recv() {
        longest = longest.max(sequence);
        pipes.consumed.fetch_add(1, Relaxed);
    }
    longest
}

#[device_thread]
fn progress(pipes: Ref<Pipes>) -> u64 {
    pipes.consumed.load(Relaxed)
}

fn run_pipeline(limit: u32, workers: u32) -> hipthreads::Result<Sequence> {
    let (batches, results, consumed) = (Channel::new(), Channel::new(), AtomicU64::new(0));
    let pipes = DeviceBox::new(Pipes { batches, results, consumed })?;
    scope(|s| {
        s.spawn(produce::task(pipes.share(), limit));
        let workers = s.spawn(run_workers::task(pipes.share(), workers));
        let consumer = s.spawn(consume::task(pipes.share()));
        let bar = progress_bar("searching", limit.div_ceil(BATCH) as usize);
        while !consumer.is_finished() {
            bar.set_position(progress::task(pipes.share()).run()?);
            std::thread::sleep(Duration::from_millis(5));
        }
        workers.join()??;
        consumer.join()
    })?
}

fn main() -> anyhow::Result<()> {
    let Options { limit, workers } = Options::parse();
    start_device()?;
    let (found, time) = timed(|| run_pipeline(limit, workers));
    let found = found?;
    println!("{workers} workers: {time:.1?}");
    let expected = longest(Batch { first: 1, last: limit });
    ensure!(found == expected, "the device gave {found:?} and the host {expected:?}");
    println!("{} takes the most steps, {}, which matches the host", found.start, found.steps);
    Ok(())
}
