// The free blocks that a wave keeps to itself: stacks of small frames, and lists of each small bin.
//
// Those blocks hold on to their slabs. So when a lane finds the limit reached it declares a *shortage*, and
// every wave empties its caches and the pools, and does without them until that is over. It does so too as it leaves.

namespace ht::scheduler {

// In nanoseconds, after the last failure.
constexpr u64 SHORTAGE = 20000000;

// How much a list holds, if each block counts as at least 64 bytes.
constexpr u32 LIST_BYTES = 4096;

// What a lane takes from the slabs at a time.
HT_INLINE u32 batch_of(u32 bin) { return least(greatest(1024 / bin_bytes(bin), 1u), 16u); }

// A wave's first frames of a size come one at a time. Most waves of a grid never need more, and the grid waits for them.
HT_INLINE bool is_new_to(u32 bin) {
  constexpr u32 SINGLE_BLOCKS = 4 * LANES;
  u32* const taken = this_wave().single_blocks + bin / 2;
  return !(bin & OF_HEAP) && peek(taken) < SINGLE_BLOCKS && wave_add(taken, 1) < SINGLE_BLOCKS;
}

// A bin has `LANES` lists, which are used in turn as one stack. So they all run out or fill up together, whichever
// lanes allocate and free, and those lanes then take the slow way together. The places are bytes, and a carry into
// the next does no harm.
HT_INLINE u32 move_place(u32 bin, u32 change) {
  return wave_add(&this_wave().list_places[bin / 4], change << bin % 4 * 8) >> bin % 4 * 8;
}

// Keeps the wave's other lanes from the lists of one place, for a few instructions.
template <class Body> HT_INLINE void with_place(u32 place, Body body) {
  u32* const locks = &this_wave().list_locks[place % LANES / 32];
  const u32 bit = 1u << place % 32;
  for (bool done = false; !done_together(done);) {
    if (done || wave_or(locks, bit) & bit) continue;
    lane_fence();
    body();
    lane_fence();
    wave_add(locks, -bit);
    done = true;
  }
}

template <class Body> HT_INLINE void with_list(u32 bin, u32 place, Body body) {
  Wave& wave = this_wave();
  with_place(place, [&] {
    if (HT_LIKELY(!wave.is_frugal)) body(wave.cache->lists[bin][place % LANES]);
  });
}

HT_INLINE void* take_listed(u32 bin, u32 place) {
  u64* block = nullptr;
  with_list(bin, place, [&](u64& list) {
    if ((block = first_block(list))) list = *block;
  });
  return block;
}

HT_INLINE void give_away(u64 list, u32 bin, u32 shard) {
  if (this_wave().is_frugal || !give_to_pools(list, bin, shard)) give_to_slabs(list, bin);
}

HT_INLINE void release_listed(void* block, u32 bin) {
  HT_CHECK(block && u64(block) % PAGE_BYTES % bin_bytes(bin) == 0 && bin < LARGE);
  u64 surplus = u64(block) | 1ull << LENGTH_SHIFT;
  if (HT_LIKELY(bin < LISTED_BINS)) {
    with_list(bin, move_place(bin, 1), [&](u64& list) {
      const u64 rest = list;
      surplus = length_of(rest) * greatest(bin_bytes(bin), 64u) >= LIST_BYTES ? rest : 0;
      list = prepend(block, rest - surplus);
    });
  }
  if (HT_LIKELY(!surplus)) return;
  if (first_block(surplus) == block) *(u64*)block = 0;
  give_away(surplus, bin, lane_noise());
}

HT_INLINE bool take_stacked(u32 size_class, void*& block) {
  Wave& wave = this_wave();
  const u32 slot = wave_add(&wave.free_counts[size_class], -1) - 1;
  if (HT_LIKELY(slot < FREE_STACK_SLOTS)) return block = wave.memory->free_stacks[size_class][slot], true;
  wave_add(&wave.free_counts[size_class], 1);
  return false;
}

// With this count, nothing can be taken from a stack or put on it.
constexpr u32 STACK_IS_CLOSED = 1 << 30;

// Any of the wave's lanes may call it, in any phase in which they may allocate. They share the work, in a part
// for each place, and whoever ends the last part tells the other waves.
HT_NOINLINE void close_caches() {
  Wave& wave = this_wave();
  wave.is_frugal = true;
  lane_fence();
  HT_ROLLED for (u32 place; peek(&wave.places_begun) < LANES && (place = wave_add(&wave.places_begun, 1)) < LANES;) {
    HT_ROLLED for (u32 size_class = 0; size_class < STACKED_CLASSES;) {
      void* block;
      take_stacked(size_class, block) ? give_to_slabs(prepend(block, 0), frame_bin(size_class)) : void(size_class++);
    }
    // After this, no other lane uses its lists.
    with_place(place, [] {});
    HT_ROLLED for (u32 bin = 0; bin < LISTED_BINS; bin++) {
      u64& list = wave.cache->lists[bin][place];
      if (list) give_to_slabs(list, bin), list = 0;
    }
    if (wave_add(&wave.places_closed, 1) < LANES - 1) continue;
    HT_ROLLED for (u32 size_class = 0; size_class < STACKED_CLASSES; size_class++) wave_add(&wave.free_counts[size_class], STACK_IS_CLOSED);
    fetch_add(&root().open_caches, -1, RELEASE);
  }
}

// For a wave between its steps.
HT_INLINE void open_caches() {
  Wave& wave = this_wave();
  HT_FIRST_LANES(size_class, STACKED_CLASSES) wave.free_counts[size_class] = 0;
  HT_ONE_LANE {
    wave.places_begun = wave.places_closed = wave.is_frugal = 0;
    fetch_add(&root().open_caches, 1);
  }
}

// True once every free block is in a slab.
HT_INLINE bool declare_shortage() {
  u64* const end = &root().end_of_shortage;
  if (load(end) < now() + SHORTAGE / 2) fetch_max(end, now() + SHORTAGE);
  close_caches();
  const bool are_closed = !load(&root().open_caches, ACQUIRE);
  drain_pools();
  return are_closed;
}

}  // namespace ht::scheduler
