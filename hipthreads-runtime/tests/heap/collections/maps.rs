//! The maps and the sets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, btree_map, hash_map};
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Bound;

use hipthreads::prelude::*;

use super::{Item, Trace, id};

/// Gives keys so few hashes that they collide.
#[device]
#[derive(Default, DeviceType)]
struct Weak(u64);

#[device]
impl Hasher for Weak {
    fn finish(&self) -> u64 {
        self.0 % 11
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes[0] as u64;
    }
}

#[device]
fn ids(pair: Option<(&Item, &Item)>) -> Option<(u64, u64)> {
    pair.map(|(key, value)| (key.id(), value.id()))
}

/// Declares the steps that both kinds of map and set can take.
macro_rules! steps {
    ($map_step:ident $set_step:ident, $module:ident, $map:ty, $set:ty) => {
        #[device]
        fn $map_step<'a>(trace: &'a Trace, map: &mut $map, other: &mut $map) {
            let (key, count) = (trace.key(), trace.below(24));
            let pairs = (0..count).map(|_| (trace.item(), trace.item()));
            let mut taken = None;
            match trace.below(20) {
                0..=3 => taken = map.insert(trace.item(), trace.item()),
                4 | 5 => taken = map.remove(&key),
                6 => trace.see(map.remove_entry(&key).map(|it| (it.0.id(), it.1.id()))),
                7 => trace.see(map.entry(trace.item()).or_insert(trace.item()).id()),
                8 => {
                    let entry = map.entry(trace.item()).and_modify(|it| it.key += 1);
                    trace.see(entry.key().id());
                    entry.or_insert_with(|| trace.item()).key /= 2;
                }
                9 | 10 => match (map.entry(trace.item()), count % 3) {
                    ($module::Entry::Occupied(entry), 0) => taken = Some(entry.remove()),
                    ($module::Entry::Occupied(mut entry), _) => {
                        trace.see((entry.key().id(), entry.get().id()));
                        taken = Some(entry.insert(trace.item()));
                        entry.into_mut().key = 1;
                    }
                    ($module::Entry::Vacant(entry), 0) => taken = Some(entry.into_key()),
                    ($module::Entry::Vacant(entry), _) => entry.insert(trace.item()).key = 2,
                },
                11 => map.extend(pairs),
                12 => *other = pairs.collect(),
                13 => *other = trace.cloning(map.len(), || map.clone()),
                14 => map.retain(|_, value| value.passes()),
                15 => {
                    map.values_mut().for_each(|it| it.key /= 2);
                    for (key, value) in &mut *map {
                        value.key ^= key.key & 3;
                    }
                    map.get_mut(&key).into_iter().for_each(|it| it.key = 7);
                }
                16 => std::mem::take(other).into_iter().for_each(|it| trace.count(it.1.id())),
                17 => std::mem::take(other).into_keys().for_each(|it| trace.count(it.id())),
                18 => std::mem::take(other).into_values().for_each(|it| trace.count(it.id())),
                _ if count == 0 => map.clear(),
                _ => trace.see(map.contains_key(&key).then(|| map[&key].id())),
            }
            trace.see((id(taken.as_ref()), id(map.get(&key)), ids(map.get_key_value(&key))));
            trace.see((*map == *other, map.len(), other.is_empty(), map.keys().len()));
            for (key, value) in &*map {
                trace.count(key.id() << 24 ^ value.id());
            }
            other.keys().chain(other.values().clone()).for_each(|it| trace.count(it.id()));
        }

        #[device]
        fn $set_step<'a>(trace: &'a Trace, set: &mut $set, other: &mut $set) {
            let (key, count) = (trace.key(), trace.below(24));
            let items = (0..count).map(|_| trace.item());
            let mut taken = None;
            match trace.below(12) {
                0..=2 => trace.see(set.insert(trace.item())),
                3 => trace.see(set.remove(&key)),
                4 => taken = set.take(&key),
                5 => taken = set.replace(trace.item()),
                6 => set.extend(items),
                7 => *other = items.collect(),
                8 => *other = trace.cloning(set.len(), || set.clone()),
                9 => set.retain(|it| it.passes()),
                10 => std::mem::take(other).into_iter().for_each(|it| trace.count(it.id())),
                _ if count < 4 => set.clear(),
                _ => {}
            }
            trace.see((id(taken.as_ref()), id(set.get(&key)), set.contains(&key), set.len()));
            trace.see([
                set.is_subset(other),
                set.is_superset(other),
                set.is_disjoint(other),
                set == other,
            ]);
            let some = set.iter().chain(set.union(other)).chain(set.difference(other));
            some.chain(set.symmetric_difference(other)).for_each(|it| trace.count(it.id()));
            set.intersection(other).for_each(|it| trace.count(it.key as u64));
        }
    };
}

type Tree<'a> = BTreeMap<Item<'a>, Item<'a>>;
type Table<'a> = HashMap<Item<'a>, Item<'a>>;
type WeakSet<'a> = HashSet<Item<'a>, BuildHasherDefault<Weak>>;

steps!(tree_step tree_set_step, btree_map, Tree<'a>, BTreeSet<Item<'a>>);
steps!(table_step table_set_step, hash_map, Table<'a>, WeakSet<'a>);

#[device]
fn bound(trace: &Trace, key: u32) -> Bound<u32> {
    [Bound::Included(key), Bound::Excluded(key), Bound::Unbounded][trace.below(3)]
}

#[device]
pub fn ordered(trace: &Trace, steps: u32) {
    let (mut map, mut other) = (Tree::new(), Tree::new());
    let (mut set, mut other_set) = (BTreeSet::new(), BTreeSet::new());
    for _ in 0..steps {
        let key = trace.key();
        let range = (bound(trace, key), bound(trace, key + 1 + trace.key() / 4));
        match trace.below(26) {
            0..=9 => tree_step(trace, &mut map, &mut other),
            10..=14 => tree_set_step(trace, &mut set, &mut other_set),
            15 => trace.see((map.pop_first().map(|it| it.0.id()), id(set.pop_last().as_ref()))),
            16 => trace.see((map.pop_last().map(|it| it.1.id()), id(set.pop_first().as_ref()))),
            17 => trace.see(map.first_entry().map(|it| it.remove_entry().0.id())),
            18 => (other, other_set) = (map.split_off(&key), set.split_off(&key)),
            19 => {
                map.append(&mut other);
                set.append(&mut other_set);
            }
            20 => map.range_mut(range).rev().for_each(|(key, value)| value.key = key.key),
            21 => {
                let mut pairs = std::mem::take(&mut other).into_iter();
                trace.see((pairs.len(), pairs.next_back().map(|it| it.0.id())));
            }
            22 => trace.see((map.cmp(&other), map < other, set.cmp(&other_set), &map, &set)),
            23 if key % 2 == 0 => {
                trace.see(id(std::mem::take(&mut other).into_keys().max().as_ref()))
            }
            23 => trace.see(id(std::mem::take(&mut other).into_values().last().as_ref())),
            24 => other_set = if key % 2 == 0 { &set - &other_set } else { &set & &other_set },
            _ => trace.see((id(map.keys().max()), id(set.iter().min()), id(map.values().last()))),
        }
        trace.see([ids(map.first_key_value()), ids(map.last_key_value())]);
        trace.see([id(set.first()), id(set.last()), id(set.range(..key).next_back())]);
        let mut pairs = map.range(range);
        while let Some(pair) = if trace.below(2) == 0 { pairs.next() } else { pairs.next_back() } {
            trace.see(pair.0.id());
        }
    }
}

#[device]
pub fn hashed(trace: &Trace, steps: u32) {
    let (mut map, mut other) = (Table::new(), Table::with_capacity(5));
    let (mut set, mut other_set) =
        (WeakSet::default(), WeakSet::with_hasher(BuildHasherDefault::new()));
    for _ in 0..steps {
        let count = trace.below(40);
        match trace.below(40) {
            0..=22 => table_step(trace, &mut map, &mut other),
            23..=35 => table_set_step(trace, &mut set, &mut other_set),
            36 => trace.see((map.drain().len(), other_set.drain().count())),
            37 => {
                map.shrink_to_fit();
                set.shrink_to(count);
            }
            _ => {
                map.reserve(count);
                assert!(map.capacity() >= map.len() + count && set.try_reserve(count).is_ok());
            }
        }
    }
}

/// Such a map has only one order.
#[device]
pub fn with_one_key(trace: &Trace, steps: u32) {
    let mut map = Table::new();
    for _ in 0..steps {
        map.insert(trace.with_key(0), trace.item());
    }
    map.into_keys().for_each(|key| trace.see(key.id()));
    let lone = || Table::from([(trace.item(), trace.item())]).into_values();
    trace.see((lone().count(), lone().fold(0, |_, value| value.id())));
}
