//! Measures hipthreads and its peers in one run. `docs/performance.md` gives the method.
//!
//! A *probe* is a process that runs one workload, checks every result, and prints series of
//! samples. A *row* of the table compares two series.

mod bus;
mod chart;
mod cooperating;
mod crossing;
mod heap;
mod latency;
mod parallel;
mod peers;
mod probes;
mod processes;
mod rows;
mod samples;
mod sizes;
mod table;
mod threads;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Parser;
use hipthreads::Device;
use hipthreads_examples::report::progress_bar;

use processes::Runner;
use sizes::Sizes;

/// Runs hipthreads, CUDA and rayon on the same work, checks every result, and compares them.
#[derive(Parser)]
struct Options {
    /// The groups of rows to measure [default: all]
    #[arg(value_parser = rows::GROUPS)]
    groups: Vec<String>,
    /// Uses small sizes, for the CPU backend. The targets do not apply to them
    #[arg(long)]
    small: bool,
    /// Timed runs of each workload, after a warm-up. Short ones get a multiple of this
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Gives up on a workload after this many seconds
    #[arg(long, default_value_t = 120, value_name = "SECONDS")]
    timeout: u32,
    /// Measures only hipthreads
    #[arg(long)]
    no_peers: bool,
    /// Writes the results to this file as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draws the ratios in this file as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Runs one probe in this process and prints its samples, for a profiler
    #[arg(long, value_enum, hide_possible_values = true, conflicts_with = "groups")]
    probe: Option<probes::Probe>,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let sizes = if options.small { Sizes::SMALL } else { Sizes::FULL };
    if let Some(probe) = options.probe {
        return probe.run(&sizes, options.runs.into());
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build; measure with --release");
    }

    let device = Device::current()?;
    let machine = format!("{device}, {} host cores", std::thread::available_parallelism()?);
    println!("{machine}\n");
    let mut rows = rows::all(&sizes, !options.small);
    rows.retain(|row| {
        options.groups.is_empty() || options.groups.iter().any(|group| group == row.group)
    });

    let mut runner = Runner::new(device, &options, Duration::from_secs(options.timeout.into()))?;
    let bar = progress_bar("measuring", rows.len());
    let results: Vec<_> = bar.wrap_iter(rows.iter()).map(|row| runner.measure(row)).collect();
    drop(bar);

    print!("{}", table::markdown(&results));
    let write = |path: &PathBuf, text: String| {
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    };
    if let Some(path) = &options.json {
        write(path, format!("{:#}\n", table::json(&machine, &results)))?;
    }
    if let Some(path) = &options.chart {
        write(path, chart::svg(&machine, &results))?;
    }
    runner.notes.iter().for_each(|note| eprintln!("\n{note}"));
    ensure!(runner.failures == 0, "{} of the probes failed", runner.failures);
    Ok(())
}
