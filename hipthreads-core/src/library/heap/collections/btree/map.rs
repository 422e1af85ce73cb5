//! `BTreeMap`.

use core::borrow::Borrow;
use core::cmp::Ordering;
use core::hash::{Hash, Hasher};
use core::ops::{Bound, RangeBounds};
use std::collections::btree_map::*;

use hipthreads_macros::library;

use super::building;
use crate::library::builtin::{from_mirror, into_mirror, mirror};
use crate::library::heap::collections::iterators::{as_sequence, borrowed_iteration, iterators};
use crate::library::heap::collections::maps::map;
use crate::library::heap::collections::tree::{InOrder, Shape, Tree};
use crate::library::heap::collections::{NONE, real};

#[library(no_capture)]
pub struct Sorted<K, V> {
    pub store: Tree<K, V>,
}

#[library]
impl<K, V> Sorted<K, V> {
    pub fn search<Q: ?Sized + Ord>(&self, key: &Q) -> Result<usize, usize>
    where
        K: Borrow<Q>,
    {
        self.store.find(|other| Ord::cmp(key, <K as Borrow<Q>>::borrow(other)))
    }

    /// How many keys are below this one, with any that is equal if `with_equal`.
    fn rank<Q: ?Sized + Ord>(&self, key: &Q, with_equal: bool) -> u32
    where
        K: Borrow<Q>,
    {
        self.store.count(|other| {
            Ord::cmp(key, <K as Borrow<Q>>::borrow(other)) as i8 > -(with_equal as i8)
        })
    }

    /// `name` is that of the collection, for a panic.
    pub fn range<Q: ?Sized + Ord, R: RangeBounds<Q>>(
        &self,
        range: R,
        name: &str,
    ) -> InOrder<'_, K, V>
    where
        K: Borrow<Q>,
    {
        if !self.store.shape.has_memory() {
            return self.store.walk();
        }
        let (start, end) = (RangeBounds::start_bound(&range), RangeBounds::end_bound(&range));
        let (skips_start, keeps_end) =
            (matches!(start, Bound::Excluded(_)), matches!(end, Bound::Included(_)));
        let (start, end) = (key_of(start), key_of(end));
        if let (Some(start), Some(end)) = (start, end) {
            if skips_start && !keeps_end && *start == *end {
                panic!("range start and end are equal and excluded in {name}");
            }
            assert!(!(*start > *end), "range start is greater than range end in {name}");
        }
        self.store.walk_between(
            start.map_or(0, |key| self.rank(key, skips_start)),
            end.map_or(self.store.pairs.len() as u32, |key| self.rank(key, keeps_end)),
        )
    }
}

#[library]
fn key_of<Q: ?Sized>(bound: Bound<&Q>) -> Option<&Q> {
    match bound {
        Bound::Included(key) | Bound::Excluded(key) => Some(key),
        Bound::Unbounded => None,
    }
}

#[library]
pub fn of_sorted<K: Ord, V, I: Iterator<Item = (K, V)>>(pairs: I) -> BTreeMap<K, V> {
    from_mirror(Sorted { store: building::of_sorted(pairs) })
}

#[library]
fn end_entry<K: real::Ord, V>(
    map: &BTreeMap<K, V>,
    side: usize,
) -> Option<OccupiedEntry<'_, K, V>> {
    let store = &mut mirror(map).store;
    let position = store.end(side)?;
    Some(from_mirror(Occupied { store, position }))
}

#[library(foreign, no_capture)]
enum Entry<'a, K, V> {
    Vacant(VacantEntry<'a, K, V>),
    Occupied(OccupiedEntry<'a, K, V>),
}

map!([K: real::Ord, V] BTreeMap<K, V>, Tree, [K: Ord], [Ord]);

#[library(extension = OrderedMapMethods)]
impl<K: real::Ord, V> BTreeMap<K, V> {
    fn new() -> Self {
        from_mirror(Sorted::<K, V> { store: Tree { pairs: Vec::new(), shape: Shape::empty() } })
    }

    fn insert(&mut self, key: K, value: V) -> Option<V>
    where
        K: Ord,
    {
        match self.entry(key) {
            Entry::Occupied(mut entry) => Some(entry.insert(value)),
            Entry::Vacant(entry) => {
                entry.insert(value);
                None
            }
        }
    }

    fn clear(&mut self) {
        mirror(self).store.take_pairs();
    }

    fn first_key_value(&self) -> Option<(&K, &V)> {
        let store = &mirror(self).store;
        store.end(0).map(|position| (&store.pair(position).0, &store.pair(position).1))
    }

    fn last_key_value(&self) -> Option<(&K, &V)> {
        let store = &mirror(self).store;
        store.end(1).map(|position| (&store.pair(position).0, &store.pair(position).1))
    }

    fn first_entry(&mut self) -> Option<OccupiedEntry<'_, K, V>> {
        end_entry(self, 0)
    }

    fn last_entry(&mut self) -> Option<OccupiedEntry<'_, K, V>> {
        end_entry(self, 1)
    }

    fn pop_first(&mut self) -> Option<(K, V)> {
        Some(end_entry(self, 0)?.remove_entry())
    }

    fn pop_last(&mut self) -> Option<(K, V)> {
        Some(end_entry(self, 1)?.remove_entry())
    }

    fn range<Q: ?Sized + Ord, R: RangeBounds<Q>>(&self, range: R) -> Range<'_, K, V>
    where
        K: Borrow<Q>,
    {
        from_mirror(RangeFields(mirror(self).range::<Q, R>(range, "BTreeMap")))
    }

    fn range_mut<Q: ?Sized + Ord, R: RangeBounds<Q>>(&mut self, range: R) -> RangeMut<'_, K, V>
    where
        K: Borrow<Q>,
    {
        from_mirror(RangeMutFields(mirror(self).range::<Q, R>(range, "BTreeMap")))
    }

    fn retain<F: FnMut(&K, &mut V) -> bool>(&mut self, mut keeps: F) {
        let store = &mut mirror(self).store;
        let mut next = store.end(0).unwrap_or(NONE as usize);
        while next != NONE as usize {
            let (position, pair) = (next, store.pair(next));
            next = store.shape.step(position as u32, 1) as usize;
            if !keeps(&pair.0, &mut pair.1) {
                store.remove_at(position);
                if next == store.pairs.len() {
                    next = position;
                }
            }
        }
    }

    fn append(&mut self, other: &mut Self)
    where
        K: Ord,
    {
        match (self.is_empty(), other.is_empty()) {
            (_, true) => {}
            (true, _) => core::mem::swap(self, other),
            _ => building::append(&mut mirror(self).store, &mut mirror(other).store),
        }
    }

    fn split_off<Q: ?Sized + Ord>(&mut self, key: &Q) -> Self
    where
        K: Borrow<Q>,
    {
        let this = mirror(self);
        let below = this.rank(key, false) as usize;
        // The smaller part moves.
        let above = this.store.pairs.len() - below;
        let (start, count) = if above <= below { (below, above) } else { (0, below) };
        let mut moved =
            Tree { pairs: Vec::with_capacity(count), shape: Shape::balanced_apart(count) };
        for _ in 0..count {
            moved.pairs.push(this.store.remove_at(this.store.shape.select(start as u32) as usize));
        }
        if above > below {
            core::mem::swap(&mut this.store, &mut moved);
        }
        from_mirror(Sorted { store: moved })
    }
}

#[library]
impl<K: Ord, V> FromIterator<(K, V)> for BTreeMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut pairs: Vec<(K, V)> = pairs.into_iter().collect();
        pairs.sort_by(|left, right| Ord::cmp(&left.0, &right.0));
        of_sorted(pairs.into_iter())
    }
}

#[library]
impl<K: Ord, V, const N: usize> From<[(K, V); N]> for BTreeMap<K, V> {
    fn from(pairs: [(K, V); N]) -> Self {
        FromIterator::from_iter(pairs)
    }
}

#[library]
impl<K: real::Ord, V> Default for BTreeMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

#[library]
impl<K: real::Ord + Clone, V: Clone> Clone for BTreeMap<K, V> {
    fn clone(&self) -> Self {
        let pairs = self.iter().map(|(key, value)| (K::clone(key), V::clone(value)));
        from_mirror(Sorted::<K, V> { store: Tree::of_sorted(pairs.collect()) })
    }
}

as_sequence!(BTreeMap<K, V>: K + real::Ord, V);

iterators! {
    Iter<'a, K, V> where [K: 'a, V: 'a]
        = IterFields(InOrder<'a, K, V>) [sorted backwards exact clone] it => (&it.0, &it.1);
    IterMut<'a, K, V> = IterMutFields(InOrder<'a, K, V>) [last backwards exact] it => (&it.0, &mut it.1);
    Keys<'a, K, V> = KeysFields(InOrder<'a, K, V>) [sorted backwards exact clone] it => &it.0;
    Values<'a, K, V> = ValuesFields(InOrder<'a, K, V>) [last backwards exact clone] it => &it.1;
    ValuesMut<'a, K, V> = ValuesMutFields(InOrder<'a, K, V>) [last backwards exact] it => &mut it.1;
    Range<'a, K, V> = RangeFields(InOrder<'a, K, V>) [sorted backwards clone] it => (&it.0, &it.1);
    RangeMut<'a, K, V> = RangeMutFields(InOrder<'a, K, V>) [last backwards] it => (&it.0, &mut it.1);
    IntoIter<K, V> = IntoIterFields(std::vec::IntoIter<(K, V)>) [forwards backwards exact] it => it;
    IntoKeys<K, V> = IntoKeysFields(std::vec::IntoIter<(K, V)>) [sorted backwards exact] it => it.0;
    IntoValues<K, V> = IntoValuesFields(std::vec::IntoIter<(K, V)>) [last backwards exact] it => it.1;
}
