// Pages that are cut into small blocks. A *bin* is a size of block, for frames or for the heap, and a *slab*
// is a page of one bin. A slab is free again as soon as all its blocks are.
//
// A slab has a bitmap of its free blocks, and a state that counts them. A lane first takes from the count and
// then finds as many bits, so the slab cannot go away meanwhile. If it took too much, or the page has come to
// hold something else, it gives that back as any free does.

namespace ht::scheduler {

// 48 to 128 in steps of 16, and then two classes for each doubling.
HT_INLINE constexpr u64 class_bytes(u32 size_class) {
  return size_class < 6 ? 48 + 16 * size_class : (size_class % 2 ? 256ull : 192ull) << (size_class - 6) / 2;
}

HT_INLINE constexpr u32 class_for(u64 bytes) {
  if (bytes <= 128) return bytes <= 48 ? 0 : u32(bytes - 33) / 16;
  u32 size_class = 6;
  while (class_bytes(size_class) < bytes) size_class++;
  return size_class;
}

// Bins have the same sizes, after 16 and 32. From LARGE on, a block is whole pages.
HT_INLINE constexpr u32 frame_bin(u32 size_class) { return 2 * (size_class + 2); }
HT_INLINE constexpr u32 bin_bytes(u32 bin) { return bin < 4 ? 16 + bin / 2 * 16 : u32(class_bytes(bin / 2 - 2)); }
constexpr u32 LARGEST_SMALL = PAGE_BYTES / 2;

// A list of blocks is a word: its first block, and its length in the top byte. Each starts with the rest of the list.
constexpr u32 LENGTH_SHIFT = 56;
HT_INLINE u64* first_block(u64 list) { return (u64*)(list & ((1ull << LENGTH_SHIFT) - 1)); }
HT_INLINE u32 length_of(u64 list) { return list >> LENGTH_SHIFT; }
HT_INLINE u64 prepend(void* block, u64 list) {
  *(u64*)block = list;
  return u64(block) | u64(length_of(list) + 1) << LENGTH_SHIFT;
}

HT_INLINE u64* state_of(u32 page) { return root().page_states + page; }
HT_INLINE u32 label_of(u32 bin) { return bin_bytes(bin) << BLOCK_BYTES_SHIFT | bin; }
HT_INLINE u32 label_in(u64 state) { return (state + (1u << 31)) >> LABEL_SHIFT; }
HT_INLINE u32 room_in(u64 state, u32 bin) { return label_in(state) == label_of(bin) ? greatest(i32(state), 0) : 0; }
HT_INLINE bool has_room(u32 page, u32 bin) { return room_in(load(state_of(page)), bin); }

HT_INLINE u64* bitmap_in(const Region& region, u32 page) {
  return (u64*)address_in(region, region.first_page + region.pages) + u64(page - region.first_page) * BITMAP_WORDS;
}

// A bin has two sets of slabs: those with a free block, and those of which a quarter has become free.
HT_INLINE u32 slab_set(u32 bin, bool is_roomy) { return RUN_ORDERS + 2 * bin + is_roomy; }

// Adds to a page's count. On a GPU the caller has fenced, and `count` depends on its last write to the bitmap.
HT_NOINLINE void add_room(u32 page, u32 count) {
  const u64 before = fetch_add(state_of(page), count, ON_GPU ? RELAXED : RELEASE), after = before + count;
  const u32 bytes = label_in(before) >> BLOCK_BYTES_SHIFT, bin = u8(label_in(before));
  if (!bytes) return;
  const i32 blocks = PAGE_BYTES / bytes, roomy = (blocks + 3) / 4;
  HT_CHECK(i32(after) <= blocks);
  if (i32(after) == blocks && compare_swap(state_of(page), after, 0, ACQUIRE_RELEASE) == after) return give_pages(page, 1, bin);
  if (i32(before) <= 0 && i32(after) > 0) add_to_set(slab_set(bin, false), page);
  if (i32(before) < roomy && i32(after) >= roomy) add_to_set(slab_set(bin, true), page);
}

// Blocks that follow each other in the list and share a word of a bitmap go back together.
HT_NOINLINE void give_to_slabs(u64 list, u32 bin) {
  const u32 bytes = bin_bytes(bin);
  u64 *word = nullptr, mask = 0;
  u32 page = 0;
  if constexpr (ON_GPU) fence(RELEASE);
  HT_ROLLED while (list | mask) {
    const u64 block = u64(first_block(list));
    const u32 index = u32(block) % PAGE_BYTES / bytes;
    u64* next_word = nullptr;
    u32 next_page = 0;
    if (list) {
      const Region& region = region_at(block);
      next_word = bitmap_in(region, next_page = page_in(region, block)) + index / 64;
      list = *(u64*)block;
    }
    if (mask && next_word != word) {
      const u64 before = fetch_or(word, mask, AFTER_READS);
      HT_CHECK(!(before & mask) && label_in(load(state_of(page))) == label_of(bin));
      add_room(page, count_bits(mask & ~before));
      mask = 0;
    }
    word = next_word, page = next_page;
    if (block) mask |= bit_of(index);
  }
}

// Adds at most `wanted` blocks to a list, if the page has any of this bin.
HT_NOINLINE u64 take_from_slab(u32 page, u32 bin, u32 wanted, u64 list) {
  const u32 room = room_in(fetch_add(state_of(page), -u64(wanted), ACQUIRE), bin), granted = least(room, wanted);
  if (granted < wanted) add_room(page, wanted - granted);
  if (!granted) return list;
  const Region& region = region_of(page);
  u64* const bitmap = bitmap_in(region, page);
  const u64 start = address_in(region, page);
  // In a new slab, each lane's blocks are just where it begins to look.
  const u32 bytes = bin_bytes(bin), blocks = PAGE_BYTES / bytes, place = blocks - room, length = length_of(list) + granted;
  HT_ROLLED for (u32 word = place / 64, bit = place; length_of(list) < length;) {
    u64 free = load(bitmap + word), mask = 0;
    HT_ROLLED for (u32 found = length_of(list); found < length && free != mask; found++) mask |= bit_of(bit_from(free - mask, bit));
    if (mask) mask &= free = update<AND>(bitmap + word, ~mask, BEFORE_WRITES);
    const bool is_used_up = free == mask;
    HT_ROLLED for (; mask; mask &= mask - 1) list = prepend((void*)(start + (word * 64 + lowest_bit(mask)) * bytes), list);
    if (is_used_up) word = (word + 1) * 64 < blocks ? word + 1 : 0, bit = 0;
  }
  return list;
}

// One lane gets a roomy slab, but any number may share the others.
HT_NOINLINE u32 find_slab(u32 bin, bool is_roomy) {
  const u32 set = slab_set(bin, is_roomy);
  u32 page;
  HT_ROLLED for (u32 seed = lane_noise(); (page = find_in_set(set, seed)) != NOT_FOUND; seed = seed * 0x9e3779b1u + 1) {
    if (!is_roomy && has_room(page, bin)) break;
    if (!remove_from_set(set, page) || !has_room(page, bin)) continue;
    if (!is_roomy) add_to_set(set, page);
    break;
  }
  return page;
}

HT_INLINE void make_slab(u32 page, u32 bin) {
  const u32 blocks = PAGE_BYTES / bin_bytes(bin);
  u64* const bitmap = bitmap_in(region_of(page), page);
  HT_ROLLED for (u32 first = 0; first < blocks; first += 64) store(bitmap + first / 64, page_mask(first, blocks));
  fetch_add(state_of(page), u64(label_of(bin)) << LABEL_SHIFT | blocks, RELEASE);
  add_to_set(slab_set(bin, false), page);
}

// Some waves share a *cursor* for each bin: the slab that they take from. It has this bit while a lane finds the next.
constexpr u32 IS_MOVING = 1u << 31;
HT_INLINE u32* cursor_of(u32 bin) { return root().cursors + ((this_wave().index & root().cursor_mask) * CURSORS_IN_ROW + bin); }

}  // namespace ht::scheduler
