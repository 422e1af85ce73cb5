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
  HELD,     // a thread that housekeeping has just left with a fast path
};

// These turns break up the large trees that thieves want, so they are rare unless threads are yielding.
HT_INLINE bool is_turn_of_oldest() {
  return this_wave().may_bury && this_wave().steps % (fifo_length() ? 8 : 64) == 6;
}

// Threads that have their frames go before those of the job that would need new ones.
HT_INLINE bool holds_back_claim() { return fifo_length() && this_wave().steps % 4 != 3 && this_wave().plan.has_frames; }

HT_INLINE Source pick() {
  const Wave& wave = this_wave();
  if (hook::holds_thread()) return HELD;
  if (wave.has_stolen) return STOLEN;
  if (wave.steps % 4 == 1 && fifo_length()) return FIFO;
  if (is_turn_of_oldest() && deque_depth()) return OLDEST;
  if (wave.job && (wave.steps % 16 == 3 || (!deque_depth() && !holds_back_claim()))) return CLAIM;
  return NEWEST;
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

// In rough ticks: the time between a busy wave's rounds of housekeeping.
constexpr u32 HOUSEKEEPING_INTERVAL = ON_GPU ? 400000 : 60000;

// Whether `ticks` have passed. For tests it can be true at random, about once in `ODDS` times.
template <u32 ODDS> HT_INLINE bool has_waited(u32 since, u32 ticks) {
  if constexpr (!fast::is_on(fast::RANDOM)) return rough_ticks() * 2654435769u < u32((1ull << 32) / ODDS);
  return rough_ticks() - since > ticks;
}

// A thread may do in place what it would otherwise suspend for, but only until housekeeping is due.
HT_INLINE bool is_turn_over() { return has_waited<8>(this_wave().stepped_at, HOUSEKEEPING_INTERVAL); }

// Whether the running thread is all that its wave has.
HT_INLINE bool is_alone() {
  const Wave& wave = this_wave();
  return wave.running == 1 && !deque_depth() && !fifo_length() && !wave.job && !wave.has_posted;
}

// Where a thread starts to count its polls, of which it has `MOST` before it yields. A loop that
// suspends in every round so yields in some of them, and at once if older items wait behind it.
template <u32 MOST> HT_INLINE u32 first_poll() { return is_turn_of_oldest() ? MOST - 1 : scatter_step<MOST>(); }

}  // namespace ht::scheduler
