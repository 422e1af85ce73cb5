//! Slices as chains, and the methods that make those and that sort.

use std::cmp::Ordering;
use std::marker::PhantomData;

use hipthreads_core::bridge::DeviceType;
use hipthreads_macros::library;

use super::raw::{self, Position, Span};
use super::sort::{sort_in_order, sort_values, sort_with_key};
use super::traits::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator, Sealed};
use crate::memory::{Slice, SliceMut};

/// Declares the chains of a slice's elements and of its parts, for one kind of borrow.
macro_rules! chains {
    ($elements:ident $parts:ident, $bound:ident, [$($unique:tt)?], $lend:ident $part:ident) => {
        #[library(no_capture)]
        #[must_use = "a parallel iterator does nothing until it is consumed"]
        pub struct $elements<'a, T> {
            span: Span<T>,
            borrow: PhantomData<&'a $($unique)? T>,
        }

        /// `count` parts that start `step` apart. Each has `size` elements, or all that are left.
        #[library(no_capture)]
        #[must_use = "a parallel iterator does nothing until it is consumed"]
        pub struct $parts<'a, T> {
            all: $elements<'a, T>,
            step: usize,
            size: usize,
            count: usize,
        }

        impl<T> Sealed for $elements<'_, T> {}
        impl<T> Sealed for $parts<'_, T> {}

        #[library(both)]
        impl<'a, T: $bound> ParallelIterator for $elements<'a, T> {
            type Item = &'a $($unique)? T;

            fn __positions(&self) -> usize {
                self.span.length
            }

            fn __is_aligned(&self) -> bool {
                self.span.is_aligned()
            }

            fn __referents(&self) -> Option<Span<u8>> {
                Some(self.span.retyped::<u8>())
            }

            fn __item(&self, at: Position) -> &'a $($unique)? T {
                raw::$lend(self.span.place(at))
            }
        }

        #[library(both)]
        impl<'a, T: $bound> ParallelIterator for $parts<'a, T> {
            type Item = &'a $($unique)? [T];

            fn __positions(&self) -> usize {
                self.count
            }

            fn __item(&self, at: Position) -> &'a $($unique)? [T] {
                let start = at.index() * self.step;
                self.all.span.$part(start, self.size.min(self.all.span.length - start))
            }
        }

        #[library(both)]
        impl<'a, T: $bound> IndexedParallelIterator for $elements<'a, T> {}

        #[library(both)]
        impl<'a, T: $bound> IndexedParallelIterator for $parts<'a, T> {}
    };
}

chains!(Iter Parts, Sync, [], shared part);
chains!(IterMut PartsMut, Send, [mut], unique part_mut);

#[library(both)]
pub fn iterate<'a, T>(span: Span<T>) -> Iter<'a, T> {
    Iter { span, borrow: PhantomData }
}

macro_rules! into_chain {
    ($($chain:ident, $bound:ident, $item:ty, $of:ident: $([$($generics:tt)*] $source:ty => [$($borrow:tt)*]),*;)*) => {$($(
        #[library(both)]
        impl<'a, T: $bound, $($generics)*> IntoParallelIterator for $source {
            type Iter = $chain<'a, T>;
            type Item = $item;

            #[track_caller]
            #[allow(unused_mut, reason = "only a view needs it")]
            fn into_par_iter(mut self) -> $chain<'a, T> {
                $chain { span: Span::<T>::$of($($borrow)* self), borrow: PhantomData }
            }
        }
    )*)*};
}

into_chain! {
    Iter, Sync, &'a T, of:
        [] &'a [T] => [], [] &'a Vec<T> => [], [const N: usize] &'a [T; N] => [], [] Slice<'a, T> => [&];
    IterMut, Send, &'a mut T, of_mut:
        [] &'a mut [T] => [], [] &'a mut Vec<T> => [], [const N: usize] &'a mut [T; N] => [],
        [] SliceMut<'a, T> => [&mut];
}

#[library(both)]
#[track_caller]
fn checked_size(size: usize) -> usize {
    assert!(size != 0, "chunk size must not be zero");
    size
}

/// Parallel iterators over a slice, and so over a view, a vector or an array.
#[library(both, no_dyn)]
pub trait ParallelSlice<T: Sync + DeviceType> {
    /// The slice.
    fn as_parallel_slice(&self) -> &[T];

    /// Its elements.
    fn par_iter(&self) -> Iter<'_, T> {
        iterate(Span::<T>::of(self.as_parallel_slice()))
    }

    /// Its parts of `size` elements, of which the last may be shorter. It panics if `size` is 0.
    #[track_caller]
    fn par_chunks(&self, size: usize) -> Parts<'_, T> {
        let all = self.par_iter();
        let count = all.span.length.div_ceil(checked_size(size));
        Parts { all, step: size, size, count }
    }

    /// The same without a shorter one.
    #[track_caller]
    fn par_chunks_exact(&self, size: usize) -> Parts<'_, T> {
        let all = self.par_iter();
        let count = all.span.length / checked_size(size);
        Parts { all, step: size, size, count }
    }

    /// All its parts of `size` elements, which overlap. It panics if `size` is 0.
    #[track_caller]
    fn par_windows(&self, size: usize) -> Parts<'_, T> {
        assert!(size != 0, "window size must not be zero");
        let all = self.par_iter();
        let count = all.span.length.saturating_sub(size - 1);
        Parts { all, step: 1, size, count }
    }
}

#[library(both)]
impl<T: Sync> ParallelSlice<T> for [T] {
    fn as_parallel_slice(&self) -> &[T] {
        self
    }
}

/// Parallel iterators that change a slice, and parallel sorts.
///
/// A sort takes as much memory again as the slice has. If it panics, the slice has each of its
/// elements in some order. It may do so if the order is not total, or if an element's key changes.
#[library(both, no_dyn)]
pub trait ParallelSliceMut<T: Send + DeviceType> {
    /// The slice.
    fn as_parallel_slice_mut(&mut self) -> &mut [T];

    /// Its elements.
    fn par_iter_mut(&mut self) -> IterMut<'_, T> {
        IterMut { span: Span::<T>::of_mut(self.as_parallel_slice_mut()), borrow: PhantomData }
    }

    /// Its parts of `size` elements, of which the last may be shorter. It panics if `size` is 0.
    #[track_caller]
    fn par_chunks_mut(&mut self, size: usize) -> PartsMut<'_, T> {
        let all = self.par_iter_mut();
        let count = all.span.length.div_ceil(checked_size(size));
        PartsMut { all, step: size, size, count }
    }

    /// The same without a shorter one.
    #[track_caller]
    fn par_chunks_exact_mut(&mut self, size: usize) -> PartsMut<'_, T> {
        let all = self.par_iter_mut();
        let count = all.span.length / checked_size(size);
        PartsMut { all, step: size, size, count }
    }

    /// Sorts it, and keeps equal elements in their order. Integers get a radix sort.
    fn par_sort(&mut self)
    where
        T: Ord + Sync,
    {
        sort_values(self.as_parallel_slice_mut());
    }

    /// The same in an order of your own, by a merge sort.
    fn par_sort_by<F: Fn(&T, &T) -> Ordering + Sync>(&mut self, compare: F)
    where
        T: Sync,
    {
        sort_in_order(self.as_parallel_slice_mut(), compare);
    }

    /// The same by a key. An integer of at most 64 bits gets a radix sort, which is the fastest.
    fn par_sort_by_key<K: Ord, F: Fn(&T) -> K + Sync>(&mut self, key: F)
    where
        T: Sync,
    {
        sort_with_key(self.as_parallel_slice_mut(), key);
    }

    /// The same as [`par_sort`](Self::par_sort), so that it does not vary.
    fn par_sort_unstable(&mut self)
    where
        T: Ord + Sync,
    {
        self.par_sort();
    }

    /// The same as [`par_sort_by`](Self::par_sort_by).
    fn par_sort_unstable_by<F: Fn(&T, &T) -> Ordering + Sync>(&mut self, compare: F)
    where
        T: Sync,
    {
        self.par_sort_by(compare);
    }

    /// The same as [`par_sort_by_key`](Self::par_sort_by_key).
    fn par_sort_unstable_by_key<K: Ord, F: Fn(&T) -> K + Sync>(&mut self, key: F)
    where
        T: Sync,
    {
        self.par_sort_by_key(key);
    }
}

#[library(both)]
impl<T: Send> ParallelSliceMut<T> for [T] {
    fn as_parallel_slice_mut(&mut self) -> &mut [T] {
        self
    }
}
