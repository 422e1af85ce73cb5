// Sets of numbers that any lane may change and search, without a lock. They are only hints: whoever
// finds a number checks what it stands for.
//
// A set is a tree of bitmaps. A word that is not 0 has its bit in the level above, or is about to.

namespace ht::scheduler {

constexpr u32 NOT_FOUND = ~0u;

HT_INLINE u64 bit_of(u32 number) { return 1ull << number % 64; }

// The first of `bits` from some place on, going round.
HT_INLINE u32 bit_from(u64 bits, u32 place) {
  const u64 later = bits & -bit_of(place);
  return lowest_bit(later ? later : bits);
}

// Differs between lanes, and between steps.
HT_INLINE u32 lane_noise() {
  return ((this_wave().index * LANES + lane_index()) * 0x9e3779b1u + this_wave().steps * 0x85ebca6bu) >> 12;
}

// Level 0 has a bit for each number.
HT_INLINE u64* set_word(u32 set, u32 level, u32 index) {
  const u32 leaves = root().set_leaves, above = leaves / 64 + 1;
  return root().sets + (set * (leaves + (SET_LEVELS - 1) * above) + (level ? leaves + (level - 1) * above : 0) + index);
}

HT_NOINLINE void mark_in_set(u32 set, u32 level, u32 index, u64 bits) {
  HT_ROLLED for (; level < SET_LEVELS && !fetch_or(set_word(set, level, index), bits, RELEASE); level++) {
    bits = bit_of(index);
    index /= 64;
  }
}

HT_INLINE void add_to_set(u32 set, u32 number) { mark_in_set(set, 0, number / 64, bit_of(number)); }

// The caller must then look again whether the number belongs there. True if it was this call that removed it.
HT_INLINE bool remove_from_set(u32 set, u32 number, u32 level = 0) {
  return update<AND>(set_word(set, level, number / 64), ~bit_of(number), ACQUIRE) & bit_of(number);
}

// With a seed of 0 it gives the least. The more bits the seed has, the farther apart are those that seeds give.
HT_NOINLINE u32 find_in_set(u32 set, u32 seed) {
  u32 level = SET_LEVELS, index = 0;
  HT_ROLLED while (level && index != NOT_FOUND) {
    const u64* const word = set_word(set, --level, index);
    if (const u64 bits = load(word)) {
      index = index * 64 + bit_from(bits, seed >> 6 * level);
    } else if (level == SET_LEVELS - 1) {
      index = NOT_FOUND;
    } else {
      remove_from_set(set, index, level + 1);
      if (load(word)) mark_in_set(set, level + 1, index / 64, bit_of(index));
      level = SET_LEVELS, index = 0;
    }
  }
  return index;
}

}  // namespace ht::scheduler
