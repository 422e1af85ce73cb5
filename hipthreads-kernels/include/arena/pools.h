// Whole lists of free blocks, on their way from waves that free more than they allocate to those that do the
// opposite. Passing one on takes a few accesses, where the slabs take some for each block. A bin's pools hold a
// small part of the memory limit at most.

namespace ht::scheduler {

// A pool is a stack of lists: an address over 16, below a count of changes that defeats ABA. The second word of a
// list's first block is the next list.
constexpr u32 VERSION_SHIFT = 44;
HT_INLINE u64* pool_top(u64 pool) { return (u64*)((pool & ((1ull << VERSION_SHIFT) - 1)) << 4); }
HT_INLINE u64 pool_with(u64 pool, u64 top) { return ((pool >> VERSION_SHIFT) + 1) << VERSION_SHIFT | top >> 4; }
HT_INLINE u64* pool_at(u32 bin, u32 shard) { return root().pools + (bin * (root().shard_mask + 1) + (shard & root().shard_mask)); }

constexpr u32 POOLS_TRIED = 3;

// It tries a few from `shard` on. The caller takes the list off the count.
HT_INLINE u64 take_from_pools(u32 bin, u32 shard) {
  u64 list = 0;
  HT_ROLLED for (const u32 end = shard + POOLS_TRIED; shard != end && !list;) {
    u64* const pool = pool_at(bin, shard);
    const u64 seen = pool_top(load(pool)) ? load(pool, ACQUIRE) : 0;
    u64* const block = pool_top(seen);
    // Another wave may have taken and overwritten the block. The pool has then changed, and the value is not used.
    if (!block)
      shard++;
    else if (compare_swap(pool, seen, pool_with(seen, speculative_load(block + 1))) == seen)
      list = u64(block) | u64(length_of(*block) + 1) << LENGTH_SHIFT;
  }
  return list;
}

// False if the pools are full.
HT_INLINE bool give_to_pools(u64 list, u32 bin, u32 shard) {
  if (load(root().pooled + bin) >= root().pool_limit) return false;
  fetch_add(root().pooled + bin, 1);
  u64* const block = first_block(list);
  HT_ROLLED for (;; shard++) {
    u64* const pool = pool_at(bin, shard);
    const u64 seen = load(pool);
    store(block + 1, u64(pool_top(seen)));
    if (compare_swap(pool, seen, pool_with(seen, u64(block)), RELEASE) == seen) return true;
  }
}

// Any number of lanes may help. It returns when all lists are in the slabs, also those that others have taken.
HT_NOINLINE void drain_pools() {
  HT_ROLLED for (u32 bin = 0, shard = lane_noise(); !done_together(bin == LARGE); shard += POOLS_TRIED) {
    if (bin == LARGE) continue;
    if (!load(root().pooled + bin)) {
      bin++;
    } else if (const u64 list = take_from_pools(bin, shard)) {
      give_to_slabs(list, bin);
      fetch_add(root().pooled + bin, -1, RELEASE);
    } else {
      pause(500);
    }
  }
}

}  // namespace ht::scheduler
