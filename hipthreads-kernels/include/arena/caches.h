// The free blocks that a wave keeps to itself: stacks of small frames, and a list of each small bin for each lane.
//
// Those blocks hold on to their slabs. So when a lane finds the limit reached it declares a *shortage*, and
// every wave empties its caches and does without them until that is over. A wave also empties them as it leaves.

namespace ht::scheduler {

// In nanoseconds, after the last failure.
constexpr u64 SHORTAGE = 20000000;

// How much a lane keeps in a list, if each block counts as at least 64 bytes.
constexpr u32 LIST_BYTES = 2048;

// What a lane takes from a slab at a time.
HT_INLINE u32 batch_of(u32 bin) { return least(greatest(1024 / bin_bytes(bin), 1u), 16u); }

// A lane that waits for memory empties its neighbours' lists in the middle of their threads. So each says first
// that it is at its lists, and then looks whether it may use them.
enum ListUse : u8 { UNUSED, AT_LISTS, USED };

template <class Body> HT_INLINE void with_own_list(u32 bin, Body body) {
  Wave& wave = this_wave();
  volatile u8& use = wave.list_uses[lane_index()];
  use = AT_LISTS;
  compiler_barrier();
  if (HT_LIKELY(bin < LISTED_BINS && !(volatile bool&)wave.is_frugal)) body(wave.cache->lists[bin][lane_index()]);
  compiler_barrier();
  use = USED;
}

HT_INLINE void* take_listed(u32 bin) {
  u64* block = nullptr;
  with_own_list(bin, [&](u64& own) {
    if ((block = first_block(own))) own = *block;
  });
  return block;
}

HT_INLINE void release_listed(void* block, u32 bin) {
  HT_CHECK(block && u64(block) % PAGE_BYTES % bin_bytes(bin) == 0 && bin < LARGE);
  u64 surplus = u64(block) | 1ull << LENGTH_SHIFT;
  with_own_list(bin, [&](u64& own) {
    const u64 list = own;
    const bool is_full = length_of(list) * greatest(bin_bytes(bin), 64u) >= greatest(LIST_BYTES, 2 * bin_bytes(bin));
    surplus = is_full ? list : 0;
    own = prepend(block, list - surplus);
  });
  if (HT_LIKELY(!surplus)) return;
  if (first_block(surplus) == block) *(u64*)block = 0;
  give_to_slabs(surplus, bin);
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

// Any number of the wave's lanes may call it, in any phase in which they may allocate. They share the work.
HT_NOINLINE void close_caches() {
  Wave& wave = this_wave();
  wave_add(&wave.closing_lanes, 1);
  (volatile bool&)wave.is_frugal = true;
  block_fence();
  HT_ROLLED for (u32 size_class = 0; size_class < STACKED_CLASSES;) {
    u64 list = 0;
    HT_ROLLED for (void* block; length_of(list) < 4 && take_stacked(size_class, block);) list = prepend(block, list);
    list ? give_to_slabs(list, frame_bin(size_class)) : void(size_class++);
  }
  HT_ROLLED for (u32 place = 0; place < LANES; place++) {
    const u32 lane = (lane_index() + place) % LANES;
    volatile u8& use = wave.list_uses[lane];
    if (use != USED) continue;
    use = UNUSED;
    block_fence();
    HT_ROLLED for (u32 bin = 0; bin < LISTED_BINS; bin++) {
      u64* const own = &wave.cache->lists[bin][lane];
      if (const u64 list = peek(own) ? wave_exchange(own, 0) : 0) give_to_slabs(list, bin);
    }
  }
  if (wave_add(&wave.closing_lanes, -1) > 1 || wave_exchange(&wave.has_closed_caches, 1)) return;
  HT_ROLLED for (u32 size_class = 0; size_class < STACKED_CLASSES; size_class++) wave_add(&wave.free_counts[size_class], STACK_IS_CLOSED);
  fetch_add(&root().open_caches, -1, RELEASE);
}

// For a wave between its steps.
HT_INLINE void open_caches() {
  Wave& wave = this_wave();
  HT_FIRST_LANES(size_class, STACKED_CLASSES) wave.free_counts[size_class] = 0;
  HT_ONE_LANE {
    wave.has_closed_caches = wave.is_frugal = false;
    fetch_add(&root().open_caches, 1);
  }
}

// True once no wave has a free block to itself.
HT_INLINE bool declare_shortage() {
  u64* const end = &root().end_of_shortage;
  if (load(end) < now() + SHORTAGE / 2) fetch_max(end, now() + SHORTAGE);
  close_caches();
  return !load(&root().open_caches, ACQUIRE);
}

}  // namespace ht::scheduler
