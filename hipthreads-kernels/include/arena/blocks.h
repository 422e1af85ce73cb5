// Blocks of any size, for frames and for the heap. A lane that finds none waits where it is, for the host to add a
// region or for other waves to empty their caches. So null is final: the limit is reached, or the device is full.

namespace ht::scheduler {

// In rounds of at most LONGEST_NAP nanoseconds: for how long a lane waits for the host, and for the other waves.
constexpr u32 LONGEST_NAP = 50000, HOST_PATIENCE = 400000, WAVE_PATIENCE = 20000;
// With all caches empty it looks so often, since a search can miss what another lane is just moving.
constexpr u32 LAST_TRIES = 4;

// What one try gives, if not a list.
enum Miss : u64 { NO_PAGES, CONTENDED };

HT_INLINE u64 try_for_blocks(u32 bin, u32 pages, u32 alignment, bool is_short) {
  const bool is_small = bin < LARGE;
  u32* const cursor = cursor_of(bin);
  const u32 seen = is_small ? load(cursor) : 0;
  u32 page = is_small && has_room(seen % IS_MOVING, bin) ? seen % IS_MOVING : NOT_FOUND;
  if (is_small && is_short && page == NOT_FOUND) page = find_slab(bin, false);
  if (page == NOT_FOUND) {
    if (is_short && !is_within_limit(pages)) return NO_PAGES;
    if (is_small && (seen & IS_MOVING || compare_swap(cursor, seen, seen | IS_MOVING) != seen))
      return is_within_limit(pages) ? CONTENDED : NO_PAGES;
    if (is_small) page = find_slab(bin, true);
    if (page == NOT_FOUND && (page = take_pages(pages, alignment, bin)) != NOT_FOUND && is_small) make_slab(page, bin);
    if (is_small) store(cursor, page == NOT_FOUND ? seen : page);
    if (page == NOT_FOUND) return NO_PAGES;
  }
  if (is_small) return greatest<u64>(take_from_slab(page, bin, this_wave().is_frugal ? 1 : batch_of(bin)), CONTENDED);
  fetch_add(state_of(page), u64(bin) << LABEL_SHIFT | pages);
  return prepend((void*)address_in(region_of(page), page), 0);
}

// A block of a small bin, or of so many pages aligned to so many. Its first word is even, unlike an item's.
HT_NOINLINE void* obtain(u32 bin, u32 pages, u32 alignment) {
  if (pages > root().page_limit) return nullptr;
  u64 list = NO_PAGES;
  u32 short_rounds = 0, last_tries = 0;
  HT_ROLLED for (u32 round = 0, done = false;; round++) {
    if (!done) {
      list = try_for_blocks(bin, pages, alignment, short_rounds);
      if (list == NO_PAGES && (!is_within_limit(pages) || is_denied(segments_for(pages, alignment))))
        last_tries += declare_shortage() | (++short_rounds > WAVE_PATIENCE);
      done = list > CONTENDED || last_tries == LAST_TRIES || round == HOST_PATIENCE;
    }
    if (done_together(done)) break;
    pause(least(500 + round * 250, LONGEST_NAP));
  }
  if (list <= CONTENDED) return nullptr;
  u64 rest = *first_block(list);
  if (rest) with_own_list(bin, [&](u64& own) { own = rest, rest = 0; });
  if (rest) give_to_slabs(rest, bin);
  compiler_barrier();
  return first_block(list);
}

// MOST_PAGES is more than any limit.
HT_INLINE constexpr u32 pages_for(u64 bytes) { return u32(least<u64>((bytes - 1) / PAGE_BYTES + 1, MOST_PAGES)); }

HT_NOINLINE void release_large(void* block, u32 bin, u32 pages) {
  const u32 page = page_in(region_at(u64(block)), u64(block));
  const u64 before = fetch_add(state_of(page), -(u64(bin) << LABEL_SHIFT | pages));
  HT_CHECK(u64(block) % PAGE_BYTES == 0 && label_in(before) == bin);
  give_pages(page, pages, bin);
}

// ---- Frames, and the scheduler's other records ----

HT_NOINLINE void* allocate_unstacked(u32 size_class) {
  const u32 bin = least(frame_bin(size_class), LARGE);
  void* const block = take_listed(bin);
  return HT_LIKELY(block) ? block : obtain(bin, pages_for(class_bytes(size_class)), 1);
}

HT_INLINE void* allocate(u32 size_class) {
  void* block;
  return size_class < STACKED_CLASSES && take_stacked(size_class, block) ? block : allocate_unstacked(size_class);
}

// Any lane may give a block back at any time.
HT_NOINLINE void release(void* block, u32 size_class) {
  const u32 bin = frame_bin(size_class);
  HT_LIKELY(bin < LARGE) ? release_listed(block, bin) : release_large(block, LARGE, pages_for(class_bytes(size_class)));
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

}  // namespace ht::scheduler
