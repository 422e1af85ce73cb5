//! Fibonacci numbers with a `join` at every level: nothing but the cost of threads.

use anyhow::ensure;
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads_examples::report::{start_device, timed_with_spinner};

/// Computes a Fibonacci number with a thread for every call, here and with rayon.
#[derive(Parser)]
struct Options {
    /// Which number. 40 takes 331 million threads
    #[arg(default_value_t = 27, value_parser = clap::value_parser!(u32).range(..=60))]
    n: u32,
}

#[device_thread]
fn fib(n: u32) -> u64 {
    if n < 2 {
        return n as u64;
    }
    let (a, b) = join(fib::task(n - 1), fib::task(n - 2)).unwrap();
    a + b
}

fn fib_with_rayon(n: u32) -> u64 {
    if n < 2 {
        return n as u64;
    }
    let (a, b) = rayon::join(|| fib_with_rayon(n - 1), || fib_with_rayon(n - 2));
    a + b
}

fn main() -> anyhow::Result<()> {
    let Options { n } = Options::parse();
    start_device()?;

    let (ours, our_time) = timed_with_spinner("hipthreads", || fib::task(n).run());
    let ours = ours?;
    let (theirs, their_time) = timed_with_spinner("rayon", || fib_with_rayon(n));
    println!("hipthreads: {our_time:.1?}");
    println!("rayon on {} cores: {their_time:.1?}", rayon::current_num_threads());
    ensure!(ours == theirs, "the device gave {ours} and the host {theirs}");
    println!("fib({n}) = {ours}, which matches the host");
    Ok(())
}
