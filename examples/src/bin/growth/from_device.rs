//! Operations by which device threads start and end others.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hipthreads::prelude::*;

/// A wait that runs out, and one that does not.
pub const SHORT: Duration = Duration::from_micros(200);
pub const LONG: Duration = Duration::from_secs(1000);

hipthreads::thread_local! {
    static LOCAL: Cell<usize> = Cell::new(0);
}

#[derive(Clone, Copy, DeviceType)]
pub enum Child {
    Counts,
    MakesBox,
    UsesLocal,
    Yields,
    Naps,
    Sleeps,
    Prints,
    Panics,
    DetachesPanic,
}

/// Gives 1, at once or when it is stopped.
#[device_thread]
pub fn one(awaits_stop: bool) -> usize {
    (!awaits_stop || this_thread::sleep_unless_stopped(LONG).is_err()) as usize
}

#[device_thread]
pub fn fail() {
    panic!("on purpose");
}

#[device_thread]
pub fn child(count: Ref<AtomicUsize>, kind: Child) {
    count.fetch_add(1, Relaxed);
    match kind {
        Child::Counts => {}
        Child::MakesBox => {
            let held = DeviceBox::new(7u64).unwrap();
            this_thread::yield_now();
            assert!(held.into_inner().unwrap() == 7);
        }
        Child::UsesLocal => assert!(LOCAL.replace(1) == 0),
        Child::Yields => this_thread::yield_now(),
        Child::Naps => this_thread::sleep(SHORT),
        Child::Sleeps => assert!(this_thread::sleep_unless_stopped(LONG).is_err()),
        // The host gets it and formats it, and the table stays clean.
        Child::Prints => print!("{:.0}", "text"),
        Child::Panics => panic!("on purpose"),
        Child::DetachesPanic => drop(spawn(fail::task())),
    }
}

#[device_thread]
pub fn bulk(n: usize, kind: Child) -> usize {
    let count = DeviceBox::new(AtomicUsize::new(0)).unwrap();
    let outcome = child::task(count.share(), kind).bulk(n).run();
    assert!(outcome.is_err() == matches!(kind, Child::Panics));
    count.share().load(Relaxed)
}

#[device_thread]
pub fn spawn_in_scope(n: usize, kind: Child) -> usize {
    let count = DeviceBox::new(AtomicUsize::new(0)).unwrap();
    scope(|s| {
        for _ in 0..n {
            s.spawn(child::task(count.share(), kind));
        }
        if matches!(kind, Child::Sleeps) {
            s.request_stop();
        }
    })
    .unwrap();
    count.share().load(Relaxed)
}

/// Spawns all before it joins any. Device code has no `Vec`, so a recursion holds the handles.
#[device]
fn spawn_then_join(n: usize, stops: bool) -> usize {
    if n == 0 {
        return 0;
    }
    let handle = spawn(one::task(stops));
    let rest = spawn_then_join(n - 1, stops);
    if stops {
        handle.request_stop();
    }
    rest + handle.join().unwrap()
}

#[device_thread]
pub fn hold_handles(n: usize, stops: bool) -> usize {
    spawn_then_join(n, stops)
}

#[device_thread]
pub fn fork(leaves: usize) -> usize {
    if leaves == 1 {
        return 1;
    }
    let (a, b) = join(fork::task(leaves / 2), fork::task(leaves - leaves / 2)).unwrap();
    a + b
}

/// The `max` keeps a compiler from making a loop of it.
#[device]
fn descend(depth: usize) -> usize {
    if depth == 0 { 0 } else { descend(depth - 1).max(depth / 2) + 1 }
}

#[device_thread]
pub fn recursion(depth: usize) -> usize {
    descend(depth)
}

#[device_thread]
pub fn chain(depth: usize, panics: bool) -> usize {
    if depth == 0 {
        assert!(!panics, "the root cause");
        return 0;
    }
    chain::task(depth - 1, panics).run().unwrap() + 1
}

#[device_thread]
pub fn nest_scopes(depth: usize) -> usize {
    if depth == 0 {
        return 0;
    }
    scope(|s| s.spawn(nest_scopes::task(depth - 1)).join().unwrap()).unwrap() + 1
}

/// Counts the threads of a chain that see a stop request, which comes once the deepest has started.
#[device_thread]
pub fn chain_until_stopped(depth: usize, is_built: Ref<AtomicBool>) -> usize {
    if depth == 0 {
        is_built.store(true, Relaxed);
        assert!(this_thread::sleep_unless_stopped(LONG).is_err());
        return 0;
    }
    let below = chain_until_stopped::task(depth - 1, is_built).run().unwrap();
    below + this_thread::stop_requested() as usize
}
