// Just enough of a scheduler to run one thread of generated code to its end.

namespace ht {

struct Lane {
  // Bytes that `allocate_frame` has given out and not got back, and how many it may give.
  u64 allocated, limit;
  u32 requests;
  u32* shared;
};

template <u32> struct Entry;

// Every look at the clock leads to one.
static u64 pauses;

namespace intrinsic {

// Every fifth request must wait, as when the arena grows.
HT_INLINE void* allocate_frame(Lane& lane, u32 bytes) {
  if (++lane.requests % 5 == 0 || lane.allocated + bytes > lane.limit) return nullptr;
  lane.allocated += bytes;
  return malloc(bytes);
}

HT_INLINE void free_frame(Lane& lane, void* frame, u32 bytes) {
  lane.allocated -= bytes;
  free(frame);
}

HT_INLINE u64 frame_unavailable(Lane& lane) { return lane.requests % 5 == 0 ? 0 : 99; }
HT_INLINE void prepare_yield(Lane&) {}
HT_INLINE bool should_yield(Lane&) { return true; }
HT_INLINE bool is_slice_over() { return true; }
HT_INLINE void prepare_pause() { pauses++; }

// Shows a word to another thread, which adds 1 to it at each suspension.
HT_INLINE void share(Lane& lane, u64 address) { lane.shared = (u32*)address; }

HT_INLINE u32 atomic_load(u32* word) { return *(volatile u32*)word; }
HT_INLINE u32 atomic_fetch_add(u32* word, u32 value) { return (*word += value) - value; }

}  // namespace intrinsic
}  // namespace ht
