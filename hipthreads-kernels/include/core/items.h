// What can be queued. `Item`, `Thread`, `Group` and `Job` come from `hipthreads-abi`, whose
// `records/threads.rs` explains them.

namespace ht::scheduler {

HT_INLINE constexpr u32 make_tag(Kind kind, Role role = FORKED, u32 size_class = 0, u32 entry = 0) {
  return IS_ITEM | kind << KIND_SHIFT | role << ROLE_SHIFT | size_class << CLASS_SHIFT | entry << ENTRY_SHIFT;
}
HT_INLINE Kind kind_of(u32 tag) { return Kind(tag >> KIND_SHIFT & 7); }
HT_INLINE Role role_of(u32 tag) { return Role(tag >> ROLE_SHIFT & 7); }
HT_INLINE u32 size_class_of(u32 tag) { return tag >> CLASS_SHIFT & 63; }
HT_INLINE u32 entry_of(u32 tag) { return tag % (1 << PRIORITY_SHIFT) >> ENTRY_SHIFT; }
HT_INLINE u32 priority_of(u32 tag) { return tag >> PRIORITY_SHIFT << PRIORITY_SHIFT; }
HT_INLINE u32 with_priority(u32 tag, u32 priority) { return (tag - priority_of(tag)) | priority; }
HT_INLINE bool outranks(u32 priority, u32 other) { return i32(priority) > i32(other); }
HT_INLINE u32 with_kind(u32 tag, Kind kind) { return (tag & ~(7u << KIND_SHIFT)) | kind << KIND_SHIFT; }

// Reads an item as a header, with two wide loads. Every item is aligned and long enough for that.
HT_INLINE Thread header_of(const Thread* thread) {
  if constexpr (ON_GPU) return *thread;
  if (kind_of(thread->tag) != THREAD) return {{thread->tag, 0, nullptr}, nullptr, 0};
  return {{thread->tag, peek(&thread->word), nullptr}, thread->owner, peek(&thread->output)};
}

// Writes that of a thread that has not started, with two wide stores.
HT_INLINE void write_header(Thread* thread, u32 tag, void* owner, u64 output) {
  store_pair(thread, tag, 0);
  store_pair(&thread->owner, u64(owner), output);
}

template <class T = void> HT_INLINE T* frame_of(Thread* thread) { return (T*)(thread + 1); }
HT_INLINE void* arguments_of(Job* job) { return job + 1; }

// One fiber's part in a collective.
struct FiberSlot {
  Thread* fiber;
  u64 value;
  u32 operation;
  u32 broken;
};

// A piece of team memory. Its numbers follow.
struct alignas(16) TeamMemory {
  TeamMemory* below;  // the piece that was opened before it
  u32 start, end;     // its place on the chip, if it fits
};

// The fibers of one index of a wide job. A FiberSlot for each follows.
struct alignas(16) Team : Item {
  Job* job;
  u64 index;
  Lock lock;
  u64 arrived;
  u32 ended;
  u32 width;
  TeamMemory* memory;
};
HT_INLINE FiberSlot* slots_of(Team* team) { return (FiberSlot*)(team + 1); }

}  // namespace ht::scheduler
