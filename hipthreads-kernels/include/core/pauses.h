// What becomes of threads that pause in a long loop, as their time slice is over. The policy says when that
// is, and where they then wait.

namespace ht::scheduler {

// A bit that is set only in a lane's copy of a tag.
constexpr u32 WAS_PAUSED = 1 << 15;

// For a lane whose body cannot block, and has paused. In a job it goes on later with the rest of its indices too.
HT_NOINLINE u64 note_rest(Thread* thread, Job* job, u64 index, u32 fiber, u32 unstarted, u64 earlier_error) {
  if (!job) return SUSPENDED;
  if (earlier_error) record_error(&job->group, earlier_error);
  thread->output = index;
  this_wave().values[lane_index()] = fiber << LOCATION_SHIFT | unstarted << UNSTARTED_SHIFT;
  return SUSPENDED;
}

// Queues the threads of the lanes in `paused`. On the deque, what the step has spawned stays above them.
HT_NOINLINE void queue_paused(u64 paused) {
  Wave& wave = this_wave();
  const u32 first = wave.top_before, spawned = wave.top - first;
  const bool keeps_order = came_from_top(), on_top = keeps_order && pauses_on_top();
  const u64 paused_again = ballot(LANES, [&](u32 lane) -> bool {
    if (!(paused >> lane & 1)) return false;
    wave.items[lane]->word = STARTED | PAUSED | u32(wave.values[lane]);
    on_top ? schedule(wave.items[lane]) : overflow(wave.items[lane]);
    return wave.tags[lane] & WAS_PAUSED;
  });
  const u32 swaps = least(spawned, wave.top - first - spawned);
  PerLane<Item*> lower, upper;
  HT_FIRST_LANES(lane, swaps) lower[lane] = deque_item(first + lane), upper[lane] = deque_item(wave.top - 1 - lane);
  HT_FIRST_LANES(lane, swaps) put_in_deque(first + lane, upper[lane]);
  HT_FIRST_LANES(lane, swaps) put_in_deque(wave.top - 1 - lane, lower[lane]);
  HT_ONE_LANE {
    if (keeps_order) wave.paused_on_top = on_top ? wave.paused_on_top + 1 : 0;
    if (wave.source == CLAIM) wave.has_long_job = 1;
    // Such a step counts as long.
    if (paused_again) wave.stepped_at -= LONG_STEP;
    wave.pauses = wave.calm_step == wave.steps ? wave.pauses + 1 : 1;
    wave.calm_step = wave.steps + 1;
    wave.keeps_lanes = load(&root().busy_waves) >= (ON_GPU ? wave.waves / 4 : wave.waves);
    wave.paused_at = rough_ticks();
    tally(YIELDS, count_bits(paused));
  }
}

// Comes before the step after a pause. The FIFO has every other step then, so two in a row that only went on
// with long loops show that the wave has nothing else.
HT_NOINLINE void follow_pause(u32 count) {
  Wave& wave = this_wave();
  const bool has_others = ballot(count, [&](u32 lane) -> bool { return !(wave.tags[lane] & WAS_PAUSED); });
  HT_ONE_LANE {
    if (has_others) wave.pauses = 0;
    if (wave.pauses >= 2) wave.long_slice = long_slice();
  }
}

// Follows a claim in which some lane failed or paused. Those that paused become members of the job. Each
// lane's status is in `outputs`.
HT_NOINLINE void finish_claim(Job* job) {
  Wave& wave = this_wave();
  const u64 paused = ballot(LANES, [&](u32 lane) -> bool {
    const u64 status = wave.outputs[lane];
    if (status != SUSPENDED) return status && (record_error(&job->group, status), false);
    Thread* const thread = wave.memory->spare_frames[lane];
    write_header(thread, make_tag(THREAD, MEMBER, wave.spare_classes - 1, wave.plan.entry) | wave.priority, &job->group, thread->output);
    return wave.items[lane] = thread;
  });
  if (!paused) return;
  HT_ONE_LANE fetch_add(&job->group.pending, count_bits(paused));
  return_spare_frames(paused);
  queue_paused(paused);
}

}  // namespace ht::scheduler
