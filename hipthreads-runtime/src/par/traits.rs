//! The traits of chains.
//!
//! A chain has a number of *positions*, each of which any thread can evaluate without the others.

use std::cmp::Ordering;
use std::iter::{Product, Sum};

use hipthreads_core::bridge::DeviceType;
use hipthreads_macros::library;

use super::adapters::{
    Cloned, Copied, Enumerate, Filter, FilterMap, FlatMapIter, Fold, Map, Strided, Zip,
};
use super::collect::{collect_vec, converted};
use super::grid::in_threads;
use super::raw::{Position, Span};
use super::reduce::{Few, best_by, reduce_chain};
use super::scan::{scan_chain, scan_to_vec};
use super::search::first_found;

/// Keeps other crates from implementing [`ParallelIterator`].
pub trait Sealed {}

/// What can become a [`ParallelIterator`]: one of those, a range of integers, a vector, a view, or a
/// reference to a slice, an array or a vector.
#[library(both)]
pub trait IntoParallelIterator: Sized {
    /// What it becomes.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// Its items.
    type Item: Send + DeviceType;

    /// Makes the iterator.
    fn into_par_iter(self) -> Self::Iter;
}

#[library(both)]
impl<I: ParallelIterator> IntoParallelIterator for I {
    type Iter = I;
    type Item = I::Item;

    fn into_par_iter(self) -> I {
        self
    }
}

/// A chain whose items are worked on by many threads. Its methods are rayon's.
#[library(both)]
#[must_use = "a parallel iterator does nothing until it is consumed"]
pub trait ParallelIterator: Sealed + DeviceType + Sized {
    /// Its items.
    type Item: Send + DeviceType;

    /// Whether every position has exactly one item.
    #[doc(hidden)]
    const __IS_EXACT: bool = true;

    #[doc(hidden)]
    fn __positions(&self) -> usize;

    /// Whether all that it reads in order starts at a multiple of 16 bytes.
    #[doc(hidden)]
    fn __is_aligned(&self) -> bool {
        true
    }

    /// Where its items lie, if it only copies them from there.
    #[doc(hidden)]
    fn __elements(&self) -> Option<Span<Self::Item>> {
        None
    }

    /// Where the values lie that its items refer to, if they are a slice's.
    #[doc(hidden)]
    fn __referents(&self) -> Option<Span<u8>> {
        None
    }

    /// The item at a position, if it is exact.
    #[doc(hidden)]
    fn __item(&self, _at: Position) -> Self::Item {
        unreachable!()
    }

    /// Folds the items at a position.
    #[doc(hidden)]
    fn __fold<S, G: Fn(S, Self::Item) -> S>(&self, at: Position, state: S, fold: G) -> S {
        fold(state, self.__item(at))
    }

    /// Converts each item.
    fn map<F: Fn(Self::Item) -> R + Sync + Send, R: Send>(self, convert: F) -> Map<Self, F> {
        Map { inner: self, convert }
    }

    /// Keeps the items that pass a test.
    fn filter<P: Fn(&Self::Item) -> bool + Sync + Send>(self, test: P) -> Filter<Self, P> {
        Filter { inner: self, test }
    }

    /// Converts each item, and keeps what is in each `Some`.
    fn filter_map<F, R: Send>(self, convert: F) -> FilterMap<Self, F>
    where
        F: Fn(Self::Item) -> Option<R> + Sync + Send,
    {
        FilterMap { inner: self, convert }
    }

    /// Replaces each item by those of an ordinary iterator, which one thread goes through.
    fn flat_map_iter<F, U: IntoIterator<Item: Send>>(self, convert: F) -> FlatMapIter<Self, F>
    where
        F: Fn(Self::Item) -> U + Sync + Send,
    {
        FlatMapIter { inner: self, convert }
    }

    /// Copies what each item refers to.
    fn copied<'a, T: 'a + Copy + Send + Sync>(self) -> Copied<Self>
    where
        Self: ParallelIterator<Item = &'a T>,
    {
        Copied { inner: self }
    }

    /// Clones what each item refers to.
    fn cloned<'a, T: 'a + Clone + Send + Sync>(self) -> Cloned<Self>
    where
        Self: ParallelIterator<Item = &'a T>,
    {
        Cloned { inner: self }
    }

    /// Folds runs of neighbouring items, and has the result of each run as an item. There are at
    /// most 65,536 runs.
    fn fold<T: Send, ID, F>(self, identity: ID, fold: F) -> Fold<Self, ID, F>
    where
        ID: Fn() -> T + Sync + Send,
        F: Fn(T, Self::Item) -> T + Sync + Send,
    {
        Fold { inner: self, identity, fold }
    }

    /// Calls `visit` with each item. Each position has a thread of its own, so the calls may wait
    /// for each other.
    fn for_each<F: Fn(Self::Item) + Sync + Send>(self, visit: F) {
        in_threads(self.__positions(), move |index| {
            self.__fold(Position::of(index), (), |(), item| visit(item));
        });
    }

    /// Gathers the items in order. A `Vec` is filled in parallel, and anything else is then built
    /// from that by the calling thread.
    fn collect<C: FromIterator<Self::Item>>(self) -> C {
        converted::<Self::Item, C>(collect_vec(self))
    }

    /// Combines the items in order. `combine` must be associative, and `identity()` must change
    /// nothing that it is combined with.
    fn reduce<F, ID>(self, identity: ID, combine: F) -> Self::Item
    where
        F: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
        ID: Fn() -> Self::Item + Sync + Send,
    {
        reduce_chain(self, identity, |item| item, combine)
    }

    /// The same without an identity. It is `None` if there are no items.
    fn reduce_with<F>(self, combine: F) -> Option<Self::Item>
    where
        F: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
    {
        best_by(self, |item| item, combine)
    }

    /// The sum of the items.
    fn sum<S: Send + Sum<Self::Item> + Sum<S>>(self) -> S {
        reduce_chain(
            self,
            || Few::<S>(None, None).sum::<S>(),
            |item| Few(Some(item), None).sum::<S>(),
            |left, right| Few(Some(left), Some(right)).sum::<S>(),
        )
    }

    /// The product of the items.
    fn product<P: Send + Product<Self::Item> + Product<P>>(self) -> P {
        reduce_chain(
            self,
            || Few::<P>(None, None).product::<P>(),
            |item| Few(Some(item), None).product::<P>(),
            |left, right| Few(Some(left), Some(right)).product::<P>(),
        )
    }

    /// How many items there are.
    fn count(self) -> usize {
        reduce_chain(self, || 0usize, |_item| 1usize, |left, right| left + right)
    }

    /// The least item, and of equal ones the first.
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.min_by(Ord::cmp)
    }

    /// The greatest item, and of equal ones the last.
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.max_by(Ord::cmp)
    }

    /// As [`min`](Self::min), in an order of your own.
    fn min_by<F>(self, compare: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync + Send,
    {
        self.reduce_with(
            move |left, right| if compare(&left, &right).is_gt() { right } else { left },
        )
    }

    /// As [`max`](Self::max), in an order of your own.
    fn max_by<F>(self, compare: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync + Send,
    {
        self.reduce_with(
            move |left, right| if compare(&left, &right).is_gt() { left } else { right },
        )
    }

    /// The first item with the least key.
    fn min_by_key<K: Ord + Send, F>(self, key: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item) -> K + Sync + Send,
    {
        let keyed = move |item| (key(&item), item);
        Some(best_by(self, keyed, |left, right| if left.0 > right.0 { right } else { left })?.1)
    }

    /// The last item with the greatest key.
    fn max_by_key<K: Ord + Send, F>(self, key: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item) -> K + Sync + Send,
    {
        let keyed = move |item| (key(&item), item);
        Some(best_by(self, keyed, |left, right| if left.0 > right.0 { left } else { right })?.1)
    }

    /// The first `Some` that `convert` gives. The search soon stops when it has one, and a panic at
    /// a later item is ignored.
    fn find_map_first<F, R: Send>(self, convert: F) -> Option<R>
    where
        F: Fn(Self::Item) -> Option<R> + Sync + Send,
    {
        first_found(self, move |_index, item| convert(item))
    }

    /// The first item that passes a test.
    fn find_first<P: Fn(&Self::Item) -> bool + Sync + Send>(self, test: P) -> Option<Self::Item> {
        first_found(self, move |_index, item| if test(&item) { Some(item) } else { None })
    }

    /// The same as [`find_first`](Self::find_first), so that it does not vary.
    fn find_any<P: Fn(&Self::Item) -> bool + Sync + Send>(self, test: P) -> Option<Self::Item> {
        self.find_first(test)
    }

    /// Whether any item passes a test.
    fn any<P: Fn(Self::Item) -> bool + Sync + Send>(self, test: P) -> bool {
        first_found(self, move |_index, item| test(item).then_some(())).is_some()
    }

    /// Whether every item passes a test.
    fn all<P: Fn(Self::Item) -> bool + Sync + Send>(self, test: P) -> bool {
        !self.any(move |item| !test(item))
    }
}

/// A [`ParallelIterator`] that knows the index of each item, as nothing in it filters.
#[library(both)]
#[expect(clippy::len_without_is_empty, reason = "the methods are rayon's")]
pub trait IndexedParallelIterator: ParallelIterator {
    /// How many items there are.
    fn len(&self) -> usize {
        self.__positions()
    }

    /// Pairs each item with its index.
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { inner: self }
    }

    /// Pairs the items with those of another, as far as the shorter goes.
    fn zip<Z>(self, other: Z) -> Zip<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        Zip { left: self, right: other.into_par_iter() }
    }

    /// The items from last to first.
    fn rev(self) -> Strided<Self> {
        let length = self.__positions();
        Strided { inner: self, first: length.wrapping_sub(1), step: usize::MAX, length }
    }

    /// All but the first `count` items. No closure is called for those.
    fn skip(self, count: usize) -> Strided<Self> {
        let length = self.__positions().saturating_sub(count);
        Strided { inner: self, first: count, step: 1, length }
    }

    /// The first `count` items.
    fn take(self, count: usize) -> Strided<Self> {
        let length = self.__positions().min(count);
        Strided { inner: self, first: 0, step: 1, length }
    }

    /// The first item of every `step`.
    ///
    /// # Panics
    /// If `step` is 0.
    #[track_caller]
    fn step_by(self, step: usize) -> Strided<Self> {
        assert!(step != 0, "step must not be zero");
        let length = self.__positions().div_ceil(step);
        Strided { inner: self, first: 0, step, length }
    }

    /// The index of the first item that passes a test.
    fn position_first<P: Fn(Self::Item) -> bool + Sync + Send>(self, test: P) -> Option<usize> {
        first_found(self, move |index, item| test(item).then_some(index))
    }

    /// The same as [`position_first`](Self::position_first), so that it does not vary.
    fn position_any<P: Fn(Self::Item) -> bool + Sync + Send>(self, test: P) -> Option<usize> {
        self.position_first(test)
    }

    /// Each item combined with all those before it: an inclusive prefix scan, which rayon lacks. The
    /// closures are as for [`reduce`](ParallelIterator::reduce).
    ///
    /// ```
    /// use hipthreads::{par::*, prelude::*, task};
    ///
    /// let sums = task!(owned, move || (1..5u32).into_par_iter().scan(|| 0, |a, b| a + b));
    /// assert_eq!(sums.run()?, [1, 3, 6, 10]);
    /// # Ok::<(), hipthreads::Error>(())
    /// ```
    fn scan<F, ID>(self, identity: ID, combine: F) -> Vec<Self::Item>
    where
        Self::Item: Copy + Sync,
        F: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
        ID: Fn() -> Self::Item + Sync + Send,
    {
        scan_to_vec(self, identity, combine)
    }

    /// A [`scan`](Self::scan) that writes to a slice.
    ///
    /// # Panics
    /// Unless that has an element for each item.
    #[track_caller]
    fn scan_into<F, ID>(self, output: &mut [Self::Item], identity: ID, combine: F)
    where
        Self::Item: Copy + Sync,
        F: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
        ID: Fn() -> Self::Item + Sync + Send,
    {
        let (items, room) = (self.__positions(), output.len());
        assert!(items == room, "a scan of {items} items cannot write to a slice of {room}");
        scan_chain(self, Span::of_mut(output), identity, combine);
    }
}
