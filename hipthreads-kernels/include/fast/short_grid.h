// Fast path: a thread that runs a job, and has its wave to itself, invites the helpers and waits for
// them where it is. A short grid then takes no step of the scheduler on this side.

namespace ht::scheduler::fast::short_grid {

// In rough ticks. A longer job is left to the scheduler, which lets this wave help.
constexpr u32 PATIENCE = ON_GPU ? 60000 : 20000;

// The job has its role. False if it must be queued, though it may be under way.
HT_NOINLINE bool run(Job* job) {
  const Wave& wave = this_wave();
  if (kind_of(job->tag) != JOB || !job->is_short || !is_worth_inviting()) return false;
  const u64 count = job->count;
  const u32 helpers = (u32(count) - 1) / job->claim + 1, start = rough_ticks();
  number_fibers(job);
  job->group.pending += helpers;
  invite(job, helpers);
  while (spin_load(&job->group.pending) != CLOSED + 1) {
    if (has_waited<64>(start, PATIENCE)) return false;
    spin_pause();
  }
  acquire_spun();
  if (load(&job->group.error) | (load(&job->next) < count)) return false;
  hand_over_result(job);
  release(job, size_class_of(job->tag));
  return true;
}

}  // namespace ht::scheduler::fast::short_grid

namespace ht::intrinsic {

// As `prepare_run`, for a job. True if that has ended well, and no suspension is to follow.
HT_INLINE bool run_job(Lane& lane, u64 child, void* output, u32 location) {
  using namespace scheduler;
  Job* job = (Job*)give_role(child, FORKED, lane.self, u64(output));
  if (fast::is_on(fast::SHORT_GRID) && is_alone() && fast::short_grid::run(job)) {
    if (!is_turn_over()) return true;
    prepare_yield(lane);
    return false;
  }
  lane.self->word = STARTED | location << LOCATION_SHIFT | 1;
  push(job);
  return false;
}

}  // namespace ht::intrinsic
