//! The sorts that keep equal elements in their order, and need the heap for that.

use core::cmp::Ordering;
use core::ops::Range;

use hipthreads_macros::library;

use super::storage::{move_down, place};
use crate::library::builtin::{self, offset, read, wrapping_add, wrapping_sub, write};
use crate::library::slice::{SHORT, element, insertion_sort, put_in_order_if_one_run};

#[library(extension = StableSorts)]
impl<T> [T] {
    fn sort(&mut self)
    where
        T: Ord,
    {
        merge_sort(self, |left, right| *left < *right);
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        merge_sort(self, |left, right| matches!(compare(left, right), Ordering::Less));
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        merge_sort(self, |left, right| key(left) < key(right));
    }

    fn sort_by_cached_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        if self.len() < 2 {
            return;
        }
        let mut order: Vec<(K, usize)> = self.iter().map(key).zip(0..self.len()).collect();
        order.sort_unstable();
        for index in 0..self.len() {
            // An element that was below `index` has been swapped away, to where its entry now says.
            let mut source = order[index].1;
            while source < index {
                source = order[source].1;
            }
            order[index].1 = source;
            self.swap(index, source);
        }
    }
}

#[library]
fn merge_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut is_less: F) {
    let length = slice.len();
    if size_of::<T>() == 0 || length > SHORT && put_in_order_if_one_run(slice, &mut is_less) {
        return;
    }
    // With runs of this width the last merge is of two halves, and so the spare room is least.
    let (mut width, mut runs) = (length, 1);
    while width > SHORT {
        (width, runs) = (width.div_ceil(2), runs * 2);
    }
    let spare = Vec::<T>::with_capacity(width * (runs / 2));
    slice.chunks_mut(width.max(1)).for_each(|run| insertion_sort(run, &mut is_less));
    while width < length {
        for pair in slice.chunks_mut(2 * width).filter(|pair| pair.len() > width) {
            merge(pair, width, place(&spare, 0), &mut is_less);
        }
        width *= 2;
    }
}

/// The rest of a run that was moved to `spare`. When it is dropped, it goes back to `hole`.
#[library(no_capture)]
struct Lifted<T> {
    spare: *mut T,
    live: Range<usize>,
    hole: *mut T,
}

destructor! {
    [T] Lifted<T>: |this| {
        let Range { start, end } = this.live;
        move_down(offset(this.spare, start), this.hole, wrapping_sub(end, start));
    }
}

/// Merges the runs before and from `middle`.
#[library]
fn merge<T, F: FnMut(&T, &T) -> bool>(
    slice: &mut [T],
    middle: usize,
    spare: *mut T,
    is_less: &mut F,
) {
    let hole = builtin::address_of(element(slice, 0));
    move_down(hole, spare, middle);
    let (mut left, mut right) = (Lifted { spare, live: 0..middle, hole }, middle);
    while left.live.start < middle && right < slice.len() {
        let (first, second) =
            (builtin::deref(offset(spare, left.live.start)), element(slice, right));
        let takes_right = is_less(second, first);
        write(left.hole, read(if takes_right { second } else { first }));
        left.hole = offset(left.hole, 1);
        left.live.start = wrapping_add(left.live.start, !takes_right as usize);
        right = wrapping_add(right, takes_right as usize);
    }
}
