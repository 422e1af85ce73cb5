//! Getting a program ready, so that no time that it prints includes compiling.

use std::time::Instant;

use hipthreads::{Device, Result, scope};

/// Opens the device and compiles the program's threads. Says which device it is, and how long that took.
pub fn start_device() -> Result<()> {
    // A scope needs the kernel, even if it starts no thread.
    start_device_with(|| scope(|_| ()))
}

/// The same, by running a small job. A program with senders needs that, as the first one adds code to the kernel.
pub fn start_device_with<T>(warm_up: impl FnOnce() -> Result<T>) -> Result<()> {
    println!("device: {}", Device::current()?);
    let start = Instant::now();
    warm_up()?;
    println!("compiling, or reading the cache: {:.1?}", start.elapsed());
    Ok(())
}
