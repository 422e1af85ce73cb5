//! Collections in a program's own types, in messages and across a wait, and their limits.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, Hash};
use std::ops::Bound::Excluded;
use std::rc::Rc;
use std::sync::Arc;

use hipthreads::ErrorKind;
use hipthreads::prelude::*;

use crate::hashing::Calls;
use crate::same::same;

#[device]
#[derive(Clone, Debug, Default, PartialEq, DeviceType)]
struct Trie {
    children: HashMap<char, Trie>,
    ends: u32,
}

/// It declares no bounds, and is recursive.
#[device]
#[derive(Clone, Default, DeviceType)]
struct Cache<K, V> {
    values: HashMap<K, V>,
    older: BTreeMap<K, Cache<K, V>>,
}

#[device]
impl<K: Hash + Ord, V> Cache<K, V> {
    fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.values.get(key)
    }
}

#[device]
fn yielding(number: u32) -> u32 {
    this_thread::yield_now();
    number
}

#[device_thread]
fn programs(text_length: usize) -> ([u64; 5], [bool; 6]) {
    let text = &"to be or not to be, that is the question"[..text_length];
    let (mut trie, mut cache) = (Trie::default(), Cache::<String, u32>::default());
    for word in text.split_whitespace() {
        word.chars().fold(&mut trie, |node, it| node.children.entry(it).or_default()).ends += 1;
        *cache.values.entry(String::from(word)).or_insert_with(|| yielding(10)) += 1;
    }
    let mut nearest = BinaryHeap::from([Reverse(3), Reverse(1)]);
    nearest.extend(&[Reverse(2)]);
    let mut units = VecDeque::from([(), ()]);
    units.push_front(());
    let (odd, low) = (BTreeSet::from([5, 1, 3, 1]), BTreeSet::from([1, 2]));
    let (vowels, letters) = (HashSet::from(['a', 'e', 'o']), text.chars().collect::<HashSet<_>>());
    let owners = (vec![1u8, 2], String::from("a"), Box::new(3u16), Rc::new([4u32]), Arc::new('5'));
    let cell = RefCell::new(units.len() as u64);
    let numbers = [
        cache.clone().get("be").map_or(0, |it| *it as u64),
        trie.children.len() as u64 + cache.older.len() as u64,
        (&vowels & &letters).len() as u64 * 100 + (&vowels ^ &letters).len() as u64,
        nearest.into_sorted_vec()[0].0 + *cell.borrow(),
        BuildHasherDefault::<Calls>::default().hash_one((owners, &odd | &low, &odd - &low)),
    ];
    let truths = [
        trie.clone() == trie,
        VecDeque::from([1, 2]) == [1, 2],
        HashSet::from([vec![1, 2]]).contains(&[1, 2][..]),
        HashMap::from([(Box::new(1), 2), (Box::new(1), 3)])[&1] == 3,
        HashMap::<u8, u8>::new().try_reserve(usize::MAX).is_err(),
        VecDeque::<u8>::new().try_reserve(usize::MAX).is_err(),
    ];
    (numbers, truths)
}

#[test]
fn collections_are_fields_and_keys() {
    [0, 5, 40].into_iter().for_each(|length| same!(programs(length)));
}

const EMPTY: BTreeMap<u32, u32> = BTreeMap::new();

#[device_thread]
fn seldom_used(n: u32) -> [u32; 6] {
    let (mut tree, mut table) = (EMPTY, HashMap::<u32, u32>::new());
    tree.entry(n).or_insert_with_key(|key| key * 2);
    table.entry(1).insert_entry(n).remove_entry();
    table.extend(&tree);
    let mut set = HashSet::with_hasher(table.hasher().clone());
    set.extend(table.values());
    let (mut queue, mut heap) = (VecDeque::<u32>::new(), BinaryHeap::new());
    queue.extend(&[4, 5, 6]);
    queue.retain_mut(|it| std::mem::replace(it, *it + 1) != n);
    queue.as_mut_slices().0[0] -= 1;
    *queue.get_mut(1).unwrap() += 10;
    heap.reserve(3);
    heap.push(n);
    [
        tree.last_entry().map_or(0, |mut it| *it.get_mut()),
        set.drain().fold(0, |sum: u32, it: u32| sum + it) + table.len() as u32,
        queue.iter().nth(1).map_or(0, |it| *it),
        queue.binary_search_by(|it| it.cmp(&4)).unwrap_or(9) as u32,
        heap.as_slice()[0] + (heap.capacity() >= 3) as u32,
        Vec::from(heap).len() as u32,
    ]
}

#[test]
fn the_remaining_methods_agree() {
    [0, 5].into_iter().for_each(|n| same!(seldom_used(n)));
}

#[device_thread]
fn fails(choice: u32) {
    let (mut queue, map) = (VecDeque::from([1, 2, 3]), BTreeMap::from([(2, ()), (1, ())]));
    let (mut table, mut set) = (HashMap::from([(1, "one")]), BTreeSet::from([3]));
    queue.pop_front();
    set.extend([2, 1]);
    match choice {
        0 => queue[2] = 0,
        1 => queue.insert(3, 0),
        2 => queue.swap(0, 2),
        3 => queue.rotate_right(3),
        4 => drop(queue.split_off(3)),
        5 => drop(queue.drain(1..3)),
        6 => queue.reserve(usize::MAX),
        7 => table.reserve(usize::MAX),
        8 => _ = map[&3],
        9 => _ = table[&3],
        10 => drop(map.range(choice..1)),
        11 => drop(set.range((Excluded(1), Excluded(1)))),
        _ => {
            let heap = BinaryHeap::from([1, 5, 2, 4]);
            panic!("{queue:?} {map:?} {table:?} {set:?} {heap:?} {:?}", HashSet::from([Some(1)]));
        }
    }
}

#[test]
fn panics_have_the_hosts_words() {
    (0..=12).for_each(|choice| same!(fails(choice)));
}

#[device_thread]
fn large(count: u64) -> u64 {
    let (mut tree, mut table, mut queue) = (BTreeMap::new(), HashMap::new(), VecDeque::new());
    for number in 0..count {
        tree.insert(number, number);
        table.insert(number << 32, number);
        queue.push_front(number);
        queue.rotate_left(1);
    }
    let mut sum = 0u64;
    for number in 0..count {
        sum += tree.range(number..).next().map_or(0, |it| *it.1) + tree.pop_first().unwrap().1;
        sum += table.remove(&(number << 32)).unwrap();
        queue.push_back(number);
        sum = sum.rotate_left(1) >> 1 ^ queue.drain(..1).sum::<u64>();
    }
    sum
}

#[test]
fn large_collections_work() {
    same!(large(20_000));
}

/// For a process with little memory.
pub fn run_out_of_memory() {
    assert_eq!(large::task(u64::MAX).run().unwrap_err().kind(), ErrorKind::OutOfMemory);
}
