// Jobs: `bulk` and `width`. Waves claim ranges of indices. A body that cannot block runs straight
// from the claim, and any other gets a thread for each fiber.
//
// One wave leads a job. It holds the job's item until every index is claimed, and publishes
// invitations, which idle waves accept. Each of these waves and each open invitation counts as a
// member of the job's group, as does each unfinished index that has a frame.

namespace ht::scheduler {

// What the scheduler needs to know of a thread body without running it.
struct Shape {
  u32 argument_bytes, output_bytes;
  u32 thread_class;
  bool blocks;
};
HT_DEVICE Shape shape_of(u32 entry);

template <class E> HT_INLINE constexpr Shape shape() {
  constexpr u64 frame = E::blocks ? sizeof(typename E::Frame) : 0;
  constexpr u64 ends = greatest<u64>(greatest<u64>(E::argument_bytes, E::output_bytes), 8);
  constexpr u32 thread_class = class_for(sizeof(Thread) + greatest(frame, ends));
  return {E::argument_bytes, E::output_bytes, thread_class, E::blocks};
}

HT_INLINE constexpr u32 job_class(Shape shape) {
  return class_for(sizeof(Job) + u64(round_up(shape.argument_bytes, 16)) + shape.output_bytes);
}

// Fills in all but the arguments and the owner. Without `results`, the job has one result.
HT_NOINLINE void prepare_job(Job* job, u32 entry, Shape shape, u64 count, u32 width, u8* results) {
  job->tag = make_tag(count ? JOB : SUCCEEDED, FORKED, job_class(shape), entry);
  job->word = 0;
  if (width - 1 >= LANES) return mark_failed(job, root().bad_width);
  job->group = {CLOSED + 1, 0, job, JOB_GROUP, 0};
  job->count = count;
  job->next = 0;
  job->first_id = 0;
  job->columns = job->rows = 0;
  job->results = results ? results : (u8*)arguments_of(job) + round_up(shape.argument_bytes, 16);
  job->width = width;
  job->result_bytes = shape.output_bytes;
  job->keeps_result = !results;
  job->has_frames = shape.blocks;
  job->fast_path = 0;
  const u64 rounds = shape.blocks ? 1 : count / (u64(16 * LANES) * this_wave().waves);
  job->claim = LANES / width * u32(least<u64>(greatest<u64>(rounds, 1), 32));
}

// `Root::invitations` is a job's address over 16, above a count that rises to USED_UP.
constexpr u64 USED_UP = 1 << 18, WITHDRAWN = 1 << 19;
constexpr u32 INVITING_JOB_SHIFT = 20;
HT_INLINE Job* inviting_job(u64 invitations) { return (Job*)(invitations >> INVITING_JOB_SHIFT << 4); }
HT_INLINE bool is_open(u64 invitations) { return invitations && !(invitations & (USED_UP | WITHDRAWN)); }

HT_INLINE void invite(Job* job) {
  const u64 left = job->count - least(load(&job->next), job->count);
  if (left <= job->claim || this_wave().waves == 1) return;
  const u64 invitations = load(&root().invitations);
  if (is_open(invitations)) return;
  const u64 helpers = least<u64>((left - 1) / job->claim, this_wave().waves - 1);
  fetch_add(&job->group.pending, helpers);
  const u64 own = u64(job) >> 4 << INVITING_JOB_SHIFT | (USED_UP - helpers);
  if (compare_swap(&root().invitations, invitations, own, RELEASE) != invitations)
    fetch_add(&job->group.pending, -helpers);
}

HT_INLINE void withdraw_invitations(Job* job) {
  u64 invitations = load(&root().invitations);
  if (!is_open(invitations) || inviting_job(invitations) != job) return;
  // They may be for another job by now. Its leader will invite again.
  invitations = fetch_or(&root().invitations, WITHDRAWN, ACQUIRE);
  if (is_open(invitations)) adjust_group(&inviting_job(invitations)->group, invitations % USED_UP - USED_UP);
}

HT_NOINLINE bool accept_invitation() {
  return once([&]() -> u64 {
    const u64 invitations = fetch_add(&root().invitations, 1, ACQUIRE);
    if (is_open(invitations)) this_wave().job = inviting_job(invitations);
    return is_open(invitations);
  });
}

// Stops working on the wave's job. If the wave leads it and it has indices left, it is queued.
HT_NOINLINE void drop_job() {
  Wave& wave = this_wave();
  HT_ONE_LANE {
    Job* job = wave.job;
    if (job && wave.leads_job && load(&job->next) < job->count) {
      push_fifo(job);
    } else if (job) {
      if (wave.leads_job) withdraw_invitations(job);
      adjust_group(&job->group, -1);
    }
    wave.job = nullptr;
    wave.claimed = 0;
    wave.leads_job = 0;
  }
}

HT_INLINE void lead(Job* job) {
  drop_job();
  HT_ONE_LANE {
    HT_CHECK(job->group.kind == JOB_GROUP && load(&job->group.pending) > CLOSED);
    if (!job->first_id) {
      job->first_id = fetch_add(&root().next_id, job->count * job->width) | 1ull << 63;
      expose(job);
    }
    this_wave().job = job;
    this_wave().leads_job = 1;
    invite(job);
  }
}

// Takes `claim_size` indices and returns the first, which may be past the end. Claims start large,
// which makes them cheap, and shrink towards the end, which evens out the load.
HT_NOINLINE u64 claim(Job* job) {
  return once([&]() -> u64 {
    Wave& wave = this_wave();
    const u64 left = job->has_frames ? 0 : job->count - wave.claimed;
    const u32 multiple = u32(least(f32(left) / f32(3 * wave.waves * job->claim), 16.0f));
    wave.claim_size = job->claim * greatest(multiple, 1u);
    const u64 first = wave.claimed = fetch_add(&job->next, wave.claim_size);
    if (this_wave().leads_job && this_wave().steps % 16 == 0) invite(job);
    return first;
  });
}

HT_INLINE u32 team_class(u32 width) { return class_for(sizeof(Team) + width * sizeof(FiberSlot)); }

// Makes the threads for one claim. Memory comes first, since a claim cannot be given back.
HT_NOINLINE void make_job_threads(Job* job) {
  Wave& wave = this_wave();
  const u32 width = job->width, entry = entry_of(job->tag), size_class = shape_of(entry).thread_class;
  const u64 count = job->count;
  const u32 wanted = least<u64>(job->claim, count - least(once([&]() -> u64 { return load(&job->next); }), count));
  const u64 short_of = ballot(wanted * width, [&](u32 lane) -> bool {
    const bool makes_team = width > 1 && lane % width == 0;
    wave.items[lane] = (Item*)allocate(size_class);
    wave.values[lane] = makes_team ? u64(allocate(team_class(width))) : 0;
    return !wave.items[lane] || (makes_team && !wave.values[lane]);
  });
  const u64 first = short_of || !wanted ? count : claim(job);
  const u32 made = least<u64>(wanted, count - least(first, count));
  HT_ONE_LANE {
    if (made) fetch_add(&job->group.pending, made);
    if (const u64 error = short_of ? refusal(size_class) : 0) {
      record_error(&job->group, error);
      fetch_max(&job->next, count);
      store(&job->group.stop_requested, 1);
      announce_stop();
    }
  }
  HT_FIRST_LANES(lane, wanted * width) {
    Thread* thread = (Thread*)wave.items[lane];
    const u32 slot = lane / width, fiber = lane % width;
    Team* team = (Team*)wave.values[lane - fiber];
    if (slot >= made) {
      if (thread) release(thread, size_class);
      if (team && !fiber) release(team, team_class(width));
      continue;
    }
    if (team && !fiber) {
      team->tag = make_tag(TEAM);
      team->job = job;
      team->index = first + slot;
      team->lock = {0, 0};
      team->arrived = 0;
      team->ended = 0;
      team->width = width;
    }
    if (team) slots_of(team)[fiber].fiber = thread;
    thread->tag = make_tag(THREAD, team ? FIBER : MEMBER, size_class, entry);
    thread->word = 0;
    thread->owner = team ? (void*)team : &job->group;
    thread->output = team ? fiber : first + slot;
    tally(SPAWNS);
    schedule(thread);
  }
  if (!short_of && first + made >= count) drop_job();
}

}  // namespace ht::scheduler
