//! Sorts give the order of `std`'s stable one, and never lose an element.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hipthreads::par::*;
use hipthreads::prelude::*;

use crate::failures::burn;
use crate::hashed;
use crate::watchdog::watchdog;

/// A key and the index that it started at.
type Pair = (i64, u32);

#[device_thread]
fn sort_pairs(mut pairs: SliceMut<Pair>, by_key: bool, fuse: Ref<AtomicU32>, is_erratic: bool) {
    let key = |pair: &Pair| {
        burn(&fuse);
        if is_erratic { hashed(fuse.load(Relaxed) as usize) as i16 as i64 } else { pair.0 }
    };
    if by_key {
        pairs.par_sort_by_key(key);
    } else {
        pairs.par_sort_by(|left, right| key(left).cmp(&right.0));
    }
}

/// The outcome, the pairs afterwards, and how often the key was asked for.
fn sorted(
    pairs: &[Pair],
    by_key: bool,
    fuse: u32,
    is_erratic: bool,
) -> (hipthreads::Result<()>, Vec<Pair>, u32) {
    let _watchdog = watchdog();
    let (mut buffer, left) =
        (Buffer::from_slice(pairs).unwrap(), DeviceBox::new(AtomicU32::new(fuse)).unwrap());
    let outcome = sort_pairs::task(buffer.slice_mut(), by_key, left.share(), is_erratic).run();
    (outcome, buffer.to_vec().unwrap(), fuse.wrapping_sub(left.read_atomic().unwrap()))
}

fn pairs(length: usize, mask: i64) -> Vec<Pair> {
    let key = |index| ((hashed(index) as i64) << 32 | hashed(!index) as i64) & mask;
    (0..length).map(|index| (key(index), index as u32)).collect()
}

#[test]
fn equal_keys_keep_their_order_whichever_bits_differ() {
    let masks = [(0, 0), (32, 3), (33, !0), (64, 1), (1500, 0), (1500, !0 << 57), (9000, !0xfff0)];
    for ((length, mask), by_key) in masks.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut expected = pairs(length, mask);
        let (outcome, found, _) = sorted(&expected, by_key, 0, false);
        expected.sort_by_key(|pair| pair.0);
        assert_eq!((outcome, found), (Ok(()), expected));
    }
}

#[test]
fn a_sort_that_fails_leaves_each_element_once() {
    let pairs = pairs(1100, 0xffff);
    for (by_key, complaint) in [(false, "is not total"), (true, "key changed during a sort")] {
        let calls = sorted(&pairs, by_key, 0, false).2;
        for fuse in (0..calls).step_by(calls as usize / 9) {
            let (outcome, mut found, _) = sorted(&pairs, by_key, fuse, fuse == 0);
            let text = outcome.unwrap_err().to_string();
            assert!(text.ends_with(if fuse == 0 { complaint } else { "has burnt" }), "{text}");
            assert!(text.contains("tests/par/"), "{text}");
            found.sort_by_key(|pair| pair.1);
            assert_eq!(found, pairs);
        }
    }
}

#[device_thread(owned)]
fn sort_words(mut words: Vec<String>) -> Vec<String> {
    words.par_sort();
    words
}

#[test]
fn owners_are_sorted_on_both_sides() {
    let _watchdog = watchdog();
    let words: Vec<String> = (0..300).map(|index| hashed(index).to_string()).collect();
    let mut expected = words.clone();
    expected.sort();
    assert_eq!(sort_words(words.clone()), expected);
    assert_eq!(sort_words::task(words).run().unwrap(), expected);
}
