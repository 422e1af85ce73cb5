// One step of a wave: it takes an item for each lane, offers what is left to other waves, runs each
// thread until it suspends or ends, and then acts on what each asked for.

namespace ht::scheduler {

// Bits that are set only in a lane's copy of a tag.
constexpr u32 STARTS = 1 << 7, KNOWN_DETACHED = 1 << 14;

// Reads the header of a lane's item, and says whether it is a thread of the wave's priority.
HT_INLINE bool read_header(u32 lane) {
  Wave& wave = this_wave();
  Thread* thread = (Thread*)wave.items[lane];
  const Thread header = header_of(thread);
  HT_CHECK(header.tag & IS_ITEM);
  const bool detached = role_of(header.tag) == HANDLE && (header.output & DETACHED);
  wave.tags[lane] = header.tag | (header.word ? header.word / PAUSED % 2 * WAS_PAUSED : STARTS) | (detached ? KNOWN_DETACHED : 0);
  wave.owners[lane] = header.owner;
  wave.outputs[lane] = header.output;
  return kind_of(header.tag) == THREAD && priority_of(header.tag) == wave.priority;
}

HT_INLINE Turn turn_of_thread(u32 lane) {
  const Wave& wave = this_wave();
  Thread* thread = (Thread*)wave.items[lane];
  const u64 output = wave.outputs[lane];
  const bool starts = wave.tags[lane] & STARTS;
  const Role role = role_of(wave.tags[lane]);
  Turn turn = {thread, starts ? frame_of(thread) : nullptr, (u8*)output};
  if (role == HANDLE) turn.output = wave.tags[lane] & KNOWN_DETACHED ? nullptr : frame_of<u8>(thread);
  if (role >= MEMBER) {
    HT_CHECK(!starts);  // It started in its claim.
    const Team* team = (Team*)wave.owners[lane];
    Job* job = turn.job = role == FIBER ? team->job : (Job*)((Group*)wave.owners[lane])->owner;
    turn.index = role == FIBER ? team->index : output;
    if (role == FIBER) turn.fiber = output, turn.width = team->width, turn.is_together = wave.is_together;
    turn.output = turn.fiber ? nullptr : job->plan.results + turn.index * job->plan.result_bytes;
  }
  return turn;
}

// Adjacent lanes get adjacent fibers of adjacent indices.
HT_INLINE Turn turn_of_claim(Job* job, u32 lane) {
  const Wave& wave = this_wave();
  const Plan& plan = wave.plan;
  const u32 width = plan.width, stride = over_width(LANES, width), slot = over_width(lane, width), fiber = lane - slot * width;
  Turn turn = {job, arguments_of(job), fiber ? nullptr : plan.results, job, wave.claimed + slot, 0, u8(stride), u8(fiber), u8(width)};
  if (plan.frames == SPARE_FRAMES) turn.self = wave.memory->spare_frames[lane];
  if (plan.frames == OWN_FRAMES) {
    turn.self = (Thread*)wave.items[lane];
    if (turn.output) turn.output += turn.index * plan.result_bytes;
    turn.is_together = width > 1;
  } else if (slot < stride) {
    const u32 reach = u32(least<u64>(wave.claim_size, plan.count - wave.claimed)) + stride - 1 - slot;
    turn.left = width == 1 ? reach / LANES : reach / stride;
  }
  return turn;
}

// Puts an item in each of the first lanes, and returns how many.
HT_INLINE u32 gather(Source source) {
  Wave& wave = this_wave();
  const u32 depth = deque_depth(), waiting = fifo_length();
  HT_CHECK(depth <= DEQUE_SLOTS && depth + waiting > 0);
  const u32 most = wave.has_long_steps && !wave.keeps_lanes ? least((depth + waiting + 1) / 2, LANES) : LANES;
  const u32 from_fifo = least(waiting, source == FIFO ? most : most - least(depth, most));
  const u32 from_deque = least(depth, most - from_fifo);
  const u32 first = source == OLDEST ? wave.bottom : wave.top - from_deque;
  HT_FIRST_LANES(lane, from_deque + from_fifo) {
    wave.items[lane] = lane < from_deque ? deque_item(first + lane) : take_from_fifo(lane - from_deque);
    wave.values[lane] = 0;
  }
  HT_ONE_LANE {
    if (source == OLDEST)
      wave.bottom += from_deque;
    else
      wave.top -= from_deque;
    wave.fifo_front += from_fifo;
    wave.is_together = 0;
    wave.may_bury = (wave.may_bury || from_fifo) && (depth > from_deque || wave.has_offered);
  }
  return from_deque + from_fifo;
}

// Deals with gathered items that are not such threads. Returns how many threads are left to run.
HT_NOINLINE u32 handle_non_threads(u32 count) {
  Wave& wave = this_wave();
  const u64 whole = ballot(count, [&](u32 lane) -> bool {
    const u32 tag = wave.items[lane]->tag;
    return (kind_of(tag) == JOB || kind_of(tag) == TEAM) && !is_of_other_priority(tag);
  });
  // These need the whole wave, so either one of them runs or all the rest do. The others join the FIFO.
  if (whole && (count_bits(whole) == count || scatter_step<4>())) {
    const u32 chosen = lowest_bit(whole);
    Item* item = wave.items[chosen];
    HT_FIRST_LANES(lane, count) if (lane != chosen) push_fifo(wave.items[lane]);
    if (kind_of(item->tag) == TEAM) return run_collective((Team*)item);
    lead((Job*)item);
    return 0;
  }
  PerLane<Item*> items;
  PerLane<u64> errors;
  const u64 threads = ballot(count, [&](u32 lane) -> bool {
    Item* item = items[lane] = wave.items[lane];
    if (is_of_other_priority(item->tag)) return shelve(item, priority_of(item->tag)), false;
    const Kind kind = kind_of(item->tag);
    errors[lane] = kind == CHILD_ERROR || kind == FAILED ? *frame_of<u64>((Thread*)item) : 0;
    if (kind == JOB || kind == TEAM) push_fifo(item);
    if (kind == WAITERS) wake_chain((Waiter*)item);
    if (kind == EDGES) fire((Edge*)item);
    if (kind == SUCCEEDED || kind == FAILED) finish((Thread*)item, errors[lane]);
    if (kind == CHILD_ERROR) {
      items[lane] = (Item*)((Thread*)item)->owner;
      release(item, size_class_of(item->tag));
    }
    return kind == THREAD || kind == CHILD_ERROR;
  });
  HT_FIRST_LANES(lane, count) {
    if (!(threads >> lane & 1)) continue;
    const u32 place = rank_in(threads, lane);
    wave.items[place] = items[lane];
    wave.values[place] = errors[lane];
  }
  return count_bits(threads);
}

// Does what threads asked for when they suspended, now that their frames are saved.
HT_NOINLINE void publish_suspended(u32 count) {
  Wave& wave = this_wave();
  const u64 parking = ballot(count, [&](u32 lane) -> bool {
    const u32 action = wave.actions[lane];
    if (action == PARK || action == JOIN || action == CLOSE_SCOPE) expose(wave.items[lane]);
    if (action == PARK) tally(PARKS);
    return action == PARK;
  });
  const u64 meeting = ballot(count, [&](u32 lane) -> bool {
    const u32 action = wave.actions[lane];
    Item* thread = wave.items[lane];
    if (action == JOIN) {
      const u64 state = fetch_or(&((Thread*)wave.values[lane])->output, u64(thread), ACQUIRE_RELEASE);
      HT_CHECK(!(state & (DETACHED | ~HANDLE_BITS)));  // A handle has one owner.
      if (state & ENDED) schedule(thread);
    }
    if (action == CLOSE_SCOPE) adjust_group((Group*)wave.values[lane], CLOSED);
    return action >= ARRIVE;
  });
  const u64 paused = ballot(count, [&](u32 lane) -> bool { return wave.actions[lane] == PAUSE; });
  if (paused) queue_paused(paused);
  if (parking) park(parking);
  if (meeting) record_arrivals(meeting);
}

// Keeps the count of a group that has a member in this step, and of no other.
HT_INLINE void choose_group(u32 count) {
  Wave& wave = this_wave();
  const u64 members = ballot(count, [&](u32 lane) -> bool {
    const Role role = role_of(wave.tags[lane]);
    return (role == HANDLE || role == MEMBER) && wave.owners[lane];
  });
  if (!wave.group && !members) return;
  if (members & ballot(count, [&](u32 lane) -> bool { return wave.owners[lane] == wave.group; })) return;
  keep_count_of(members ? (Group*)wave.owners[lowest_bit(members)] : nullptr);
}

// All lanes call it, each with the parent of a child that ended well, or null.
HT_INLINE void tell_parents(Thread* parent) {
  if (const u32 ended = count_pair(parent)) tell_parent(parent, ended);
}

// Ends a thread or acts on its suspension. True if there is more to do for it in `publish_suspended`.
HT_INLINE bool end_or_yield(u32 lane, u64 status) {
  Wave& wave = this_wave();
  const u32 tag = wave.tags[lane];
  Thread* thread = (Thread*)wave.items[lane];
  const Role role = role_of(tag);
  if (status == SUSPENDED) {
    // Otherwise nothing would ever wake it.
    HT_CHECK(wave.actions[lane] != NOTHING || peek(&thread->word) & CHILDREN);
    if (wave.actions[lane] == YIELD) {
      tally(YIELDS);
      push_fifo(thread);
    }
  } else if (!status && (role == FORKED || role == MEMBER || (tag & KNOWN_DETACHED))) {
    if (role != FORKED && wave.owners[lane]) leave_group((Group*)wave.owners[lane]);
    release_to_stack(thread, size_class_of(tag));
  } else {
    finish(thread, status);
  }
  return wave.actions[lane] > YIELD;
}

// Follows the running of threads. Each lane's status is in `outputs`.
HT_NOINLINE void finish_step(u32 count) {
  Wave& wave = this_wave();
  cover_debt();
  HT_EACH_LANE(lane) {
    const bool tells = lane < count && !wave.outputs[lane] && role_of(wave.tags[lane]) == FORKED;
    tell_parents(tells ? (Thread*)wave.owners[lane] : nullptr);
  }
  if (ballot(count, [&](u32 lane) -> bool { return end_or_yield(lane, wave.outputs[lane]); })) publish_suspended(count);
}

// With much to spare it is enough to look now and then whether the last offer has been taken.
HT_INLINE bool should_offer(u32 spare) {
  return spare && this_wave().waves > 1 && (!this_wave().has_offered || spare < 2 * LANES);
}

// Comes before `count` lanes run threads. They may take long, so other waves get what is left.
HT_INLINE void begin_running(u32 count, Source source) {
  Wave& wave = this_wave();
  const u32 spare = deque_depth() + fifo_length();
  const bool offers = should_offer(spare) || (spare && wave.waves > 1 && wave.steps % 8 == 0);
  if (offers && source != OLDEST) offer(0);
  HT_ONE_LANE {
    wave.running = count;
    wave.is_nearly_empty = count <= 2 && !spare;
    wave.source = source;
    wave.top_before = wave.top;
    tally(STEPS);
    tally(LANES_USED, count);
  }
}

// Follows the running of a claim whose lanes were lent frames. Unless all have ended well, they become
// members of the job, and true is returned.
HT_INLINE bool keep_frames(Job* job, u32 count, bool is_unusual) {
  if (!is_unusual) take_back_frames(0, count);
  if (is_unusual) HT_ONE_LANE fetch_add(&job->group.pending, over_width(count, this_wave().plan.width));
  return is_unusual;
}

HT_INLINE void step(Source source) {
  Wave& wave = this_wave();
  Job* const job = source == CLAIM ? wave.job : nullptr;
  const bool has_threads = !job || wave.plan.frames == OWN_FRAMES;
  u32 count = LANES;
  if (job) {
    if (wave.group) keep_count_of(nullptr);
    count = has_threads ? lend_frames(job) : claim_indices(job) ? LANES : 0;
    if (!count) return drop_job();
    HT_ONE_LANE wave.is_together = 1;
  } else {
    count = gather(source);
    if (source == OLDEST) HT_ONE_LANE wave.first_spawned = wave.top;
    while (ballot(count, [](u32 lane) -> bool { return !read_header(lane); }))
      if (!(count = handle_non_threads(count))) return;
    choose_group(count);
    if (HT_UNLIKELY(wave.calm_step == wave.steps)) follow_pause(count);
  }
  begin_running(count, source);

  const u64 began = trace_begin();
  PerLane<u64> statuses;
  const u64 unusual = ballot(count, [&](u32 lane) -> bool {
    wave.actions[lane] = NOTHING;
    if (!has_threads) wave.tags[lane] = make_tag(JOB, FORKED, 0, wave.plan.entry);
    const Turn turn = job ? turn_of_claim(job, lane) : turn_of_thread(lane);
    return statuses[lane] = dispatch<ANY_BODY>(entry_of(wave.tags[lane]), turn);
  });
  trace_end(began, count);

  if (!has_threads && unusual) {
    HT_EACH_LANE(lane) wave.outputs[lane] = statuses[lane];
    finish_claim(job);
  }
  if (has_threads && (!job || keep_frames(job, count, unusual))) {
    HT_FIRST_LANES(lane, count) wave.outputs[lane] = statuses[lane];
    if (job) choose_group(count);
    if (unusual) save_team_memory(count);
    finish_step(count);
  }
  if (job && is_done_with_job()) drop_job();
  if (source == OLDEST) move_to_bottom(wave.first_spawned);
}

}  // namespace ht::scheduler
