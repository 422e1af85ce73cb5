//! Ends a program that would otherwise hang.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use hipthreads::diagnostics::thread_dump;

/// For the dump and the exit, which both wait for a kernel that may be stuck.
const GRACE: Duration = Duration::from_secs(5);

/// Runs `work`. If that takes over `limit`, lists the device's threads and fails the process.
pub fn within<T>(limit: Duration, what: &str, work: impl FnOnce() -> T) -> T {
    let (_working, ended) = mpsc::channel::<()>();
    let complaint = format!("Error: {what} has not ended after {limit:?}");
    thread::spawn(move || {
        if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
            eprintln!("{complaint}");
            thread::spawn(|| {
                thread::sleep(GRACE);
                process::abort()
            });
            if let Ok(dump) = thread_dump() {
                eprintln!("{dump}");
            }
            process::exit(1);
        }
    });
    work()
}
