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
  CARRIER,    // a forked Thread that failed, and stands in for its parent to hand it the error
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
#if defined(HT_CPU)
  if (kind_of(thread->tag) != THREAD) return {{thread->tag, 0, nullptr}, nullptr, 0};
  return {{thread->tag, peek(&thread->word), nullptr}, thread->owner, peek(&thread->output)};
#else
  return *thread;
#endif
}

// Writes that of a thread that has not started, with two wide stores.
HT_INLINE void write_header(Thread* thread, u32 tag, void* owner, u64 output) {
#if defined(HT_CUDA)
  asm volatile("st.global.v2.b64 [%0], {%1, 0};" ::"l"(thread), "l"(u64(tag)) : "memory");
  asm volatile("st.global.v2.b64 [%0 + 16], {%1, %2};" ::"l"(thread), "l"(owner), "l"(output) : "memory");
#else
  *thread = {{tag, 0, nullptr}, owner, output};
#endif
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
  u8 keeps_result, has_frames, is_shift;
  u64 columns, rows;  // the last two extents of a grid, or 0
};
HT_INLINE void* arguments_of(Job* job) { return job + 1; }

// One fiber's part in a collective.
struct Seat {
  Thread* fiber;
  u64 value;
  u32 operation;
  u32 broken;
};

// The fibers of one index of a wide job. A Seat for each follows.
struct alignas(16) Team : Item {
  Job* job;
  u64 index;
  Lock lock;
  u64 arrived;
  u32 ended;
  u32 width;
};
HT_INLINE Seat* seats_of(Team* team) { return (Seat*)(team + 1); }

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

// Pinned memory. Each line has one writer.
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

constexpr u32 SIZE_CLASSES = 42, LISTED_CLASSES = 12, STASHED_CLASSES = 8, STASH_SLOTS = 256;
constexpr u32 DEQUE_SLOTS = 2048, OFFER_SLOTS = 2 * LANES, RECENT_SLOTS = 2 * LANES;

// What other waves may take from one wave.
struct Outbox {
  u64 posted;  // a stack of Items
  u32 offered;
  u32 unused;
};

// A wave's free blocks. It starts as zeros, and is kept between launches.
struct WaveCache {
  u32 stashed[32];
  u64 lists[LISTED_CLASSES][LANES];
};

// A wave's arrays. They start as anything.
struct WaveMemory {
  void* stash[STASHED_CLASSES][STASH_SLOTS];
  Item* deque[DEQUE_SLOTS];
  Item* offered[OFFER_SLOTS];
  u64 commands[LANES * COMMAND_WORDS];
};

struct Waiter;
struct TimedWaiter;
struct Bucket {
  Lock lock;
  Waiter* queues;
  u64 crowd;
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
  u64* depots;
  u64* segments;
  u64 waves, outbox_count, bucket_mask, alarm_list_count, depot_mask, segment_bytes;
  u64 idle_nanoseconds, tick_scale;
  u64 out_of_memory, bad_width, too_large, error_base;
  u32* unit_waves;  // how many waves have arrived on each compute unit
  u64 units, regular_waves;  // on each unit, later arrivals are in reserve
  u64 spans, spans_per_wave;  // of the trace

  // What every wave looks at now and then.
  alignas(128) u64 closing;
  u64 board;
  u64 soonest_alarm;
  u64 stops_seen;

  alignas(128) u64 door;  // the next command's position, doubled, plus 1 while a wave polls for it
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

// ---- One wave's own state, in its fastest memory ----

// What a thread that suspends wants done with it.
enum Action : u32 { NOTHING, YIELD, PARK, JOIN, CLOSE_SCOPE, ARRIVE, DEPART };

struct Wave {
  Root* root;
  HostPage* host;
  Outbox* outboxes;
  WaveMemory* memory;
  WaveCache* cache;
  u32 index, waves;
  u32 unit, in_reserve;
  u32 steps, probes;
  u32 stepped_at, attended_at;

  u32 top, bottom;
  u32 line_front, line_back;
  u32 is_fed;  // work has come in on top of older work since the deque last ran dry
  u32 has_stolen;
  u32 sinks_from;  // in a turn of the oldest items, the first slot of what they spawn
  u32 has_posted, has_offered;
  u32 eager;   // its threads may be long, so it shares even those that it has lanes for
  u32 sparse;  // this step leaves the wave nearly empty

  Group* group;  // the group whose count is kept here for now
  u32 credit;    // by how much the group's own count is too high; wraps below zero within a step
  u32 leads_job;
  Job* job;
  u64 claimed;  // the first index of its last claim on that job
  u32 claim_size;

  Thread* released_link;  // a hint at the start of a relay

  // The only fields that other waves of the block use. `shifts.h` explains them.
  u64 shift, arrivals, passed;

  u32 stashed[STASHED_CLASSES];
  u32 counters[COUNTERS];

  // Copies of the latest pushes, each above the low bits of its slot.
  u64 recent[RECENT_SLOTS];
  Item* line_first[LANES];
  u64 line_last[LANES];

  // What each lane runs in this step, what it is told on resuming, and what it asks for on
  // suspending.
  Item* items[LANES];
  u64 values[LANES];
  u32 actions[LANES];
  // Parts of their headers. Registers would be spilled around calls.
  u32 tags[LANES];
  alignas(16) void* owners[LANES];
  u64 outputs[LANES];

  // A lone thread from the host that cannot block runs from here, and needs no other memory.
  Thread express;
  u64 express_frame[COMMAND_WORDS / 2];
  Cell* express_cell;  // not null while it is waiting to run
  u32 express_generation;
};

#if defined(HT_CPU)
static thread_local Wave wave_state;
HT_INLINE Wave& this_wave() { return wave_state; }
HT_INLINE Wave& wave_in_block(u32) { return wave_state; }
#else
static __shared__ Wave wave_states[WAVES_PER_BLOCK];
HT_INLINE Wave& wave_in_block(u32 index) { return wave_states[index]; }
HT_INLINE Wave& this_wave() { return wave_states[index_in_block() / LANES]; }
#endif
HT_INLINE Root& root() { return *this_wave().root; }

// Nanoseconds on the device's steady clock.
HT_INLINE u64 now() {
#if defined(HT_HIP)
  return u64(u128(clock_ticks()) * root().tick_scale >> 32);
#else
  return clock_ticks();
#endif
}

HT_INLINE void tally(Counter counter, u32 amount = 1) {
#if defined(HT_COUNTERS)
  wave_add(&this_wave().counters[counter], amount);
#endif
}

}  // namespace ht::scheduler

namespace ht {

// The running thread, as generated code passes it to intrinsics.
struct Lane {
  scheduler::Thread* self;  // the Job, for an index that has no frame
  bool blocks;     // a constant of its body
  bool frameless;  // an index of a job whose body does not block
  u32 fiber;       // these two are set only for a body that does not block
  u64 index;
  u32 polls;
  u32 spawns;                      // since it last resumed
  scheduler::Thread* unpublished;  // its last child, if no other wave can have seen it
};

template <u32> struct Entry;

}  // namespace ht
