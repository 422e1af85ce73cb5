// How a job finds waves. Its leader puts invitations on boards, which idle waves watch. Each open
// invitation counts as a member of the job's group, and the wave that accepts it takes that place.
//
// There are several boards, so that thousands of waves do not queue for one word. Nothing depends on
// an invitation being accepted: the leader claims whatever indices others do not.

namespace ht::scheduler {

// A board has a job's address over 16, and its priority, above a count that rises to USED_UP.
constexpr u64 USED_UP = 1 << 16, WITHDRAWN = 1 << 17;
constexpr u32 INVITING_JOB_SHIFT = 20, INVITED_PRIORITY_SHIFT = 18;
HT_INLINE u32 priority_invited(u64 invitations) { return u32(invitations) >> INVITED_PRIORITY_SHIFT << PRIORITY_SHIFT; }
HT_INLINE Job* inviting_job(u64 invitations) { return (Job*)(invitations >> INVITING_JOB_SHIFT << 4); }
HT_INLINE bool is_open(u64 invitations) { return invitations && !(invitations & (USED_UP | WITHDRAWN)); }

// A wave counts the boards from its own.
HT_INLINE u64* board(u32 number) { return &root().boards[(this_wave().index + number) % BOARDS].invitations; }

// For invitations that this lane has taken off a board, with an acquire.
HT_INLINE void cancel(u64 invitations) {
  if (is_open(invitations)) adjust_group(&inviting_job(invitations)->group, invitations % USED_UP - USED_UP);
}

// Some earlier invitations are still open if no wave is idle, and then more would only displace them.
HT_INLINE bool is_worth_inviting(const Job* job) {
  const u64 earlier = load(board(0));
  return this_wave().waves > 1 && (!is_open(earlier) || outranks(priority_of(job->tag), priority_invited(earlier)));
}

// The job's group must count them already. Another job's that they displace are cancelled.
HT_NOINLINE void invite(Job* job, u32 helpers) {
  constexpr u32 order = ON_GPU ? RELAXED : ACQUIRE_RELEASE;
  job->has_invited = 1;
  Board* const boards = root().boards;
  const u32 own = this_wave().index;
  const u64 none = u64(job) >> 4 << INVITING_JOB_SHIFT | job->tag >> PRIORITY_SHIFT << INVITED_PRIORITY_SHIFT | USED_UP;
  if constexpr (ON_GPU) fence(RELEASE);
  // The exchanges overlap only if no branch lies between them.
  u64 displaced[BOARDS] = {};
  if (helpers < BOARDS) {
    displaced[0] = exchange(board(0), none - helpers, order);
  } else {
    for (u32 number = 0; number < BOARDS; number++)
      displaced[number] = exchange(&boards[(own + number) % BOARDS].invitations, none - (helpers + number) / BOARDS, order);
  }
  bool has_displaced = false;
  for (u32 number = 0; number < BOARDS; number++) has_displaced |= is_open(displaced[number]);
  if (HT_LIKELY(!has_displaced)) return;
  if constexpr (ON_GPU) fence(ACQUIRE);
  for (u32 number = 0; number < BOARDS; number++) cancel(displaced[number]);
}

// Asks for a wave for each claim but the one that the leader takes next.
HT_NOINLINE void invite_helpers(Job* job) {
  const u64 left = job->plan.count - least(load(&job->next), job->plan.count);
  if (left <= job->plan.claim || !is_worth_inviting(job)) return;
  const u32 helpers = least<u64>((left - 1) / job->plan.claim, this_wave().waves - 1);
  fetch_add(&job->group.pending, helpers);
  invite(job, helpers);
}

HT_INLINE void withdraw_invitations(Job* job) {
  HT_FIRST_LANES(number, job->has_invited ? BOARDS : 0) {
    const u64 invitations = load(board(number));
    // They may be for another job by now. Its leader will invite again.
    if (is_open(invitations) && inviting_job(invitations) == job) cancel(fetch_or(board(number), WITHDRAWN, ACQUIRE));
  }
}

// These two are for one lane.
HT_INLINE void take_up(Job* job, u32 priority) {
  Wave& wave = this_wave();
  prefetch_near(arguments_of(job));
  wave.job = job;
  wave.plan = job->plan;
  wave.has_long_job = 0;
  wave.job_priority = priority;
  wave.is_mixed |= priority != wave.priority;
}

HT_INLINE bool accept_invitation(u32 number) {
  const u64 invitations = fetch_add(board(number), 1, ACQUIRE);
  if (is_open(invitations)) take_up(inviting_job(invitations), priority_invited(invitations));
  return is_open(invitations);
}

// Watches the wave's own board for a while, in a loop too small to push busy waves' code and data out
// of the caches. True if the wave then has a job.
HT_INLINE bool await_invitation(u32 looks, u32 nap) {
  return once([&]() -> u64 {
    const u64 *const own = board(0), *const closing = &root().closing;
    HT_ROLLED for (u32 look = 0; look < looks; look++) {
      if (is_open(load(own)) && accept_invitation(0)) return true;
      if (nap && load(closing)) break;
      nap ? pause(nap) : spin_pause();
    }
    return false;
  });
}

}  // namespace ht::scheduler
