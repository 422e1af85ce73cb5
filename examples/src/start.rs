//! Getting a program ready, so that no time that it prints includes compiling.

use std::time::Instant;

/// Opens the device and compiles all of the program's device code. Says which device it is, and how long that took.
pub fn start_device() -> hipthreads::Result<()> {
    println!("device: {}", hipthreads::Device::current()?);
    let start = Instant::now();
    // A scope needs the kernel, even if it starts no thread.
    hipthreads::scope(|_| ())?;
    println!("compiling, or reading the cache: {:.1?}", start.elapsed());
    Ok(())
}
