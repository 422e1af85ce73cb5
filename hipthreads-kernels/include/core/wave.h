// One wave's own state, in its fastest memory.

namespace ht::scheduler {

// What a thread that suspends wants done with it.
enum Action : u32 { NOTHING, YIELD, PAUSE, PARK, JOIN, CLOSE_SCOPE, ARRIVE, DEPART };

// After how many collectives in place a team looks whether its turn is over.
constexpr u32 COLLECTIVES_PER_CLOCK = 32;

// With all of this for 64 lanes, an AMD compute unit would have room for only 12 waves.
#define HT_WAVE_HAS_ROOM (HT_WAVE_SIZE <= 32)

struct Wave {
  Root* root;
  HostPage* host;
  Outbox* outboxes;
  WaveMemory* memory;
  WaveCache* cache;
  u32 index, waves;
  u32 unit, in_reserve;
  u32 steps, probes;
  u32 stepped_at, housekeeping_at;

  u32 priority;      // of the items in its queues, as far as it has looked
  u32 job_priority;
  u32 favoured;      // the priority whose turn it is
  u32 rounds;        // of housekeeping with items of several priorities
  bool has_priorities;  // some task has had one, so it looks at an item before it queues it
  bool is_mixed;        // it may have work of another priority
  bool is_shelved[PRIORITIES];

  u32 top, bottom;
  u32 fifo_front, fifo_back;
  u32 may_bury;  // work has come in on top of older work since the deque was last empty
  u32 has_stolen;
  u32 first_spawned;  // in a turn of the oldest items, the first slot of what they spawn
  u32 has_posted, has_offered;
  u32 has_long_steps;   // its threads may be long, so it shares even those that it has lanes for
  u32 wants_all_thieves;  // its next offer is for waves in reserve too, though its threads are short
  u32 is_nearly_empty;  // this step leaves the wave nearly empty
  u32 running;          // how many lanes run a thread in this step
  u32 long_slice;       // in rough ticks, how long they may compute if that is longer than usual
  u32 is_together;      // those that are fibers are whole teams, in order

  u32 source;         // of this step
  u32 top_before;     // the deque's, when its threads began to run
  u32 calm_step;      // 1 more than the last step in which threads paused
  u32 pauses;         // how many steps in a row up to that one only went on with long loops
  u32 paused_at;      // when threads last paused
  u32 paused_on_top;  // how many times in a row they then went on top of the deque
  u32 keeps_lanes;    // too few waves were then idle to be worth sharing them with

  Group* group;  // the group whose count is kept here for now
  u32 credit;    // by how much the group's own count is too high; wraps below zero within a step
  u32 leads_job;
  Job* job;
  Plan plan;    // a copy of its
  u64 claimed;  // the first index of its last claim on that job
  u32 claim_size;
  u32 has_long_job;  // indices of that job have paused
  u32 spare_classes;  // how many size classes fit in its spare frames, or 0 if it has none
  u32 has_helped;  // its last work was a claim on another wave's job

  Team* spare_team;  // a block for the first team of its next claim
  u32 spare_width;
  u32 spare_class;
  Job* spare_job;  // the block of the last job that ended in place

  u32 free_counts[STACKED_CLASSES];
  u32 single_blocks[LISTED_BINS / 2];  // how many frames of each size it has taken without a batch
  u32 list_places[LISTED_BINS / 4];
  u32 list_locks[(LANES + 31) / 32];
  u32 places_begun, places_closed;  // in emptying its lists
  bool is_frugal;                   // it does without them
  bool sees_starved;                // some job was, when it last looked

  u32 counters[COUNTERS];

#if HT_WAVE_HAS_ROOM
  // Copies of the latest pushes, each above the low bits of its slot.
  u64 recent[RECENT_SLOTS];
  FifoEnds fifo;
#endif

  // What each lane runs in this step, what it is told on resuming, and what it asks for on
  // suspending.
  Item* items[LANES];
  u64 values[LANES];
  u32 actions[LANES];
  // Parts of their headers. Registers would be spilled around calls.
  u32 tags[LANES];
  alignas(16) void* owners[LANES];
  u64 outputs[LANES];

  fast::State fast;  // only the fast paths look inside
};

HT_PER_BLOCK Wave wave_states[WAVES_PER_BLOCK];
HT_INLINE Wave& wave_in_block(u32 index) { return wave_states[index]; }
HT_INLINE Wave& this_wave() { return wave_states[wave_index_in_block()]; }
HT_INLINE Root& root() { return *this_wave().root; }

HT_INLINE FifoEnds& fifo_ends() {
#if HT_WAVE_HAS_ROOM
  return this_wave().fifo;
#else
  return this_wave().memory->fifo;
#endif
}

// Nanoseconds on the device's steady clock.
HT_INLINE u64 now() {
  if constexpr (TICKS_ARE_NANOSECONDS) return clock_ticks();
  return u64(u128(clock_ticks()) * root().tick_scale >> 32);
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
  scheduler::Frames frames;  // a constant of its body
  scheduler::Job* job;      // null for a thread that is not part of one
  u64 index;
  u32 fiber, width;
  u32 polls;
  u32 spawns = 0;                            // since it last resumed
  scheduler::Thread* unpublished = nullptr;  // its last child, if no other wave can have seen it

  // These are set only for a fiber whose whole team runs in this step.
  scheduler::Lanes team = 0;
  scheduler::Lanes whole_wave = 0;  // the same, if that is every lane
  u32 until_clock = scheduler::COLLECTIVES_PER_CLOCK;
  u64 result = 0;                   // of the last that was done in place
  u8* chip = nullptr;               // the team's share of the wave's memory there
  u32 chip_bytes = 0;
  bool has_all_on_chip = false;  // its body cannot open more team memory than that
  const u32* watched = nullptr;  // the counts of the last grid barrier that it passed in place
  u32 next_round = 0;            // what they then came to
};

template <u32> struct Entry;

}  // namespace ht
