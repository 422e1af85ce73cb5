// A barrier for all threads of a job. A thread's index says where it is counted, so no word is used by all, and
// nobody has to pass on that the last has come.
//
// The threads are dealt into *shards*. Each adds to every *copy* of its shard's count, and then watches one copy
// of all the counts. It may be counted for the next round before a slower thread's addition has reached some
// copy. It then stands in for that one, which is right, as it has seen the round end.

namespace ht::scheduler::grid_barrier {

// Calls `visit` with each count that this fiber adds to. With fewer threads than shards, each stands for several.
template <class Visit> HT_INLINE void each_count(const Lane& lane, u32* counts, u32 threads, Visit visit) {
  const auto count = [&](u32 copy, u32 shard) -> u32* { return counts + (copy * SHARDS + shard) * SPACING; };
  if (HT_LIKELY(threads >= SHARDS && lane.width >= COPIES)) {
    if (lane.fiber < COPIES) visit(count(lane.fiber, lane.index % SHARDS));
  } else {
    HT_ROLLED for (u32 shard = lane.index % SHARDS; shard < SHARDS; shard += threads)
      HT_ROLLED for (u32 copy = lane.fiber; copy < COPIES; copy += lane.width) visit(count(copy, shard));
  }
}

}  // namespace ht::scheduler::grid_barrier

namespace ht::intrinsic {

HT_INLINE u64 bulk_size(Lane& lane) {
  const scheduler::Wave& wave = scheduler::this_wave();
  if (HT_LIKELY(lane.job && lane.job == wave.job)) return wave.plan.count;
  return lane.job ? lane.job->plan.count : 1;
}

// A count of the round that the thread is in. The one of its own shard cannot leave that until it has arrived.
HT_INLINE u32 grid_round(Lane& lane, const u32* watched) {
  using namespace scheduler::grid_barrier;
  return HT_LIKELY(lane.watched == watched) ? lane.next_round : atomic::load(watched + lane.index % SHARDS * SPACING);
}

// A collective and then a fence must come before this, which release the writes of all the thread's fibers. True if
// the fiber has ended a round for which others have parked, and so must call `wake_grid`.
HT_INLINE bool arrive_in_grid(Lane& lane, u32* counts, u32 threads) {
  using namespace scheduler::grid_barrier;
  // The first thread of a shard makes up for how few it has.
  const u32 thread = u32(lane.index), amount = thread < SHARDS ? ROUND - (threads - 1 - thread) / SHARDS * ARRIVAL : ARRIVAL;
  bool must_wake = false;
  each_count(lane, counts, threads, [&](u32* count) {
    const u32 before = atomic::fetch_add(count, amount);
    must_wake |= (before & HAS_PARKED) & (((before + amount) ^ before) >= ROUND);
  });
  return must_wake;
}

HT_INLINE void wake_grid(Lane& lane, u32* counts, u32 threads) {
  using namespace scheduler;
  grid_barrier::each_count(lane, counts, threads, [](u32* count) {
    if (update<AND>(count, ~grid_barrier::HAS_PARKED, RELAXED) & grid_barrier::HAS_PARKED) wake_everyone(count);
  });
}

// Whether the thread has a wave to itself, and so may watch in place.
HT_INLINE bool fills_wave(Lane& lane) { return scheduler::ON_GPU && lane.width == scheduler::LANES; }

// Follows a collective. True when the round of the `earlier` count is over in the watched copy, with an acquire. False
// if the thread cannot watch in place, or its wave or one of its fibers has something else to do.
HT_INLINE bool watch_grid(Lane& lane, const u32* watched, u32 earlier, bool is_busy) {
  using namespace scheduler;
  using namespace scheduler::grid_barrier;
  constexpr u32 LOOKS_PER_CLOCK = 16;
  const Lanes all = first_lanes(LANES);
  const u32* const count = watched + lane.fiber % SHARDS * SPACING;
  if (!ON_GPU || !fast::is_on(fast::COLLECTIVES) || !lane.whole_wave) return false;
  sync_among(all);
  u32 seen = load(count);
  bool is_over = false;
  while (!is_over) {
    if (vote_among(all, is_busy | has_queued() | !keeps_wave())) return false;
    HT_ROLLED for (u32 look = 0; !(is_over = !vote_among(all, (seen ^ earlier) < ROUND)) && look < LOOKS_PER_CLOCK; look++)
      seen = load(count);
  }
  fence(ACQUIRE);
  sync_among(all);
  lane.watched = watched, lane.next_round = earlier + ROUND;
  return true;
}

}  // namespace ht::intrinsic
