//! `Mutex`, `ReentrantMutex` and locking several.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hipthreads::prelude::*;
use hipthreads::sync::{Mutex, ReentrantMutex, lock_all, lock_both};

use crate::{LONG, SHORT, await_blocked, contend, on_both, panic_text, scaled, watchdog};

on_both!(one_thread_locks_and_unlocks a_guard_drops_its_place_not_its_value a_reentrant_mutex_nests);

#[device_thread]
fn one_thread_locks_and_unlocks() {
    let mut mutex = Mutex::new((1u8, 2u64));
    let mut guard = mutex.lock();
    guard.1 += 5;
    assert!(mutex.is_locked() && mutex.try_lock().is_none());
    let start = Instant::now();
    assert!(mutex.try_lock_for(SHORT).is_none() && start.elapsed() >= SHORT);
    assert!(mutex.try_lock_until(start).is_none());
    drop(guard);
    assert!(!mutex.is_locked());
    mutex.try_lock_for(Duration::MAX).unwrap().0 += 1;
    mutex.try_lock_until(start).unwrap().0 += 1;
    mutex.get_mut().0 += 1;
    assert_eq!(mutex.into_inner(), (4, 7));
}

#[derive(DeviceType)]
struct CountsDrops<'a>(&'a Cell<u32>);

#[device]
impl Drop for CountsDrops<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() + 1);
    }
}

#[device_thread]
fn a_guard_drops_its_place_not_its_value() {
    let drops = Cell::new(0);
    let mutex = Mutex::new(CountsDrops(&drops));
    drop(mutex.lock());
    assert_eq!(drops.get(), 0);
    *mutex.lock() = CountsDrops(&drops);
    drop(mutex);
    assert_eq!(drops.get(), 2);
}

#[device_thread]
fn a_reentrant_mutex_nests() {
    let mutex = ReentrantMutex::new(Cell::new(1));
    let outer = mutex.lock();
    mutex.lock().set(2);
    assert!(mutex.try_lock().is_some() && mutex.try_lock_for(LONG).is_some());
    assert!(mutex.is_owned_by_current_thread() && outer.get() == 2);
    drop(outer);
    assert!(!mutex.is_locked() && !mutex.is_owned_by_current_thread());
}

/// Wider than a cache line, so that a stale one shows.
type Row = Mutex<[u64; 20]>;

#[device]
fn raise(row: &Row, index: usize) {
    for turn in 0..3 {
        let mut row = if turn == 1 { row.try_lock_for(LONG).unwrap() } else { row.lock() };
        let first = row[0];
        if index % 7 == turn {
            this_thread::yield_now();
        }
        for at in 0..20 {
            assert_eq!(row[at], first);
            row[at] += 1;
        }
    }
}

#[device_thread]
fn raise_row(row: Ref<Row>) {
    raise(&row, this_thread::index());
}

#[test]
fn no_update_is_lost() {
    let check = |row: Row, threads| assert_eq!(row.into_inner(), [3 * threads as u64; 20]);
    contend!(scaled(2000, 20_000), |_| Mutex::new([0; 20]), raise_row, raise, check);
}

type Nested = ReentrantMutex<u32>;

#[device_thread]
fn nest_deeply(mutex: Ref<Nested>, total: SharedSlice<u32>, depth: u32) {
    let step = mutex.lock();
    let before = total.load(0);
    this_thread::yield_now();
    total.store(0, before + *step);
    if depth > 0 {
        nest_deeply(mutex, total, depth - 1);
    }
}

#[test]
fn a_reentrant_mutex_keeps_other_fibers_out() {
    let _watchdog = watchdog();
    let (mutex, mut total) =
        (DeviceBox::new(Nested::new(2)).unwrap(), Buffer::filled(1, 0).unwrap());
    nest_deeply::task(mutex.share(), total.shared(), 2).width(8).bulk(50).run().unwrap();
    assert_eq!(total.to_vec().unwrap(), [8 * 50 * 3 * 2]);
}

type Accounts = [Mutex<i64>; 5];

#[device]
fn transfer(accounts: &Accounts, index: usize) {
    let (a, b, c) = (index % 5, (index + 1 + index / 5 % 2) % 5, (index + 3 + index / 10 % 2) % 5);
    let (mut to, mut from) = lock_both(&accounts[b], &accounts[a]);
    *from -= 3;
    *to += 3;
    drop((to, from));
    let [mut from, mut fee, mut to] = lock_all([&accounts[b], &accounts[c], &accounts[a]]);
    this_thread::yield_now();
    *from -= 3;
    *fee += 1;
    *to += 3;
}

#[device_thread]
fn make_transfer(accounts: Ref<Accounts>) {
    transfer(&accounts, this_thread::index());
}

#[test]
fn several_mutexes_are_locked_in_any_order() {
    let check = |accounts: Accounts, threads| {
        let mut fees = [0; 5];
        (0..threads).for_each(|index| fees[(index + 3 + index / 10 % 2) % 5] += 1);
        assert_eq!(accounts.map(Mutex::into_inner), fees);
    };
    contend!(scaled(1000, 10_000), |_| Accounts::default(), make_transfer, transfer, check);
}

#[device_thread]
fn misbehave(mutexes: Ref<[Mutex<u32>; 2]>, case: u32) {
    let (a, b) = (&mutexes[0], &mutexes[1]);
    let mut guard = a.lock();
    *guard += 1;
    match case {
        0 => panic!("with a guard"),
        1 => drop(a.lock()),
        2 => drop(lock_both(b, a)),
        3 => drop(lock_all([b, a])),
        4 => drop(lock_both(b, b)),
        _ => drop(lock_all([b, b])),
    }
}

#[test]
fn relocking_panics_and_a_panic_unlocks() {
    let _watchdog = watchdog();
    let mutexes = DeviceBox::new([Mutex::new(0), Mutex::new(0)]).unwrap();
    for case in 0..6 {
        let text = panic_text(misbehave::task(mutexes.share(), case).bulk(10).run());
        assert!(text.contains(if case == 0 { "with a guard" } else { "deadlock: " }), "{text}");
        assert!(text.contains(file!()), "{text}");
    }
    let [a, b] = mutexes.into_inner().unwrap();
    assert!(!a.is_locked() && !b.is_locked());
    let again = std::panic::AssertUnwindSafe(|| (a.lock(), a.lock()));
    assert!(std::panic::catch_unwind(again).is_err());
    assert_eq!(*a.lock(), 60);
}

#[device_thread]
fn hog(mutex: Ref<Mutex<bool>>) {
    while !*mutex.lock() {}
}

#[device_thread]
fn interrupt(mutex: Ref<Mutex<bool>>) {
    this_thread::sleep(SHORT);
    *mutex.lock() = true;
}

#[test]
fn threads_that_relock_at_once_starve_nobody() {
    let _watchdog = watchdog();
    for hogs in [1, 2, 300] {
        let mutex = DeviceBox::new(Mutex::new(false)).unwrap();
        join(hog::task(mutex.share()).bulk(hogs), interrupt::task(mutex.share())).unwrap();
        assert!(mutex.into_inner().unwrap().into_inner());
    }
}

#[device_thread]
fn hold_until_stopped(log: Ref<Mutex<u64>>, is_held: Ref<AtomicBool>) {
    let _guard = log.lock();
    is_held.store(true, Relaxed);
    while !this_thread::stop_requested() {}
}

#[device_thread]
fn sign(log: Ref<Mutex<u64>>, is_held: Ref<AtomicBool>, digit: u64) {
    while !is_held.load(Relaxed) {}
    let mut log = log.lock();
    *log = *log * 10 + digit;
}

#[test]
fn waiters_are_served_in_order_of_arrival() {
    crate::alone(&[], serve_in_order);
}

fn serve_in_order() {
    let log = DeviceBox::new(Mutex::new(0)).unwrap();
    let is_held = DeviceBox::new(AtomicBool::new(false)).unwrap();
    scope(|s| {
        let holder = s.spawn(hold_until_stopped::task(log.share(), is_held.share()));
        for digit in 1..=6 {
            s.spawn(sign::task(log.share(), is_held.share(), digit));
            await_blocked("mutex::sign", digit as usize);
        }
        holder.request_stop();
    })
    .unwrap();
    assert_eq!(log.into_inner().unwrap().into_inner(), 123_456);
}

/// With `is_mixed`, every third has a deadline, so the waiters cannot be taken as a line.
#[device_thread]
fn queue_up(log: Ref<Mutex<u64>>, is_held: Ref<AtomicBool>, is_mixed: bool) -> u64 {
    while !is_held.load(Relaxed) {}
    let guard = match is_mixed && this_thread::index() % 3 == 1 {
        true => log.try_lock_for(LONG),
        false => Some(log.lock()),
    };
    let mut place = guard.unwrap();
    *place += 1;
    if *place % 17 == 0 {
        this_thread::yield_now();
    }
    *place
}

#[test]
fn a_long_line_is_served_once_each_and_in_order() {
    crate::alone(&[], || {
        for is_mixed in [false, true] {
            let log = DeviceBox::new(Mutex::new(0)).unwrap();
            let is_held = DeviceBox::new(AtomicBool::new(false)).unwrap();
            let mut places = Buffer::filled(300, 0).unwrap();
            scope(|s| {
                let holder = s.spawn(hold_until_stopped::task(log.share(), is_held.share()));
                let mut rest = places.slice_mut();
                for batch in 1..=3 {
                    let own;
                    (own, rest) = rest.split_at_mut(100);
                    s.spawn(
                        queue_up::task(log.share(), is_held.share(), is_mixed).collect_into(own),
                    );
                    await_blocked("mutex::queue_up", 100 * batch);
                }
                holder.request_stop();
            })
            .unwrap();
            let mut places = places.to_vec().unwrap();
            places.chunks_mut(100).for_each(<[u64]>::sort);
            assert!(places.into_iter().eq(1..=300));
            assert_eq!(log.into_inner().unwrap().try_lock().as_deref(), Some(&300));
        }
    });
}

#[device_thread]
fn count_under_some_lock(counts: Slice<Mutex<usize>>) {
    let which = (this_thread::index() as u32).wrapping_mul(2_654_435_761) >> 8;
    *counts[which as usize % counts.len()].lock() += 1;
}

/// Few lanes of a wave find waiters at their locks, and so they wake them in small, changing sets.
#[test]
fn lanes_that_unlock_apart_all_go_on() {
    let _watchdog = watchdog();
    let (lanes, rounds) = (hipthreads::hardware_concurrency(), scaled(2, 40));
    let counts = Buffer::from_fn(lanes.div_ceil(2), |_| Mutex::new(0)).unwrap();
    for _ in 0..rounds {
        count_under_some_lock::task(counts.slice()).bulk(32 * lanes).run().unwrap();
    }
    let total: usize = counts.into_vec().unwrap().into_iter().map(Mutex::into_inner).sum();
    assert_eq!(total, rounds * 32 * lanes);
}
