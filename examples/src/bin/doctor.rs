//! Lists devices, libraries and compilers, and tests each device. Paste its output into a bug report.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads::{Device, ErrorKind, diagnostics, hardware_concurrency, max_width};

/// Lists devices, libraries and compilers, and runs a short self-test on each device.
#[derive(Parser)]
struct Options {}

#[device_thread]
fn fib(n: u32) -> u32 {
    if n < 2 {
        return n;
    }
    let (a, b) = join(fib::task(n - 1), fib::task(n - 2)).unwrap();
    a + b
}

/// A fused multiply-add, or a flushed subnormal, would change the result.
#[device]
fn formula(x: f32) -> f32 {
    (x * x - 0.1) / 3.0 * 1e-39
}

#[device_thread]
fn apply(values: Slice<f32>) -> f32 {
    formula(values[this_thread::index()])
}

/// Negates one value in each `stride`, and gives what it was.
#[device_thread]
fn negate(values: SharedSlice<i32>, stride: usize) -> i32 {
    let at = this_thread::index() * stride;
    let old = values.load(at);
    values.store(at, -old);
    old
}

/// Keeps the kernel on the device.
#[device_thread]
fn linger() {
    while !this_thread::stop_requested() {
        this_thread::yield_now();
    }
}

#[device_thread]
fn mark(fibers: SharedSlice<u32>) {
    this_thread::yield_now();
    fibers.store(this_thread::fiber_id() as usize, this_thread::width());
}

#[device_thread]
fn divide(a: u32, b: u32) -> u32 {
    a / b
}

fn compile_and_run() -> Result<()> {
    ensure!(divide::task(6, 3).run()? == 2, "wrong result");
    Ok(())
}

fn fork_and_join() -> Result<()> {
    ensure!(fib::task(20).run()? == 6765, "wrong result");
    Ok(())
}

fn rewritten_buffers() -> Result<()> {
    let (mut inputs, mut outputs) = (Buffer::filled(1000, 0.0)?, Buffer::filled(1000, 0.0)?);
    for round in 0..20 {
        let values: Vec<f32> = (0..1000).map(|i| (i + round) as f32 / 7.0).collect();
        inputs.copy_from_slice(&values)?;
        apply::task(inputs.slice()).collect_into(outputs.slice_mut()).run()?;
        let expected = values.into_iter().map(formula);
        ensure!(expected.eq(outputs.to_vec()?), "the host disagrees in round {round}");
    }
    Ok(())
}

/// Drivers copy large buffers by other means than small ones, and may go past the GPU's caches.
fn large_copies() -> Result<()> {
    const LENGTH: usize = 8 << 20;
    const SAMPLES: usize = 1024;
    let (mut values, mut samples) = (Buffer::filled(LENGTH, 0)?, Buffer::filled(SAMPLES, 0)?);
    let _resident = spawn(linger::task()).stop_on_drop();
    for round in 1..=3 {
        values.copy_from_slice(&vec![round; LENGTH])?;
        negate::task(values.shared(), LENGTH / SAMPLES).collect_into(samples.slice_mut()).run()?;
        ensure!(samples.to_vec()? == [round; SAMPLES], "a thread missed a copy in round {round}");
        let is_negated = values.to_vec()?.iter().step_by(LENGTH / SAMPLES).all(|it| *it == -round);
        ensure!(is_negated, "a copy missed a thread's store in round {round}");
    }
    Ok(())
}

fn widest_thread() -> Result<()> {
    let width = max_width();
    let mut fibers = Buffer::filled(width as usize, 0)?;
    mark::task(fibers.shared()).width(width).run()?;
    ensure!(fibers.to_vec()? == vec![width; width as usize], "a fiber did not run");
    Ok(())
}

fn panic_report() -> Result<()> {
    let outcome = divide::task(1, 0).run();
    let is_reported = |error: hipthreads::Error| {
        error.kind() == ErrorKind::Panic && error.to_string().contains("divide by zero")
    };
    ensure!(outcome.is_err_and(is_reported), "the panic came back as {outcome:?}");
    Ok(())
}

fn self_test() -> bool {
    let checks = [
        ("compile and run", compile_and_run as fn() -> Result<()>),
        ("fork and join", fork_and_join),
        ("rewritten buffers", rewritten_buffers),
        ("large copies", large_copies),
        ("widest thread", widest_thread),
        ("panic report", panic_report),
    ];
    for (name, check) in checks {
        let start = Instant::now();
        if let Err(error) = check() {
            println!("  FAILED   {name}: {error}");
            return false;
        }
        println!("  passed   {name} ({:.1?})", start.elapsed());
    }
    println!("  {} threads run at once", hardware_concurrency());
    true
}

fn main() -> Result<ExitCode> {
    Options::parse();
    print!("{}", diagnostics::system_report());
    let mut healthy = true;
    for device in Device::all()? {
        println!("\nself-test on {device}");
        healthy &= device.enter(self_test);
    }
    Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
