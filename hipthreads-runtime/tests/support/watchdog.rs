//! A limit on the time that a test may take. `TEST_TIMEOUT_SECONDS` changes it.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

/// Ends the process if it is not dropped in time, so that a hang fails the suite.
pub struct Watchdog {
    _alive: Sender<()>,
}

pub fn watchdog() -> Watchdog {
    let seconds = std::env::var("TEST_TIMEOUT_SECONDS").map_or(400, |text| text.parse().unwrap());
    let (alive, dropped) = mpsc::channel();
    let test = thread::current().name().unwrap_or_default().to_owned();
    thread::spawn(move || {
        if dropped.recv_timeout(Duration::from_secs(seconds)) == Err(RecvTimeoutError::Timeout) {
            report_hang(&test);
            std::process::abort();
        }
    });
    Watchdog { _alive: alive }
}

fn report_hang(test: &str) {
    // The dump itself waits if the scheduler hangs.
    let (send, dump) = mpsc::channel();
    thread::spawn(move || send.send(hipthreads::diagnostics::thread_dump()));
    let threads = match dump.recv_timeout(Duration::from_secs(2)) {
        Ok(Ok(dump)) => dump.to_string(),
        failure => format!("no thread dump: {failure:?}"),
    };
    // Past the harness, which would swallow it.
    let _ = writeln!(std::io::stderr(), "{test} hangs\n{threads}");
}
