//! Each collection as a device type, and its conversion to and from its mirror.

use core::mem::ManuallyDrop;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};

use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, TypeRef};

use super::MOST_PAIRS;
use super::binary_heap::Heap;
use super::btree::{self, map::Sorted};
use super::chains::{Table, fill, link, shortened};
use super::deque::Queue;
use super::hashed::{self, map::Hashed};
use super::real::{BuildHasher, Hash};
use super::tree::Shape;
use crate::bridge::{Decoder, DeviceType, Encoder, Mirror, Mirrored};
use crate::library::hash::table_hash_on_host;

/// The first closure makes a value with the mirror's layout. The second takes the type after `as`, which
/// has it too, but no destructor to keep a message's copy from being freed.
macro_rules! collections {
    ($(
        [$($generics:tt)*] $real:ty => $mirror:ty as $decoded:ty, is_stable: $is_stable:literal,
        |$this:ident| $encoded:expr, |$fields:ident| $built:expr;
    )*) => {$(
        impl<$($generics)*> Mirrored for $real {
            type Mirror = $mirror;
        }

        impl<$($generics)*> Mirror for $mirror {
            type Real = $real;
        }

        // SAFETY: it is described as its mirror, and converted through types of that layout.
        unsafe impl<$($generics)*> DeviceType for $real {
            const __LAYOUT: Layout = <$decoded>::__LAYOUT;

            fn __describe(describer: &mut Describer) -> TypeRef {
                <$mirror>::__describe(describer)
            }

            fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
                let $this = self;
                $encoded.__encode(encoder, at);
            }

            unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
                if !$is_stable {
                    decoder.never_keep();
                }
                // SAFETY: the caller vouches for the bytes.
                let $fields = unsafe { <$decoded>::__decode(decoder, at) };
                $built
            }

            crate::__sized_referent!();
        }
    )*};
}

collections! {
    [T: DeviceType] VecDeque<T> => Queue<T> as (Vec<T>, usize), is_stable: true,
    |deque| (Vec::from_iter(deque.iter().map(copy)), 0usize),
    |queue| VecDeque::from(queue.0);

    [T: DeviceType + Ord] BinaryHeap<T> => Heap<T> as Heap<T>, is_stable: true,
    |heap| Heap { items: heap.iter().map(copy).collect() },
    |heap| {
        // Items that are in a heap's order keep it.
        let mut real = ManuallyDrop::new(BinaryHeap::new());
        real.extend(heap.items);
        ManuallyDrop::into_inner(real)
    };

    [K: DeviceType + Ord, V: DeviceType] BTreeMap<K, V> => Sorted<K, V> as (Vec<(K, V)>, Shape), is_stable: true,
    |map| balanced(map.iter()),
    |tree| build(BTreeMap::new(), tree.1.sorted(tree.0), BTreeMap::contains_key, BTreeMap::insert);

    [T: DeviceType + Ord] BTreeSet<T> => btree::set::Set<T> as (Vec<(T, ())>, Shape), is_stable: true,
    |set| balanced(set.iter().map(|item| (item, &()))),
    |tree| build(BTreeSet::new(), tree.1.sorted(tree.0), BTreeSet::contains, |set, it, ()| set.insert(it));

    [K: DeviceType + Hash + Eq, V: DeviceType, S: DeviceType + BuildHasher]
    HashMap<K, V, S> => Hashed<K, V, S> as Hashed<K, V, S>, is_stable: false,
    |map| indexed(map.hasher(), map.iter()),
    |map| build(HashMap::with_hasher(map.hasher), map.store.pairs, HashMap::contains_key, HashMap::insert);

    [T: DeviceType + Hash + Eq, S: DeviceType + BuildHasher]
    HashSet<T, S> => hashed::set::Set<T, S> as Hashed<T, (), S>, is_stable: false,
    |set| indexed(set.hasher(), set.iter().map(|item| (item, &()))),
    |map| build(HashSet::with_hasher(map.hasher), map.store.pairs, HashSet::contains, |set, it, ()| set.insert(it));
}

type Copied<T> = ManuallyDrop<T>;
type Pairs<K, V> = Vec<(Copied<K>, Copied<V>)>;

fn copy<T>(item: &T) -> Copied<T> {
    // SAFETY: the copy is only encoded, and is never dropped.
    ManuallyDrop::new(unsafe { core::ptr::read(item) })
}

/// An ordered map as the device would have built it.
fn balanced<'a, K: 'a, V: 'a>(
    pairs: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
) -> (Pairs<K, V>, Shape) {
    let shape = Shape::balanced(pairs.len());
    (pairs.map(|(key, value)| (copy(key), copy(value))).collect(), shape)
}

/// A hash map as the device would have built it.
fn indexed<'a, K: Hash + 'a, V: 'a, S: BuildHasher>(
    hasher: &S,
    pairs: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
) -> Hashed<Copied<K>, Copied<V>, Copied<S>> {
    let count = pairs.len();
    assert!(count <= MOST_PAIRS, "Hash table capacity overflow");
    let mut store = Table { pairs: Vec::with_capacity(count), index: Vec::new() };
    fill(&mut store.index, if count == 0 { 0 } else { count.next_power_of_two() });
    for (position, (key, value)) in pairs.enumerate() {
        link(&mut store.index, position, shortened(table_hash_on_host(hasher, key)));
        store.pairs.push((copy(key), copy(value)));
    }
    Hashed { hasher: copy(hasher), store }
}

/// Fills a map or a set. It drops no pair, as those of a message are only copies: not if a user's
/// code panics, nor if two keys that differed on the device are equal here.
fn build<C, K, V, R>(
    empty: C,
    pairs: Vec<(K, V)>,
    has: impl Fn(&C, &K) -> bool,
    insert: impl Fn(&mut C, K, V) -> R,
) -> C {
    let mut all = ManuallyDrop::new(empty);
    let pairs: Vec<_> = pairs.into_iter().map(ManuallyDrop::new).collect();
    for pair in pairs {
        if !has(&all, &pair.0) {
            let (key, value) = ManuallyDrop::into_inner(pair);
            insert(&mut all, key, value);
        }
    }
    ManuallyDrop::into_inner(all)
}
