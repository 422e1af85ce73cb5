// The scheduler's records. Those that the host also reads are mirrored in the runtime's
// `scheduler/layout.rs`.

namespace ht::scheduler {

// ---- What can be queued ----

enum Kind : u32 {
  THREAD,     // a Thread to run
  JOB,        // a Job to lead
  TEAM,       // a Team whose fibers have all reached a collective
  WAITERS,    // the first of a chain of woken Waiters
  EDGES,      // the first of a chain of Edges whose source has completed
  CHILD_ERROR,    // a forked Thread that failed, and stands in for its parent to hand it the error
  SUCCEEDED,  // a Thread or Job that only needs finishing
  FAILED,     // the same, with an error at the start of its frame
};

// Who hears of a thread's end, and so what `owner` and `output` mean.
enum Role : u32 {
  FORKED,  // its parent Thread; where the result goes
  HANDLE,  // its scope's Group, if any; the handle's state
  ROOT,    // the host's Node; where the result goes
  MEMBER,  // its Job's Group; its index
  FIBER,   // its Team; its fiber id
};

// The lowest bit tells a live item from a free block, which starts with a pointer.
HT_INLINE constexpr u32 make_tag(Kind kind, Role role = FORKED, u32 size_class = 0, u32 entry = 0) {
  return 1 | kind << 1 | role << 4 | size_class << 8 | entry << 16;
}
HT_INLINE Kind kind_of(u32 tag) { return Kind(tag >> 1 & 7); }
HT_INLINE Role role_of(u32 tag) { return Role(tag >> 4 & 7); }
HT_INLINE u32 size_class_of(u32 tag) { return tag >> 8 & 63; }
HT_INLINE u32 entry_of(u32 tag) { return tag >> 16; }
HT_INLINE u32 with_kind(u32 tag, Kind kind) { return (tag & ~(7u << 1)) | kind << 1; }

struct alignas(16) Item {
  u32 tag;
  u32 word;
  Item* link;
};

// `Thread::word` is 0 until the thread first suspends. Then it has these bits, and above them
// where in the source it waits.
constexpr u32 CHILDREN = 3;  // how many that it forked have not ended
constexpr u32 EXPOSED = 16, CHILD_FAILED = 32, STARTED = 64, LOCATION_SHIFT = 8;

// `Thread::output` of a HANDLE: these bits, and above them the Thread that is joining it.
constexpr u64 ENDED = 1, ENDED_BADLY = 2, DETACHED = 4, STOP_REQUESTED = 8, HANDLE_BITS = 15;

// The frame follows. It holds the arguments until the thread starts, and may hold the result after.
struct alignas(16) Thread : Item {
  void* owner;
  u64 output;
};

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

// Counts threads that someone waits for together.
enum GroupKind : u32 { HOST_SCOPE, DEVICE_SCOPE, JOB_GROUP };
constexpr u64 CLOSED = 1ull << 63;  // in `pending`: only members can add members now
struct Group {
  u64 pending;
  u64 error;
  Thread* owner;
  u32 kind;
  u32 stop_requested;
};

// A `bulk` or a wide thread: `count` indices of `width` fibers. Its arguments follow, and then
// room for one result.
struct Job : Thread {
  Group group;
  u64 count;
  u64 next;
  u64 first_id;
  u8* results;
  u32 width;
  u32 result_bytes;
  u32 claim;  // the fewest indices that a wave takes at a time
  u8 keeps_result, has_frames;
  u8 fast_path;  // not 0 if a fast path made it, and runs it in its own way
  u64 columns, rows;  // the last two extents of a grid, or 0
};
HT_INLINE void* arguments_of(Job* job) { return job + 1; }

// One fiber's part in a collective.
struct FiberSlot {
  Thread* fiber;
  u64 value;
  u32 operation;
  u32 broken;
};

// The fibers of one index of a wide job. A FiberSlot for each follows.
struct alignas(16) Team : Item {
  Job* job;
  u64 index;
  Lock lock;
  u64 arrived;
  u32 ended;
  u32 width;
};
HT_INLINE FiberSlot* slots_of(Team* team) { return (FiberSlot*)(team + 1); }

// ---- Shared with the host ----

// Where the host hears of a completion: halves of a value, and how far to read the messages. Each
// word has a stamp above its 32 bits, so they may arrive in any order. The last says that the
// device is done with the node.
struct Cell {
  u64 low, high, messages, released;
};

// Something that the host started and can wait for: a thread, a scope, a gate or an event. The
// host hands these out again without clearing them, and tells uses apart by their generation.
struct alignas(16) Node {
  Group group;
  u64 dependents;  // the first Edge, or an odd word that says which generation has completed
  u64 outcome;
  Cell* cell;
  Node* scope;
  u32 generation;
  u32 stopped_generation;
};
static_assert(sizeof(Node) == 80 && sizeof(Thread) == 32 && sizeof(Job) == 128);

constexpr u32 COMMAND_WORDS = 16, COMMAND_SLOTS = 16384;
constexpr u32 MESSAGE_BYTES = 8 << 20, MAX_SEGMENTS = 8192;

// Pinned memory. Each cache line has one writer.
struct HostPage {
  // By the host.
  alignas(128) u64 command_tail;
  u64 drain;
  alignas(128) u64 message_head;
  u64 segment_count;
  u64 at_limit;
  // By the device.
  alignas(128) u64 leaving;  // 1 once the kernel is closing, and 2 once its last wave is done
  u64 refused;
  alignas(128) u64 segments_used;

  alignas(128) u64 commands[COMMAND_SLOTS][COMMAND_WORDS];
  u64 consumed[COMMAND_SLOTS];
  u64 segments[MAX_SEGMENTS];
  u64 messages[MESSAGE_BYTES / 8];
};

constexpr u32 SIZE_CLASSES = 42, LISTED_CLASSES = 12, STACKED_CLASSES = 8, FREE_STACK_SLOTS = 256;
constexpr u32 DEQUE_SLOTS = 2048, OFFER_SLOTS = 2 * LANES, RECENT_SLOTS = 2 * LANES;

// What other waves may take from one wave.
struct Outbox {
  u64 posted;  // a stack of Items
  u32 offered;
  u32 unused;
};

// A wave's free blocks. It starts as zeros, and is kept between launches.
struct WaveCache {
  u32 free_counts[32];
  u64 lists[LISTED_CLASSES][LANES];
};

// A wave's arrays. They start as anything.
struct WaveMemory {
  void* free_stacks[STACKED_CLASSES][FREE_STACK_SLOTS];
  Item* deque[DEQUE_SLOTS];
  Item* offered[OFFER_SLOTS];
  u64 commands[LANES * COMMAND_WORDS];
};

struct Waiter;
struct TimedWaiter;
struct Bucket {
  Lock lock;
  Waiter* queues;
  u64 unordered;
  u32 sequence;
  u32 unused;
};

// Deadlines are kept inverted, so that zeroed memory means never and the soonest is the greatest.
struct AlarmList {
  Lock lock;
  u64 soonest;
  TimedWaiter* first;
  u64 unused;
};

enum Counter : u32 { STEPS, LANES_USED, SPAWNS, STEALS, PARKS, YIELDS, COUNTERS };

// The kernel's parameter, in device memory.
struct Root {
  // Set by the host before a launch.
  alignas(128) HostPage* host;
  Outbox* outboxes;
  WaveCache* caches;
  WaveMemory* memories;
  Bucket* buckets;
  AlarmList* alarm_lists;
  u64* pools;
  u64* segments;
  u64 waves, outbox_count, bucket_mask, alarm_list_count, pool_mask, segment_bytes;
  u64 idle_nanoseconds, tick_scale;
  u64 out_of_memory, bad_width, too_large, error_base;
  u32* unit_waves;  // how many waves have arrived on each compute unit
  u64 units, regular_waves;  // on each unit, later arrivals are in reserve
  u64 spans, spans_per_wave;  // of the trace

  // What every wave looks at now and then.
  alignas(128) u64 closing;
  u64 invitations;
  u64 soonest_alarm;
  u64 stops_seen;

  alignas(128) u64 command_cursor;  // the next command's position, doubled, plus 1 while a wave polls for it
  alignas(128) u64 busy_waves;
  u64 arrived_waves;
  u64 departed_waves;
  u64 last_command_time;
  u64 leftover;
  u64 exit_time;
  u64 stop_sweep;
  u64 sweeping;  // 1 while a wave goes through the alarm lists
  alignas(128) u64 arena_cursor;
  u64 blocks_out;
  alignas(128) u64 message_tail;
  u64 next_id;
  u64 counters[COUNTERS];
};
static_assert(sizeof(Root) == 896 && sizeof(Bucket) == 32 && sizeof(AlarmList) == 32);

}  // namespace ht::scheduler
