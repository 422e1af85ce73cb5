// Fast path: many rounds of a loop of short grids whose bodies cannot block.
//
// A job for each grid would spend most of its time on finding waves. A shift is one job. The waves
// that come to it in time make a crew, which shares out each grid evenly and meets at a barrier
// after it. Only running waves enlist and none leaves early, so the barrier cannot hang.

namespace ht::scheduler::fast::grid_loop {

// In rough ticks: how long a wave waits for a full crew, and when a shift starts no more rounds.
constexpr u32 MUSTER_TICKS = 200000, SHIFT_TICKS = ON_GPU ? 4000000 : 2000000;

HT_INLINE void close_crew(Job* job, Shift* shift) {
  const u64 enlisted = fetch_or(&shift->enlisted, CLOSED);
  if (enlisted & CLOSED) return;
  // A crew that is far too small would be slower than jobs.
  const u32 crew = least<u64>(enlisted, shift->wanted);
  store(&shift->crew, 2 * crew < shift->wanted ? 1 : crew + 1);
  store(&job->next, job->count);
  withdraw_invitations(job);
}

// The crew's size above the wave's seat in it, or 0.
HT_INLINE u64 enlist(Job* job, Shift* shift) {
  const Wave& wave = this_wave();
  if (deque_depth() || line_length()) {
    if (wave.leads_job) close_crew(job, shift);
    return 0;
  }
  // Some waves stay to watch for the host.
  if (ON_GPU && wave.index < WATCHERS && !wave.leads_job) return 0;
  const u64 seat = fetch_add(&shift->enlisted, 1);
  if (seat >= shift->wanted) return 0;
  const bool completes = seat + 1 == shift->wanted;
  u32 crew;
  for (const u32 start = rough_ticks(); !(crew = load(&shift->crew)); pause(1000))
    if (completes || rough_ticks() - start > MUSTER_TICKS) close_crew(job, shift);
  return crew == 1 ? 0 : u64(crew - 1) << 32 | seat;
}

// ---- The barrier ----
//
// The waves of a crew that share a block are mates. They count in their own memory, and only the
// last to arrive goes to the table, waits there and lets the others go on.

// Valid once the whole crew has passed a barrier. A bit for each wave of the block.
HT_INLINE u32 find_mates(const Shift* shift) {
  return ballot(WAVES_PER_BLOCK, [&](u32 other) -> bool { return block_load(&wave_in_block(other).fast.grid_loop.loop) == u64(shift); });
}

// Returns whether this wave must wait at the table. `mates` is 0 at the first barrier.
HT_INLINE bool arrive_at_barrier(Shift* shift, u32 seat, u32 number, u32 mates, bool ends) {
  const u32 together = greatest(count_bits(mates), 1u);
  if (together > 1) {
    const u64 arrivals = once([&]() -> u64 {
      const u64 own = ends ? ENDS_SHIFT + 1 : 1;
      return block_add(&wave_in_block(lowest_bit(mates)).fast.grid_loop.arrivals, own) + own;
    });
    if (u32(arrivals) != together * number) return false;
    ends = arrivals >= ENDS_SHIFT;
  }
  HT_FIRST_LANES(copy, BARRIER_COPIES)
    fetch_add<RELEASE>(&shift->barrier[copy][seat % BARRIER_SHARDS].words[number % 2], (ends ? ENDS_SHIFT : 0) + together);
  return true;
}

// Each of these two returns whether the shift is over.
HT_INLINE bool wait_at_table(Shift* shift, u32 seat, u32 number, u32 mates, u32 crew) {
  Wave& wave = this_wave();
  const auto& shards = shift->barrier[seat / BARRIER_SHARDS % BARRIER_COPIES];
  u64 total;
  do {
    if (!ON_GPU) pause(0);
    HT_FIRST_LANES(shard, BARRIER_SHARDS) wave.values[shard] = load<ACQUIRE>(&shards[shard].words[number % 2]);
    total = 0;
    for (u32 shard = 0; shard < BARRIER_SHARDS; shard++) total += wave.values[shard];
  } while (u32(total) != crew * (number / 2 + 1));
  const bool is_over = total >= ENDS_SHIFT;
  HT_FIRST_LANES(other, WAVES_PER_BLOCK) if (mates >> other & 1) block_store(&wave_in_block(other).fast.grid_loop.passed, 2 * number + is_over);
  return is_over;
}

HT_INLINE bool wait_for_mate(u32 number) {
  return once([&]() -> u64 {
    u64 passed;
    while ((passed = block_load(&this_wave().fast.grid_loop.passed)) / 2 != number) pause(20);
    return passed % 2;
  });
}

// ---- The rounds ----

// A call saves and restores more registers than a short grid has work. Only a program that can make
// a shift pays for compiling its small bodies again.
template <class E> HT_INLINE u64 run_in_shift(const Turn& turn) {
  if constexpr (E::blocks || !HT_MAKES_GRID_LOOPS || !is_on(GRID_LOOP))
    return 0;
  else if constexpr (E::heavy)
    return run_apart<E>(turn);
  else
    return run<E>(turn);
}

// This lane's part of `count` indices from `first` on.
HT_INLINE u64 run_indices(u32 entry, Job* job, u32 first, u32 count) {
  const u32 lane = lane_index(), left = (count + LANES - 1 - lane) / LANES;
  const Turn turn = {job, arguments_of(job), nullptr, first + lane, left, LANES, 0};
  switch (entry) {
#define HT_RUN(id) \
  case id: return run_in_shift<Entry<id>>(turn);
    HT_ENTRIES(HT_RUN)
#undef HT_RUN
  }
  return 0;
}

HT_NOINLINE void work_shift(Job* job) {
  Wave& wave = this_wave();
  Shift* const shift = (Shift*)job->results;
  const u64 place = once([&]() -> u64 { return enlist(job, shift); });
  if (!place) return drop_job();
  const u32 crew = place >> 32, seat = u32(place), start = rough_ticks();
  const u32 grid_count = shift->grid_count;
  const u64 rounds = shift->rounds;
  const Grid* const grids = shift->grids;

  // Bodies see a job in the wave's own memory, which is filled in while the barrier is awaited.
  Job* const own = (Job*)wave.owners;
  HT_ONE_LANE {
    own->tag = make_tag(JOB);
    own->owner = job;
    own->group.stop_requested = 0;
    own->first_id = job->first_id;
    own->width = 1;
    wave.fast.grid_loop.arrivals = wave.fast.grid_loop.passed = 0;
    block_store(&wave.fast.grid_loop.loop, u64(shift));
  }
  u64 round = 0;
  u32 mates = 0;
  bool is_at_table = false;
  for (u32 grid = 0, barriers = 0;; barriers++) {
    const Grid& next = grids[grid];
    HT_FIRST_LANES(word, sizeof next.arguments / 8) ((u64*)arguments_of(own))[word] = next.arguments[word];
    HT_ONE_LANE own->count = next.count, own->columns = next.columns, own->rows = next.rows;
    const u32 entry = next.entry, count = next.count, share = LANES * divide_up(count, LANES * crew);
    const u32 first = least(seat * share, count), own_count = least(share, count - first);

    if (barriers && (is_at_table ? wait_at_table(shift, seat, barriers - 1, mates, crew) : wait_for_mate(barriers - 1)))
      break;
    if (barriers == 1) mates = find_mates(shift);

    const u64 began = trace_begin();
    bool ends = ballot(LANES, [&](u32) -> bool {
      const u64 error = run_indices(entry, own, first, own_count);
      if (error) record_error(&job->group, error);
      return error;
    });
    HT_ONE_LANE wave.tags[0] = make_tag(JOB, FORKED, 0, entry);
    trace_end(began, LANES);
    if (++grid == grid_count) {
      grid = 0;
      ends |= ++round == rounds || (!seat && once([&]() -> u64 { return rough_ticks() - start > SHIFT_TICKS; }));
    }
    is_at_table = arrive_at_barrier(shift, seat, barriers, mates, ends);
  }
  HT_ONE_LANE {
    block_store(&wave.fast.grid_loop.loop, 0);
    if (!seat) shift->rounds_run = round;
  }
  drop_job();
}

// Works on the wave's job, and false if that is an ordinary one.
HT_INLINE bool try_run() {
  if constexpr (HT_MAKES_GRID_LOOPS) {
    if (this_wave().job->fast_path != GRID_LOOP) return false;
    if (this_wave().group) keep_count_of(nullptr);
    work_shift(this_wave().job);
  }
  return HT_MAKES_GRID_LOOPS;
}

}  // namespace ht::scheduler::fast::grid_loop
