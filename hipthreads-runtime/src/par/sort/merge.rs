//! A merge sort, in which each thread makes a few neighbouring elements of a pass's output.

use hipthreads_macros::library;

use super::{Sides, insert_each};
use crate::par::grid::in_threads;
use crate::par::raw::{self, Span};

/// How many elements a thread makes.
const PIECE: usize = 16;

/// Two sorted runs that are merged, and how many of their elements come before a thread's piece.
#[library(no_capture)]
struct Pair<'a, T> {
    left: &'a [T],
    right: &'a [T],
    before: usize,
}

#[library]
fn pair_of<'a, T>(all: Span<T>, width: usize, piece: usize) -> Pair<'a, T> {
    let before = (piece * PIECE) & (2 * width - 1);
    let start = piece * PIECE - before;
    let left = all.part(start, width.min(all.length - start));
    let middle = start + left.len();
    Pair { left, right: all.part(middle, width.min(all.length - middle)), before }
}

#[library]
pub fn merge_sort<T, F: Fn(&T, &T) -> bool>(slice: &mut [T], is_less: &F) {
    let (mut sides, pieces) = (Sides::<T>::of(slice), slice.len().div_ceil(PIECE));
    let mut room = Vec::<usize>::with_capacity(pieces);
    // For each piece, how many of the elements before it are from the left run.
    let (all, splits) = (sides.from, Span::<usize>::of_room(&mut room, pieces));
    in_threads(pieces, move |piece| {
        insert_each(all.part_mut(piece * PIECE, PIECE.min(all.length - piece * PIECE)), is_less);
    });
    let mut width = PIECE;
    while width < all.length {
        let (from, to) = (sides.from, sides.to);
        // The search is a grid of its own, as `is_less` may change an element until it is copied.
        in_threads(pieces, move |piece| {
            let Pair { left, right, before } = pair_of::<T>(from, width, piece);
            let (mut low, mut high) = (before.saturating_sub(right.len()), before.min(left.len()));
            while low < high {
                let middle = low + (high - low) / 2;
                if is_less(&right[before - middle - 1], &left[middle]) {
                    high = middle;
                } else {
                    low = middle + 1;
                }
            }
            raw::write(splits.at(piece), low);
        });
        in_threads(pieces, move |piece| {
            let Pair { left, right, before } = pair_of::<T>(from, width, piece);
            let rest = left.len() + right.len() - before;
            let (first, count) = (raw::read(splits.at(piece)), rest.min(PIECE));
            let last = if rest <= PIECE { left.len() } else { raw::read(splits.at(piece + 1)) };
            assert!(first <= last && last - first <= count, "the order of a sort is not total");
            let (mut left, mut right) =
                (&left[first..last], &right[before - first..before + count - last]);
            for index in piece * PIECE..piece * PIECE + count {
                let takes_left =
                    right.is_empty() || !left.is_empty() && !is_less(&right[0], &left[0]);
                let next = Span::<T>::of(if takes_left { left } else { right }).first;
                raw::write(to.at(index), raw::read(next));
                (left, right) = (&left[takes_left as usize..], &right[!takes_left as usize..]);
            }
        });
        sides.turn();
        width *= 2;
    }
}
