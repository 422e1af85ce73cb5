//! Small containers for small numbers.
//!
//! Each use of std's maps and sorts compiles thousands of instructions anew, in every user's first
//! build. These compile next to nothing.

mod bit_set;
mod id_map;

use std::cmp::Ordering;

pub use self::bit_set::BitSet;
pub use self::id_map::{Id, IdMap};

/// A stable sort by a key, which is worked out once for each item.
pub fn sort<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let (mut keys, mut unsorted) = (Vec::new(), Vec::new());
    while let Some(item) = items.pop() {
        keys.push(key(&item));
        unsorted.push(Some(item));
    }
    for index in order(keys.len(), &|a, b| keys[a].cmp(&keys[b])) {
        items.push(unsorted[index].take().expect("each index comes once"));
    }
}

/// The numbers below `count`, sorted. Of equal ones, the higher comes first.
fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_unstable_by(|&a, &b| compare(a, b).then(b.cmp(&a)));
    order
}

#[test]
fn equal_keys_keep_their_order() {
    let mut items: Vec<u32> = (0..100).rev().collect();
    let mut expected = items.clone();
    sort(&mut items, |item| item % 7);
    expected.sort_by_key(|item| item % 7);
    assert_eq!(items, expected);
}
