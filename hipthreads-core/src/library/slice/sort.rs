//! Sorting in place, without recursion or the heap. Elements move only by swaps, so a comparison
//! that panics loses none.

use core::cmp::Ordering;
use core::ops::Range;

use hipthreads_macros::library;

use super::{element, part};
use crate::library::builtin::{uninit, wrapping_add, wrapping_mul, wrapping_sub};

/// Up to here `core` too sorts by insertion, so even equal elements end in the same order.
pub const SHORT: usize = 20;

/// The part that waits is the longer one, so this is enough for 2⁴⁴ elements, which no device holds.
const MOST_WAITING: usize = 40;

/// What is before the selected element, that element, and what is after it.
type Selection<'a, T> = (&'a mut [T], &'a mut T, &'a mut [T]);

#[library(extension = SliceSorts)]
impl<T> [T] {
    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        sort(self, |left, right| *left < *right);
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        sort(self, |left, right| matches!(compare(left, right), Ordering::Less));
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        sort(self, |left, right| key(left) < key(right));
    }

    fn select_nth_unstable(&mut self, index: usize) -> Selection<'_, T>
    where
        T: Ord,
    {
        select(self, index, |left, right| *left < *right)
    }

    fn select_nth_unstable_by<F>(&mut self, index: usize, mut compare: F) -> Selection<'_, T>
    where
        F: FnMut(&T, &T) -> Ordering,
    {
        select(self, index, |left, right| matches!(compare(left, right), Ordering::Less))
    }

    fn select_nth_unstable_by_key<K: Ord, F>(
        &mut self,
        index: usize,
        mut key: F,
    ) -> Selection<'_, T>
    where
        F: FnMut(&T) -> K,
    {
        select(self, index, |left, right| key(left) < key(right))
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.iter().is_sorted_by(|left, right| **left <= **right)
    }

    fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, mut in_order: F) -> bool
    where
        T: 'a,
    {
        self.iter().is_sorted_by(|left, right| in_order(*left, *right))
    }

    fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&'a self, key: F) -> bool
    where
        T: 'a,
    {
        self.iter().is_sorted_by_key(key)
    }
}

#[library]
fn sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut is_less: F) {
    if const { size_of::<T>() == 0 } {
        return;
    }
    // Apart from the quicksort, so that a short array needs none of its code or memory.
    if slice.len() <= SHORT {
        insertion_sort(slice, &mut is_less);
    } else if !put_in_order_if_one_run(slice, &mut is_less) {
        quicksort(slice, 0..slice.len(), &mut is_less);
    }
}

#[library]
fn select<T, F: FnMut(&T, &T) -> bool>(
    slice: &mut [T],
    index: usize,
    mut is_less: F,
) -> Selection<'_, T> {
    let length = slice.len();
    assert!(
        index < length,
        "partition_at_index index {index} greater than length of slice {length}"
    );
    if const { size_of::<T>() > 0 } {
        quicksort(slice, index..index + 1, &mut is_less);
    }
    (part(slice, 0, index), element(slice, index), part(slice, index + 1, length - index - 1))
}

/// Whether the elements never descend or always do, which it then reverses.
#[library]
pub fn put_in_order_if_one_run<T, F: FnMut(&T, &T) -> bool>(
    slice: &mut [T],
    is_less: &mut F,
) -> bool {
    let mut descends = false;
    for index in 1..slice.len() {
        let is_step_down = is_less(element(slice, index), element(slice, wrapping_sub(index, 1)));
        if index > 1 && is_step_down != descends {
            return false;
        }
        descends = is_step_down;
    }
    if descends {
        slice.reverse();
    }
    true
}

/// Puts the right elements in the `wanted` places.
#[library]
fn quicksort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], wanted: Range<usize>, is_less: &mut F) {
    let waiting: [(usize, usize); MOST_WAITING] = uninit();
    let (mut start, mut end, mut depth) = (0, slice.len(), 0);
    // Once bad pivots have cost twice what good ones would in all, a heapsort does the rest.
    let mut budget = wrapping_mul(end, 2 * (end | 1).ilog2() as usize);
    loop {
        let piece = part(slice, start, wrapping_sub(end, start));
        if start < wanted.end && wanted.start < end {
            if piece.len() <= SHORT {
                insertion_sort(piece, is_less);
            } else if piece.len() > budget {
                heapsort(piece, is_less);
            } else {
                budget = wrapping_sub(budget, piece.len());
                let pivot = wrapping_add(start, partition(piece, is_less));
                let (front, back) = ((start, pivot), (wrapping_add(pivot, 1), end));
                let is_front_shorter = wrapping_sub(pivot, start) < piece.len() / 2;
                *element(&waiting, depth) = if is_front_shorter { back } else { front };
                (start, end) = if is_front_shorter { front } else { back };
                depth = wrapping_add(depth, 1);
                continue;
            }
        }
        if depth == 0 {
            return;
        }
        depth = wrapping_sub(depth, 1);
        (start, end) = *element(&waiting, depth);
    }
}

/// Picks a pivot, and moves it to where nothing greater is before it and nothing less after it.
#[library]
fn partition<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], is_less: &mut F) -> usize {
    // The median of a few evenly spaced elements, which are gathered at the start.
    let samples = if slice.len() < 128 { 3 } else { 9 };
    let gap = slice.len() / samples;
    for index in 0..samples {
        core::mem::swap(element(slice, index), element(slice, index * gap + gap / 2));
    }
    insertion_sort(part(slice, 0, samples), is_less);
    let pivot = element(slice, 0);
    core::mem::swap(pivot, element(slice, samples / 2));
    // Both scans stop at an element that equals the pivot, so such elements are shared evenly.
    let (mut low, mut high) = (1, wrapping_sub(slice.len(), 1));
    loop {
        while low <= high && is_less(element(slice, low), pivot) {
            low = wrapping_add(low, 1);
        }
        while low <= high && is_less(pivot, element(slice, high)) {
            high = wrapping_sub(high, 1);
        }
        if low >= high {
            core::mem::swap(pivot, element(slice, high));
            return high;
        }
        core::mem::swap(element(slice, low), element(slice, high));
        (low, high) = (wrapping_add(low, 1), wrapping_sub(high, 1));
    }
}

#[library]
pub fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], is_less: &mut F) {
    for mut index in 1..slice.len() {
        while index > 0 {
            let (item, before) = (element(slice, index), element(slice, wrapping_sub(index, 1)));
            if !is_less(item, before) {
                break;
            }
            core::mem::swap(item, before);
            index = wrapping_sub(index, 1);
        }
    }
}

#[library]
fn heapsort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], is_less: &mut F) {
    // The heap is `root..end`. It grows to the left, and then gives up its greatest to the right.
    let (mut root, mut end) = (slice.len() / 2, slice.len());
    while end > 1 {
        if root > 0 {
            root = wrapping_sub(root, 1);
        } else {
            end = wrapping_sub(end, 1);
            core::mem::swap(element(slice, 0), element(slice, end));
        }
        let mut parent = root;
        while parent < end / 2 {
            let mut child = wrapping_add(wrapping_mul(parent, 2), 1);
            let sibling = wrapping_add(child, 1);
            if sibling < end && is_less(element(slice, child), element(slice, sibling)) {
                child = sibling;
            }
            if !is_less(element(slice, parent), element(slice, child)) {
                break;
            }
            core::mem::swap(element(slice, parent), element(slice, child));
            parent = child;
        }
    }
}
