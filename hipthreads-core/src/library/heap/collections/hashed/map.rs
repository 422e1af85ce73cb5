//! `HashMap`.

use core::borrow::Borrow;
use core::hash::{BuildHasher, Hash};
use std::collections::TryReserveError;
use std::collections::hash_map::*;

use hipthreads_macros::library;

use crate::library::builtin::{from_mirror, into_mirror, mirror};
use crate::library::heap::collections::chains::{Table, shortened};
use crate::library::heap::collections::iterators::{borrowed_iteration, iterators};
use crate::library::heap::collections::maps::map;
use crate::library::heap::collections::real;

#[library(no_capture)]
pub struct Hashed<K, V, S> {
    pub hasher: S,
    pub store: Table<K, V>,
}

#[library]
impl<K, V, S> Hashed<K, V, S> {
    pub fn search<Q: ?Sized + Hash + Eq>(&self, key: &Q) -> Result<usize, usize>
    where
        K: Borrow<Q>,
        S: BuildHasher,
    {
        let hash = shortened(BuildHasher::table_hash(&self.hasher, key));
        self.store.find(hash, |other| *key == *<K as Borrow<Q>>::borrow(other)).ok_or(hash as usize)
    }
}

#[library(foreign, no_capture)]
enum Entry<'a, K, V> {
    Occupied(OccupiedEntry<'a, K, V>),
    Vacant(VacantEntry<'a, K, V>),
}

map!(
    [K: real::Hash + real::Eq, V, S: real::BuildHasher] HashMap<K, V, S>, Table,
    [K: Hash + Eq, S: BuildHasher], [Hash + Eq]
);

#[library(extension = NewMethods)]
impl<K: real::Hash + real::Eq, V> HashMap<K, V> {
    fn new() -> Self {
        Default::default()
    }

    fn with_capacity(capacity: usize) -> Self {
        Self::with_capacity_and_hasher(capacity, RandomState::new())
    }
}

#[library(extension = TableMethods)]
impl<K: real::Hash + real::Eq, V, S: real::BuildHasher> HashMap<K, V, S> {
    fn with_hasher(hasher: S) -> Self {
        from_mirror(Hashed::<K, V, S> {
            hasher,
            store: Table { pairs: Vec::new(), index: Vec::new() },
        })
    }

    fn with_capacity_and_hasher(capacity: usize, hasher: S) -> Self {
        let mut map = Self::with_hasher(hasher);
        map.reserve(capacity);
        map
    }

    fn hasher(&self) -> &S {
        &mirror(self).hasher
    }

    fn capacity(&self) -> usize {
        mirror(self).store.capacity()
    }

    fn reserve(&mut self, additional: usize) {
        mirror(self).store.reserve(additional);
    }

    fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        mirror(self).store.try_reserve(additional)
    }

    fn shrink_to(&mut self, least: usize) {
        mirror(self).store.shrink_to(least);
    }

    fn shrink_to_fit(&mut self) {
        self.shrink_to(0);
    }

    fn insert(&mut self, key: K, value: V) -> Option<V>
    where
        K: Hash + Eq,
        S: BuildHasher,
    {
        let this = mirror(self);
        match this.search::<K>(&key) {
            Ok(position) => Some(core::mem::replace(&mut this.store.pair(position).1, value)),
            Err(place) => {
                this.store.insert_at(place, (key, value));
                None
            }
        }
    }

    fn clear(&mut self) {
        mirror(self).store.unindexed().clear();
    }

    fn drain(&mut self) -> Drain<'_, K, V> {
        from_mirror(DrainFields(mirror(self).store.unindexed().drain(..)))
    }

    fn retain<F: FnMut(&K, &mut V) -> bool>(&mut self, mut keeps: F) {
        let store = &mut mirror(self).store;
        for position in (0..store.pairs.len()).rev() {
            let pair = store.pair(position);
            if !keeps(&pair.0, &mut pair.1) {
                store.remove_at(position);
            }
        }
    }
}

#[library]
impl<K: real::Hash + real::Eq, V, S: real::BuildHasher + Default> Default for HashMap<K, V, S> {
    fn default() -> Self {
        Self::with_hasher(S::default())
    }
}

#[library]
impl<K, V: Clone, S: real::BuildHasher + Clone> Clone for HashMap<K, V, S>
where
    K: real::Hash + real::Eq + Clone,
{
    fn clone(&self) -> Self {
        from_mirror(Hashed { hasher: S::clone(self.hasher()), store: mirror(self).store.clone() })
    }
}

#[library]
impl<K: Hash + Eq, V: PartialEq, S: BuildHasher> PartialEq for HashMap<K, V, S> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self.iter().all(|(key, value)| other.get::<K>(key).is_some_and(|it| *value == *it))
    }
}

#[library]
impl<K: Hash + Eq, V, S: BuildHasher + Default> FromIterator<(K, V)> for HashMap<K, V, S> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut map = Self::with_hasher(S::default());
        <Self as Extend<(K, V)>>::extend(&mut map, pairs);
        map
    }
}

#[library]
impl<K: Hash + Eq, V, const N: usize> From<[(K, V); N]> for HashMap<K, V> {
    fn from(pairs: [(K, V); N]) -> Self {
        FromIterator::from_iter(pairs)
    }
}

pub type Pairs<'a, K, V> = core::slice::IterMut<'a, (K, V)>;

iterators! {
    Iter<'a, K, V> = IterFields(Pairs<'a, K, V>) [forwards exact clone] it => (&it.0, &it.1);
    IterMut<'a, K, V> = IterMutFields(Pairs<'a, K, V>) [forwards exact] it => (&it.0, &mut it.1);
    Keys<'a, K, V> = KeysFields(Pairs<'a, K, V>) [forwards exact clone] it => &it.0;
    Values<'a, K, V> = ValuesFields(Pairs<'a, K, V>) [forwards exact clone] it => &it.1;
    ValuesMut<'a, K, V> = ValuesMutFields(Pairs<'a, K, V>) [forwards exact] it => &mut it.1;
    IntoIter<K, V> = IntoIterFields(std::vec::IntoIter<(K, V)>) [forwards exact] it => it;
    IntoKeys<K, V> = IntoKeysFields(std::vec::IntoIter<(K, V)>) [halving exact] it => it.0;
    IntoValues<K, V> = IntoValuesFields(std::vec::IntoIter<(K, V)>) [halving exact] it => it.1;
    Drain<'a, K, V> = DrainFields(std::vec::Drain<'a, (K, V)>) [forwards exact] it => it;
}
