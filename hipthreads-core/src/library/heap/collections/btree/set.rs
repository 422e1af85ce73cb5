//! `BTreeSet`.

use core::borrow::Borrow;
use core::cmp::Ordering;
use core::hash::{Hash, Hasher};
use core::iter::Peekable;
use core::ops::RangeBounds;
use std::collections::BTreeMap;
use std::collections::btree_set::*;

use hipthreads_macros::library;

use super::map::{Sorted, of_sorted};
use crate::library::builtin::{from_mirror, mirror};
use crate::library::heap::collections::iterators::{as_sequence, borrowed_iteration, iterators};
use crate::library::heap::collections::real;
use crate::library::heap::collections::sets::set;
use crate::library::heap::collections::tree::InOrder;

#[library(no_capture)]
pub struct Set<T: real::Ord> {
    pub map: BTreeMap<T, ()>,
}

/// Whether an intersection gives the items of the second set, as `std`'s does.
#[library]
fn walks_other(own: usize, other: usize) -> bool {
    other <= own / 16
}

/// The items are in order. Of equal ones the last stays.
#[library]
fn of_items<T: Ord, I: Iterator<Item = T>>(items: I) -> BTreeSet<T> {
    from_mirror(Set { map: of_sorted(items.map(|item| (item, ()))) })
}

set!([T: real::Ord] BTreeSet<T>, [T: Ord], [Ord], [], [T] Sorted<T, ()>);

#[library(extension = OrderedSetMethods)]
impl<T: real::Ord> BTreeSet<T> {
    fn new() -> Self {
        Default::default()
    }

    fn first(&self) -> Option<&T> {
        Some(mirror(self).map.first_key_value()?.0)
    }

    fn last(&self) -> Option<&T> {
        Some(mirror(self).map.last_key_value()?.0)
    }

    fn pop_first(&mut self) -> Option<T> {
        Some(mirror(self).map.pop_first()?.0)
    }

    fn pop_last(&mut self) -> Option<T> {
        Some(mirror(self).map.pop_last()?.0)
    }

    fn range<Q: ?Sized + Ord, R: RangeBounds<Q>>(&self, range: R) -> Range<'_, T>
    where
        T: Borrow<Q>,
    {
        from_mirror(RangeFields(mirror(&mirror(self).map).range::<Q, R>(range, "BTreeSet")))
    }

    fn append(&mut self, other: &mut Self)
    where
        T: Ord,
    {
        mirror(self).map.append(&mut mirror(other).map);
    }

    fn split_off<Q: ?Sized + Ord>(&mut self, item: &Q) -> Self
    where
        T: Borrow<Q>,
    {
        from_mirror(Set { map: mirror(self).map.split_off(item) })
    }

    fn union<'a>(&'a self, other: &'a Self) -> Union<'a, T> {
        from_mirror(UnionFields(Merge::of(self.iter(), other.iter(), true)))
    }

    fn symmetric_difference<'a>(&'a self, other: &'a Self) -> SymmetricDifference<'a, T> {
        from_mirror(SymmetricFields(Merge::of(self.iter(), other.iter(), false)))
    }
}

/// The items of two sets in order, with or without those that both have.
#[library(no_capture)]
pub struct Merge<'a, T> {
    left: Peekable<Iter<'a, T>>,
    right: Peekable<Iter<'a, T>>,
    gives_shared: bool,
}

#[library]
impl<'a, T> Merge<'a, T> {
    fn of(left: Iter<'a, T>, right: Iter<'a, T>, gives_shared: bool) -> Self {
        Merge { left: left.peekable(), right: right.peekable(), gives_shared }
    }

    fn next(&mut self) -> Option<&'a T>
    where
        T: Ord,
    {
        loop {
            let order = match (self.left.peek(), self.right.peek()) {
                (Some(left), Some(right)) => Ord::cmp(*left, *right),
                (_, None) => Ordering::Less,
                _ => Ordering::Greater,
            };
            let right = if order.is_ge() { self.right.next() } else { None };
            let item = if order.is_le() { self.left.next() } else { right };
            if order.is_ne() || self.gives_shared {
                return item;
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (left, right) = (self.left.size_hint().0, self.right.size_hint().0);
        (if self.gives_shared { left.max(right) } else { 0 }, Some(left + right))
    }
}

#[library]
impl<T: Ord> FromIterator<T> for BTreeSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items: Vec<T> = items.into_iter().collect();
        items.sort();
        of_items(items.into_iter())
    }
}

#[library]
impl<T: Ord, const N: usize> From<[T; N]> for BTreeSet<T> {
    fn from(items: [T; N]) -> Self {
        FromIterator::from_iter(items)
    }
}

#[library]
impl<T: real::Ord + Clone> Clone for BTreeSet<T> {
    fn clone(&self) -> Self {
        from_mirror(Set { map: mirror(self).map.clone() })
    }
}

as_sequence!(BTreeSet<T>: T + real::Ord);

iterators! {
    Iter<'a, T> = IterFields(InOrder<'a, T, ()>) [sorted backwards exact clone] it => &it.0;
    Range<'a, T> = RangeFields(InOrder<'a, T, ()>) [sorted backwards clone] it => &it.0;
    IntoIter<T> = IntoIterFields(std::vec::IntoIter<(T, ())>) [forwards backwards exact] it => it.0;
    Difference<'a, T> where [T: Ord] = DifferenceFields(Sieve<'a, T>) [forwards clone] it => it;
    Intersection<'a, T> where [T: Ord] = IntersectionFields(Sieve<'a, T>) [forwards clone] it => it;
    Union<'a, T> where [T: Ord] = UnionFields(Merge<'a, T>) [forwards clone] it => it;
    SymmetricDifference<'a, T> where [T: Ord] = SymmetricFields(Merge<'a, T>) [forwards clone] it => it;
}
