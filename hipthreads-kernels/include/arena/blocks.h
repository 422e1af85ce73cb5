// Blocks of any size, for frames and for the heap. A lane that finds none waits where it is, for the host to add a
// region or for other waves to empty their caches. So null is final: the limit is reached, or the device is full.

namespace ht::scheduler {

// In rounds of at most LONGEST_NAP nanoseconds: for how long a lane waits for the host, and for the other waves.
constexpr u32 LONGEST_NAP = 50000, HOST_PATIENCE = 400000, WAVE_PATIENCE = 20000;
// With all caches empty it looks so often, since a search can miss what another lane is just moving.
constexpr u32 LAST_TRIES = 4;

enum Try : u32 {
  ADVANCED,   // it got blocks, or moved a cursor
  CONTENDED,  // another lane is moving the cursor
  NO_PAGES,
};

HT_INLINE Try try_for_blocks(u32 bin, u32 pages, u32 alignment, bool is_short, u32 wanted, u64& list) {
  const bool is_small = bin < LARGE;
  u32* const cursor = cursor_of(bin);
  const u32 seen = is_small ? load(cursor) : 0;
  u32 page = NOT_FOUND;
  if (is_small) {
    page = has_room(seen % IS_MOVING, bin) ? seen % IS_MOVING : is_short ? find_slab(bin, false) : NOT_FOUND;
    if (page != NOT_FOUND) return list = take_from_slab(page, bin, wanted - length_of(list), list), ADVANCED;
    if (is_short && !is_within_limit(1, bin)) return NO_PAGES;
    if (seen & IS_MOVING || compare_swap(cursor, seen, seen | IS_MOVING) != seen) return is_within_limit(1, bin) ? CONTENDED : NO_PAGES;
    page = find_slab(bin, true);
  }
  if (page == NOT_FOUND && (page = take_pages(pages, alignment, bin)) != NOT_FOUND) {
    if (is_small) make_slab(page, bin);
    if (!is_small) fetch_add(state_of(page), u64(bin) << LABEL_SHIFT | pages);
    if (!is_small) list = prepend((void*)address_in(region_of(page), page), 0);
  }
  if (is_small) store(cursor, page == NOT_FOUND ? seen : page);
  return page == NOT_FOUND ? NO_PAGES : ADVANCED;
}

// A block of a small bin, or of so many pages aligned to so many. Its first word is even, unlike an item's. The rest
// of a batch goes to the list at `place`.
HT_NOINLINE void* obtain(u32 bin, u32 pages, u32 alignment, u32 place) {
  // A whole wave goes round together, so that no lane polls while another moves their cursor.
  const bool is_whole = lanes_here() == first_lanes(LANES);
  const auto any = [&](bool yes) -> bool { return is_whole ? vote_among(first_lanes(LANES), yes) : !done_together(!yes); };
  const u32 wanted = bin < LISTED_BINS && !this_wave().is_frugal && !is_new_to(bin) ? batch_of(bin) : 1;
  u64 list = bin < LARGE && !this_wave().is_frugal ? take_from_pools(bin, lane_noise()) : 0;
  if (list) fetch_add(root().pooled + bin, -1);
  bool done = list || pages > limit_for(bin) || segments_for(pages, alignment) > root().set_leaves;
  HT_ROLLED for (u32 naps = 0, short_rounds = 0, last_tries = 0; any(!done);) {
    Try outcome = CONTENDED;
    if (!done) {
      outcome = try_for_blocks(bin, pages, alignment, short_rounds, wanted, list);
      if (outcome == NO_PAGES && !list && (!is_within_limit(pages, bin) || is_denied(segments_for(pages, alignment))))
        last_tries += declare_shortage() | (++short_rounds > WAVE_PATIENCE);
      done = length_of(list) >= (outcome == NO_PAGES || short_rounds ? 1 : wanted) || last_tries == LAST_TRIES || naps == HOST_PATIENCE;
    }
    if (!any(outcome == ADVANCED)) pause(least(++naps * 500, LONGEST_NAP));
  }
  u64 rest = list ? *first_block(list) : 0;
  if (rest) with_list(bin, place, [&](u64& kept) { if (!kept) kept = rest, rest = 0; });
  if (rest) give_away(rest, bin, lane_noise());
  compiler_barrier();
  return first_block(list);
}

HT_INLINE void* allocate_in(u32 bin, u32 pages, u32 alignment) {
  void* block;
  then_together([&] {
    const u32 place = HT_LIKELY(bin < LISTED_BINS) ? move_place(bin, -1) - 1 : 0;
    block = HT_LIKELY(bin < LISTED_BINS) ? take_listed(bin, place) : nullptr;
    if (HT_UNLIKELY(!block)) block = obtain(bin, pages, alignment, place);
  });
  return block;
}

// MOST_PAGES is more than any limit.
HT_INLINE constexpr u32 pages_for(u64 bytes) { return u32(least<u64>((bytes - 1) / PAGE_BYTES + 1, MOST_PAGES)); }

HT_NOINLINE void release_large(void* block, u32 bin, u32 pages) {
  const u32 page = page_in(region_at(u64(block)), u64(block));
  const u64 before = fetch_add(state_of(page), -(u64(bin) << LABEL_SHIFT | pages));
  HT_CHECK(u64(block) % PAGE_BYTES == 0 && label_in(before) == bin);
  give_pages(page, pages, bin);
}

HT_INLINE void release_in(void* block, u32 bin, u32 pages) {
  then_together([&] { HT_LIKELY(bin < LARGE) ? release_listed(block, bin) : release_large(block, bin, pages); });
}

// ---- Frames, and the scheduler's other records ----

HT_NOINLINE void* allocate_unstacked(u32 size_class) {
  return allocate_in(least(frame_bin(size_class), LARGE), pages_for(class_bytes(size_class)), 1);
}

HT_INLINE void* allocate(u32 size_class) {
  void* block;
  return size_class < STACKED_CLASSES && take_stacked(size_class, block) ? block : allocate_unstacked(size_class);
}

// Any lane may give a block back at any time.
HT_NOINLINE void release(void* block, u32 size_class) {
  release_in(block, least(frame_bin(size_class), LARGE), pages_for(class_bytes(size_class)));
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

// What the host's commands take, any wave may free, and the next command may go to yet another. So those blocks pass
// through one pool, where they are found at the first try.
constexpr u32 HOST_SHARD = 0;
HT_INLINE bool is_pooled_for_host(u32 size_class) { return size_class >= STACKED_CLASSES && frame_bin(size_class) < LARGE; }

HT_INLINE void* allocate_from_host_pool(u32 size_class) {
  const u32 bin = frame_bin(size_class);
  const u64 list = is_pooled_for_host(size_class) && !this_wave().is_frugal ? take_from_pools(bin, HOST_SHARD) : 0;
  if (!list) return allocate(size_class);
  fetch_add(root().pooled + bin, -1);
  if (const u64 rest = *first_block(list)) give_away(rest, bin, lane_noise());
  compiler_barrier();
  return first_block(list);
}

HT_NOINLINE void release_to_host_pool(void* block, u32 size_class) { give_away(prepend(block, 0), frame_bin(size_class), HOST_SHARD); }

}  // namespace ht::scheduler
