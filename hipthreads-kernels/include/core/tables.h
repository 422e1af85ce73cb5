// The records in the tables that the host allocates. It needs only their sizes, which come from
// `hipthreads-abi`, as `Root` and `HostPage` do.

namespace ht::scheduler {

// Something that the host started and can wait for: a thread, a scope, a gate or an event. The
// host hands these out again without clearing them, and tells uses apart by their generation.
struct alignas(16) Node {
  Group group;
  u64 dependents;  // the first Edge, or an odd word that says which generation has completed
  u64 outcome;
  Cell* cell;
  u64 scope;  // a Node
  u32 generation;
  u32 stopped_generation;
};
static_assert(sizeof(Node) == NODE_BYTES);

constexpr u32 STACKED_CLASSES = 8, FREE_STACK_SLOTS = 256;
constexpr u32 DEQUE_SLOTS = 2048, OFFER_SLOTS = 2 * LANES, RECENT_SLOTS = 2 * LANES;

// What other waves may take from one wave.
struct Outbox {
  u64 posted;  // a stack of Items
  u32 offered;
  u32 unused;
};
static_assert(sizeof(Outbox) == OUTBOX_BYTES);

// The lists of a wave's free blocks. It is zeros while the kernel is out.
struct WaveCache {
  u64 lists[LISTED_BINS][LANES];
};

// The lists of a wave's FIFO. An empty one has no last item.
struct FifoEnds {
  Item* first[LANES];
  u64 last[LANES];
};

// What a wave has of a priority that it is not running.
constexpr u32 PRIORITIES = 3;
struct alignas(128) Shelf {
  FifoEnds fifo;
  Item* deque[LANES];  // the top of each column of slots
  u32 fifo_front, fifo_back, depth;
  u32 steps, may_bury, paused_on_top;
};

// A wave's arrays. They start as anything.
struct WaveMemory {
  void* free_stacks[STACKED_CLASSES][FREE_STACK_SLOTS];
  Item* deque[DEQUE_SLOTS];
  Item* offered[OFFER_SLOTS];
  u64 commands[LANES * COMMAND_WORDS];
  FifoEnds fifo;  // only if the Wave has no room
  Thread* spare_frames[LANES];
  Shelf shelves[PRIORITIES];
};
static_assert(sizeof(WaveMemory) == WAVE_MEMORY_BYTES + LANE_MEMORY_BYTES * LANES);

struct Waiter;
struct TimedWaiter;
struct Listener;
struct Bucket {
  Lock lock;
  Waiter* queues;
  u64 unordered;
  u32 sequence;
  u32 after_timed;  // no waiter from this place in the sequence on can give up
};

// Deadlines are kept inverted, so that zeroed memory means never and the soonest is the greatest.
struct AlarmList {
  Lock lock;
  u64 soonest;
  TimedWaiter* heap;
  Listener* listeners;
  u32 has_stop;     // the source of some of those may have a request
  u32 in_a_row;     // roughly how many of them have come from `last_source`, with no other between
  u64 last_source;
};
static_assert(sizeof(Bucket) == BUCKET_BYTES && sizeof(AlarmList) == ALARM_LIST_BYTES);
static_assert(LISTS_IN_GROUP <= LANES);

}  // namespace ht::scheduler
