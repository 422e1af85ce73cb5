// Fast path: a thread that runs a job, and has its wave to itself, invites the helpers and waits for
// them where it is. A short grid then takes no step of the scheduler on this side.

namespace ht::scheduler::fast::short_grid {

// In rough ticks. A longer job is left to the scheduler, which lets this wave help.
constexpr u32 PATIENCE = ON_GPU ? 60000 : 20000;

// The job has its role. False if it must be queued, though it may be under way.
HT_INLINE bool run(Job* job) {
  Wave& wave = this_wave();
  const u32 tag = job->tag;
  if (kind_of(tag) != JOB || !job->plan.is_short) return false;
  const u64 count = job->plan.count, first_id = number_fibers(job->plan);
  const u32 helpers = (u32(count) - 1) / job->plan.claim + 1;
  if (!is_worth_inviting(job)) return false;
  job->first_id = first_id;
  job->group.pending = CLOSED + 1 + helpers;
  invite(job, helpers);
  for (const u32 start = rough_ticks(); load(&job->group.pending) != CLOSED + 1; spin_pause())
    if (has_waited<64>(start, PATIENCE)) return false;
  acquire_loaded(&job->group.pending);
  const u64 error = load(&job->group.error), next = load(&job->next);
  const bool has_listened = listens(&job->group);
  if (job->keeps_result & !error & (next >= count)) hand_over_result(job);
  if (error || next < count || has_listened) return false;
  if (wave.spare_job) release(wave.spare_job, wave.spare_class);
  wave.spare_job = job;
  wave.spare_class = size_class_of(tag);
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
