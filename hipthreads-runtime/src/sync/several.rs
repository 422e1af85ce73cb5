//! Locking several mutexes. They are taken in order of address, so no cycle can form.

use hipthreads_macros::library;

use super::platform::{position, unwind_abandoned};
use super::{Mutex, MutexGuard};

/// Locks two mutexes. Calls of this and of [`lock_all`] never deadlock with each other.
///
/// # Panics
///
/// If the two are one, or this thread already holds either.
#[library(both)]
#[track_caller]
pub fn lock_both<'a, 'b, A, B>(
    a: &'a Mutex<A>,
    b: &'b Mutex<B>,
) -> (MutexGuard<'a, A>, MutexGuard<'b, B>) {
    if position(&a.raw) < position(&b.raw) {
        let first = a.lock();
        (first, b.lock())
    } else {
        let first = b.lock();
        (a.lock(), first)
    }
}

/// Locks all the mutexes, and returns their guards in the same order. Calls of this and of
/// [`lock_both`] never deadlock with each other.
///
/// # Panics
///
/// If a mutex appears twice, or this thread already holds one.
#[library(both)]
#[track_caller]
pub fn lock_all<T, const N: usize>(mutexes: [&Mutex<T>; N]) -> [MutexGuard<'_, T>; N] {
    // An insertion sort. It checks everything before it locks anything.
    let mut sorted = mutexes;
    for (mut at, mutex) in mutexes.into_iter().enumerate() {
        let next = &mutex.raw;
        next.refuse_relock();
        while at > 0 && position(&sorted[at - 1].raw) >= position(next) {
            let is_repeated = position(&sorted[at - 1].raw) == position(next);
            assert!(!is_repeated, "deadlock: the same mutex is to be locked twice");
            sorted[at] = sorted[at - 1];
            at -= 1;
        }
        sorted[at] = mutex;
    }
    for (held, mutex) in sorted.into_iter().enumerate() {
        if !mutex.raw.lock_unless_abandoned() {
            sorted[..held].iter().for_each(|mutex| mutex.raw.unlock());
            unwind_abandoned();
        }
    }
    mutexes.map(|mutex| mutex.guard())
}
