//! Sorting and selecting. What `std` leaves open is checked by its rules, and not against the host.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hipthreads::prelude::*;

use super::log::Log;

/// Keys in one of several patterns, each with its position.
#[device]
fn keyed(log: &Log) -> Vec<(u32, u32)> {
    let (length, pattern) = (log.below([5, 45, 300][log.below(3)]), log.below(6));
    let key = |index: usize| match pattern {
        0 => index,
        1 => length - index,
        2 => (length - index) / 2,
        3 => index.min(length - index),
        4 => log.below(3),
        _ => log.below(1000),
    };
    (0..length).map(|index| (key(index) as u32, index as u32)).collect()
}

scripted! {
    fn sorts_give_the_hosts_order(log) {
        { let mut it = keyed(log); it.sort(); it };
        { let mut it = keyed(log); it.sort_by(|a, b| b.0.cmp(&a.0)); it };
        { let mut it = keyed(log); it.sort_by_key(|item| item.0); it };
        { let mut it = keyed(log); it.sort_by_cached_key(|item| { log.event(item.1 as u64); item.0 / 2 }); it };
        { let mut it = keyed(log); it.sort_unstable(); it };
        {
            let mut it = keyed(log);
            it.push((1, 1));
            let index = log.place(it.len() - 1);
            let (before, item, after) = it.select_nth_unstable_by_key(index, |item| item.0);
            let is_split = before.iter().all(|it| it.0 <= item.0) && after.iter().all(|it| it.0 >= item.0);
            let found = (before.len(), item.0, is_split);
            it.sort_unstable();
            (found, it)
        };
    }
}

/// Sorts against McIlroy's adversary, who fixes each key only when it must, so that every pivot is
/// bad. Gives the number of comparisons.
#[device_thread]
fn sort_against_adversary(length: usize) -> usize {
    let (mut keys, mut fixed, mut candidate, mut count) = (vec![length; length], 2, 0, 0);
    // Or it would be one run.
    (keys[0], keys[1]) = (1, 0);
    let mut items = Vec::from_iter(0..length);
    items.sort_unstable_by(|&a, &b| {
        count += 1;
        if keys[a] == length && keys[b] == length {
            keys[if a == candidate { a } else { b }] = fixed;
            fixed += 1;
        }
        candidate = [a, b].into_iter().find(|it| keys[*it] == length).unwrap_or(candidate);
        keys[a].cmp(&keys[b])
    });
    assert!(items.is_sorted_by_key(|item| keys[*item]));
    count
}

#[test]
fn bad_pivots_cost_only_a_constant_factor() {
    let _watchdog = crate::watchdog::watchdog();
    let count = sort_against_adversary::task(1 << 13).run().unwrap();
    assert!((2 * 13 << 13..5 * 13 << 13).contains(&count), "{count} comparisons");
}

/// Adds its square to a sum when it is dropped, after a wait.
#[derive(DeviceType)]
struct Counted<'a>(Box<u64>, &'a AtomicU64);

#[device]
impl Drop for Counted<'_> {
    fn drop(&mut self) {
        this_thread::yield_now();
        self.1.fetch_add(*self.0 * *self.0, Relaxed);
    }
}

#[device_thread]
fn sort_until_it_panics(dropped: Ref<AtomicU64>, is_stable: bool, fuel: u32) -> bool {
    let mut items = Vec::from_iter((0..100).map(|it| Counted(Box::new(it * 37 % 100), &dropped)));
    let fuel = Cell::new(fuel);
    let key = |item: &Counted| {
        this_thread::yield_now();
        fuel.set(fuel.get().checked_sub(1).expect("out of fuel"));
        *item.0
    };
    if is_stable {
        items.sort_by_key(key)
    } else {
        items.sort_unstable_by_key(key)
    }
    items.retain(|item| key(item) % 2 == 0);
    items.drain(10..).map(|item| key(&item)).eq((20..100).step_by(2))
}

#[test]
fn a_comparison_that_waits_and_panics_loses_no_item() {
    let _watchdog = crate::watchdog::watchdog();
    for is_stable in [false, true] {
        let mut outcomes = (0..).step_by(23).map(|fuel| {
            let dropped = DeviceBox::new(AtomicU64::new(0)).unwrap();
            let outcome = sort_until_it_panics::task(dropped.share(), is_stable, fuel).run();
            assert_eq!(
                dropped.into_inner().unwrap().into_inner(),
                (0..100).map(|it| it * it).sum()
            );
            outcome.map_err(|error| assert_eq!(error.kind(), hipthreads::ErrorKind::Panic))
        });
        assert_eq!(outcomes.find_map(Result::ok), Some(true));
    }
}
