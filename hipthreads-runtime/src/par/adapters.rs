//! Chains that are made of other chains.

use hipthreads_macros::library;

use super::raw::{Position, Span};
use super::traits::{IndexedParallelIterator, ParallelIterator, Sealed};

/// The most runs that [`Fold`] makes, which is about as many as a large GPU has lanes.
const MOST_RUNS: usize = 1 << 16;

/// Declares adapters. The fields are private to `par`, so that no position is evaluated twice.
macro_rules! adapters {
    ($($name:ident<$($data:ident),* $(; $($closure:ident),*)?> { $($field:ident: $ty:ty),* })*) => {$(
        #[library(no_capture)]
        #[must_use = "a parallel iterator does nothing until it is consumed"]
        pub struct $name<$($data,)* $($(#[callable] $closure),*)?> {
            $(pub(super) $field: $ty),*
        }

        impl<$($data,)* $($($closure),*)?> Sealed for $name<$($data,)* $($($closure),*)?> {}
    )*};
}

adapters! {
    Map<I; F> { inner: I, convert: F }
    Filter<I; P> { inner: I, test: P }
    FilterMap<I; F> { inner: I, convert: F }
    FlatMapIter<I; F> { inner: I, convert: F }
    Fold<I; ID, F> { inner: I, identity: ID, fold: F }
    Copied<I> { inner: I }
    Cloned<I> { inner: I }
    Enumerate<I> { inner: I }
    Zip<A, B> { left: A, right: B }
    Strided<I> { inner: I, first: usize, step: usize, length: usize }
}

/// Implements an adapter that has the positions of its `inner`.
macro_rules! over_inner {
    ([$($generics:tt)*] $adapter:ty { $($members:tt)* }) => {
        #[library(both)]
        impl<$($generics)*> ParallelIterator for $adapter {
            fn __positions(&self) -> usize {
                self.inner.__positions()
            }

            fn __is_aligned(&self) -> bool {
                self.inner.__is_aligned()
            }

            $($members)*
        }
    };
}

/// The same for one that makes one item of each.
macro_rules! one_for_one {
    ([$($before:tt)*] [$($bound:tt)*] [$($after:tt)*] $adapter:ty => $output:ty, |$this:tt, $item:ident| $converted:expr $(, { $($members:tt)* })?) => {
        over_inner!([$($before)* I: ParallelIterator $($bound)*, $($after)*] $adapter {
            type Item = $output;
            const __IS_EXACT: bool = I::__IS_EXACT;

            fn __item(&$this, at: Position) -> $output {
                let $item = $this.inner.__item(at);
                $converted
            }

            fn __fold<S, G: Fn(S, $output) -> S>(&$this, at: Position, state: S, fold: G) -> S {
                $this.inner.__fold(at, state, |state, $item| fold(state, $converted))
            }

            $($($members)*)?
        });

        #[library(both)]
        impl<$($before)* I: IndexedParallelIterator $($bound)*, $($after)*> IndexedParallelIterator
            for $adapter
        {
        }
    };
}

one_for_one!([] [] [R: Send, F: Fn(I::Item) -> R] Map<I, F> => R, |self, item| (self.convert)(item));
one_for_one!(['a,] [<Item = &'a T>] [T: 'a + Copy + Send] Copied<I> => T, |self, item| *item, {
    fn __elements(&self) -> Option<Span<T>> {
        Some(self.inner.__referents()?.retyped::<T>())
    }
});
one_for_one!(['a,] [<Item = &'a T>] [T: 'a + Clone + Send] Cloned<I> => T, |self, item| T::clone(item));

over_inner!([I: ParallelIterator, P: Fn(&I::Item) -> bool] Filter<I, P> {
    type Item = I::Item;
    const __IS_EXACT: bool = false;

    fn __fold<S, G: Fn(S, I::Item) -> S>(&self, at: Position, state: S, fold: G) -> S {
        let kept = |state, item| if (self.test)(&item) { fold(state, item) } else { state };
        self.inner.__fold(at, state, kept)
    }
});

over_inner!([I: ParallelIterator, R: Send, F: Fn(I::Item) -> Option<R>] FilterMap<I, F> {
    type Item = R;
    const __IS_EXACT: bool = false;

    fn __fold<S, G: Fn(S, R) -> S>(&self, at: Position, state: S, fold: G) -> S {
        self.inner.__fold(at, state, |state, item| match (self.convert)(item) {
            Some(item) => fold(state, item),
            None => state,
        })
    }
});

over_inner!([I: ParallelIterator, U: IntoIterator<Item: Send>, F: Fn(I::Item) -> U] FlatMapIter<I, F> {
    type Item = U::Item;
    const __IS_EXACT: bool = false;

    fn __fold<S, G: Fn(S, U::Item) -> S>(&self, at: Position, state: S, fold: G) -> S {
        self.inner.__fold(at, state, |state, item| {
            (self.convert)(item).into_iter().fold(state, &fold)
        })
    }
});

over_inner!([I: IndexedParallelIterator] Enumerate<I> {
    type Item = (usize, I::Item);

    fn __item(&self, at: Position) -> (usize, I::Item) {
        (at.index(), self.inner.__item(at))
    }
});

#[library(both)]
impl<I: IndexedParallelIterator> IndexedParallelIterator for Enumerate<I> {}

#[library(both)]
impl<A: IndexedParallelIterator, B: IndexedParallelIterator> ParallelIterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn __positions(&self) -> usize {
        self.left.__positions().min(self.right.__positions())
    }

    fn __is_aligned(&self) -> bool {
        self.left.__is_aligned() && self.right.__is_aligned()
    }

    fn __item(&self, at: Position) -> (A::Item, B::Item) {
        (self.left.__item(at), self.right.__item(at))
    }
}

#[library(both)]
impl<A: IndexedParallelIterator, B: IndexedParallelIterator> IndexedParallelIterator for Zip<A, B> {}

#[library(both)]
impl<I: IndexedParallelIterator> ParallelIterator for Strided<I> {
    type Item = I::Item;

    fn __positions(&self) -> usize {
        self.length
    }

    fn __item(&self, at: Position) -> I::Item {
        self.inner.__item(Position::of(self.first.wrapping_add(self.step.wrapping_mul(at.index()))))
    }
}

#[library(both)]
impl<I: IndexedParallelIterator> IndexedParallelIterator for Strided<I> {}

/// How many positions there are in each of a [`Fold`]'s runs but the last.
#[library(both)]
fn run_length(positions: usize) -> usize {
    positions.div_ceil(MOST_RUNS).max(1)
}

#[library(both)]
impl<I: ParallelIterator, T: Send, ID: Fn() -> T, F: Fn(T, I::Item) -> T> ParallelIterator
    for Fold<I, ID, F>
{
    type Item = T;

    fn __positions(&self) -> usize {
        self.inner.__positions().div_ceil(run_length(self.inner.__positions()))
    }

    fn __item(&self, at: Position) -> T {
        let positions = self.inner.__positions();
        let (start, mut state) = (at.index() * run_length(positions), (self.identity)());
        for index in start..start + run_length(positions).min(positions - start) {
            state = self
                .inner
                .__fold(Position::of(index), state, |state, item| (self.fold)(state, item));
        }
        state
    }
}
