// What a wave runs next, and why no runnable item waits for ever.
//
// A deque is run newest first, which keeps a recursion's memory small. That alone would bury old
// items under what threads from the FIFO keep spawning. So `pick` deals out turns in a fixed cycle:
//
// 1. The FIFO and the wave's job have turns of their own, and each is served in order.
// 2. Once work from elsewhere comes in at the top of the deque (`may_bury`), its bottom has turns
//    until it is empty. The wave's offer counts as part of the bottom, and what those items spawn
//    stays there. Nothing else comes in at that end, so it works through the oldest items one tree
//    at a time, and reaches each of them. A deque that gets no such work simply becomes empty.
// 3. A thief runs what it steals at once, oldest first if its FIFO has items, so an item cannot be
//    passed around for good. A busy wave also empties the outboxes of waves that are not resident.
// 4. Threads that pause at the end of a time slice go back on top of the deque, so that long threads are
//    finished before more are started. Every so often they go to the FIFO instead, which uncovers the rest.
// 5. All that holds within one priority. A wave runs the highest that it has, but each lower one has the
//    time between two rounds of housekeeping now and then.
//
// This needs each thread to spawn only a finite tree between two yields. A loop that polls has one.

namespace ht::scheduler {

// What a step runs. The FIFO fills any lanes that the deque leaves, and the other way round.
enum Source : u32 {
  NEWEST,   // the top of the deque
  OLDEST,   // its bottom
  FIFO,
  CLAIM,    // indices of the wave's job
  STOLEN,   // the top of the deque, where housekeeping has just put them
  COMMAND,  // a thread that a fast path runs where it was read
  SHELF,    // nothing: the wave turns to another priority
};

// These turns break up the large trees that thieves want, so they are rare unless threads are yielding.
HT_INLINE bool is_turn_of_oldest() {
  return this_wave().may_bury && this_wave().steps % (fifo_length() ? 8 : 64) == 6;
}

// Threads that have their frames go before those of the job that would need new ones.
HT_INLINE bool holds_back_claim() {
  const Wave& wave = this_wave();
  return fifo_length() && wave.steps % 4 != 3 && (wave.plan.frames == OWN_FRAMES || wave.has_long_job);
}

// Each turn of a job whose indices are long adds a wave's worth of frames.
HT_INLINE bool is_turn_of_job() { return this_wave().steps % (this_wave().has_long_job ? 1024 : 16) == 3; }

// In rough ticks: the time between a busy wave's rounds of housekeeping.
constexpr u32 HOUSEKEEPING_INTERVAL = ON_GPU ? 400000 : 60000;

// The same: how long a step takes whose threads are worth a wave each.
constexpr u32 LONG_STEP = ON_GPU ? 1000000 : 200000;

// A step of long threads takes as long as many others, so those get as much time after it.
HT_INLINE bool owes_time() { return this_wave().stepped_at - this_wave().paused_at < HOUSEKEEPING_INTERVAL; }

// For one lane, in housekeeping. While waves are idle the turns are nearly even, as only the running priority
// is offered to them.
HT_INLINE void deal_turn() {
  Wave& wave = this_wave();
  const u64 thieves = least(root().units * root().regular_waves, load(&root().arrived_waves));
  const u32 cycle = load(&root().busy_waves) < thieves - thieves / 8 ? 4 : 16, place = ++wave.rounds % cycle;
  wave.favoured = !wave.is_mixed ? HIGH_PRIORITY : !place ? LOW_PRIORITY : place == cycle / 2 ? NORMAL_PRIORITY : HIGH_PRIORITY;
}

HT_NOINLINE u32 due_priority() {
  const Wave& wave = this_wave();
  if (has_work_of(wave.favoured)) return wave.favoured;
  return has_work_of(HIGH_PRIORITY) ? HIGH_PRIORITY : has_work_of(NORMAL_PRIORITY) || !has_work_of(LOW_PRIORITY) ? NORMAL_PRIORITY : LOW_PRIORITY;
}

HT_INLINE Source pick() {
  const Wave& wave = this_wave();
  if (HT_UNLIKELY(wave.is_mixed) && (due_priority() != wave.priority || !has_other_work())) return SHELF;
  if (wave.has_stolen) return STOLEN;
  if (wave.steps % 4 == 1 && fifo_length()) return FIFO;
  if (is_turn_of_oldest() && deque_depth()) return OLDEST;
  if (has_job() && (is_turn_of_job() || (!deque_depth() && !holds_back_claim()))) return CLAIM;
  if (HT_LIKELY(!owes_time())) return NEWEST;
  return has_job() && !wave.has_long_job ? CLAIM : wave.paused_on_top && fifo_length() ? FIFO : NEWEST;
}

// What housekeeping brings runs out of turn. It leaves the cycle where it is, and is not followed by
// more housekeeping while other work waits.
HT_INLINE bool is_in_turn(Source source) { return source < STOLEN; }

// A wave with items in its FIFO gets its offer back in the turns of its oldest items.
HT_INLINE bool wants_offer_back() {
  return this_wave().has_offered && (is_turn_of_oldest() || (deque_depth() < LANES / 2 && !fifo_length()));
}

// One of `CHOICES` numbers for this step. They are scattered, so that no loop keeps time with them.
template <u32 CHOICES> HT_INLINE u32 scatter_step() {
  return this_wave().steps * 2654435769u / u32((1ull << 32) / CHOICES);
}

// For tests, chance can take the place of the clock.
#if defined(HT_RANDOM_TURNS)
constexpr bool TURNS_ARE_RANDOM = true;
#else
constexpr bool TURNS_ARE_RANDOM = false;
#endif

// Whether `ticks` have passed. By chance, that is so about once in `ODDS` times.
template <u32 ODDS> HT_INLINE bool has_waited(u32 since, u32 ticks) {
  if constexpr (TURNS_ARE_RANDOM) return rough_ticks() * 2654435769u < u32((1ull << 32) / ODDS);
  return rough_ticks() - since > ticks;
}

// A thread may do in place what it would otherwise suspend for, but only until housekeeping is due.
HT_INLINE bool is_turn_over() { return has_waited<8>(this_wave().stepped_at, HOUSEKEEPING_INTERVAL); }

// Whether a team that uses a grid's barrier may stay in place. It is slow to suspend, and the whole grid would wait for it. So
// while the wave has nothing else, and idle waves see to the housekeeping, its turn starts again before it is over.
HT_INLINE bool keeps_wave() {
  Wave& wave = this_wave();
  if (!has_waited<8>(wave.stepped_at, HOUSEKEEPING_INTERVAL / 4)) return true;
  if (TURNS_ARE_RANDOM) return false;
  const Root& shared = root();
  const u64 thieves = least<u64>(shared.units * shared.regular_waves, wave.waves);
  const bool is_spared = (load(&shared.busy_waves) < thieves - thieves / 64) & !load(&shared.closing);
  const bool has_others = has_queued() || wave.has_posted || wave.has_offered || wave.is_mixed ||
                          (wave.leads_job && load(&wave.job->next) < wave.plan.count);
  if (!is_spared || has_others || has_waited<8>(wave.housekeeping_at, 64 * HOUSEKEEPING_INTERVAL)) return !is_turn_over();
  wave.stepped_at = rough_ticks();
  return true;
}

// A few waves are enough to answer the host and to ring alarms on time.
HT_INLINE bool is_prompt() { return this_wave().index < 16; }

// The others give far longer slices while they have nothing but long threads, since a pause puts lanes out of step.
HT_INLINE u32 long_slice() {
  const Wave& wave = this_wave();
  return is_prompt() || wave.is_mixed ? 0 : (wave.has_priorities ? 16 : 256) * HOUSEKEEPING_INTERVAL;
}

// A long slice ends early if the kernel must leave.
HT_INLINE bool is_slice_over() {
  const Wave& wave = this_wave();
  return has_waited<2>(wave.stepped_at, HOUSEKEEPING_INTERVAL) && (has_waited<2>(wave.stepped_at, wave.long_slice) || load(&root().closing));
}

// The longer the FIFO, the less often it gets more, so threads in progress grow only as the root of time.
HT_INLINE bool pauses_on_top() { return this_wave().paused_on_top < 4 + fifo_length(); }

// Whether the threads of this step bury nothing by going on top of the deque.
HT_INLINE bool came_from_top() {
  const Wave& wave = this_wave();
  return wave.source == CLAIM ? wave.top_before == wave.bottom : wave.source != FIFO;
}

// Whether the running thread is all that its wave has.
HT_INLINE bool is_alone() {
  const Wave& wave = this_wave();
  return wave.running == 1 && !has_queued() && !wave.job && !wave.has_posted && !wave.is_mixed;
}

// Where a thread starts to count its polls, of which it has `MOST` before it yields. A loop that
// suspends in every round so yields in some of them, and at once if older items wait behind it.
template <u32 MOST> HT_INLINE u32 first_poll() { return is_turn_of_oldest() ? MOST - 1 : scatter_step<MOST>(); }

}  // namespace ht::scheduler
