//! Senders that are long or deep.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, ThreadId};

use hipthreads::Event;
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

/// Other tests use the same pool of threads, so which of those calls a closure varies.
#[track_caller]
fn assert_few(threads: Mutex<HashSet<ThreadId>>) {
    let count = threads.into_inner().unwrap().len();
    assert!(count <= 20, "{count} threads");
}

fn count_down(left: u32, threads: &Mutex<HashSet<ThreadId>>) -> BoxSender<'_, u32> {
    just(left)
        | let_value(move |left: u32| {
            threads.lock().unwrap().insert(thread::current().id());
            if left == 0 { just(0u32) } else { count_down(left - 1, threads) | then(increment()) }
        })
}

#[test]
fn a_loop_of_let_values_takes_few_host_threads() {
    let (_watchdog, threads) = (watchdog(), Mutex::default());
    assert_eq!(sync_wait(count_down(100, &threads)), Ok(Some(100)));
    assert_few(threads);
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
    assert_few(threads);
}

/// Each level is started on its own, in one of two ways.
fn start_each(left: u32, threads: Arc<Mutex<HashSet<ThreadId>>>) -> BoxSender<'static, u32> {
    let level = just(())
        | let_value(move |()| {
            threads.lock().unwrap().insert(thread::current().id());
            if left == 0 { just(0u32) } else { start_each(left - 1, threads) | then(increment()) }
        });
    if left < 50 { level.ensure_started() } else { level.split().boxed() }
}

#[test]
fn so_does_one_through_split_and_ensure_started() {
    let (_watchdog, threads) = (watchdog(), Arc::default());
    assert_eq!(sync_wait(start_each(100, Arc::clone(&threads))), Ok(Some(100)));
    assert_few(Arc::into_inner(threads).unwrap());
}

#[test]
fn a_closure_can_wait_for_those_of_a_sender_that_it_starts() {
    fn depth(left: u32) -> u32 {
        let inner = move |()| just(if left == 0 { 0 } else { depth(left - 1) + 1 });
        sync_wait(just(()) | let_value(inner) | ensure_started()).unwrap().unwrap()
    }
    let _watchdog = watchdog();
    assert_eq!(depth(4), 4);
}

#[test]
fn the_closures_of_a_sender_that_was_dropped_are_still_called() {
    let (_watchdog, go, (tell, told)) = (watchdog(), Event::new().unwrap(), mpsc::channel());
    let inner = move |()| just(tell.send(7).is_ok());
    drop(go.signal() | let_value(|()| just(()) | let_value(inner) | split()) | ensure_started());
    go.set();
    assert!(told.iter().eq([7]));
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
