//! Finds the first item that gives something.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::grid::in_threads;
use super::raw::Position;
use super::slots::Slots;
use super::traits::ParallelIterator;
use crate::thread::hardware_concurrency;

/// How many positions a thread tries between two looks at what others have found.
const BETWEEN_LOOKS: usize = 16;

#[library(both)]
fn found_at<I: ParallelIterator, R, F>(chain: &I, index: usize, test: &F) -> Option<R>
where
    F: Fn(usize, I::Item) -> Option<R>,
{
    chain.__fold(Position::of(index), None::<R>, |found, item| match found {
        None => test(index, item),
        _ => found,
    })
}

/// `test` is given each item with its position.
pub fn first_found<I: ParallelIterator, R, F>(chain: I, test: F) -> Option<R>
where
    F: Fn(usize, I::Item) -> Option<R>,
{
    (0..chain.__positions()).find_map(|index| found_at(&chain, index, &test))
}

// The threads take positions in turn, so they all work near the front. A panic counts as a find,
// so the outcome is that of a search in order, whatever else was tried.
#[library]
pub fn first_found<I: ParallelIterator, R, F>(chain: I, test: F) -> Option<R>
where
    F: Fn(usize, I::Item) -> Option<R>,
{
    let count = chain.__positions();
    let threads = count.min((hardware_concurrency() * 7).div_ceil(8));
    let (finds, first) = (Slots::<Result<R, u64>>::empty(threads), AtomicUsize::new(count));
    let (access, least) = (finds.access, &first);
    in_threads(threads, move |thread| {
        let mut index = thread;
        loop {
            let end = least.load(Relaxed);
            for _ in 0..BETWEEN_LOOKS {
                if index >= end {
                    return;
                }
                let find = match builtin::catch_unwind(|| found_at(&chain, index, &test)) {
                    Ok(None) => {
                        index = index.saturating_add(threads);
                        continue;
                    }
                    Ok(Some(found)) => Ok(found),
                    Err(error) => Err(error),
                };
                if index < least.load(Relaxed) && index < least.fetch_min(index, Relaxed) {
                    access.put(thread, find);
                }
                return;
            }
        }
    });
    let index = first.load(Relaxed);
    if index == count {
        return None;
    }
    match access.take(index % threads) {
        Ok(found) => Some(found),
        Err(error) => builtin::resume_unwind(error),
    }
}
