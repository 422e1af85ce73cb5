//! Sleeping, and stop requests.

use std::time::{Duration, Instant};

use hipthreads::prelude::*;
use hipthreads::{ErrorKind, Result};

use crate::watchdog;

#[device_thread]
fn nap(microseconds: u64) {
    this_thread::sleep(Duration::from_micros(microseconds + this_thread::index() as u64 % 500));
}

#[test]
fn a_sleep_lasts_at_least_as_long_as_it_says() {
    let _watchdog = watchdog();
    nap::task(0).run().unwrap();
    // The longest outlasts the kernel's stay.
    for microseconds in [1, 700, 30_000] {
        let start = Instant::now();
        nap::task(microseconds).run().unwrap();
        assert!(start.elapsed() >= Duration::from_micros(microseconds));
    }
    assert_eq!(nap::task(2000).bulk(20_000).run(), Ok(()));
}

#[device_thread]
pub fn sleep_for_ever() -> Result<()> {
    this_thread::sleep_unless_stopped(Duration::MAX)
}

#[device_thread]
fn spin_until_stopped() {
    while !this_thread::stop_requested() {}
}

#[device_thread]
fn expect_stop() {
    assert!(sleep_for_ever().is_err());
}

/// Waits for threads in every way that passes a stop on.
#[device_thread]
fn wait_for_family() {
    let outcome = scope(|s| {
        s.spawn(expect_stop::task().bulk(100));
        s.spawn(expect_stop::task().width(3));
        join(expect_stop::task(), spin_until_stopped::task().bulk(3)).unwrap();
    });
    outcome.unwrap();
}

#[device_thread]
fn stop_child(delay: u64) -> Result<()> {
    let child = spawn(wait_for_family::task());
    if delay > 0 {
        nap(delay);
    }
    assert!(!child.is_finished());
    child.request_stop();
    child.join()
}

#[test]
fn a_stop_reaches_every_thread_that_its_thread_waits_for() {
    let _watchdog = watchdog();
    for delay in [0, 100, 10_000] {
        assert_eq!(stop_child(delay), Ok(()));
        assert_eq!(stop_child::task(delay).run(), Ok(Ok(())));
    }
}

#[device_thread]
fn stop_scope(delay: u64) -> Result<()> {
    scope(|s| {
        s.spawn(wait_for_family::task());
        nap(delay);
        s.request_stop();
        s.spawn(expect_stop::task());
    })
}

#[device_thread]
fn is_stopped() -> bool {
    this_thread::stop_requested()
}

#[device_thread]
fn child_is_stopped() -> bool {
    spin_until_stopped();
    spawn(is_stopped::task()).join().unwrap()
}

#[test]
fn a_stop_reaches_a_whole_scope_and_nothing_else() {
    let _watchdog = watchdog();
    let bystander = spawn(sleep_for_ever::task());
    for delay in [0, 5000] {
        assert_eq!(stop_scope(delay), Ok(()));
        assert_eq!(stop_scope::task(delay).run(), Ok(Ok(())));
    }
    for _ in 0..100 {
        assert_eq!(scope(|s| s.spawn(is_stopped::task()).join()), Ok(Ok(false)));
    }
    let parent = spawn(child_is_stopped::task());
    parent.request_stop();
    assert_eq!(parent.join(), Ok(false));

    assert!(!bystander.is_finished());
    bystander.request_stop();
    assert_eq!(bystander.join().unwrap().unwrap_err().kind(), ErrorKind::Stopped);
}

#[device_thread]
fn mark_when_stopped(flag: SharedSlice<u32>) {
    expect_stop();
    nap(1000);
    flag.store(0, flag.load(0) + 1);
}

#[device_thread]
fn drop_stopping_handle(flag: SharedSlice<'static, u32>) {
    let _handle = spawn(mark_when_stopped::task(flag)).stop_on_drop();
}

#[device_thread]
fn read_after_drop(flag: SharedSlice<'static, u32>, drops: bool) -> u32 {
    if drops {
        drop_stopping_handle(flag);
    }
    flag.load(0)
}

#[test]
fn a_handle_can_stop_and_join_when_it_is_dropped() {
    let _watchdog = watchdog();
    let flag = Box::leak(Box::new(Buffer::from_slice(&[0]).unwrap())).shared();
    drop_stopping_handle(flag);
    assert_eq!(read_after_drop::task(flag, false).run(), Ok(1));
    assert_eq!(read_after_drop::task(flag, true).run(), Ok(2));
}

/// Sleeps until it is stopped, below so many scopes and forks, and beside so many others.
#[device_thread]
fn sleep_below(depth: u32, others: usize) {
    match depth {
        0 => join(expect_stop::task(), expect_stop::task().bulk(others)).map(drop).unwrap(),
        _ if depth.is_multiple_of(2) => sleep_below::task(depth - 1, others).run().unwrap(),
        _ => scope(|s| drop(s.spawn(sleep_below::task(depth - 1, others)))).unwrap(),
    }
}

#[test]
fn a_stop_finds_its_sleepers_however_deep_or_many_they_are_and_no_others() {
    let _watchdog = watchdog();
    let shapes = [(0, 0), (1, 3), (3, 200), (5, 1), (40, 2), (2, 70)];
    let outcome = scope(|s| {
        let mut threads =
            shapes.map(|(depth, others)| s.spawn(sleep_below::task(depth, others))).into_iter();
        nap::task(20_000).run().unwrap();
        while let Some(thread) = threads.next_back() {
            thread.request_stop();
            assert_eq!(thread.join(), Ok(()));
            assert!(threads.as_slice().iter().all(|other| !other.is_finished()));
        }
    });
    assert_eq!(outcome, Ok(()));
}

/// Each waits for its own time. A third are then woken early, from anywhere in the heaps of alarms.
#[device_thread]
fn wait_a_while(early: Ref<hipthreads::sync::Latch>) -> bool {
    let index = this_thread::index() as u64;
    if index.is_multiple_of(3) {
        return early.wait_for(Duration::from_secs(1000 + index * 7919 % 1000));
    }
    let (start, time) = (Instant::now(), Duration::from_micros(index * 7919 % 20_000));
    this_thread::sleep(time);
    if index == 1 {
        early.count_down();
    }
    start.elapsed() >= time
}

#[test]
fn each_of_many_deadlines_is_kept_while_others_are_cleared() {
    let _watchdog = watchdog();
    let early = DeviceBox::new(hipthreads::sync::Latch::new(1)).unwrap();
    let mut kept = Buffer::filled(3000, false).unwrap();
    wait_a_while::task(early.share()).collect_into(kept.slice_mut()).run().unwrap();
    assert_eq!(kept.to_vec().unwrap(), [true; 3000]);
}
