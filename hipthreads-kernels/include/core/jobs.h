// Jobs: `bulk` and `width`. Waves claim ranges of indices, and run them straight from the claim. If
// the body may suspend, each lane is first lent a frame, which it keeps only if it suspends.
//
// One wave leads a job. It holds the job's item until every index is claimed, and invites others to
// help. Each of these waves counts as a member of the job's group, as does each unfinished index that
// has suspended.

namespace ht::scheduler {

// What the scheduler needs to know of a thread body without running it.
struct Shape {
  u32 argument_bytes, output_bytes;
  u32 thread_class;
  Frames frames;
  bool is_brief;  // it is small and has no loop, so every index takes about the same short time
};
HT_DEVICE Shape shape_of(u32 entry);

template <class E> HT_INLINE constexpr Shape shape() {
  constexpr Frames frames = E::blocks ? OWN_FRAMES : E::only_pauses ? SPARE_FRAMES : NO_FRAMES;
  constexpr u64 frame = frames ? sizeof(typename E::Frame) : 0;
  constexpr u64 ends = greatest<u64>(greatest<u64>(E::argument_bytes, E::output_bytes), 8);
  constexpr u32 thread_class = class_for(sizeof(Thread) + greatest(frame, ends));
  return {E::argument_bytes, E::output_bytes, thread_class, frames, E::is_brief && !E::blocks};
}

HT_INLINE constexpr u32 job_class(Shape shape) {
  return class_for(sizeof(Job) + u64(round_up(shape.argument_bytes, 16)) + shape.output_bytes);
}

// `number / width`, for a number up to LANES. The usual widths need no division.
HT_INLINE u32 over_width(u32 number, u32 width) { return width == 1 ? number : width == LANES ? number / LANES : number / width; }

// Sets the least claim. A *round* is an index or a fiber for each lane.
HT_INLINE void size_claims(Plan& plan) {
  const u32 in_round = over_width(LANES, plan.width), waves = this_wave().waves, helpers = waves - waves / 8;
  const u32 rounds = (u32(least<u64>(plan.count, 1u << 31)) + in_round - 1) / in_round;
  u32 each = 1;
  if (plan.is_brief) {
    // Helpers join and leave one at a time, so the best number grows as the root of the work.
    each = greatest((1u << highest_bit(rounds | 1) / 2) / 8, 1u);
    if (rounds > each * helpers) each = (rounds + helpers - 1) / helpers;
    if (each > 32) each = least(greatest(rounds / (16 * waves), 4u), 32u);
  }
  plan.claim = in_round * each;
  plan.is_short = rounds <= each * helpers;
}

// Fills in all but the arguments and the owner. Without `results`, the job has one result.
HT_INLINE void prepare_job(Job* job, u32 entry, Shape shape, u64 count, u32 width, u8* results) {
  job->tag = make_tag(count ? JOB : SUCCEEDED, FORKED, job_class(shape), entry) | this_wave().priority;
  job->word = 0;
  if (width - 1 >= LANES) return mark_failed(job, root().bad_width);
  job->group = {CLOSED + 1, 0, job, JOB_GROUP, 0, 0};
  job->next = job->has_invited = job->first_id = 0;
  job->keeps_result = !results;
  u8* const own_result = (u8*)arguments_of(job) + round_up(shape.argument_bytes, 16);
  Plan plan = {count, results ? results : own_result, 0, 0, shape.output_bytes, 0, u16(entry), u8(width),
               u8(shape.frames), u8(shape.thread_class), shape.is_brief, 0, 0};
  size_claims(plan);
  job->plan = plan;
}

HT_INLINE u64 number_fibers(const Plan& plan) { return fetch_add(&root().next_id, plan.count * plan.width) | 1ull << 63; }

// Lets other waves begin on a job that has its role, before it has a leader. Only the first call counts.
HT_INLINE void open_job(Job* job) {
  if (kind_of(job->tag) != JOB || job->first_id) return;
  job->first_id = number_fibers(job->plan);
  invite_helpers(job);
}

// If the job has indices left, it is queued for another leader. True if so.
HT_NOINLINE bool resign(Job* job) {
  const bool has_more = once([&]() -> u64 { return load(&job->next) < job->plan.count; });
  if (has_more) HT_ONE_LANE push_fifo(job);
  if (!has_more) withdraw_invitations(job);
  return has_more;
}

// Gives back those of all lanes but the ones in `kept`.
HT_NOINLINE void return_spare_frames(u64 kept) {
  Wave& wave = this_wave();
  HT_EACH_LANE(lane) if (!(kept >> lane & 1)) release_to_stack(wave.memory->spare_frames[lane], wave.spare_classes - 1);
  HT_ONE_LANE wave.spare_classes = 0;
}

// Stops working on the wave's job.
HT_INLINE void drop_job() {
  Wave& wave = this_wave();
  Job* const job = wave.job;
  if (!job) return;
  const bool is_queued = wave.leads_job && resign(job);
  HT_ONE_LANE {
    if (!is_queued) change_group(&job->group, -1);
    wave.job = nullptr;
    wave.claimed = 0;
    wave.has_helped = !wave.leads_job;
    wave.leads_job = 0;
  }
  // Small ones stay for the next job.
  if (wave.spare_classes > STACKED_CLASSES) return_spare_frames(0);
}

// For paths that are rare enough for size to matter more than a call.
HT_NOINLINE void leave_job() { drop_job(); }

HT_INLINE void lead(Job* job) {
  drop_job();
  HT_ONE_LANE {
    HT_CHECK(job->group.kind == JOB_GROUP && load(&job->group.pending) > CLOSED);
    expose(job);
    take_up(job, this_wave().priority);
    this_wave().leads_job = 1;
    open_job(job);
  }
}

// Takes `claim_size` indices and returns the first, which may be past the end. Claims start large,
// which makes them cheap, and shrink towards the end, which evens out the load. Those of a body that
// may take long are smaller, as neighbouring indices often do so alike.
HT_INLINE u64 claim(Job* job) {
  return once([&]() -> u64 {
    Wave& wave = this_wave();
    const Plan& plan = wave.plan;
    u32 size = plan.claim;
    if (plan.frames == SPARE_FRAMES && !has_queued()) wave.long_slice = long_slice();
    if (plan.frames != OWN_FRAMES && !plan.is_short && (plan.is_brief || !is_prompt())) {
      const f32 each = f32(plan.count - wave.claimed) / f32(wave.waves * size);
      size *= greatest(u32(plan.is_brief ? least(each / 3, 16.0f) : least(each / 16, 512.0f)), 1u);
    }
    wave.claim_size = size;
    const u64 first = wave.claimed = fetch_add(&job->next, size);
    if (wave.leads_job && wave.steps % 16 == 0 && first) invite_helpers(job);
    return first;
  });
}

// After a claim. A short job has invited a wave for each of its claims.
HT_INLINE bool is_done_with_job() {
  const Wave& wave = this_wave();
  return wave.plan.count - wave.claimed <= wave.claim_size || (wave.plan.is_short && !wave.leads_job);
}

HT_INLINE u32 team_class(u32 width) { return class_for(sizeof(Team) + width * sizeof(FiberSlot)); }

HT_INLINE void* allocate_team(u32 lane, u32 width) {
  Wave& wave = this_wave();
  Team* const spare = !lane && wave.spare_width == width ? wave.spare_team : nullptr;
  if (spare) wave.spare_team = nullptr;
  return spare ? spare : allocate(team_class(width));
}

HT_INLINE void release_team(u32 lane, Team* team, u32 width) {
  Wave& wave = this_wave();
  Team* const freed = lane ? team : wave.spare_team;
  if (freed) release(freed, team_class(lane ? width : wave.spare_width));
  if (!lane) wave.spare_team = team, wave.spare_width = width;
}

// Gives back the blocks of the lanes from `first` up to `end`, which are in `items` and `owners`.
HT_INLINE void take_back_frames(u32 first, u32 end) {
  Wave& wave = this_wave();
  const u32 width = wave.plan.width;
  HT_FIRST_LANES(lane, end) {
    if (lane < first) continue;
    if (wave.items[lane]) release_to_stack(wave.items[lane], wave.plan.thread_class);
    if (width > 1 && over_width(lane, width) * width == lane && wave.owners[lane]) release_team(lane, (Team*)wave.owners[lane], width);
  }
}

// Follows a lack of memory for the wave's claim. It fails the job, unless all its indices have been claimed.
HT_NOINLINE void starve_job(Job* job) {
  Wave& wave = this_wave();
  HT_ONE_LANE {
    wave.claimed = wave.plan.count;
    if (fetch_max(&job->next, wave.plan.count) < wave.plan.count) note_starved(job);
  }
}

// Gives each lane a block for all its claims on the wave's job. False if there are none.
HT_NOINLINE bool lend_spare_frames() {
  Wave& wave = this_wave();
  if (wave.spare_classes) return_spare_frames(0);
  const u64 short_of = ballot(LANES, [&](u32 lane) -> bool {
    return !(wave.memory->spare_frames[lane] = (Thread*)allocate(wave.plan.thread_class));
  });
  HT_ONE_LANE wave.spare_classes = wave.plan.thread_class + 1;
  if (short_of) return_spare_frames(short_of);
  return !short_of;
}

HT_INLINE bool secure_spare_frames() { return this_wave().spare_classes > this_wave().plan.thread_class || lend_spare_frames(); }

// Makes a claim for a body that cannot block. False if there is none.
HT_INLINE bool claim_indices(Job* job) {
  const Wave& wave = this_wave();
  if (wave.plan.frames && !secure_spare_frames()) return starve_job(job), false;
  return claim(job) < wave.plan.count;
}

// Makes a claim and puts its threads in the lanes, as `read_header` would. Returns how many. Memory
// comes first, since a claim cannot be given back.
HT_INLINE u32 lend_frames(Job* job) {
  Wave& wave = this_wave();
  const Plan plan = wave.plan;
  const u32 width = plan.width, size_class = plan.thread_class;
  const u64 count = plan.count;
  const u32 wanted = u32(least<u64>(plan.claim, count - wave.claimed)) * width;
  const u64 short_of = ballot(wanted, [&](u32 lane) -> bool {
    const bool makes_team = width > 1 && over_width(lane, width) * width == lane;
    wave.items[lane] = (Item*)allocate(size_class);
    wave.owners[lane] = makes_team ? allocate_team(lane, width) : nullptr;
    return !wave.items[lane] || (makes_team && !wave.owners[lane]);
  });
  const u64 first = short_of ? count : claim(job);
  const u32 made = u32(least<u64>(plan.claim, count - least(first, count))) * width;
  if (made < wanted) take_back_frames(made, wanted);
  if (short_of) starve_job(job);

  HT_FIRST_LANES(lane, made) {
    Thread* thread = (Thread*)wave.items[lane];
    const u32 slot = over_width(lane, width), fiber = lane - slot * width;
    const u32 tag = make_tag(THREAD, width > 1 ? FIBER : MEMBER, size_class, plan.entry) | wave.priority;
    Team* team = (Team*)wave.owners[lane - fiber];
    if (team && !fiber) *team = {{make_tag(TEAM) | wave.priority, 0, nullptr}, job, first + slot, {0, 0}, 0, 0, width, nullptr};
    if (team) slots_of(team)[fiber].fiber = thread;
    if (fiber || !team) wave.owners[lane] = team ? (void*)team : &job->group;
    wave.outputs[lane] = team ? fiber : first + slot;
    wave.tags[lane] = tag;
    wave.values[lane] = 0;
    write_header(thread, tag, wave.owners[lane], wave.outputs[lane]);
    tally(SPAWNS);
  }
  return made;
}

}  // namespace ht::scheduler
