// What some lanes of a wave do together, in the middle of a thread's code and so outside any phase.
//
// A set of lanes is a mask. On the CPU lanes run in turn, so each is always alone.

namespace ht::scheduler {

#if HT_WAVE_SIZE <= 32
using Lanes = u32;
#else
using Lanes = u64;
#endif

HT_INLINE Lanes first_lanes(u32 count) { return ~Lanes(0) >> (8 * sizeof(Lanes) - count); }

#if defined(HT_CUDA)

// The lanes that are at this very instruction. Calls with different keys are never merged.
HT_INLINE Lanes lanes_here(u32 key = 0) {
  u32 lanes;
  asm volatile("activemask.b32 %0; // %1" : "=r"(lanes) : "r"(key));
  return lanes;
}

// Every lane in `lanes` must call these.
HT_INLINE void sync_among(Lanes lanes) { __syncwarp(lanes); }
HT_INLINE Lanes vote_among(Lanes lanes, bool yes) { return __ballot_sync(lanes, yes) & lanes; }
template <class T> HT_INLINE T read_among(Lanes lanes, T value, u32 source) { return __shfl_sync(lanes, value, source); }

// The same from the first of them, if they are all the lanes here.
template <class T> HT_INLINE T read_first(Lanes lanes, T value) { return read_among(lanes, value, lowest_bit(lanes)); }

// Whether all of them come with the same key. Lanes may be scheduled apart, so it waits for them.
constexpr bool LANES_MUST_ANSWER = true;
HT_INLINE bool agree_among(Lanes lanes, u64 key) {
  int is_same;
  __match_all_sync(lanes, key, &is_same);
  return is_same;
}

#elif defined(HT_HIP)

HT_INLINE Lanes lanes_here(u32 = 0) { return vote(true); }
HT_INLINE void sync_among(Lanes) { sync_lanes(); }
HT_INLINE Lanes vote_among(Lanes lanes, bool yes) { return vote(yes) & lanes; }
template <class T> HT_INLINE T read_among(Lanes, T value, u32 source) { return __shfl(value, source, LANES); }

template <class T> HT_INLINE T read_first(Lanes lanes, T value) {
  if constexpr (sizeof(T) == 8) return T(read_first(lanes, u32(value >> 32))) << 32 | read_first(lanes, u32(value));
  return u32(__builtin_amdgcn_readfirstlane(u32(value)));
}

// A lane that is not here cannot come while the others wait.
constexpr bool LANES_MUST_ANSWER = false;
HT_INLINE bool agree_among(Lanes lanes, u64 key) {
  return vote_among(lanes, key == read_among(lanes, key, lowest_bit(lanes))) == lanes;
}

#else

HT_INLINE Lanes lanes_here(u32 = 0) { return 1ull << lane_index(); }
HT_INLINE void sync_among(Lanes) {}
HT_INLINE Lanes vote_among(Lanes lanes, bool yes) { return yes ? lanes : 0; }
template <class T> HT_INLINE T read_among(Lanes, T value, u32) { return value; }
template <class T> HT_INLINE T read_first(Lanes, T value) { return value; }

constexpr bool LANES_MUST_ANSWER = false;
HT_INLINE bool agree_among(Lanes lanes, u64) { return lanes == lanes_here(); }

#endif

// On NVIDIA, lanes that part in a loop over atomics may never meet again by themselves, and then run in turn. This
// has a whole wave go on together after `body`. With only some lanes, NVRTC 13 has made such a meeting hang.
template <class Body> HT_INLINE void then_together(Body body) {
  const bool is_whole = lanes_here() == first_lanes(LANES);
  body();
  if (is_whole) sync_among(first_lanes(LANES));
}

// Combines 32 bits from every lane in one instruction, or gives false.
HT_INLINE bool reduce_at_once(Combine how, bool is_signed, u64& value) {
#if defined(HT_CUDA) && __CUDA_ARCH__ >= 800
  if (how == SUM) value = __reduce_add_sync(~0u, u32(value));
  if (how == MINIMUM) value = is_signed ? __reduce_min_sync(~0u, i32(value)) : __reduce_min_sync(~0u, u32(value));
  if (how == MAXIMUM) value = is_signed ? __reduce_max_sync(~0u, i32(value)) : __reduce_max_sync(~0u, u32(value));
  return true;
#else
  return false;
#endif
}

}  // namespace ht::scheduler
