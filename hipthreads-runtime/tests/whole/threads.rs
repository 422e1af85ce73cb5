//! `std`'s threads, locks, channels, clock and printing.

use hipthreads::prelude::*;
use hipthreads::task;

use crate::alone::alone;
use crate::watchdog::{expect_leak, watchdog};

#[device(rustc)]
mod system {
    use std::cell::{Cell, RefCell};
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::sync::{Arc, Barrier, Condvar, Mutex, RwLock, mpsc};
    use std::thread;
    use std::time::{Duration, Instant};

    pub fn scopes_and_locks(seed: u64) -> u64 {
        let (total, table, mut own) = (Mutex::new(0u64), RwLock::new([0u64; 4]), [seed % 100; 4]);
        thread::scope(|scope| {
            for (index, own) in own.iter_mut().enumerate() {
                let (total, table) = (&total, &table);
                scope.spawn(move || {
                    let mut total = total.lock().unwrap();
                    thread::yield_now();
                    *total += *own;
                    table.write().unwrap()[index] = index as u64;
                    *own += 1;
                });
            }
        });
        total.into_inner().unwrap() + table.into_inner().unwrap().iter().chain(&own).sum::<u64>()
    }

    pub fn channels(seed: u64) -> u64 {
        let (sender, receiver) = mpsc::sync_channel(2);
        let sending =
            thread::spawn(move || (0..seed % 20).try_for_each(|it| sender.send(it)).is_ok());
        receiver.iter().fold(seed, |all, it| all.rotate_left(5) ^ it)
            ^ u64::from(sending.join().unwrap())
    }

    struct Farewell(Arc<AtomicU64>);

    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.fetch_add(COUNT.get(), Relaxed);
        }
    }

    thread_local! {
        static COUNT: Cell<u64> = const { Cell::new(5) };
        static FAREWELL: RefCell<Option<Farewell>> = const { RefCell::new(None) };
    }

    pub fn locals_and_panics(seed: u64) -> u64 {
        let total = Arc::new(AtomicU64::new(0));
        let own = total.clone();
        let child = thread::Builder::new().name("child".into()).spawn(move || {
            COUNT.set(COUNT.get() + seed % 10);
            FAREWELL.set(Some(Farewell(own)));
            if seed % 16 == 0 {
                std::panic::resume_unwind(Box::new(seed));
            }
            thread::current().name().map_or(0, str::len) as u64
        });
        let length =
            child.unwrap().join().unwrap_or_else(|payload| *payload.downcast::<u64>().unwrap() % 7);
        total.load(Relaxed) * 100 + length + COUNT.get()
    }

    /// In microseconds.
    pub fn wait_in_vain() -> (u128, bool) {
        let (start, lock) = (Instant::now(), Mutex::new(()));
        thread::sleep(Duration::from_millis(2));
        let (_guard, outcome) = Condvar::new()
            .wait_timeout_while(lock.lock().unwrap(), Duration::from_millis(3), |()| true)
            .unwrap();
        (start.elapsed().as_micros(), outcome.timed_out())
    }

    pub fn crowd(count: usize) -> usize {
        let barrier = Barrier::new(count + 1);
        thread::scope(|scope| {
            let all: Vec<_> =
                (0..count).map(|_| scope.spawn(|| barrier.wait().is_leader())).collect();
            usize::from(barrier.wait().is_leader())
                + count
                + all.into_iter().filter_map(|it| it.join().ok()).filter(|it| *it).count()
        })
    }

    pub fn print(number: u32) {
        println!("a line with {number}");
        eprintln!("an error");
        print!("and no end");
    }

    pub fn abort() {
        std::process::abort();
    }
}

agree!(system: scopes_and_locks channels locals_and_panics);

#[test]
fn sleeps_and_timeouts_take_their_time() {
    let _watchdog = watchdog();
    let (microseconds, timed_out) = task!(move || system::wait_in_vain()).run().unwrap();
    assert!(microseconds >= 5000 && timed_out, "{microseconds}");
}

#[test]
fn a_hundred_thousand_threads_are_alive_at_once() {
    let _watchdog = watchdog();
    assert_eq!(task!(move || system::crowd(100_000)).run(), Ok(100_001));
}

#[test]
fn all_that_is_printed_is_written_when_the_thread_is_joined() {
    let printed = alone(&[], || {
        task!(move || system::print(7)).run().unwrap();
        println!(", then the host");
        // The buffer of standard output.
        expect_leak(1);
    });
    let has_all = |it: &String| {
        it.contains("a line with 7\nand no end, then the host\n") && it.ends_with("an error\n")
    };
    assert!(printed.as_ref().is_none_or(has_all), "{printed:?}");
}

#[test]
fn an_abort_ends_the_process() {
    let _watchdog = watchdog();
    if std::env::var_os("TEST_ABORTS").is_some() {
        let _ = task!(move || system::abort()).run();
        return;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("TEST_ABORTS", "1")
        .output()
        .unwrap();
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&output.status), Some(libc::SIGABRT));
    assert!(String::from_utf8_lossy(&output.stderr).contains("a device thread aborted"));
}
