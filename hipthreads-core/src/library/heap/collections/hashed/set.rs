//! `HashSet`.

use core::borrow::Borrow;
use core::hash::{BuildHasher, Hash};
use core::iter::Chain;
use std::collections::hash_set::*;
use std::collections::{HashMap, TryReserveError};
use std::hash::RandomState;

use hipthreads_macros::library;

use super::map::{Hashed, Pairs};
use crate::library::builtin::{from_mirror, mirror};
use crate::library::heap::collections::iterators::{borrowed_iteration, iterators};
use crate::library::heap::collections::real;
use crate::library::heap::collections::sets::set;

#[library(no_capture)]
pub struct Set<T: real::Hash + real::Eq, S: real::BuildHasher> {
    pub map: HashMap<T, (), S>,
}

/// Whether an intersection gives the items of the second set, as `std`'s does.
#[library]
fn walks_other(own: usize, other: usize) -> bool {
    other < own
}

#[library]
fn of_items<T: Eq + Hash, S: BuildHasher + Default, I: Iterator<Item = T>>(
    items: I,
) -> HashSet<T, S> {
    from_mirror(Set::<T, S> { map: items.map(|item| (item, ())).collect() })
}

#[library]
impl<T: Eq + Hash, S: BuildHasher + Default> FromIterator<T> for HashSet<T, S> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        of_items(items.into_iter())
    }
}

set!(
    [T: real::Hash + real::Eq, S: real::BuildHasher] HashSet<T, S>,
    [T: Hash + Eq, S: BuildHasher], [Hash + Eq], [S: Default,], [T, S] Hashed<T, (), S>
);

#[library(extension = NewMethods)]
impl<T: real::Hash + real::Eq> HashSet<T> {
    fn new() -> Self {
        Default::default()
    }

    fn with_capacity(capacity: usize) -> Self {
        Self::with_capacity_and_hasher(capacity, RandomState::new())
    }
}

#[library(extension = TableMethods)]
impl<T: real::Hash + real::Eq, S: real::BuildHasher> HashSet<T, S> {
    fn with_hasher(hasher: S) -> Self {
        from_mirror(Set::<T, S> { map: HashMap::with_hasher(hasher) })
    }

    fn with_capacity_and_hasher(capacity: usize, hasher: S) -> Self {
        from_mirror(Set::<T, S> { map: HashMap::with_capacity_and_hasher(capacity, hasher) })
    }

    fn hasher(&self) -> &S {
        mirror(self).map.hasher()
    }

    fn capacity(&self) -> usize {
        mirror(self).map.capacity()
    }

    fn reserve(&mut self, additional: usize) {
        mirror(self).map.reserve(additional);
    }

    fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        mirror(self).map.try_reserve(additional)
    }

    fn shrink_to(&mut self, least: usize) {
        mirror(self).map.shrink_to(least);
    }

    fn shrink_to_fit(&mut self) {
        self.shrink_to(0);
    }

    fn drain(&mut self) -> Drain<'_, T> {
        from_mirror(DrainFields(mirror(&mirror(self).map).store.unindexed().drain(..)))
    }

    fn union<'a>(&'a self, other: &'a Self) -> Union<'a, T, S>
    where
        T: Hash + Eq,
        S: BuildHasher,
    {
        let (larger, smaller) =
            if self.len() >= other.len() { (self, other) } else { (other, self) };
        from_mirror(UnionFields(larger.iter().chain(smaller.difference(larger))))
    }

    fn symmetric_difference<'a>(&'a self, other: &'a Self) -> SymmetricDifference<'a, T, S>
    where
        T: Hash + Eq,
        S: BuildHasher,
    {
        from_mirror(SymmetricFields(self.difference(other).chain(other.difference(self))))
    }
}

#[library]
impl<T: real::Hash + real::Eq + Clone, S: real::BuildHasher + Clone> Clone for HashSet<T, S> {
    fn clone(&self) -> Self {
        from_mirror(Set { map: mirror(self).map.clone() })
    }
}

#[library]
impl<T: Hash + Eq, S: BuildHasher> PartialEq for HashSet<T, S> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.is_subset(other)
    }
}

#[library]
impl<T: Hash + Eq, const N: usize> From<[T; N]> for HashSet<T> {
    fn from(items: [T; N]) -> Self {
        FromIterator::from_iter(items)
    }
}

iterators! {
    Iter<'a, T> = IterFields(Pairs<'a, T, ()>) [forwards exact clone] it => &it.0;
    IntoIter<T> = IntoIterFields(std::vec::IntoIter<(T, ())>) [forwards exact] it => it.0;
    Drain<'a, T> = DrainFields(std::vec::Drain<'a, (T, ())>) [forwards exact] it => it.0;
    Difference<'a, T, S> where [T: Hash + Eq, S: BuildHasher]
        = DifferenceFields(Sieve<'a, T, S>) [forwards clone] it => it;
    Intersection<'a, T, S> where [T: Hash + Eq, S: BuildHasher]
        = IntersectionFields(Sieve<'a, T, S>) [forwards clone] it => it;
    Union<'a, T, S> where [T: Hash + Eq, S: BuildHasher]
        = UnionFields(Chain<Iter<'a, T>, Difference<'a, T, S>>) [forwards clone] it => it;
    SymmetricDifference<'a, T, S> where [T: Hash + Eq, S: BuildHasher]
        = SymmetricFields(Chain<Difference<'a, T, S>, Difference<'a, T, S>>) [forwards clone] it => it;
}
