//! Runs a service for a long time, with everything going wrong that a program must survive.
//!
//! The run is a series of *rounds*. Each has new channels and workers, and ends with a full account.

mod client;
mod memory;
mod round;
mod tally;
mod workers;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use hipthreads::diagnostics::statistics;
use hipthreads_examples::random::Random;
use hipthreads_examples::report::announce_device;
use hipthreads_examples::watchdog::within;

use memory::Usage;
use tally::Tally;

/// Serves requests amid panics, stop requests, timeouts, closed channels and idle pauses. Fails if a
/// message is lost, doubled or out of order, or if memory grows.
#[derive(Parser)]
struct Arguments {
    /// How long to run.
    #[arg(default_value_t = 5)]
    seconds: u32,
    /// How many host threads send requests.
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    clients: u32,
    /// How many device threads answer them.
    #[arg(long, default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    workers: u32,
    /// Chooses the capacities, and what goes wrong when.
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Gives up on a round after this long. The first includes compilation.
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    timeout: u32,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    announce_device()?;
    let (mut random, mut tally) = (Random::new(arguments.seed), Tally::default());
    let timeout = Duration::from_secs(arguments.timeout.into());
    let mut run_round = |length, tally: &mut Tally| {
        let name = format!("round {}", tally.rounds);
        within(timeout, &name, || round::run(&arguments, length, &mut random, tally)).context(name)
    };
    // This one compiles, off the clock.
    run_round(Duration::ZERO, &mut tally)?;
    within(timeout, "the warm-up", memory::fill_error_texts)?;

    let tenth = Duration::from_secs(arguments.seconds.into()) / 10;
    let (start, mut usages) = (Instant::now(), Vec::new());
    for tenths in 1..=10 {
        // After a second without work, the runtime also gives back spare memory.
        std::thread::sleep((tenth / 20).min(Duration::from_millis(1500)));
        loop {
            run_round((tenth / 2).min(Duration::from_millis(500)), &mut tally)?;
            if start.elapsed() >= tenths * tenth {
                break;
            }
        }
        let usage = within(timeout, "reading the memory", Usage::now)?;
        println!("{:6.1} s, {:>11} requests: {usage}", start.elapsed().as_secs_f64(), tally.sent);
        usages.push(usage);
    }
    println!("{tally}{:>12} launches of the kernel", statistics()?.launches);
    memory::check_flat(&usages)?;
    println!("every request is accounted for, and memory is flat");
    Ok(())
}
