//! `Peekable`.

use core::iter::Peekable;

use hipthreads_macros::library;

use super::{Hint, add_hints, clone_by_fields, trust};
use crate::library::builtin::{from_mirror, into_mirror, mirror};

#[library(mirrors = Peekable<I>, no_capture)]
pub struct PeekableFields<I: Iterator> {
    pub inner: I,
    /// What `next` gave, if it was called ahead.
    pub peeked: Option<Option<I::Item>>,
}

#[library(extension = PeekableMethods)]
impl<I: Iterator> Peekable<I> {
    fn peek<'a>(&'a mut self) -> Option<&'a I::Item>
    where
        I: 'a,
    {
        Some(&*self.peek_mut()?)
    }

    fn peek_mut<'a>(&'a mut self) -> Option<&'a mut I::Item>
    where
        I: 'a,
    {
        let this = mirror(self);
        if this.peeked.is_none() {
            this.peeked = Some(this.inner.next());
        }
        this.peeked.as_mut()?.as_mut()
    }

    fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        let item = self.next();
        if matches!(&item, Some(item) if test(item)) {
            return item;
        }
        mirror(self).peeked = Some(item);
        None
    }

    fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }
}

#[library]
impl<I: Iterator> Iterator for Peekable<I> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        match this.peeked.take() {
            Some(item) => item,
            None => this.inner.next(),
        }
    }

    fn trust() -> u8 {
        I::trust().min(trust::LENGTH)
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        match this.peeked {
            Some(None) => (0, Some(0)),
            Some(Some(_)) => add_hints((1, Some(1)), this.inner.size_hint()),
            None => this.inner.size_hint(),
        }
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let this = mirror(self);
        match this.peeked.take() {
            Some(Some(_)) if n > 0 => this.inner.nth(n - 1),
            Some(item) => item,
            None => this.inner.nth(n),
        }
    }

    fn count(self) -> usize {
        let mut this = into_mirror(self);
        match this.peeked.take() {
            Some(None) => 0,
            Some(Some(_)) => 1 + this.inner.count(),
            None => this.inner.count(),
        }
    }

    fn last(self) -> Option<I::Item> {
        let this = into_mirror(self);
        let peeked = match this.peeked {
            Some(item) => Some(item?),
            None => None,
        };
        this.inner.last().or(peeked)
    }

    fn fold<S, G: FnMut(S, I::Item) -> S>(self, initial: S, mut combine: G) -> S {
        let this = into_mirror(self);
        let state = match this.peeked {
            Some(None) => return initial,
            Some(Some(item)) => combine(initial, item),
            None => initial,
        };
        this.inner.fold(state, combine)
    }
}

#[library]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Peekable<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        if let Some(None) = this.peeked {
            return None;
        }
        match this.inner.next_back() {
            None => this.peeked.as_mut()?.take(),
            item => item,
        }
    }
}

#[library]
impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {}

clone_by_fields! {
    [I: Iterator<Item: Clone> + Clone] Peekable<I> => PeekableFields { inner, peeked }
}
