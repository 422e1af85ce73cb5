//! Closures that block, share what they own, and run chains of their own.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hipthreads::par::*;
use hipthreads::prelude::*;
use hipthreads::sync::{Barrier, Mutex};

use crate::watchdog::watchdog;
use crate::{passes, same};

#[device_thread]
fn meet(count: usize) -> usize {
    let (barrier, arrived) = (Barrier::new(count), AtomicUsize::new(0));
    (0..count).into_par_iter().for_each(|_| {
        arrived.fetch_add(1, Relaxed);
        barrier.wait();
        assert!(arrived.load(Relaxed) == count);
    });
    arrived.into_inner()
}

#[test]
fn the_items_of_for_each_may_wait_for_each_other() {
    let _watchdog = watchdog();
    assert_eq!(meet::task(3000).run(), Ok(3000));
}

#[device_thread]
fn take_numbers(count: usize) {
    let next = Mutex::new(0);
    let take = move |_: usize| {
        this_thread::yield_now();
        let mut next = next.lock();
        *next += 1;
        *next
    };
    let sums = (0..count).into_par_iter().map(take).scan(|| 0, |left: usize, right| left + right);
    assert!(sums[count - 1] == count * (count + 1) / 2);
}

#[test]
fn a_lock_that_a_closure_owns_is_shared() {
    passes!(take_numbers(1500));
}

#[device_thread]
fn count_leaves(depth: u32) -> u64 {
    if depth == 0 { 1 } else { (0..depth).into_par_iter().map(count_leaves).sum() }
}

#[test]
fn chains_nest_to_any_depth() {
    assert_eq!(count_leaves(9), 256);
    same!(count_leaves(9));
}
