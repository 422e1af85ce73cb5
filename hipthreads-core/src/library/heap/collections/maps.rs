//! What `HashMap` and `BTreeMap` have in common.
//!
//! A map's mirror has `search`, which gives a key's position or else the place where it would go,
//! and a `store` with `pairs`, `pair`, `insert_at`, `remove_at`, `walk` and `take_pairs`. Each map has
//! its own `insert`, as those of `std` drop a spare key at different times.

/// Takes a map with its generics, its store, the bounds that a search needs, and those of a borrowed key.
macro_rules! map {
    ([$($generics:tt)*] $map:ty, $store:ident, [$($searches:tt)*], [$($key:tt)*]) => {
        #[library(extension = MapMethods)]
        impl<$($generics)*> $map {
            fn len(&self) -> usize {
                mirror(self).store.pairs.len()
            }

            fn is_empty(&self) -> bool {
                self.len() == 0
            }

            fn get<Q: ?Sized + $($key)*>(&self, key: &Q) -> Option<&V>
            where K: Borrow<Q>, $($searches)* {
                Some(self.get_key_value(key)?.1)
            }

            fn get_mut<Q: ?Sized + $($key)*>(&mut self, key: &Q) -> Option<&mut V>
            where K: Borrow<Q>, $($searches)* {
                let this = mirror(self);
                Some(&mut this.store.pair(this.search(key).ok()?).1)
            }

            fn get_key_value<Q: ?Sized + $($key)*>(&self, key: &Q) -> Option<(&K, &V)>
            where K: Borrow<Q>, $($searches)* {
                let this = mirror(self);
                let pair = this.store.pair(this.search(key).ok()?);
                Some((&pair.0, &pair.1))
            }

            fn contains_key<Q: ?Sized + $($key)*>(&self, key: &Q) -> bool
            where K: Borrow<Q>, $($searches)* {
                mirror(self).search(key).is_ok()
            }

            fn remove_entry<Q: ?Sized + $($key)*>(&mut self, key: &Q) -> Option<(K, V)>
            where K: Borrow<Q>, $($searches)* {
                let this = mirror(self);
                let position = this.search(key).ok()?;
                Some(this.store.remove_at(position))
            }

            fn remove<Q: ?Sized + $($key)*>(&mut self, key: &Q) -> Option<V>
            where K: Borrow<Q>, $($searches)* {
                Some(self.remove_entry(key)?.1)
            }

            fn entry(&mut self, key: K) -> Entry<'_, K, V> where $($searches)* {
                let this = mirror(self);
                match this.search::<K>(&key) {
                    Ok(position) => Entry::Occupied(from_mirror(Occupied { store: &mut this.store, position })),
                    Err(place) => Entry::Vacant(from_mirror(Vacant { store: &mut this.store, place, key })),
                }
            }

            fn iter(&self) -> Iter<'_, K, V> {
                from_mirror(IterFields(mirror(self).store.walk()))
            }

            fn iter_mut(&mut self) -> IterMut<'_, K, V> {
                from_mirror(IterMutFields(mirror(self).store.walk()))
            }

            fn keys(&self) -> Keys<'_, K, V> {
                from_mirror(KeysFields(mirror(self).store.walk()))
            }

            fn values(&self) -> Values<'_, K, V> {
                from_mirror(ValuesFields(mirror(self).store.walk()))
            }

            fn values_mut(&mut self) -> ValuesMut<'_, K, V> {
                from_mirror(ValuesMutFields(mirror(self).store.walk()))
            }

            fn into_keys(self) -> IntoKeys<K, V> {
                from_mirror(IntoKeysFields(into_mirror(self.into_iter()).0))
            }

            fn into_values(self) -> IntoValues<K, V> {
                from_mirror(IntoValuesFields(into_mirror(self.into_iter()).0))
            }
        }

        #[library]
        impl<$($generics)*> IntoIterator for $map {
            fn into_iter(self) -> IntoIter<K, V> {
                from_mirror(IntoIterFields(mirror(&self).store.take_pairs().into_iter()))
            }
        }

        borrowed_iteration! {
            [$($generics)*] &'a $map: iter;
            [$($generics)*] &'a mut $map: iter_mut;
        }

        #[library]
        impl<$($generics)*, Q: ?Sized + $($key)*> Index<&Q> for $map where K: Borrow<Q>, $($searches)* {
            fn index(&self, key: &Q) -> &V {
                self.get(key).expect("no entry found for key")
            }
        }

        #[library]
        impl<$($generics)*> Extend<(K, V)> for $map where $($searches)* {
            fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, pairs: I) {
                pairs.into_iter().for_each(|(key, value)| {
                    self.insert(key, value);
                });
            }
        }

        #[library]
        impl<'a, $($generics)*> Extend<(&'a K, &'a V)> for $map where K: Copy, V: Copy, $($searches)* {
            fn extend<I: IntoIterator<Item = (&'a K, &'a V)>>(&mut self, pairs: I) {
                <Self as Extend<(K, V)>>::extend(self, pairs.into_iter().map(|pair| (*pair.0, *pair.1)));
            }
        }

        #[library(mirrors = OccupiedEntry<'a, K, V>, no_capture)]
        pub struct Occupied<'a, K, V> {
            store: &'a mut $store<K, V>,
            position: usize,
        }

        #[library(mirrors = VacantEntry<'a, K, V>, no_capture)]
        pub struct Vacant<'a, K, V> {
            store: &'a mut $store<K, V>,
            place: usize,
            key: K,
        }

        #[library(extension = OccupiedMethods)]
        impl<'a, K, V> OccupiedEntry<'a, K, V> {
            fn key(&self) -> &K {
                &mirror(self).store.pair(mirror(self).position).0
            }

            fn get(&self) -> &V {
                &mirror(self).store.pair(mirror(self).position).1
            }

            fn get_mut(&mut self) -> &mut V {
                &mut mirror(self).store.pair(mirror(self).position).1
            }

            fn into_mut(mut self) -> &'a mut V {
                self.get_mut()
            }

            fn insert(&mut self, value: V) -> V {
                core::mem::replace(self.get_mut(), value)
            }

            fn remove_entry(self) -> (K, V) {
                let this = into_mirror(self);
                this.store.remove_at(this.position)
            }

            fn remove(self) -> V {
                self.remove_entry().1
            }
        }

        #[library(extension = VacantMethods)]
        impl<'a, K, V> VacantEntry<'a, K, V> {
            fn key(&self) -> &K {
                &mirror(self).key
            }

            fn into_key(self) -> K {
                into_mirror(self).key
            }

            fn insert_entry(self, value: V) -> OccupiedEntry<'a, K, V> {
                let Vacant { store, place, key } = into_mirror(self);
                let position = store.pairs.len();
                store.insert_at(place, (key, value));
                from_mirror(Occupied { store, position })
            }

            fn insert(self, value: V) -> &'a mut V {
                self.insert_entry(value).into_mut()
            }
        }

        #[library(extension = EntryMethods)]
        impl<'a, K, V> Entry<'a, K, V> {
            fn or_insert_with_key<F: FnOnce(&K) -> V>(self, make: F) -> &'a mut V {
                match self {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let value = make(entry.key());
                        entry.insert(value)
                    }
                }
            }

            fn or_insert_with<F: FnOnce() -> V>(self, make: F) -> &'a mut V {
                self.or_insert_with_key(move |_| make())
            }

            fn or_insert(self, value: V) -> &'a mut V {
                self.or_insert_with_key(move |_| value)
            }

            fn or_default(self) -> &'a mut V where V: Default {
                self.or_insert_with_key(|_| V::default())
            }

            fn insert_entry(self, value: V) -> OccupiedEntry<'a, K, V> {
                match self {
                    Entry::Occupied(mut entry) => {
                        entry.insert(value);
                        entry
                    }
                    Entry::Vacant(entry) => entry.insert_entry(value),
                }
            }

            fn and_modify<F: FnOnce(&mut V)>(mut self, change: F) -> Self {
                if let Entry::Occupied(entry) = &mut self {
                    change(entry.get_mut());
                }
                self
            }

            fn key(&self) -> &K {
                match self {
                    Entry::Occupied(entry) => entry.key(),
                    Entry::Vacant(entry) => entry.key(),
                }
            }
        }
    };
}
pub(super) use map;
