//! Adapters that treat each item alone.

use core::iter::{Cloned, Copied, Enumerate, Filter, FilterMap, Inspect, Map};

use hipthreads_macros::library;

use super::{Hint, clone_by_fields};
use crate::library::builtin::{from_mirror, into_mirror, mirror, wrapping_add};

#[library(mirrors = Map<I, F>, no_capture)]
pub struct MapFields<I, #[callable] F> {
    pub inner: I,
    pub convert: F,
}

#[library]
impl<B, I: Iterator, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    fn next(&mut self) -> Option<B> {
        let this = mirror(self);
        Some((this.convert)(this.inner.next()?))
    }

    fn trust() -> u8 {
        I::trust()
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn fold<S, G: FnMut(S, B) -> S>(self, initial: S, mut combine: G) -> S {
        let mut this = into_mirror(self);
        this.inner.fold(initial, |state, item| combine(state, (this.convert)(item)))
    }
}

#[library]
impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<B> {
        let this = mirror(self);
        Some((this.convert)(this.inner.next_back()?))
    }
}

#[library(mirrors = Filter<I, P>, no_capture)]
pub struct FilterFields<I, #[callable] P> {
    pub inner: I,
    pub test: P,
}

#[library]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for Filter<I, P> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        this.inner.find(&mut this.test)
    }

    fn size_hint(&self) -> Hint {
        (0, mirror(self).inner.size_hint().1)
    }

    fn fold<S, G: FnMut(S, I::Item) -> S>(self, initial: S, mut combine: G) -> S {
        let mut this = into_mirror(self);
        this.inner.fold(
            initial,
            |state, item| if (this.test)(&item) { combine(state, item) } else { state },
        )
    }
}

#[library]
impl<I: DoubleEndedIterator, P: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        this.inner.rfind(&mut this.test)
    }
}

#[library(mirrors = FilterMap<I, F>, no_capture)]
pub struct FilterMapFields<I, #[callable] F> {
    pub inner: I,
    pub convert: F,
}

#[library]
impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    fn next(&mut self) -> Option<B> {
        let this = mirror(self);
        this.inner.find_map(&mut this.convert)
    }

    fn size_hint(&self) -> Hint {
        (0, mirror(self).inner.size_hint().1)
    }

    fn fold<S, G: FnMut(S, B) -> S>(self, initial: S, mut combine: G) -> S {
        let mut this = into_mirror(self);
        this.inner.fold(initial, |state, item| match (this.convert)(item) {
            Some(converted) => combine(state, converted),
            None => state,
        })
    }
}

#[library]
impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> Option<B>> DoubleEndedIterator
    for FilterMap<I, F>
{
    fn next_back(&mut self) -> Option<B> {
        let this = mirror(self);
        (&mut this.inner).rev().find_map(&mut this.convert)
    }
}

#[library(mirrors = Inspect<I, F>, no_capture)]
pub struct InspectFields<I, #[callable] F> {
    pub inner: I,
    pub visit: F,
}

#[library]
impl<I: Iterator, F: FnMut(&I::Item)> Iterator for Inspect<I, F> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        let item = this.inner.next()?;
        (this.visit)(&item);
        Some(item)
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn fold<S, G: FnMut(S, I::Item) -> S>(self, initial: S, mut combine: G) -> S {
        let mut this = into_mirror(self);
        this.inner.fold(initial, |state, item| {
            (this.visit)(&item);
            combine(state, item)
        })
    }
}

#[library]
impl<I: DoubleEndedIterator, F: FnMut(&I::Item)> DoubleEndedIterator for Inspect<I, F> {
    fn next_back(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        let item = this.inner.next_back()?;
        (this.visit)(&item);
        Some(item)
    }
}

#[library(mirrors = Enumerate<I>, no_capture)]
pub struct EnumerateFields<I> {
    pub inner: I,
    pub index: usize,
}

#[library]
impl<I: Iterator> Iterator for Enumerate<I> {
    fn next(&mut self) -> Option<(usize, I::Item)> {
        let this = mirror(self);
        let (item, index) = (this.inner.next()?, this.index);
        // One step at a time, no program lives to see this overflow.
        this.index = wrapping_add(index, 1);
        Some((index, item))
    }

    fn trust() -> u8 {
        I::trust()
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<(usize, I::Item)> {
        let this = mirror(self);
        let (item, index) = (this.inner.nth(n)?, this.index + n);
        this.index = index + 1;
        Some((index, item))
    }

    fn count(self) -> usize {
        into_mirror(self).inner.count()
    }

    fn fold<S, G: FnMut(S, (usize, I::Item)) -> S>(self, initial: S, mut combine: G) -> S {
        let EnumerateFields { inner, mut index } = into_mirror(self);
        inner.fold(initial, |state, item| {
            let state = combine(state, (index, item));
            index = wrapping_add(index, 1);
            state
        })
    }
}

#[library]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let this = mirror(self);
        let item = this.inner.next_back()?;
        Some((wrapping_add(this.index, this.inner.len()), item))
    }

    fn nth_back(&mut self, n: usize) -> Option<(usize, I::Item)> {
        let this = mirror(self);
        let item = this.inner.nth_back(n)?;
        Some((wrapping_add(this.index, this.inner.len()), item))
    }
}

#[library(mirrors = Copied<I>, no_capture)]
pub struct CopiedFields<I> {
    pub inner: I,
}

#[library]
impl<'a, T: Copy + 'a, I: Iterator<Item = &'a T>> Iterator for Copied<I> {
    fn next(&mut self) -> Option<T> {
        Some(*mirror(self).inner.next()?)
    }

    fn trust() -> u8 {
        I::trust()
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        Some(*mirror(self).inner.nth(n)?)
    }

    fn count(self) -> usize {
        into_mirror(self).inner.count()
    }

    fn last(self) -> Option<T> {
        Some(*into_mirror(self).inner.last()?)
    }

    fn fold<S, G: FnMut(S, T) -> S>(self, initial: S, mut combine: G) -> S {
        into_mirror(self).inner.fold(initial, |state, item| combine(state, *item))
    }
}

#[library]
impl<'a, T: Copy + 'a, I: DoubleEndedIterator<Item = &'a T>> DoubleEndedIterator for Copied<I> {
    fn next_back(&mut self) -> Option<T> {
        Some(*mirror(self).inner.next_back()?)
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        Some(*mirror(self).inner.nth_back(n)?)
    }
}

#[library(mirrors = Cloned<I>, no_capture)]
pub struct ClonedFields<I> {
    pub inner: I,
}

#[library]
impl<'a, T: Clone + 'a, I: Iterator<Item = &'a T>> Iterator for Cloned<I> {
    fn next(&mut self) -> Option<T> {
        Some(T::clone(mirror(self).inner.next()?))
    }

    fn trust() -> u8 {
        I::trust()
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn fold<S, G: FnMut(S, T) -> S>(self, initial: S, mut combine: G) -> S {
        into_mirror(self).inner.fold(initial, |state, item| combine(state, T::clone(item)))
    }
}

#[library]
impl<'a, T: Clone + 'a, I: DoubleEndedIterator<Item = &'a T>> DoubleEndedIterator for Cloned<I> {
    fn next_back(&mut self) -> Option<T> {
        Some(T::clone(mirror(self).inner.next_back()?))
    }
}

macro_rules! as_long_as_inner {
    ($([$($generics:tt)*] $real:ty;)*) => {$(
        #[library]
        impl<$($generics)*> ExactSizeIterator for $real {
            fn len(&self) -> usize {
                mirror(self).inner.len()
            }
        }
    )*};
}

as_long_as_inner! {
    [B, I: ExactSizeIterator, F: FnMut(I::Item) -> B] Map<I, F>;
    [I: ExactSizeIterator, F: FnMut(&I::Item)] Inspect<I, F>;
    [I: ExactSizeIterator] Enumerate<I>;
    ['a, T: Copy + 'a, I: ExactSizeIterator<Item = &'a T>] Copied<I>;
    ['a, T: Clone + 'a, I: ExactSizeIterator<Item = &'a T>] Cloned<I>;
}

clone_by_fields! {
    [I: Clone, #[callable] F: Copy] Map<I, F> => MapFields { inner; convert }
    [I: Clone, #[callable] P: Copy] Filter<I, P> => FilterFields { inner; test }
    [I: Clone, #[callable] F: Copy] FilterMap<I, F> => FilterMapFields { inner; convert }
    [I: Clone, #[callable] F: Copy] Inspect<I, F> => InspectFields { inner; visit }
    [I: Clone] Enumerate<I> => EnumerateFields { inner; index }
    [I: Clone] Copied<I> => CopiedFields { inner }
    [I: Clone] Cloned<I> => ClonedFields { inner }
}
