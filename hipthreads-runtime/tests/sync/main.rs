//! Atomics, locks and the other primitives, on whichever backend is selected and on the host.

#[path = "../support/alone.rs"]
mod alone;
mod atomic_floats;
mod atomics;
mod barriers;
mod bus;
mod channel;
mod condvar;
mod deadlocks;
mod locals;
mod mutex;
mod once_lock;
mod rw_lock;
mod semaphore;
mod stress;
mod waits;
#[path = "../support/watchdog.rs"]
mod watchdog;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use alone::alone;
use hipthreads::prelude::*;
use hipthreads::{Backend, Device};
use watchdog::watchdog;

/// A timeout that is meant to pass.
const SHORT: Duration = Duration::from_millis(2);
/// A timeout that is meant not to.
const LONG: Duration = Duration::from_secs(1000);

/// A size that suits the backend.
fn scaled(on_cpu: usize, on_gpu: usize) -> usize {
    // The HIP double's interpreter runs on one host core.
    let is_interpreted = std::env::var_os("HIP_DOUBLE_TARGET").is_some();
    let is_cpu = Device::current().unwrap().backend() == Backend::Cpu;
    if is_cpu || is_interpreted { on_cpu } else { on_gpu }
}

/// Runs a thread body with no parameters, which asserts for itself, on the host and on the device.
macro_rules! on_both {
    ($($body:ident)*) => {
        mod on_host_and_device {
            use hipthreads::Task;
            $(#[test]
            fn $body() {
                let _watchdog = crate::watchdog();
                super::$body();
                super::$body::task().run().unwrap();
            })*
        }
    };
}
use on_both;

/// Runs `body(shared, index)` in many device threads, then in a few host threads, and checks each
/// outcome with `check(shared, threads)`. `make(threads)` gives the shared value.
macro_rules! contend {
    ($threads:expr, $make:expr, $thread:ident, $body:ident, $check:expr) => {{
        let (_watchdog, threads, make, check) = (crate::watchdog(), $threads, $make, $check);
        let shared = DeviceBox::new(make(threads)).unwrap();
        $thread::task(shared.share()).bulk(threads).run().unwrap();
        check(shared.into_inner().unwrap(), threads);

        let shared = make(8);
        std::thread::scope(|s| {
            for index in 0..8 {
                let shared = &shared;
                s.spawn(move || $body(shared, index));
            }
        });
        check(shared, 8);
    }};
}
use contend;

/// The text of the panic that a thread must have ended with.
#[track_caller]
fn panic_text<T: std::fmt::Debug>(outcome: hipthreads::Result<T>) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), hipthreads::ErrorKind::Panic, "{error}");
    error.to_string()
}

/// Counts the threads that are inside something.
#[derive(Default, DeviceType)]
struct Occupancy {
    now: AtomicU32,
    most: AtomicU32,
}

#[device]
impl Occupancy {
    fn pass_through(&self) {
        self.most.fetch_max(self.now.fetch_add(1, Relaxed) + 1, Relaxed);
        this_thread::yield_now();
        self.now.fetch_sub(1, Relaxed);
    }
}

/// Waits until the thread dump shows this many threads of a function, none of them runnable.
///
/// A dump reads every frame of the process, so call it in a test that runs `alone`.
fn await_blocked(function: &str, threads: usize) {
    use hipthreads::diagnostics::{ThreadState, thread_dump};
    loop {
        let start = std::time::Instant::now();
        let groups = thread_dump().unwrap().groups.into_iter();
        let blocked = groups.filter(|it| {
            it.function.ends_with(function) && matches!(it.state, ThreadState::Waiting { .. })
        });
        if blocked.map(|it| it.threads).sum::<u64>() == threads as u64 {
            return;
        }
        // A dump pauses every thread.
        std::thread::sleep(SHORT + 2 * start.elapsed());
    }
}
