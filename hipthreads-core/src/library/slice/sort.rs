//! Sorting in place, without recursion or a stack. Elements move only by swaps, so a comparison
//! that panics loses none.

use core::cmp::Ordering;

use hipthreads_macros::library;

use super::element;
use crate::library::builtin::{wrapping_add, wrapping_mul, wrapping_sub};

/// Up to here `core` too sorts by insertion, so even equal elements end in the same order.
const SHORT: usize = 20;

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
    if slice.len() <= SHORT {
        return insertion_sort(slice, &mut is_less);
    }
    let descends = is_less(element(slice, 1), element(slice, 0));
    let is_one_run = (2..slice.len()).all(|index| {
        is_less(element(slice, index), element(slice, wrapping_sub(index, 1))) == descends
    });
    if !is_one_run {
        heapsort(slice, &mut is_less);
    } else if descends {
        slice.reverse();
    }
}

#[library]
fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], is_less: &mut F) {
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
