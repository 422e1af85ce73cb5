//! Senders that are long or deep.

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use hipthreads::execution::*;

use crate::watchdog::watchdog;

/// Far less than any of these senders would need, if it recursed on its caller's stack.
fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    let _watchdog = watchdog();
    // The first sender compiles, which takes a stack of the usual size.
    sync_wait(just(0u32) | then(increment())).unwrap();
    // ThreadSanitizer keeps about a mebibyte of each stack for itself.
    let reserve = if std::env::var_os("TSAN_OPTIONS").is_some() { 1 << 20 } else { 0 };
    thread::Builder::new().stack_size(reserve + (512 << 10)).spawn(test).unwrap().join().unwrap();
}

fn increment() -> impl DeviceFn<u32, Output = u32> + Copy {
    device_fn!(|x: u32| x + 1)
}

const DEPTH: u32 = 3000;

#[test]
fn splits_nest_deeper_than_a_stack_would_hold() {
    let chain = || (0..DEPTH).fold(just(0u32), |work, _| (work | split()) | then(increment()));
    on_small_stack(move || {
        drop(chain());
        assert_eq!(sync_wait(chain()), Ok(Some(DEPTH)));
    });
}

#[test]
fn so_do_groups() {
    let chain = || (0..DEPTH).fold(just(7u32), |work, _| when_any([work]));
    on_small_stack(move || {
        drop(chain());
        assert_eq!(sync_wait(chain()), Ok(Some(7)));
    });
}

fn count_down(left: u32, threads: &Mutex<HashSet<ThreadId>>) -> BoxSender<'_, u32> {
    just(left)
        | let_value(move |left: u32| {
            threads.lock().unwrap().insert(thread::current().id());
            if left == 0 { just(0u32) } else { count_down(left - 1, threads) | then(increment()) }
        })
}

#[test]
fn a_loop_of_let_values_takes_one_host_thread() {
    let (_watchdog, threads) = (watchdog(), Mutex::default());
    assert_eq!(sync_wait(count_down(100, &threads)), Ok(Some(100)));
    assert_eq!(threads.into_inner().unwrap().len(), 1);
}

/// Each level has another question after the one that recurses.
fn there_and_back(left: u32, threads: &Mutex<HashSet<ThreadId>>) -> BoxSender<'_, u32> {
    let note = || threads.lock().unwrap().insert(thread::current().id());
    just(left)
        | let_value(move |left: u32| {
            note();
            if left == 0 { just(0u32) } else { there_and_back(left - 1, threads) }
        })
        | let_value(move |sum: u32| {
            note();
            just(sum + 1)
        })
}

#[test]
fn so_does_a_recursion_that_comes_back() {
    let (_watchdog, threads) = (watchdog(), Mutex::default());
    assert_eq!(sync_wait(there_and_back(99, &threads)), Ok(Some(100)));
    assert_eq!(threads.into_inner().unwrap().len(), 1);
}

#[test]
fn a_long_row_of_let_values_is_answered_in_order() {
    let _watchdog = watchdog();
    let stage = |work: BoxSender<'static, u32>, place| {
        work | let_value(move |x: u32| {
            assert_eq!(x, place);
            just(x + 1)
        })
    };
    assert_eq!(sync_wait((0..1000).fold(just(0u32), stage)), Ok(Some(1000)));
}
