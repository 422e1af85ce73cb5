//! Adapters that join, turn, repeat or end whole iterators.

use core::iter::{Chain, Cycle, Fuse, Rev, Zip};

use hipthreads_macros::library;

use super::{Hint, add_hints, advance, clone_by_fields, hint_of, take_or_clear, trust};
use crate::library::builtin::{from_mirror, into_mirror, mirror, unreachable, wrapping_sub};

#[library(mirrors = Chain<A, B>, no_capture)]
pub struct ChainFields<A, B> {
    first: Option<A>,
    second: Option<B>,
}

#[library]
pub fn chained<A, B>(first: A, second: B) -> Chain<A, B> {
    from_mirror(ChainFields { first: Some(first), second: Some(second) })
}

#[library]
impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    fn next(&mut self) -> Option<A::Item> {
        let this = mirror(self);
        match take_or_clear(&mut this.first, |first| first.next()) {
            None => this.second.as_mut()?.next(),
            item => item,
        }
    }

    fn trust() -> u8 {
        A::trust().min(B::trust()).min(trust::LENGTH)
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        add_hints(hint_of(&this.first), hint_of(&this.second))
    }

    fn nth(&mut self, mut n: usize) -> Option<A::Item> {
        let this = mirror(self);
        let item = take_or_clear(&mut this.first, |first| {
            n = advance(first, n);
            if n == 0 { first.next() } else { None }
        });
        if item.is_some() { item } else { this.second.as_mut()?.nth(n) }
    }

    fn count(self) -> usize {
        let this = into_mirror(self);
        this.first.map_or(0, |first| first.count()) + this.second.map_or(0, |second| second.count())
    }

    fn last(self) -> Option<A::Item> {
        let this = into_mirror(self);
        let earlier = this.first.and_then(|first| first.last());
        this.second.and_then(|second| second.last()).or(earlier)
    }

    fn fold<S, G: FnMut(S, A::Item) -> S>(self, mut state: S, mut combine: G) -> S {
        let this = into_mirror(self);
        if let Some(first) = this.first {
            state = first.fold(state, &mut combine);
        }
        if let Some(second) = this.second {
            state = second.fold(state, combine);
        }
        state
    }
}

#[library]
impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        let this = mirror(self);
        match take_or_clear(&mut this.second, |second| second.next_back()) {
            None => this.first.as_mut()?.next_back(),
            item => item,
        }
    }

    fn nth_back(&mut self, mut n: usize) -> Option<A::Item> {
        let this = mirror(self);
        let item = take_or_clear(&mut this.second, |second| {
            n = advance(reversed(second), n);
            if n == 0 { second.next_back() } else { None }
        });
        if item.is_some() { item } else { this.first.as_mut()?.nth_back(n) }
    }
}

#[library(mirrors = Zip<A, B>, no_capture)]
pub struct ZipFields<A, B> {
    left: A,
    right: B,
    /// How many pairs remain, if both sides are trusted with an index.
    length: usize,
}

#[library]
pub fn zipped<A: Iterator, B: Iterator>(left: A, right: B) -> Zip<A, B> {
    let length = match Zip::<A, B>::trust() {
        trust::INDEX => left.size_hint().0.min(right.size_hint().0),
        _ => 0,
    };
    from_mirror(ZipFields { left, right, length })
}

#[library]
impl<A: Iterator, B: Iterator> ZipFields<A, B> {
    /// The next pair, which must exist. It leaves the loop one test, on its counter.
    fn certain_pair(&mut self) -> (A::Item, B::Item) {
        let Some(left) = self.left.next() else { unreachable() };
        let Some(right) = self.right.next() else { unreachable() };
        (left, right)
    }
}

#[library]
impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        let this = mirror(self);
        if Self::trust() != trust::INDEX {
            return Some((this.left.next()?, this.right.next()?));
        }
        if this.length == 0 {
            return None;
        }
        this.length = wrapping_sub(this.length, 1);
        Some(this.certain_pair())
    }

    fn trust() -> u8 {
        A::trust().min(B::trust())
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        let (left, right) = (this.left.size_hint(), this.right.size_hint());
        let upper = match (left.1, right.1) {
            (Some(left), Some(right)) => Some(left.min(right)),
            (left, right) => left.or(right),
        };
        (left.0.min(right.0), upper)
    }

    fn fold<S, G: FnMut(S, (A::Item, B::Item)) -> S>(mut self, initial: S, mut combine: G) -> S {
        let mut state = initial;
        if Self::trust() != trust::NONE
            && let Some(length) = self.size_hint().1
        {
            for _ in 0..length {
                state = combine(state, mirror(&self).certain_pair());
            }
        } else {
            while let Some(pair) = self.next() {
                state = combine(state, pair);
            }
        }
        state
    }
}

#[library]
impl<A, B> DoubleEndedIterator for Zip<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let this = mirror(self);
        if Self::trust() == trust::INDEX {
            this.length = this.length.checked_sub(1)?;
        }
        let (left, right) = (this.left.len(), this.right.len());
        if left > right {
            advance(reversed(&mut this.left), left - right);
        } else if right > left {
            advance(reversed(&mut this.right), right - left);
        }
        match (this.left.next_back(), this.right.next_back()) {
            (Some(left), Some(right)) => Some((left, right)),
            (None, None) => None,
            _ => unreachable!(),
        }
    }
}

#[library]
impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}

#[library(mirrors = Rev<I>, no_capture)]
pub struct RevFields<I> {
    pub inner: I,
}

/// Unlike `by_ref().rev()`, it is trusted as far as the iterator is.
#[library]
fn reversed<I>(iterator: &mut I) -> &mut Rev<I> {
    crate::library::builtin::cast(iterator)
}

#[library]
impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    fn next(&mut self) -> Option<I::Item> {
        mirror(self).inner.next_back()
    }

    fn trust() -> u8 {
        I::trust().min(trust::LENGTH)
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        mirror(self).inner.nth_back(n)
    }

    fn fold<S, G: FnMut(S, I::Item) -> S>(self, initial: S, combine: G) -> S {
        into_mirror(self).inner.rfold(initial, combine)
    }
}

#[library]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        mirror(self).inner.next()
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        mirror(self).inner.nth(n)
    }

    fn rfold<S, G: FnMut(S, I::Item) -> S>(self, initial: S, combine: G) -> S {
        into_mirror(self).inner.fold(initial, combine)
    }
}

#[library]
impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        mirror(self).inner.len()
    }
}

#[library(mirrors = Fuse<I>, no_capture)]
pub struct FuseFields<I> {
    pub inner: Option<I>,
}

#[library]
impl<I: Iterator> Iterator for Fuse<I> {
    fn next(&mut self) -> Option<I::Item> {
        take_or_clear(&mut mirror(self).inner, |inner| inner.next())
    }

    fn trust() -> u8 {
        I::trust()
    }

    fn size_hint(&self) -> Hint {
        hint_of(&mirror(self).inner)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        take_or_clear(&mut mirror(self).inner, |inner| inner.nth(n))
    }

    fn count(self) -> usize {
        into_mirror(self).inner.map_or(0, |inner| inner.count())
    }

    fn last(self) -> Option<I::Item> {
        into_mirror(self).inner?.last()
    }

    fn fold<S, G: FnMut(S, I::Item) -> S>(self, initial: S, combine: G) -> S {
        match into_mirror(self).inner {
            Some(inner) => inner.fold(initial, combine),
            None => initial,
        }
    }
}

#[library]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        take_or_clear(&mut mirror(self).inner, |inner| inner.next_back())
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        take_or_clear(&mut mirror(self).inner, |inner| inner.nth_back(n))
    }
}

#[library]
impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {
    fn len(&self) -> usize {
        mirror(self).inner.as_ref().map_or(0, |inner| inner.len())
    }
}

#[library(mirrors = Cycle<I>, no_capture)]
pub struct CycleFields<I> {
    pub original: I,
    pub current: I,
}

#[library]
impl<I: Iterator + Clone> Iterator for Cycle<I> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        let item = this.current.next();
        if item.is_some() {
            return item;
        }
        this.current = this.original.clone();
        this.current.next()
    }

    fn size_hint(&self) -> Hint {
        match mirror(self).original.size_hint() {
            (0, Some(0)) => (0, Some(0)),
            (0, _) => (0, None),
            _ => (usize::MAX, None),
        }
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let this = mirror(self);
        let mut missing = advance(&mut this.current, n);
        while missing > 0 {
            this.current = this.original.clone();
            let before = missing;
            missing = advance(&mut this.current, before);
            if missing == before {
                return None;
            }
        }
        self.next()
    }
}

clone_by_fields! {
    [A: Clone, B: Clone] Chain<A, B> => ChainFields { first, second }
    [A: Clone, B: Clone] Zip<A, B> => ZipFields { left, right; length }
    [I: Clone] Rev<I> => RevFields { inner }
    [I: Clone] Fuse<I> => FuseFields { inner }
    [I: Clone] Cycle<I> => CycleFields { original, current }
}
