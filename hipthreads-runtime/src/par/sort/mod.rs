//! The stable sorts. Each pass copies the elements' bytes between the slice and as much spare room.
//!
//! A pass only reads the side that it starts from. So if it fails, that side still has each element once.

mod merge;
mod radix;

use std::cmp::Ordering;

use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use self::merge::merge_sort;
use self::radix::radix_sort;
use super::grid::try_grid;
use super::raw::{self, Span};

/// Up to this length, one thread is done before the grids would be.
const SHORT: usize = 32;

pub fn sort_values<T: Ord>(slice: &mut [T]) {
    slice.sort();
}

#[library]
pub fn sort_values<T: Ord>(slice: &mut [T]) {
    if builtin::is_integer::<T>() {
        sort_with_key(slice, |value| builtin::read(value));
    } else {
        sort_in_order(slice, |left, right| Ord::cmp(left, right));
    }
}

pub fn sort_with_key<T, K: Ord, F: Fn(&T) -> K>(slice: &mut [T], key: F) {
    slice.sort_by_key(key);
}

#[library]
pub fn sort_with_key<T, K: Ord, F: Fn(&T) -> K>(slice: &mut [T], key: F) {
    if builtin::is_integer::<K>() {
        if slice.len() <= SHORT {
            return insert_each(slice, &|left: &T, right: &T| key(left) < key(right));
        }
        // With its sign flipped, a signed number's bits are in its order.
        let bits = 8 * builtin::size_of::<K>() as u32;
        let sign = ((builtin::cast::<i8, K>(-1) < builtin::cast::<i8, K>(0)) as u64) << (bits - 1);
        radix_sort(slice, bits, move |element| builtin::cast::<K, u64>(key(element)) ^ sign);
    } else {
        sort_in_order(slice, |left, right| Ord::cmp(&key(left), &key(right)));
    }
}

pub fn sort_in_order<T, F: Fn(&T, &T) -> Ordering>(slice: &mut [T], compare: F) {
    slice.sort_by(compare);
}

#[library]
pub fn sort_in_order<T, F: Fn(&T, &T) -> Ordering>(slice: &mut [T], compare: F) {
    let is_less = move |left: &T, right: &T| compare(left, right).is_lt();
    if slice.len() <= SHORT { insert_each(slice, &is_less) } else { merge_sort(slice, &is_less) }
}

#[library]
fn insert_each<T, F: Fn(&T, &T) -> bool>(slice: &mut [T], is_less: &F) {
    for end in 1..slice.len() {
        let mut index = end;
        while index > 0 && is_less(&slice[index], &slice[index - 1]) {
            slice.swap(index - 1, index);
            index -= 1;
        }
    }
}

/// The two sides of a sort. When it is dropped, the elements go back to the slice.
#[library(no_capture)]
struct Sides<T> {
    from: Span<T>,
    to: Span<T>,
    is_away: bool,
    _spare: Vec<T>,
}

#[library]
impl<T> Sides<T> {
    fn of(slice: &mut [T]) -> Sides<T> {
        let mut spare = Vec::<T>::with_capacity(slice.len());
        let to = Span::<T>::of_room(&mut spare, slice.len());
        Sides { from: Span::<T>::of_mut(slice), to, is_away: false, _spare: spare }
    }

    /// Follows a pass that has ended well.
    fn turn(&mut self) {
        (self.from, self.to, self.is_away) = (self.to, self.from, !self.is_away);
    }
}

#[library]
impl<T> Drop for Sides<T> {
    #[host]
    fn drop(&mut self) {}

    fn drop(&mut self) {
        let (from, to) = (self.from, self.to);
        let copy = move |index: usize| raw::write(to.at(index), raw::read(from.at(index)));
        // There may be no memory for a grid.
        if self.is_away && try_grid(from.length, 1, copy) != 0 {
            (0..from.length).for_each(copy);
        }
    }
}
