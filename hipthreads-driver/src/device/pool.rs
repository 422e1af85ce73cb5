//! Keeps the books for chunks of device memory: which ranges in them are free.

use std::collections::{BTreeMap, BTreeSet};

/// A best-fit allocator that merges free neighbours. It never touches the memory itself.
#[derive(Default)]
pub(super) struct Pool {
    /// The length of each chunk, by its address.
    chunks: BTreeMap<u64, u64>,
    free_by_address: BTreeMap<u64, u64>,
    free_by_length: BTreeSet<(u64, u64)>,
    /// The total length of the chunks that are wholly free.
    spare_bytes: u64,
}

impl Pool {
    /// Adds a chunk, of which the first `used` bytes are taken.
    pub(super) fn add_chunk(&mut self, address: u64, length: u64, used: u64) {
        self.chunks.insert(address, length);
        self.mark_free(address + used, length - used);
    }

    pub(super) fn take(&mut self, length: u64) -> Option<u64> {
        let &(found, address) = self.free_by_length.range((length, 0)..).next()?;
        self.unmark(address, found);
        self.mark_free(address + length, found - length);
        Some(address)
    }

    pub(super) fn give_back(&mut self, mut address: u64, mut length: u64) {
        // Two chunks may be adjacent, but each goes back to the driver on its own.
        let end = address + length;
        if let Some(&after) = self.free_by_address.get(&end)
            && !self.chunks.contains_key(&end)
        {
            self.unmark(end, after);
            length += after;
        }
        if let Some((&start, &before)) = self.free_by_address.range(..address).next_back()
            && start + before == address
            && !self.chunks.contains_key(&address)
        {
            self.unmark(start, before);
            (address, length) = (start, length + before);
        }
        self.mark_free(address, length);
    }

    /// Whether the address is in a chunk.
    pub(super) fn covers(&self, address: u64) -> bool {
        let before = self.chunks.range(..=address).next_back();
        before.is_some_and(|(start, length)| address < start + length)
    }

    pub(super) fn spare_bytes(&self) -> u64 {
        self.spare_bytes
    }

    /// Removes wholly free chunks, largest first, until at most `keep` bytes of them are left.
    pub(super) fn remove_spare_chunks(&mut self, keep: u64) -> Vec<(u64, u64)> {
        let mut excess = self.spare_bytes.saturating_sub(keep);
        let mut removed = Vec::new();
        for &(length, address) in self.free_by_length.iter().rev() {
            if excess == 0 {
                break;
            }
            if self.is_chunk(address, length) {
                excess = excess.saturating_sub(length);
                removed.push((address, length));
            }
        }
        for &(address, length) in &removed {
            self.unmark(address, length);
            self.chunks.remove(&address);
        }
        removed
    }

    fn is_chunk(&self, address: u64, length: u64) -> bool {
        self.chunks.get(&address) == Some(&length)
    }

    fn mark_free(&mut self, address: u64, length: u64) {
        if length != 0 {
            self.free_by_address.insert(address, length);
            self.free_by_length.insert((length, address));
            self.spare_bytes += if self.is_chunk(address, length) { length } else { 0 };
        }
    }

    fn unmark(&mut self, address: u64, length: u64) {
        self.free_by_address.remove(&address);
        self.free_by_length.remove(&(length, address));
        self.spare_bytes -= if self.is_chunk(address, length) { length } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adjacent_chunks_do_not_merge() {
        let mut pool = Pool::default();
        pool.add_chunk(100, 10, 10);
        pool.add_chunk(110, 20, 20);
        pool.give_back(110, 20);
        pool.give_back(100, 10);
        assert_eq!(pool.take(21), None);
        assert_eq!(pool.remove_spare_chunks(10), [(110, 20)]);
        assert_eq!(pool.take(10), Some(100));
        assert_eq!(pool.spare_bytes(), 0);
    }

    #[test]
    fn random_use_never_overlaps_and_ends_with_whole_chunks() {
        const CHUNK: u64 = 512;
        let mut seed = 1u64;
        let mut random = |below: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % below
        };
        let (mut pool, mut live, mut used) = (Pool::default(), Vec::new(), Vec::new());
        for _ in 0..5000 {
            if live.is_empty() || random(100) < 52 {
                let length = 1 + random(100) as u64;
                let address = pool.take(length).unwrap_or_else(|| {
                    let chunk = used.len() as u64;
                    used.extend([false; CHUNK as usize]);
                    pool.add_chunk(chunk, CHUNK, length);
                    chunk
                });
                assert_eq!(address / CHUNK, (address + length - 1) / CHUNK);
                let range = &mut used[address as usize..][..length as usize];
                assert!(!range.contains(&true));
                range.fill(true);
                live.push((address, length));
            } else {
                let (address, length) = live.swap_remove(random(live.len()));
                used[address as usize..][..length as usize].fill(false);
                pool.give_back(address, length);
            }
        }
        live.into_iter().for_each(|(address, length)| pool.give_back(address, length));
        assert_eq!(pool.spare_bytes(), used.len() as u64);
        assert_eq!(pool.remove_spare_chunks(0).len() as u64, used.len() as u64 / CHUNK);
        assert_eq!(pool.take(1), None);
    }
}
