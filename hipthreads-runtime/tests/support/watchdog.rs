//! What every test is held to: a limit on its time, which `TEST_TIMEOUT_SECONDS` changes, and a heap
//! that is empty at its end.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// Ends the process if it is not dropped in time, so that a hang fails the suite. Tests share the
/// heap, so each time that the last one alive is dropped, it checks that none of them has leaked.
pub struct Watchdog {
    _alive: Sender<()>,
}

struct Books {
    watchdogs: usize,
    leaked_blocks: u64,
}

fn books() -> MutexGuard<'static, Books> {
    static BOOKS: Mutex<Books> = Mutex::new(Books { watchdogs: 0, leaked_blocks: 0 });
    BOOKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a test whose threads leave so many blocks on the heap on purpose.
#[allow(dead_code, reason = "few tests leak")]
pub fn expect_leak(blocks: u64) {
    books().leaked_blocks += blocks;
}

/// Checks the heap now, for a test that has its process to itself.
#[allow(dead_code, reason = "few tests run alone")]
pub fn assert_no_leak() {
    check_heap(&mut books());
}

fn check_heap(books: &mut Books) {
    // Detached threads may still be ending. A runtime that has failed has nothing to show.
    let deadline = Instant::now() + Duration::from_secs(10);
    while let Ok(now) = hipthreads::diagnostics::statistics() {
        if now.heap_blocks == books.leaked_blocks {
            return;
        }
        if Instant::now() > deadline {
            let expected = std::mem::replace(&mut books.leaked_blocks, now.heap_blocks);
            let (blocks, bytes) = (now.heap_blocks, now.heap_bytes);
            panic!("the heap has {} blocks ({} bytes), and not {}", blocks, bytes, expected);
        }
        thread::sleep(Duration::from_millis(20));
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let mut books = books();
        books.watchdogs -= 1;
        if books.watchdogs == 0 && !thread::panicking() {
            check_heap(&mut books);
        }
    }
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
    books().watchdogs += 1;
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
