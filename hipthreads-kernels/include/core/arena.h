// Blocks of device memory in size classes. A free block is looked for in the wave's free stack, then
// in the lane's list, then in the pools that all waves share, and last in unused arena.

namespace ht::scheduler {

// 48 to 128 in steps of 16, and then two classes for each doubling.
HT_INLINE constexpr u32 class_bytes(u32 size_class) {
  return size_class < 6 ? 48 + 16 * size_class
                        : (size_class % 2 ? 256u : 192u) << (size_class - 6) / 2;
}

// The last class is larger than any segment, so it is never available.
HT_INLINE constexpr u32 class_for(u64 bytes) {
  if (bytes <= 128) return bytes <= 48 ? 0 : u32(bytes - 33) / 16;
  u32 size_class = 6;
  while (size_class < SIZE_CLASSES - 1 && class_bytes(size_class) < bytes) size_class++;
  return size_class;
}

// A list is a word: its first block, and its length in the top byte. A block in one starts with
// the rest of the list, and the first block of a list in a pool then has the next list.
HT_INLINE u64* first_block(u64 list) { return (u64*)(list & ((1ull << LENGTH_SHIFT) - 1)); }
HT_INLINE u64 length_of(u64 list) { return list >> LENGTH_SHIFT; }
HT_INLINE u64 prepend(void* block, u64 list) {
  *(u64*)block = list;
  return u64(block) | (length_of(list) + 1) << LENGTH_SHIFT;
}
HT_INLINE u32 run_length(u32 size_class) { return greatest(1024 / class_bytes(size_class), 1u); }

// A pool is a stack of lists: an address over 16, below a count of changes that defeats ABA.
constexpr u32 VERSION_SHIFT = 44;
HT_INLINE u64* pool_top(u64 pool) { return (u64*)((pool & ((1ull << VERSION_SHIFT) - 1)) << 4); }
HT_INLINE u64 pool_with(u64 pool, u64 top) {
  return ((pool >> VERSION_SHIFT) + 1) << VERSION_SHIFT | top >> 4;
}
HT_INLINE u64* pool_at(u32 size_class, u32 shard) {
  return root().pools + size_class * (root().pool_mask + 1) + (shard & root().pool_mask);
}
HT_INLINE u32 some_shard() {
  return ((this_wave().index * LANES + lane_index()) * 0x9e3779b1u + this_wave().steps * 0x85ebca6bu) >> 12;
}

// Another wave may have taken and overwritten the block. The pool has then changed, and the value
// is not used.
HT_INLINE u64 list_below(const u64* block) { return speculative_load(block + 1); }

HT_INLINE u64 take_from_pool(u32 size_class, u32 tries) {
  for (u32 shard = some_shard(), end = shard + tries; shard != end;) {
    u64* pool = pool_at(size_class, shard);
    if (!pool_top(load(pool))) {
      shard++;
      continue;
    }
    const u64 seen = load(pool, ACQUIRE);
    u64* block = pool_top(seen);
    if (block && compare_swap(pool, seen, pool_with(seen, list_below(block))) == seen)
      return u64(block) | (length_of(block[0]) + 1) << LENGTH_SHIFT;
  }
  return 0;
}

HT_INLINE void give_to_pool(u32 size_class, u64 list) {
  u64* block = first_block(list);
  fetch_add(&root().blocks_out, -length_of(list));
  for (u32 shard = some_shard();; shard++) {
    u64* pool = pool_at(size_class, shard);
    const u64 seen = load(pool);
    store(block + 1, u64(pool_top(seen)));
    if (compare_swap(pool, seen, pool_with(seen, u64(block)), RELEASE) == seen) return;
  }
}

// Makes a list of new blocks. They follow a header, so that the host can walk the arena.
HT_INLINE u64 cut_run(u32 size_class) {
  Root& shared = root();
  const u32 length = run_length(size_class), block_bytes = class_bytes(size_class);
  const u64 bytes = round_up(sizeof(RunHeader) + length * block_bytes, sizeof(RunHeader));
  const u64 room = shared.segment_bytes - sizeof(RunHeader);
  if (bytes > room) return 0;
  for (;;) {
    u64 cursor = load(&shared.arena_cursor);
    if (cursor && cursor % (1ull << SEGMENT_SHIFT) <= room)
      cursor = fetch_add(&shared.arena_cursor, bytes, ACQUIRE);
    const u64 used = cursor >> SEGMENT_SHIFT, offset = cursor % (1ull << SEGMENT_SHIFT);
    if (used && offset <= room) {
      RunHeader* run = (RunHeader*)(load(shared.segments + used - 1) + offset);
      const bool fits = offset + bytes <= room;
      run->block_bytes = block_bytes;
      run->length = fits ? length : 0;
      if (fits) {
        u64 list = 0;
        HT_ROLLED for (u32 i = length; i-- > 0;) list = prepend((u8*)(run + 1) + i * block_bytes, list);
        return list;
      }
    }
    if (host_poll(&shared.host->segment_count) <= used) return 0;
    acquire_polled();
    store(shared.segments + used, host_load(shared.host->segments + used));
    if (fetch_max(&shared.arena_cursor, (used + 1) << SEGMENT_SHIFT, RELEASE) >> SEGMENT_SHIFT == used)
      host_store(&shared.host->segments_used, used + 1);
  }
}

HT_NOINLINE void* allocate_listed(u32 size_class) {
  u64* own = size_class < LISTED_CLASSES ? &this_wave().cache->lists[size_class][lane_index()] : nullptr;
  u64 list = own ? *own : 0;
  if (!list) {
    // A few pools, then the arena, and then, since there is nothing else, every pool.
    for (u32 tries = 3; !(list = take_from_pool(size_class, tries)); tries = root().pool_mask + 4) {
      if (tries > 3) return nullptr;
      if ((list = cut_run(size_class))) break;
      if (!host_load(&this_wave().host->at_limit)) return nullptr;
    }
    fetch_add(&root().blocks_out, length_of(list));
  }
  u64* block = first_block(list);
  if (own) *own = *block;
  compiler_barrier();
  return block;
}

// Gives a block back. Any lane may do so at any time.
HT_NOINLINE void release(void* block, u32 size_class) {
  HT_CHECK(block && u64(block) % 16 == 0 && size_class < SIZE_CLASSES);
  compiler_barrier();
  u64* own = size_class < LISTED_CLASSES ? &this_wave().cache->lists[size_class][lane_index()] : nullptr;
  u64 list = own ? *own : 0;
  if (!own || length_of(list) >= 2 * run_length(size_class)) {
    give_to_pool(size_class, own ? list : prepend(block, 0));
    list = 0;
  }
  if (own) *own = prepend(block, list);
}

// Null if there is no block now: ask `refusal` why.
HT_INLINE void* allocate(u32 size_class) {
  Wave& wave = this_wave();
  if (size_class < STACKED_CLASSES) {
    const u32 slot = wave_add(&wave.free_counts[size_class], -1) - 1;
    if (HT_LIKELY(slot < FREE_STACK_SLOTS)) return wave.memory->free_stacks[size_class][slot];
    wave_add(&wave.free_counts[size_class], 1);
  }
  return allocate_listed(size_class);
}

// A faster `release`, for a phase in which no lane allocates.
HT_INLINE void release_to_stack(void* block, u32 size_class) {
  Wave& wave = this_wave();
  if (size_class < STACKED_CLASSES) {
    const u32 slot = wave_add(&wave.free_counts[size_class], 1);
    if (HT_LIKELY(slot < FREE_STACK_SLOTS)) {
      wave.memory->free_stacks[size_class][slot] = block;
      return;
    }
    wave_add(&wave.free_counts[size_class], -1);
  }
  release(block, size_class);
}

// After a failed allocation: 0 if the arena is still growing, and otherwise the error.
HT_NOINLINE u64 refusal(u32 size_class) {
  Root& shared = root();
  if (class_bytes(size_class) + 2 * sizeof(RunHeader) > shared.segment_bytes) return shared.too_large;
  if (!host_poll(&shared.host->at_limit)) return 0;
  acquire_polled();
  if (host_load(&shared.host->segment_count) > load(&shared.arena_cursor) >> SEGMENT_SHIFT) return 0;
  host_store(&shared.host->refused, 1);
  return shared.out_of_memory;
}

}  // namespace ht::scheduler
