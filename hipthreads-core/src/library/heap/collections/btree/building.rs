//! Builds a tree from pairs that are in order. It takes `std`'s steps, so that a panic in the pairs'
//! own code leaves and drops what it does on the host.

use core::cmp::Ordering;
use std::vec::IntoIter;

use hipthreads_macros::library;

use crate::library::heap::collections::keep_apart;
use crate::library::heap::collections::tree::Tree;
use crate::library::heap::vector::set_length;

/// The pairs of a map that does not exist yet. After a panic `std` never drops them.
#[library(no_capture)]
struct Unowned<P>(Vec<P>);

destructor! {
    [P] Unowned<P>: |this| {
        set_length(&mut this.0, 0);
    }
}

/// Of equal keys the last stays. The iterator must know an upper bound.
#[library]
pub fn of_sorted<K: PartialEq, V, I: Iterator<Item = (K, V)>>(pairs: I) -> Tree<K, V> {
    keep_apart();
    let mut kept = Unowned(Vec::with_capacity(pairs.size_hint().1.unwrap_or(0)));
    let mut pairs = pairs.peekable();
    while let Some(pair) = pairs.next() {
        if pairs.peek().is_none_or(|next| pair.0 != next.0) {
            kept.0.push(pair);
        }
    }
    let mut kept = core::mem::take(&mut kept.0);
    if kept.len() < kept.capacity() / 2 {
        kept.shrink_to_fit();
    }
    Tree::of_sorted(kept)
}

/// The pairs of two trees in order. Of equal keys it gives the left one, with the right one's value.
#[library(no_capture)]
struct Merge<K, V> {
    sides: [IntoIter<(K, V)>; 2],
    /// A pair that has been taken from each side, and came too early.
    waiting: [Option<(K, V)>; 2],
}

#[library]
impl<K: Ord, V> Merge<K, V> {
    fn next(&mut self) -> Option<(K, V)> {
        let mut left = self.waiting[0].take().or_else(|| self.sides[0].next());
        let mut right = self.waiting[1].take().or_else(|| self.sides[1].next());
        if let (Some(first), Some(second)) = (&left, &right) {
            match Ord::cmp(&first.0, &second.0) {
                Ordering::Less => self.waiting[1] = right.take(),
                Ordering::Greater => self.waiting[0] = left.take(),
                Ordering::Equal => {}
            }
        }
        match (left, right) {
            (Some((key, _)), Some((_, value))) => Some((key, value)),
            (Some(pair), None) => Some(pair),
            (None, Some(pair)) => Some(pair),
            (None, None) => None,
        }
    }
}

/// Moves all of `other` into `tree`.
#[library]
pub fn append<K: Ord, V>(tree: &mut Tree<K, V>, other: &mut Tree<K, V>) {
    keep_apart();
    let merged = Tree::with_capacity(tree.pairs.len() + other.pairs.len());
    let sides = [tree.take_pairs().into_iter(), other.take_pairs().into_iter()];
    let mut merge = Merge { sides, waiting: [None, None] };
    *tree = merged;
    while let Some(pair) = merge.next() {
        tree.push(pair);
    }
}
