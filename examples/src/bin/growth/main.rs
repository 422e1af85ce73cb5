//! The benchmark's second table: what ten times the threads, waiters, depth or stages costs.
//!
//! It is a program of its own, so that its thread bodies are not in the kernel of the other rows.

mod from_device;
mod from_host;
mod operations;
mod senders;
mod waiters;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use hipthreads::RuntimeBuilder;
use hipthreads_examples::report::{announce_device, timed};
use hipthreads_examples::watchdog::within;

use operations::{OPERATIONS, Operation};

/// The most that ten times the size may cost, as a multiple.
const TARGET: f64 = 15.0;
const SMALLEST: usize = 8;
/// Ten times as many threads still fit in memory.
const LARGEST: usize = 1 << 19;

/// Times each operation at a size n and at 10n, checks its result, and prints the ratio.
#[derive(Parser)]
struct Options {
    /// Measures the operations whose names contain one of these [default: all]
    names: Vec<String>,
    /// Leaves out those whose names contain this
    #[arg(long, value_name = "NAME")]
    skip: Vec<String>,
    /// Doubles n until it takes this long, and three times as long as the smallest n
    #[arg(long, default_value_t = 3, value_name = "MILLISECONDS")]
    least: u64,
    /// Prints the time for each unit at these sizes instead, which tells a step from a slope
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    at: Vec<u32>,
    /// Runs at each size, of which the fastest counts
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    runs: u16,
    /// Gives up on an operation after this many seconds
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    timeout: u32,
}

impl Options {
    /// Stops at a run that is `enough` fast, and does not go on repeating a slow one.
    fn fastest(&self, operation: Operation, n: usize, enough: Duration) -> Result<Duration> {
        let (mut best, mut spent) = (Duration::MAX, Duration::ZERO);
        for _ in 0..self.runs {
            let (count, time) = timed(|| operation(n));
            let count = count?;
            ensure!(count == n, "it counted {count}, not {n}");
            (best, spent) = (best.min(time), spent + time);
            if best < enough || spent > Duration::from_secs(1) {
                break;
            }
        }
        Ok(best)
    }

    /// Finds an n at which fixed costs hide little, and even a quadratic cost is soon over at 10n.
    fn measure(&self, operation: Operation) -> Result<(usize, Duration, Duration)> {
        // The first run may load code.
        self.fastest(operation, SMALLEST, Duration::MAX)?;
        let (mut n, mut time) = (SMALLEST, self.fastest(operation, SMALLEST, Duration::ZERO)?);
        let asked = Duration::from_millis(self.least);
        let least = (3 * time).clamp(asked, 5 * asked);
        while time < least && n < LARGEST {
            n *= 2;
            time = self.fastest(operation, n, least)?;
        }
        Ok((n, time, self.fastest(operation, 10 * n, Duration::ZERO)?))
    }

    /// The cells of an operation's row.
    fn row(&self, operation: Operation) -> Result<Vec<String>> {
        if self.at.is_empty() {
            let (n, time, tenfold) = self.measure(operation)?;
            let ratio = tenfold.div_duration_f64(time);
            let met = if ratio <= TARGET { "yes" } else { "**no**" };
            let (time, tenfold) = (format!("{time:.1?}"), format!("{tenfold:.1?}"));
            return Ok(vec![n.to_string(), time, tenfold, format!("{ratio:.1}×"), met.into()]);
        }
        self.fastest(operation, SMALLEST, Duration::MAX)?;
        let each = |n: u32| Ok(self.fastest(operation, n as usize, Duration::ZERO)? / n);
        self.at.iter().map(|&n| each(n).map(|time| format!("{time:.2?}"))).collect()
    }

    fn headings(&self) -> Vec<String> {
        match self.at.is_empty() {
            true => {
                ["n", "Time", "At 10n", "Ratio", &format!("≤ {TARGET}×")].map(String::from).into()
            }
            false => self.at.iter().map(u32::to_string).collect(),
        }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let is_in = |names: &[String], name: &str| names.iter().any(|part| name.contains(part));
    let is_chosen = |name| {
        (options.names.is_empty() || is_in(&options.names, name)) && !is_in(&options.skip, name)
    };
    let chosen: Vec<_> = OPERATIONS.iter().filter(|(name, _)| is_chosen(name)).collect();
    ensure!(!chosen.is_empty(), "no operation has such a name");
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; measure with --release");
    }
    announce_device()?;
    RuntimeBuilder::new().report_panics(false).start()?;
    let timeout = Duration::from_secs(options.timeout.into());
    within(4 * timeout, "compilation", senders::load_all)?;

    let width = chosen.iter().map(|(name, _)| name.len()).fold("Operation".len(), usize::max);
    let print = |name: &str, cells: &[String]| {
        let cells: String = cells.iter().map(|cell| format!(" {cell:>8} |")).collect();
        println!("| {name:width$} |{cells}");
    };
    println!();
    let headings = options.headings();
    print("Operation", &headings);
    print("---", &vec!["--:".into(); headings.len()]);
    let mut failures = 0;
    for &(name, operation) in chosen {
        match within(timeout, name, || options.row(operation)) {
            Ok(cells) => print(name, &cells),
            Err(error) => {
                eprintln!("{name} failed: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of the operations failed");
    Ok(())
}
