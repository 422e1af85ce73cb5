// What a wave does besides running threads: housekeeping, looking for work, arriving and leaving.

namespace ht::scheduler {

// So many waves try to poll the host whenever they are idle. The others try now and then.
constexpr u32 HOST_WATCHERS = 4;

HT_INLINE bool has_work() { return has_queued() || this_wave().job || this_wave().is_mixed; }

// Gives back every free block that the wave keeps.
HT_NOINLINE void give_up_blocks() {
  Wave& wave = this_wave();
  HT_ONE_LANE {
    if (wave.spare_team) release(wave.spare_team, team_class(wave.spare_width));
    if (wave.spare_job) release(wave.spare_job, wave.spare_class);
    wave.spare_team = nullptr, wave.spare_job = nullptr;
  }
  if (wave.spare_classes) return_spare_frames(0);
  HT_EACH_LANE(lane) close_caches();
  HT_EACH_LANE(lane) drain_pools();
}

// Deals with what concerns every wave. False if the kernel is closing.
HT_NOINLINE bool read_notices(bool may_help) {
  // The boards come after these.
  enum Notice : u32 { CLOSING, ALARM, END_OF_STAY, END_OF_SHORTAGE, ABANDONING, STARVED, NOTICES };
  static_assert(HT_OFFSET_OF(Root, soonest_alarm) == HT_OFFSET_OF(Root, closing) + 8 * ALARM);
  static_assert(HT_OFFSET_OF(Root, end_of_stay) == HT_OFFSET_OF(Root, closing) + 8 * END_OF_STAY);
  static_assert(HT_OFFSET_OF(Root, end_of_shortage) == HT_OFFSET_OF(Root, closing) + 8 * END_OF_SHORTAGE);
  static_assert(HT_OFFSET_OF(Root, next_abandoning) == HT_OFFSET_OF(Root, closing) + 8 * ABANDONING);
  static_assert(HT_OFFSET_OF(Root, starved_jobs) == HT_OFFSET_OF(Root, closing) + 8 * STARVED);
  Wave& wave = this_wave();
  // Among thousands of waves, each need look only at its own and one other.
  const u32 others = this_wave().waves > 16 * BOARDS ? 1 : BOARDS, other = this_wave().probes % BOARDS;
  const auto number = [&](u32 place) -> u32 { return place ? (place + other) % BOARDS : 0; };
  const u64 notices = ballot(NOTICES + 1 + others, [&](u32 notice) -> bool {
    const u64 word = load(notice < NOTICES ? &root().closing + notice : board(number(notice - NOTICES)));
    if (notice < NOTICES) return word && (notice == CLOSING || notice == STARVED || (notice == END_OF_SHORTAGE ? word > now() : ~word <= now()));
    return is_open(word) && ((may_help && !wave.job) || outranks_work(priority_invited(word)));
  });
  if (notices >> CLOSING & 1) return false;
  if (notices >> END_OF_STAY & 1) close_kernel();
  if (notices >> END_OF_SHORTAGE & 1)
    give_up_blocks();
  else if (wave.is_frugal)
    open_caches();
  if (notices >> ALARM & 1) sweep_alarms();
  if (notices >> ABANDONING & 1) abandon_waiters();
  if (wave.sees_starved != (notices >> STARVED & 1)) HT_ONE_LANE wave.sees_starved ^= true;
  if (notices >> NOTICES) {
    if (wave.job) leave_job();
    HT_ONE_LANE accept_invitation(number(lowest_bit(notices >> NOTICES)));
  }
  return true;
}

// What an idle wave does all the time, a busy one does now and then, as none may ever become idle.
// False if the kernel is closing.
HT_NOINLINE bool keep_house() {
  if (!read_notices(!deque_depth())) return false;
  // A thread may be polling a `SharedSlice`, which a GPU's caches could keep stale for good.
  if constexpr (ON_GPU) fence(ACQUIRE_RELEASE);
  // Its next turn may be far off, and it cannot end until the wave has left it.
  const Job* const job = this_wave().has_long_job ? this_wave().job : nullptr;
  if (job && once([&]() -> u64 { return load(&job->next) >= job->plan.count; })) leave_job();
  const u64 position = start_polling();
  const bool has_commands = position != NOT_POLLING && poll_host(position);
  if (position != NOT_POLLING && !has_commands) stop_polling(position);
  // With a deque of its own, it takes only what has no owner in this launch.
  const u32 lowest = deque_depth() ? once([]() -> u64 { return load(&root().arrived_waves); }) : 0;
  const bool has_stolen = (lowest < root().outbox_count || this_wave().has_priorities) && steal(lowest);
  HT_ONE_LANE {
    this_wave().has_priorities |= load(&root().has_priorities);
    if (this_wave().has_priorities) deal_turn();
    this_wave().has_stolen = has_stolen && has_queued();
    if (has_commands || has_stolen) this_wave().may_bury = 1;
  }
  return true;
}

// Whether the kernel should leave the device. Leaving is always safe, so this need not be exact.
HT_INLINE bool has_idled(u64& quiet_since) {
  // Threads that wake often must not keep other users of the device waiting for ever.
  constexpr u64 LONGEST_STAY = 50000000, WORTH_LEAVING_FOR = 200000;
  Root& shared = root();
  const u64 time = once([&]() -> u64 { return load(&shared.busy_waves) ? 0 : now(); });
  if (!time || !quiet_since) {
    quiet_since = time;
    return false;
  }
  return once([&]() -> u64 {
    const u64 alarm = load(&shared.soonest_alarm);
    if (~alarm < time + WORTH_LEAVING_FOR) return false;
    const i64 stay = time - load(&shared.last_command_time);
    return time - quiet_since >= shared.idle_nanoseconds ||
           (alarm && stay > i64(LONGEST_STAY + shared.idle_nanoseconds));
  });
}

HT_INLINE u32 idle_pause(u32 round, bool watches) {
  if (!ON_GPU) return round < 8 ? 0 : least(round * 4000, 500000u);
  return watches ? 200 : round < 16 ? 500 : round < 256 ? 2000 : 8000;
}

// A wave that has helped with a job watches for the next, since short ones come in rows.
HT_INLINE bool await_next_job() {
  constexpr u32 LOOKS = 64;
  Wave& wave = this_wave();
  const bool has_job = wave.has_helped && wave.index >= HOST_WATCHERS && await_invitation(LOOKS, 0);
  HT_ONE_LANE {
    wave.has_helped = 0;
    wave.stepped_at = rough_ticks();
  }
  return has_job;
}

// Returns true when the wave has work, and false when the kernel is closing.
HT_NOINLINE bool find_work() {
  const bool watches = this_wave().index < HOST_WATCHERS, in_reserve = this_wave().in_reserve;
  send_plain_stores();
  HT_ONE_LANE fetch_add(&root().busy_waves, -1);
  u64 position = NOT_POLLING, quiet_since = 0;
  bool open = true, has_kept_house = false;
  for (u32 round = 0;; round++) {
    if (position == NOT_POLLING && !has_work() && (watches || round % 8 == 7)) position = start_polling();
    if (position != NOT_POLLING && poll_host(position)) position = NOT_POLLING, quiet_since = round = 0;
    if (has_work()) break;
    // On a GPU, the wave that polls does little else, since the host waits for every poll.
    if (ON_GPU && position != NOT_POLLING && round % 16 != 12) continue;
    has_kept_house = true;
    if (!(open = read_notices(true)) || has_work()) break;
    if (steal(0)) break;
    if (position != NOT_POLLING && has_idled(quiet_since)) close_kernel();
    if (in_reserve && !watches && position == NOT_POLLING)
      await_invitation(32, 8000);
    else if (!ON_GPU || position == NOT_POLLING)
      pause(idle_pause(round, watches));
  }
  if (position != NOT_POLLING) stop_polling(position);
  HT_ONE_LANE {
    fetch_add(&root().busy_waves, 1);
    this_wave().stepped_at = rough_ticks();
    this_wave().keeps_lanes = 0;
    this_wave().favoured = HIGH_PRIORITY;
    // A wave that always finds a command waiting still owes its housekeeping.
    if (has_kept_house) this_wave().housekeeping_at = this_wave().stepped_at;
  }
  return open;
}

// Waves are numbered as they arrive, so the low numbers are resident even if not all blocks are.
HT_NOINLINE void enter(Root* shared) {
  acquire_polled();
  Wave& wave = this_wave();
  HT_EACH_LANE(lane) HT_ROLLED for (u32 i = lane; i < sizeof(Wave) / 4; i += LANES) ((u32*)&wave)[i] = 0;
  compiler_barrier();
  HT_ONE_LANE {
    wave.root = shared;
    wave.host = shared->host;
    wave.outboxes = shared->outboxes;
    wave.waves = shared->waves;
    wave.unit = unit_index(shared->units) % shared->units;
    wave.in_reserve = fetch_add(shared->unit_waves + wave.unit, 1) >= shared->regular_waves;
    wave.index = fetch_add(&shared->arrived_waves, 1);
    wave.memory = shared->memories + wave.index;
    wave.cache = shared->caches + wave.index;
    wave.has_posted = wave.has_offered = 1;
    wave.has_priorities = load(&shared->has_priorities);
    wave.favoured = HIGH_PRIORITY;
    wave.housekeeping_at = wave.stepped_at = rough_ticks();
    fetch_add(&shared->busy_waves, 1);
    if (wave.index) continue;
    store(&shared->last_command_time, now());
    if (shared->stay_nanoseconds) store(&shared->end_of_stay, ~(now() + shared->stay_nanoseconds));
  }
  HT_EACH_LANE(column) fifo_ends().last[column] = 0;
  clear_shelves();
  open_caches();
}

HT_NOINLINE void depart() {
  Wave& wave = this_wave();
  Root& shared = root();
  keep_count_of(nullptr);
  drop_job();
  for (post_everything(); has_other_work(); post_everything()) switch_to(due_priority());
  give_up_blocks();
#if defined(HT_COUNTERS)
  HT_FIRST_LANES(counter, COUNTERS) fetch_add(shared.counters + counter, wave.counters[counter]);
#endif
  HT_ONE_LANE {
    HT_ROLLED for (u32 i = wave.index; i < shared.outbox_count; i += shared.waves)
      if (load(&shared.outboxes[i].posted) || load(&shared.outboxes[i].offered)) store(&shared.leftover, 1);
    fetch_add(shared.unit_waves + wave.unit, -1);
    if (fetch_add(&shared.departed_waves, 1, ACQUIRE_RELEASE) + 1 < shared.waves) continue;
    shared.exit_time = now();
    host_fence();
    host_store(&shared.host->leaving, GONE);
  }
}

}  // namespace ht::scheduler
