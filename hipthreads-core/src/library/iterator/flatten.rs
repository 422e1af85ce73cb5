//! `flatten` and `flat_map`.

use core::iter::{FlatMap, Flatten, Fuse, Map};

use hipthreads_macros::library;

use super::{Hint, add_hints, hint_of, take_or_clear, trust};
use crate::library::builtin::{from_mirror, into_mirror, mirror};

type Inner<I> = <<I as Iterator>::Item as IntoIterator>::IntoIter;

#[library(mirrors = Flatten<I>, no_capture)]
pub struct FlattenFields<I: Iterator<Item: IntoIterator>> {
    pub outer: Fuse<I>,
    pub front: Option<Inner<I>>,
    pub back: Option<Inner<I>>,
}

#[library]
impl<I: Iterator<Item = U>, U: IntoIterator> Iterator for Flatten<I> {
    fn next(&mut self) -> Option<U::Item> {
        let this = mirror(self);
        loop {
            if let Some(item) = take_or_clear(&mut this.front, |front| front.next()) {
                return Some(item);
            }
            match this.outer.next() {
                Some(inner) => this.front = Some(inner.into_iter()),
                None => return take_or_clear(&mut this.back, |back| back.next()),
            }
        }
    }

    fn trust() -> u8 {
        match U::length_bounds() {
            Some((fewest, most)) if fewest == most => I::trust().min(trust::LENGTH),
            _ => trust::NONE,
        }
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        let unopened = match (this.outer.size_hint(), U::length_bounds()) {
            ((lower, upper), Some((fewest, most))) => {
                (lower.saturating_mul(fewest), upper.and_then(|upper| upper.checked_mul(most)))
            }
            ((0, Some(0)), None) => (0, Some(0)),
            _ => (0, None),
        };
        add_hints(add_hints(hint_of(&this.front), hint_of(&this.back)), unopened)
    }

    fn fold<S, G: FnMut(S, U::Item) -> S>(self, mut state: S, mut combine: G) -> S {
        let this = into_mirror(self);
        if let Some(front) = this.front {
            state = front.fold(state, &mut combine);
        }
        state = this.outer.fold(state, |state, inner| inner.into_iter().fold(state, &mut combine));
        if let Some(back) = this.back {
            state = back.fold(state, &mut combine);
        }
        state
    }
}

#[library]
impl<I: DoubleEndedIterator<Item = U>, U: IntoIterator<IntoIter: DoubleEndedIterator>>
    DoubleEndedIterator for Flatten<I>
{
    fn next_back(&mut self) -> Option<U::Item> {
        let this = mirror(self);
        loop {
            if let Some(item) = take_or_clear(&mut this.back, |back| back.next_back()) {
                return Some(item);
            }
            match this.outer.next_back() {
                Some(inner) => this.back = Some(inner.into_iter()),
                None => return take_or_clear(&mut this.front, |front| front.next_back()),
            }
        }
    }
}

#[library]
impl<I: Iterator<Item = U> + Clone, U: IntoIterator<IntoIter: Clone>> Clone for Flatten<I> {
    fn clone(&self) -> Self {
        let FlattenFields { outer, front, back } = mirror(self);
        from_mirror(FlattenFields {
            outer: outer.clone(),
            front: front.clone(),
            back: back.clone(),
        })
    }
}

#[library(mirrors = FlatMap<I, U, F>, no_capture)]
pub struct FlatMapFields<I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U> {
    pub inner: Flatten<Map<I, F>>,
}

#[library]
impl<I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U> Iterator for FlatMap<I, U, F> {
    fn next(&mut self) -> Option<U::Item> {
        mirror(self).inner.next()
    }

    fn trust() -> u8 {
        Flatten::<Map<I, F>>::trust()
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn fold<S, G: FnMut(S, U::Item) -> S>(self, initial: S, combine: G) -> S {
        into_mirror(self).inner.fold(initial, combine)
    }
}

#[library]
impl<I, U, F> DoubleEndedIterator for FlatMap<I, U, F>
where
    I: DoubleEndedIterator,
    U: IntoIterator<IntoIter: DoubleEndedIterator>,
    F: FnMut(I::Item) -> U,
{
    fn next_back(&mut self) -> Option<U::Item> {
        mirror(self).inner.next_back()
    }
}

#[library]
impl<I, U, F> Clone for FlatMap<I, U, F>
where
    I: Iterator + Clone,
    U: IntoIterator<IntoIter: Clone> + Clone,
    F: FnMut(I::Item) -> U + Copy,
{
    fn clone(&self) -> Self {
        from_mirror(FlatMapFields { inner: mirror(self).inner.clone() })
    }
}
