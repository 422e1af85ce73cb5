//! Taking many items out of a `Vec`. Destructors put things right, so a panic loses no item.

use core::ops::{Range, RangeBounds};
use std::vec::{Drain, IntoIter, Splice};

use hipthreads_macros::library;

use super::storage::{move_down, move_up, place, put, set_length};
use crate::library::builtin::{
    self, drop_in_place, from_mirror, mirror, needs_drop, offset, read, slice_from_parts,
    wrapping_add, wrapping_sub,
};
use crate::library::iterator::{Hint, trust};
use crate::library::slice::positions;

/// A vector that has more items at `tail`, beyond its length. They join the others when it is dropped.
#[library(no_capture)]
pub struct Gap<'a, T> {
    vector: &'a mut Vec<T>,
    tail: Range<usize>,
}

destructor! {
    [T] Gap<'_, T>: |this| {
        let (length, count) = (this.vector.len(), wrapping_sub(this.tail.end, this.tail.start));
        if length != this.tail.start {
            move_down(place(this.vector, this.tail.start), place(this.vector, length), count);
        }
        set_length(this.vector, wrapping_add(length, count));
    }
}

#[library]
impl<'a, T> Gap<'a, T> {
    /// The vector gives up the items in `range`.
    fn open(vector: &'a mut Vec<T>, Range { start, end }: Range<usize>) -> Self {
        let tail = end..vector.len();
        set_length(vector, start);
        Gap { vector, tail }
    }

    /// Whether there were enough items.
    fn fill<I: Iterator<Item = T>>(&mut self, items: &mut I) -> bool {
        while self.vector.len() < self.tail.start {
            let Some(item) = items.next() else { return false };
            put(self.vector, item);
        }
        true
    }

    fn widen(&mut self, extra: usize) {
        let Range { start, end } = self.tail;
        self.vector.reserve((end - self.vector.len()).saturating_add(extra));
        move_up(place(self.vector, start), place(self.vector, start + extra), end - start);
        self.tail = start + extra..end + extra;
    }
}

/// Items that it owns, in a block that it does not.
#[library(no_capture)]
pub struct Unread<T> {
    first: *mut T,
    live: Range<usize>,
}

destructor! {
    [T] Unread<T>: |this| { drop_in_place(this.at(this.live.clone())) }
}

#[library]
impl<T> Unread<T> {
    fn at<'a>(&self, Range { start, end }: Range<usize>) -> &'a mut [T] {
        slice_from_parts(offset(self.first, start), wrapping_sub(end, start))
    }
}

#[library(extension = VecRemovals)]
impl<T> Vec<T> {
    fn retain_mut<F: FnMut(&mut T) -> bool>(&mut self, mut keep: F) {
        let mut gap = Gap::open(self, 0..0);
        for index in gap.tail.clone() {
            let item = builtin::deref(place(self, index));
            let is_kept = keep(item);
            gap.tail.start = wrapping_add(index, 1);
            if is_kept { put(self, read(item)) } else { drop_in_place(item) }
        }
    }

    fn retain<F: FnMut(&T) -> bool>(&mut self, mut keep: F) {
        self.retain_mut(|item| keep(item));
    }

    fn dedup_by<F: FnMut(&mut T, &mut T) -> bool>(&mut self, mut same: F) {
        // Meanwhile the vector has the items that were kept so far.
        self.retain_mut(|item| !self.last_mut().is_some_and(|last| same(item, last)));
    }

    fn dedup_by_key<F: FnMut(&mut T) -> K, K: PartialEq>(&mut self, mut key: F) {
        self.dedup_by(|item, last| key(item) == key(last));
    }

    fn dedup(&mut self)
    where
        T: PartialEq,
    {
        self.dedup_by(|item, last| *item == *last);
    }

    fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> Drain<'_, T> {
        let live = positions(&range, self.len());
        let gap = Gap::open(self, live.clone());
        from_mirror(DrainFields { unread: Unread { first: place(self, 0), live }, gap })
    }

    fn splice<R, I>(&mut self, range: R, items: I) -> Splice<'_, I::IntoIter>
    where
        R: RangeBounds<usize>,
        I: IntoIterator<Item = T>,
    {
        from_mirror(SpliceFields { removed: self.drain(range), added: items.into_iter() })
    }
}

#[library(mirrors = Drain<'a, T>, no_capture)]
pub struct DrainFields<'a, T> {
    unread: Unread<T>,
    gap: Gap<'a, T>,
}

#[library(mirrors = IntoIter<T>, no_capture)]
pub struct IntoIterFields<T> {
    unread: Unread<T>,
    /// Empty, and only there to free the block.
    block: Vec<T>,
}

#[library]
impl<T> IntoIterator for Vec<T> {
    fn into_iter(mut self) -> IntoIter<T> {
        let unread = Unread { first: place(&self, 0), live: 0..self.len() };
        set_length(&mut self, 0);
        from_mirror(IntoIterFields { unread, block: self })
    }
}

macro_rules! readers {
    ($($real:ty, $methods:ident, $trust:expr, { $($faster:tt)* } { $($faster_back:tt)* })*) => {$(
        #[library]
        impl<T> Iterator for $real {
            fn next(&mut self) -> Option<T> {
                let unread = &mut mirror(self).unread;
                Some(read(offset(unread.first, unread.live.next()?)))
            }

            fn trust() -> u8 {
                $trust
            }

            fn size_hint(&self) -> Hint {
                mirror(self).unread.live.size_hint()
            }

            $($faster)*
        }

        #[library]
        impl<T> DoubleEndedIterator for $real {
            fn next_back(&mut self) -> Option<T> {
                let unread = &mut mirror(self).unread;
                Some(read(offset(unread.first, unread.live.next_back()?)))
            }

            $($faster_back)*
        }

        #[library]
        impl<T> ExactSizeIterator for $real {}

        #[library(extension = $methods)]
        impl<T> $real {
            fn as_slice(&self) -> &[T] {
                let unread = &mirror(self).unread;
                &*unread.at(unread.live.clone())
            }
        }
    )*};
}

readers! {
    Drain<'_, T>, DrainMethods, trust::LENGTH, {} {}

    IntoIter<T>, VecIntoIterMethods, if needs_drop::<T>() { trust::LENGTH } else { trust::INDEX }, {
        fn nth(&mut self, n: usize) -> Option<T> {
            let unread = &mut mirror(self).unread;
            let start = unread.live.start;
            unread.live.start = wrapping_add(start, n.min(unread.live.len()));
            drop_in_place(unread.at(start..unread.live.start));
            self.next()
        }

        fn last(mut self) -> Option<T> {
            self.next_back()
        }
    } {
        fn nth_back(&mut self, n: usize) -> Option<T> {
            let unread = &mut mirror(self).unread;
            let end = unread.live.end;
            unread.live.end = wrapping_sub(end, n.min(unread.live.len()));
            drop_in_place(unread.at(unread.live.end..end));
            self.next_back()
        }
    }
}

#[library]
impl<T: Clone> Clone for IntoIter<T> {
    fn clone(&self) -> Self {
        self.as_slice().to_vec().into_iter()
    }
}

#[library(mirrors = Splice<'a, I>, no_capture)]
pub struct SpliceFields<'a, I: Iterator + 'a> {
    removed: Drain<'a, I::Item>,
    added: I,
}

// The steps are those of `std`, which shows if an iterator panics.
destructor! {
    [I: Iterator] SpliceFields<'_, I>: |this| {
        this.removed.by_ref().for_each(|_removed| {});
        let gap = &mut mirror(&this.removed).gap;
        if gap.tail.is_empty() {
            gap.tail = 0..0;
            return gap.vector.extend(&mut this.added);
        }
        for round in 0..2 {
            if !gap.fill(&mut this.added) {
                return;
            }
            if round == 0 {
                gap.widen(this.added.size_hint().0);
            }
        }
        let rest: Vec<I::Item> = this.added.by_ref().collect();
        gap.widen(rest.len());
        gap.fill(&mut rest.into_iter());
    }
}

#[library]
impl<I: Iterator> Iterator for Splice<'_, I> {
    fn next(&mut self) -> Option<I::Item> {
        mirror(self).removed.next()
    }

    fn size_hint(&self) -> Hint {
        mirror(self).removed.size_hint()
    }
}

#[library]
impl<I: Iterator> DoubleEndedIterator for Splice<'_, I> {
    fn next_back(&mut self) -> Option<I::Item> {
        mirror(self).removed.next_back()
    }
}

#[library]
impl<I: Iterator> ExactSizeIterator for Splice<'_, I> {}
