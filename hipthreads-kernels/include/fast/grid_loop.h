// Fast path: many rounds of a loop of short grids whose bodies cannot block.
//
// Even as a short job, a grid spends most of its time on finding waves, so the whole loop is one job.
// The waves that come to it in time are its workers. They share out each grid evenly and meet at a
// barrier after it. Only running waves join and none leaves early, so the barrier cannot hang. If a
// lane pauses, the loop ends with that grid, and the rest of the lane's share becomes an ordinary job.

namespace ht::scheduler::fast::grid_loop {

// In rough ticks: how long a wave waits for the other workers, and when they start no more rounds.
constexpr u32 GATHERING_TICKS = 200000, STAY_TICKS = ON_GPU ? 4000000 : 2000000;

HT_INLINE void close_entry(Job* job, GridLoop* loop) {
  const u64 joined = fetch_or(&loop->joined, CLOSED);
  if (joined & CLOSED) return;
  // Far too few workers would be slower than jobs.
  const u32 workers = least<u64>(joined, loop->wanted);
  store(&loop->workers, 2 * workers < loop->wanted ? 1 : workers + 1);
  store(&job->next, job->plan.count);
}

// The number of workers above the wave's rank among them, or 0.
HT_INLINE u64 join_loop(Job* job, GridLoop* loop, bool has_memory) {
  const Wave& wave = this_wave();
  if (has_queued() || wave.is_mixed || !has_memory) {
    if (wave.leads_job) close_entry(job, loop);
    return 0;
  }
  // Some waves stay to watch for the host.
  if (ON_GPU && wave.index < HOST_WATCHERS && !wave.leads_job) return 0;
  const u64 rank = fetch_add(&loop->joined, 1);
  if (rank >= loop->wanted) return 0;
  const bool completes = rank + 1 == loop->wanted;
  u32 workers;
  for (const u32 start = rough_ticks(); !(workers = load(&loop->workers)); pause(1000))
    if (completes || rough_ticks() - start > GATHERING_TICKS) close_entry(job, loop);
  return workers == 1 ? 0 : u64(workers - 1) << 32 | rank;
}

// ---- The barrier ----
//
// Workers that share a block are siblings. They count in their own memory, and only the last to
// arrive adds to the device's counters, waits for those and lets the others go on.

constexpr u64 ENDS_LOOP = 1ull << 32;

HT_INLINE GridLoopState& state_of(u32 index_in_block) { return wave_in_block(index_in_block).fast.grid_loop; }

// Valid once all workers have passed a barrier. A bit for each wave of the block.
HT_INLINE u32 find_siblings(const GridLoop* loop) {
  return ballot(WAVES_PER_BLOCK, [&](u32 other) -> bool { return block_load(&state_of(other).loop) == u64(loop); });
}

// Returns whether this wave must wait for the device's counters. `siblings` is 0 at the first barrier.
HT_INLINE bool arrive_at_barrier(GridLoop* loop, u32 rank, u32 number, u32 siblings, bool ends) {
  const u32 together = greatest(count_bits(siblings), 1u);
  if (together > 1) {
    const u64 arrivals = once([&]() -> u64 {
      const u64 own = ends ? ENDS_LOOP + 1 : 1;
      return block_add(&state_of(lowest_bit(siblings)).arrivals, own) + own;
    });
    if (u32(arrivals) != together * number) return false;
    ends = arrivals >= ENDS_LOOP;
  }
  const u64 amount = (ends ? ENDS_LOOP : 0) + together;
  HT_FIRST_LANES(copy, BARRIER_COPIES)
    fetch_add(&loop->barrier[copy][rank % BARRIER_SHARDS].words[number % 2], amount, RELEASE);
  return true;
}

// Each of these two returns whether the loop is over.
HT_INLINE bool wait_for_device(GridLoop* loop, u32 rank, u32 number, u32 siblings, u32 workers) {
  Wave& wave = this_wave();
  const BarrierCounter* shards = loop->barrier[rank / BARRIER_SHARDS % BARRIER_COPIES];
  u64 total;
  do {
    spin_pause();
    HT_FIRST_LANES(shard, BARRIER_SHARDS) wave.values[shard] = spin_load(&shards[shard].words[number % 2]);
    total = 0;
    for (u32 shard = 0; shard < BARRIER_SHARDS; shard++) total += wave.values[shard];
  } while (u32(total) != workers * (number / 2 + 1));
  acquire_spun();
  const bool is_over = total >= ENDS_LOOP;
  HT_FIRST_LANES(other, WAVES_PER_BLOCK)
    if (siblings >> other & 1) block_store(&state_of(other).passed, 2 * number + is_over);
  return is_over;
}

HT_INLINE bool wait_for_sibling(u32 number) {
  return once([&]() -> u64 {
    u64 passed;
    while ((passed = block_load(&this_wave().fast.grid_loop.passed)) / 2 != number) pause(20);
    return passed % 2;
  });
}

// ---- The rounds ----

// A call saves and restores more registers than a short grid has work. Only a program that can make
// such a loop pays for compiling its small bodies again.
template <class E> HT_INLINE u64 run_inline(const Turn& turn) {
  if constexpr (E::blocks || !HT_MAKES_GRID_LOOPS || !is_on(GRID_LOOP))
    return 0;
  else if constexpr (E::heavy || E::only_pauses)
    return run_apart<E>(turn);
  else
    return run<E>(turn);
}

// This lane's part of `count` indices from `first` on.
HT_INLINE u64 run_share(u32 entry, Job* job, u32 first, u32 count) {
  const u32 lane = lane_index(), left = (count + LANES - 1 - lane) / LANES;
  Thread* const self = this_wave().plan.frames ? this_wave().memory->spare_frames[lane] : job;
  const Turn turn = {self, this_wave().owners, nullptr, job, first + lane, left, LANES};
  switch (entry) {
#define HT_RUN(id) \
  case id: return run_inline<Entry<id>>(turn);
    HT_ENTRIES(HT_RUN)
#undef HT_RUN
  }
  return 0;
}

HT_INLINE constexpr u32 rest_class() { return job_class({sizeof(Grid::arguments)}); }

// Follows a grid in which a lane failed or paused. Each lane's status is in `outputs`.
HT_NOINLINE void finish_share(Job* job, const Grid& grid) {
  Wave& wave = this_wave();
  Job* const rest = wave.fast.grid_loop.rest;
  if (!rest) return finish_claim(job);
  HT_ONE_LANE {
    prepare_job(rest, grid.entry, {}, grid.count, 1, (u8*)rest);
    write_header(rest, make_tag(JOB, MEMBER, rest_class(), grid.entry) | wave.priority, &job->group, 0);
    HT_ROLLED for (u32 word = 0; word < sizeof grid.arguments / 8; word++) ((u64*)arguments_of(rest))[word] = ((u64*)wave.owners)[word];
    rest->plan.results = nullptr, rest->plan.columns = grid.columns, rest->plan.rows = grid.rows;
    rest->next = grid.count, rest->first_id = job->first_id;
    fetch_add(&job->group.pending, 1);
    wave.fast.grid_loop.rest = nullptr;
    wave.plan.entry = grid.entry, wave.top_before = wave.top, wave.source = FIFO;
  }
  finish_claim(rest);
  HT_ONE_LANE adjust_group(&rest->group, -1);
}

HT_NOINLINE void leave_loop() {
  Job*& rest = this_wave().fast.grid_loop.rest;
  HT_ONE_LANE if (rest) release(rest, rest_class()), rest = nullptr;
  leave_job();
}

HT_NOINLINE void run_rounds(Job* job) {
  Wave& wave = this_wave();
  GridLoop* const loop = (GridLoop*)job->plan.results;
  const bool may_pause = wave.plan.frames;
  const bool has_memory = !may_pause || (secure_spare_frames() && once([&]() -> u64 {
    return u64(wave.fast.grid_loop.rest = (Job*)allocate(rest_class()));
  }));
  const u64 place = once([&]() -> u64 { return join_loop(job, loop, has_memory); });
  if (!place) return leave_loop();
  const u32 workers = place >> 32, rank = u32(place), start = rough_ticks();
  const u32 grid_count = loop->grid_count;
  const u64 rounds = loop->rounds;
  const Grid* const grids = loop->grids;

  // Bodies find their arguments and the plan in the wave's own memory, which is filled in while the
  // barrier is awaited.
  static_assert(sizeof(Grid::arguments) <= sizeof(Wave::owners));
  HT_ONE_LANE {
    wave.fast.grid_loop.arrivals = wave.fast.grid_loop.passed = 0;
    block_store(&wave.fast.grid_loop.loop, u64(loop));
  }
  u64 round = 0;
  u32 grid = 0, siblings = 0;
  bool waits_for_device = false;
  for (u32 barriers = 0;; barriers++) {
    const Grid& next = grids[grid];
    HT_FIRST_LANES(word, sizeof next.arguments / 8)
      ((u64*)wave.owners)[word] = ((const u64*)next.arguments)[word];
    HT_ONE_LANE wave.plan.count = next.count, wave.plan.columns = next.columns, wave.plan.rows = next.rows;
    const u32 entry = next.entry, count = next.count, share = LANES * divide_up(count, LANES * workers);
    const u32 first = least(rank * share, count), own_count = least(share, count - first);

    if (barriers && (waits_for_device ? wait_for_device(loop, rank, barriers - 1, siblings, workers)
                                      : wait_for_sibling(barriers - 1)))
      break;
    if (barriers == 1) siblings = find_siblings(loop);

    const u64 began = trace_begin();
    if (may_pause) HT_ONE_LANE wave.stepped_at = rough_ticks();
    PerLane<u64> statuses;
    bool ends = ballot(LANES, [&](u32 lane) -> bool { return statuses[lane] = run_share(entry, job, first, own_count); });
    if (HT_UNLIKELY(ends)) {
      HT_EACH_LANE(lane) wave.outputs[lane] = statuses[lane];
      finish_share(job, next);
    }
    HT_ONE_LANE wave.tags[0] = make_tag(JOB, FORKED, 0, entry);
    trace_end(began, LANES);
    if (++grid == grid_count) {
      grid = 0;
      ends |= ++round == rounds || (!rank && once([&]() -> u64 { return rough_ticks() - start > STAY_TICKS; }));
    }
    waits_for_device = arrive_at_barrier(loop, rank, barriers, siblings, ends);
  }
  HT_ONE_LANE {
    block_store(&wave.fast.grid_loop.loop, 0);
    if (!rank) loop->rounds_run = round, loop->grids_run = grid;
  }
  leave_loop();
}

// Works on the wave's job, and false if that is an ordinary one.
HT_INLINE bool try_run() {
  if constexpr (HT_MAKES_GRID_LOOPS) {
    if (this_wave().plan.fast_path != GRID_LOOP) return false;
    if (this_wave().group) keep_count_of(nullptr);
    run_rounds(this_wave().job);
  }
  return HT_MAKES_GRID_LOOPS;
}

}  // namespace ht::scheduler::fast::grid_loop
