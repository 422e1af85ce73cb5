//! A hash map's store. Its index chains the positions of the pairs that share a bucket.

use core::slice::IterMut;
use std::collections::TryReserveError;

use hipthreads_macros::library;

use super::{MOST_PAIRS, NONE, keep_apart, short_loop, short_round};
use crate::library::heap::raw::out_of_memory;
use crate::library::slice::element;

/// One bucket, and what the index knows of the pair at the same position.
#[library(no_capture)]
#[derive(Clone, Copy)]
pub struct Chain {
    pub first: u32,
    pub hash: u32,
    pub next: u32,
}

/// Shortens a hash, so that each of its bits counts in the lowest of the result.
#[library(both)]
pub fn shortened(hash: u64) -> u32 {
    let spread = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // A product's high bits are its best.
    ((spread >> 32) as u32).reverse_bits()
}

/// Puts the pair at `position` at the start of its bucket's chain.
#[library(both)]
pub fn link(index: &mut [Chain], position: usize, hash: u32) {
    let bucket = hash as usize & index.len().wrapping_sub(1);
    index[position].hash = hash;
    index[position].next = index[bucket].first;
    index[bucket].first = position as u32;
}

/// An index that holds no pair, with so many buckets.
#[library(both)]
pub fn fill(index: &mut Vec<Chain>, buckets: usize) {
    index.resize(buckets, Chain { first: NONE, hash: 0, next: NONE });
}

/// The index of the first `count` pairs with so many buckets, which is a power of two or 0.
#[library]
fn resized(index: &[Chain], count: usize, buckets: usize) -> Result<Vec<Chain>, TryReserveError> {
    keep_apart();
    let mut resized = Vec::new();
    resized.try_reserve_exact(buckets)?;
    fill(&mut resized, buckets);
    for position in 0..count {
        link(&mut resized, position, element(index, position).hash);
    }
    Ok(resized)
}

/// The same with more buckets, for an index that is full.
#[library]
fn doubled(index: &[Chain]) -> Vec<Chain> {
    keep_apart();
    assert!(index.len() < MOST_PAIRS, "Hash table capacity overflow");
    resized(index, index.len(), (index.len() * 2).max(4)).unwrap_or_else(|_| out_of_memory())
}

/// The word that leads to the pair at `position`.
#[library]
fn leader(index: &[Chain], position: usize) -> &mut u32 {
    let bucket = element(index, position).hash as usize & index.len().wrapping_sub(1);
    let mut word = &mut element(index, bucket).first;
    short_loop();
    while *word as usize != position {
        short_round();
        word = &mut element(index, *word as usize).next;
    }
    word
}

/// Forgets the pair at `position`, to which the one at `last` moves.
#[library]
fn unlink(index: &[Chain], position: usize, last: usize) {
    let (gone, moved) = (element(index, position), element(index, last));
    *leader(index, position) = gone.next;
    if position != last {
        *leader(index, last) = position as u32;
        (gone.hash, gone.next) = (moved.hash, moved.next);
    }
}

#[library(no_capture)]
#[derive(Clone)]
pub struct Table<K, V> {
    pub pairs: Vec<(K, V)>,
    /// It has a power of two of buckets or none, and no fewer than there are pairs.
    pub index: Vec<Chain>,
}

#[library]
impl<K, V> Table<K, V> {
    pub fn pair<'a>(&self, position: usize) -> &'a mut (K, V) {
        element(&self.pairs, position)
    }

    pub fn walk(&mut self) -> IterMut<'_, (K, V)> {
        self.pairs.iter_mut()
    }

    /// The position of the first pair with this hash whose key passes `test`.
    pub fn find<F: FnMut(&K) -> bool>(&self, hash: u32, mut test: F) -> Option<usize> {
        if self.pairs.is_empty() {
            return None;
        }
        let index: &[Chain] = &self.index;
        let mut next = element(index, hash as usize & index.len().wrapping_sub(1)).first;
        short_loop();
        while next != NONE {
            short_round();
            let chain = *element(index, next as usize);
            if chain.hash == hash && test(&self.pair(next as usize).0) {
                return Some(next as usize);
            }
            next = chain.next;
        }
        None
    }

    pub fn capacity(&self) -> usize {
        self.pairs.capacity().min(self.index.len())
    }

    pub fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        let count = self.pairs.len();
        if additional > MOST_PAIRS.wrapping_sub(count) {
            return self.index.try_reserve(usize::MAX);
        }
        let wanted = count.wrapping_add(additional);
        if wanted > self.index.len() {
            self.index = resized(&self.index, count, wanted.next_power_of_two().max(4))?;
        }
        self.pairs.try_reserve(additional)
    }

    pub fn reserve(&mut self, additional: usize) {
        if self.try_reserve(additional).is_err() {
            let is_possible = additional <= MOST_PAIRS.wrapping_sub(self.pairs.len());
            assert!(is_possible, "Hash table capacity overflow");
            out_of_memory();
        }
    }

    pub fn shrink_to(&mut self, least: usize) {
        let wanted = least.clamp(self.pairs.len(), MOST_PAIRS);
        let buckets = if wanted == 0 { 0 } else { wanted.next_power_of_two() };
        self.pairs.shrink_to(wanted);
        // Without the memory for a smaller index, this one serves.
        if buckets < self.index.len()
            && let Ok(index) = resized(&self.index, self.pairs.len(), buckets)
        {
            self.index = index;
        }
    }

    pub fn insert_at(&mut self, hash: usize, pair: (K, V)) {
        let position = self.pairs.len();
        if position == self.index.len() {
            self.index = doubled(&self.index);
        }
        self.pairs.push(pair);
        link(&mut self.index, position, hash as u32);
    }

    pub fn remove_at(&mut self, position: usize) -> (K, V) {
        unlink(&self.index, position, self.pairs.len().wrapping_sub(1));
        self.pairs.swap_remove(position)
    }

    /// The pairs, for the caller to remove. It takes as long as they are many, whatever the capacity.
    pub fn unindexed(&mut self) -> &mut Vec<(K, V)> {
        let index: &[Chain] = &self.index;
        for position in 0..self.pairs.len() {
            let hash = element(index, position).hash as usize;
            element(index, hash & index.len().wrapping_sub(1)).first = NONE;
        }
        &mut self.pairs
    }

    /// For a table that is about to be dropped.
    pub fn take_pairs(&mut self) -> Vec<(K, V)> {
        core::mem::take(&mut self.pairs)
    }
}
