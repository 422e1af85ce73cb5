//! `VecDeque` and `BinaryHeap`.

use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};

use hipthreads::prelude::*;

use super::{Item, Trace, id};

#[device]
pub fn deque(trace: &Trace, steps: u32) {
    let (mut all, mut other) = (VecDeque::new(), VecDeque::<Item>::with_capacity(2));
    for _ in 0..steps {
        let (at, count) = (trace.below(all.len() + 1), trace.below(7));
        let end = all.len().min(at + count);
        let mut taken = None;
        match trace.below(32) {
            0..=2 => all.push_back(trace.item()),
            3..=5 => all.push_front(trace.item()),
            6 => taken = all.pop_back(),
            7 => taken = all.pop_front(),
            8 | 9 => all.insert(at, trace.item()),
            10 => taken = all.remove(at),
            11 => taken = all.swap_remove_back(at),
            12 => taken = all.swap_remove_front(at),
            13 => all.truncate(at + 12),
            14 => all.resize(at + 3 * count, trace.item()),
            15 => all.resize_with(at + 3 * count, || trace.item()),
            16 => all.retain(|it| it.passes()),
            17 => {
                let mut drain = all.drain(at..end);
                trace.see((drain.len(), id(drain.next_back().as_ref())));
                taken = drain.next();
            }
            18 => all.append(&mut other),
            19 => other = all.split_off(at),
            20 => all.rotate_left(at),
            21 => all.rotate_right(at),
            22 => all.extend((0..count).map(|_| trace.item()).filter(|it| it.passes())),
            23 => other = all.clone(),
            24 => {
                all.reserve(count);
                other.shrink_to_fit();
                assert!(all.capacity() >= all.len() + count && other.try_reserve(count).is_ok());
            }
            25 => {
                let mut items = std::mem::take(&mut other).into_iter();
                trace.see((items.len(), id(items.next().as_ref()), id(items.next_back().as_ref())));
                trace.see((id(items.nth(count / 2).as_ref()), id(items.nth_back(count).as_ref())));
                taken = items.last();
            }
            26 => all = VecDeque::from(Vec::from(all)),
            27 => {
                all.range_mut(at..end).for_each(|it| it.key /= 2);
                all.iter_mut().rev().step_by(3).for_each(|it| it.key += 1);
                all.front_mut().into_iter().chain(other.back_mut()).for_each(|it| it.key = 9);
            }
            28 if at < all.len() => {
                all.swap(0, at);
                all[at].key = all[0].key;
            }
            29 => {
                all.make_contiguous().sort_by_key(|it| it.key);
                let key = trace.key();
                trace.see(all.partition_point(|it| it.key < key));
                trace.see(all.binary_search_by_key(&key, |it| it.key).is_ok());
                trace.see((all.binary_search(&trace.item()).is_ok(), all.contains(&trace.item())));
            }
            30 => trace.see((all == other, all.cmp(&other), all < other, &all)),
            _ => other.clear(),
        }
        trace.see([id(taken.as_ref()), id(all.front()), id(all.back()), id(all.get(at))]);
        let (front, back) = all.as_slices();
        trace.see((
            front.len() + back.len(),
            other.is_empty(),
            all.range(..end.min(all.len())).len(),
        ));
        for item in &all {
            trace.see(item.id());
        }
    }
}

#[device]
pub fn heap(trace: &Trace, steps: u32) {
    let (mut all, mut other) = (BinaryHeap::new(), BinaryHeap::<Item>::with_capacity(2));
    for _ in 0..steps {
        let count = trace.below(12);
        let items = (0..count).map(|_| trace.item());
        let mut taken = None;
        match trace.below(16) {
            0..=2 => all.push(trace.item()),
            3..=5 => taken = all.pop(),
            6 | 7 => {
                let Some(mut top) = all.peek_mut() else { continue };
                if top.key != 7 || count > 3 {
                    top.key = trace.key();
                }
                if count % 2 == 0 {
                    taken = Some(PeekMut::pop(top));
                }
            }
            8 => all.extend(items),
            9 => other = items.collect(),
            10 => all.append(&mut other),
            11 => all.retain(|it| it.passes()),
            12 => all.clone().into_sorted_vec().iter().for_each(|it| trace.see(it.id())),
            13 if count == 0 => taken = all.drain().next_back(),
            14 => taken = std::mem::take(&mut other).into_iter().next(),
            _ => other = BinaryHeap::from(std::mem::take(&mut other).into_vec()),
        }
        trace.see((id(taken.as_ref()), id(all.peek()), all.len(), other.is_empty()));
        for item in &all {
            trace.see(item.id());
        }
    }
}
