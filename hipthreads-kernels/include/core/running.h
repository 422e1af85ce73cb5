// Calling thread bodies. It follows the generated code, which it reaches only through HT_ENTRIES.

namespace ht::scheduler {

HT_DEVICE Shape shape_of(u32 entry) {
  switch (entry) {
#define HT_SHAPE(id) \
  case id: return shape<Entry<id>>();
    HT_ENTRIES(HT_SHAPE)
#undef HT_SHAPE
  }
  return {};
}

// HT_TEAM_BYTES is what the neediest body could use. There is that much for each 32 lanes, if it fits.
constexpr u32 WANTED_UNITS = (HT_TEAM_BYTES + 511) / 512, MOST_UNITS = chip::MOST_BYTES / LANES / 16;
constexpr u32 LANE_CHIP_BYTES = 16 * (WANTED_UNITS < MOST_UNITS ? WANTED_UNITS : MOST_UNITS);
struct alignas(16) Chip {
  u8 bytes[LANE_CHIP_BYTES ? LANES * LANE_CHIP_BYTES : 16];
};
HT_PER_BLOCK Chip chips[WAVES_PER_BLOCK];
HT_INLINE u32 chip_share(u32 lanes) { return lanes * LANE_CHIP_BYTES; }
HT_INLINE u8* share_at(u32 lane) { return LANE_CHIP_BYTES ? chips[wave_index_in_block()].bytes + chip_share(lane) : nullptr; }

// One lane's part in a step: a thread, or some indices of a job that cannot block.
struct Turn {
  Thread* self;
  const void* arguments;  // null for a thread that has started
  u8* output;             // null if the result is not wanted
  Job* job = nullptr;
  u64 index = 0;
  u32 left = 1;
  u8 stride = 0, fiber = 0, width = 1;
  bool is_together = false;  // the fibers of its team are in the neighbouring lanes, in order
};

template <class E> HT_INLINE void deliver(u8* to, const typename E::Output& output) {
  // NVIDIA would store an array of bytes one by one, and a wave's stores would not merge.
  constexpr u32 bytes = E::output_bytes, width = bytes % 16 == 0 ? 16 : 4;
  if constexpr (alignof(typename E::Output) < 4 && bytes > 4 && bytes <= 128 && bytes % 4 == 0) {
    struct alignas(width) Words { u32 words[bytes / 4]; };
    if (to && u64(to) % width == 0) return void(*(Words*)to = transmute<Words>(output));
  }
  if constexpr (bytes > 0)
    if (to) *(typename E::Output*)to = output;
}

// A lane has one index in flight, which is too little to keep memory busy. So for each view that
// is as long as the job, it asks early for the element of an index that it will reach.
constexpr u32 PREFETCH_DISTANCE = 4;
template <class E> HT_INLINE void prefetch_index(const typename E::Arguments& arguments, u64 index, u64 count) {
  if constexpr (ON_GPU) {
    E::each_view(arguments, [&](const u8* data, u64 length, u64 element_bytes) {
      if (length == count && lane_index() * element_bytes % 32 < element_bytes)
        prefetch(data + index * element_bytes);
    });
  }
}

HT_INLINE void note_team(Lane& lane) {
  const u32 first = lane_index() - lane.fiber;
  lane.team = first_lanes(lane.width) << first;
  lane.whole_wave = lane.width == LANES ? lane.team : 0;
  lane.chip = share_at(first);
  lane.chip_bytes = chip_share(lane.width);
}

template <class E> HT_INLINE Lane lane_for(const Turn& turn, Thread* self) {
  return {self, shape<E>().frames, turn.job, turn.index, turn.fiber, turn.width, first_poll<POLLS_PER_TURN>()};
}

template <class E> HT_INLINE u64 run_thread(const Turn& turn) {
  Lane lane = lane_for<E>(turn, turn.self);
  typename E::Output output;
  typename E::Frame& frame = *frame_of<typename E::Frame>(turn.self);
  if (E::has_collectives && turn.is_together) note_team(lane);
  // Such a body is compiled twice, so that the usual copy need not ask where its memory is.
  const bool fits = E::team_bytes && E::team_bytes <= lane.chip_bytes;
  const auto* const fresh = (const typename E::Arguments*)turn.arguments;
  const u64 status = fits ? (lane.has_all_on_chip = true, E::resume(lane, frame, output, fresh)) : E::resume(lane, frame, output, fresh);
  compiler_barrier();
  if constexpr (E::has_collectives) hook::after_turn(lane);
  if (!status) deliver<E>(turn.output, output);
  return status;
}

template <class E> HT_INLINE Lane lane_for_indices(const Turn& turn) { return lane_for<E>(turn, turn.job ? turn.job : turn.self); }

// Starts a body that cannot block, for each index of the turn.
template <class E> HT_INLINE u64 run_indices(const Turn& turn) {
  using Arguments = typename E::Arguments;
  Lane lane = lane_for_indices<E>(turn);
  typename E::Output output;
  // A small copy stays in registers, where the body's stores cannot seem to change it.
  constexpr bool copies = sizeof(Arguments) <= 128;
  Arguments copy;
  if constexpr (copies) copy = *(const Arguments*)turn.arguments;
  const Arguments& arguments = copies ? copy : *(const Arguments*)turn.arguments;
  u64 first_error = 0;
  const u64 count = turn.left > PREFETCH_DISTANCE ? plan_of(lane).count : 0;
  HT_ROLLED for (u32 ahead = 1; count && ahead < PREFETCH_DISTANCE; ahead++)
    prefetch_index<E>(arguments, lane.index + ahead * turn.stride, count);
  HT_ROLLED for (u32 left = turn.left; left; left--, lane.index += turn.stride) {
    if (left > PREFETCH_DISTANCE) prefetch_index<E>(arguments, lane.index + PREFETCH_DISTANCE * turn.stride, count);
    u64 error;
    if constexpr (E::only_pauses) {
      error = E::resume(lane, *frame_of<typename E::Frame>(turn.self), output, &arguments);
      compiler_barrier();
    } else {
      error = E::call(lane, arguments, output);
    }
    if (HT_LIKELY(!error))
      deliver<E>(turn.output ? turn.output + lane.index * E::output_bytes : nullptr, output);
    else if (E::only_pauses && error == SUSPENDED)
      return note_rest(turn.self, turn.job, lane.index, turn.fiber, left - 1, first_error);
    else if (!first_error)
      first_error = error;
  }
  return first_error;
}

template <class E> HT_INLINE u64 run(const Turn& turn) {
  if constexpr (E::blocks)
    return run_thread<E>(turn);
  else
    return run_indices<E>(turn);
}

// A function of its own compiles faster, and takes no registers from the scheduler.
template <class E> HT_NOINLINE u64 run_apart(Turn turn) { return run<E>(turn); }

HT_INLINE bool starts_whole_wave(const Turn& turn) { return turn.arguments && turn.is_together && turn.width == LANES; }

// A thread that keeps its wave at a grid's barriers seldom suspends, so its start gets a copy of the body. That has no
// way in but the top, and needs far fewer registers than one that can resume anywhere.
template <class E> HT_NOINLINE u64 start_apart(Turn turn) { return starts_whole_wave(turn) ? run_thread<E>(turn) : 0; }

// Goes on with a body that cannot block after a pause, and then with the rest of the lane's claim. The body is compiled again
// for this, so that the usual copy has no way in but its start.
template <class E> HT_NOINLINE u64 resume_indices(Turn turn) {
  if (turn.job) {
    const Plan& plan = turn.job->plan;
    const u32 word = peek(&turn.self->word);
    const u8 fiber = word >> LOCATION_SHIFT, stride = over_width(LANES, plan.width);
    turn = {turn.self, arguments_of(turn.job), fiber ? nullptr : plan.results, turn.job, turn.index, 1 + (word >> UNSTARTED_SHIFT), stride, fiber, plan.width};
  }
  Lane lane = lane_for_indices<E>(turn);
  typename E::Output output;
  const u64 error = E::resume(lane, *frame_of<typename E::Frame>(turn.self), output, nullptr);
  compiler_barrier();
  if (error == SUSPENDED) return note_rest(turn.self, turn.job, turn.index, turn.fiber, turn.left - 1, 0);
  if (!error) deliver<E>(turn.output ? turn.output + turn.index * E::output_bytes : nullptr, output);
  if (!--turn.left) return error;
  if (error) record_error(&turn.job->group, error);
  turn.index += turn.stride;
  return run_apart<E>(turn);
}

// A caller that knows that the body cannot block and has not started says so, and gets a smaller switch.
enum Bodies : u32 { ANY_BODY, NON_BLOCKING };

template <Bodies bodies> HT_INLINE u64 dispatch(u32 entry, const Turn& turn) {
  switch (entry) {
#define HT_RUN(id)                                                                             \
  case id:                                                                                     \
    if constexpr (bodies == ANY_BODY && Entry<id>::only_pauses)                                \
      if (!turn.arguments) return resume_indices<Entry<id>>(turn);                             \
    if constexpr (bodies == ANY_BODY && Entry<id>::watches_grid && ON_GPU)                     \
      if (starts_whole_wave(turn)) return start_apart<Entry<id>>(turn);                        \
    if constexpr (bodies == ANY_BODY || !Entry<id>::blocks) return run_apart<Entry<id>>(turn); \
    break;
    HT_ENTRIES(HT_RUN)
#undef HT_RUN
  }
  HT_CHECK(!"the entry is one of those bodies");
  return 0;
}

}  // namespace ht::scheduler
