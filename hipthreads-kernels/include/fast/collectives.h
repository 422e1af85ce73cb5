// Fast path: if all fibers of a team run in one step, they do a collective in their registers. If one
// of them is elsewhere, they all suspend, and `core/teams.h` does it.

namespace ht::scheduler::fast::collectives {

// No collective has this word.
constexpr u64 LEAVING = ~0ull;

struct Outcome {
  u64 value;
  bool is_done;
};

// Any collective, of a team of any width. Every fiber gets the same `is_done`.
HT_RARE_IN_LOOP Outcome run_among(Lanes lanes, u32 operation, u64 value, bool is_in_grid) {
  const u32 source = operation >> SOURCE_SHIFT, first = lowest_bit(lanes), fiber = lane_index() - first;
  operation %= 1 << SOURCE_SHIFT;
  if (!agree_among(lanes, operation) || vote_among(lanes, is_in_grid ? !keeps_wave() : is_turn_over())) return {0, false};
  sync_among(lanes);
  if (operation == BALLOT) return {vote_among(lanes, value) >> first, true};
  // Teams that share the wave may be at different collectives, and are equally wide.
  HT_ROLLED for (u32 distance = 1; distance < count_bits(lanes); distance *= 2) {
    const u64 earlier = read_among(lanes, value, first + (fiber >= distance ? fiber - distance : 0));
    if (is_scan(operation) && fiber >= distance) value = combine(operation, earlier, value);
  }
  return {read_among(lanes, value, first + source), true};
}

// The same for a team that is the whole wave, with the operation known. A total is added in the same
// tree as the last value of a scan.
HT_INLINE u64 run_in_wave(u32 operation, u32 source, u64 value, u32 bytes, bool is_total) {
  const Lanes all = first_lanes(LANES);
  const auto read = [&](u32 from) -> u64 { return bytes > 4 ? read_among(all, value, from) : read_among(all, u32(value), from); };
  const auto widened = [&](u64 word) -> u64 { return bytes <= 4 && number_of(operation) == SIGNED ? i64(i32(word)) : word; };
  sync_among(all);
  if (operation == BALLOT) return vote_among(all, value);
  if (operation % (1 << COMBINE_SHIFT) >= BARRIER) return 0;
  if (!is_scan(operation)) return read(source);
  const bool is_small_integer = bytes <= 4 && number_of(operation) <= SIGNED;
  if (is_total && is_small_integer && reduce_at_once(combine_of(operation), number_of(operation) == SIGNED, value)) return value;
  const u32 fiber = lane_index();
  for (u32 distance = 1; distance < LANES; distance *= 2) {
    const u64 other = widened(read(is_total ? fiber ^ distance : (fiber - distance) % LANES));
    if (!is_total)
      value = fiber >= distance ? combine(operation, other, value) : value;
    else if (combine_of(operation) == SUM || fiber & distance)
      value = combine(operation, other, value);
    else
      value = combine(operation, value, other);
  }
  return value;
}

// Follows a fiber's turn. Others may be waiting to hear which collective it is at.
HT_INLINE void leave(const Lane& lane) {
  if constexpr (LANES_MUST_ANSWER && is_on(COLLECTIVES))
    if (lane.team && (lanes_here(u32(LEAVING)) & lane.team) != lane.team) agree_among(lane.team, LEAVING);
}

}  // namespace ht::scheduler::fast::collectives

namespace ht::intrinsic {

// Whether the team is the whole wave, and all here. `do_in_step` may then follow.
HT_INLINE bool is_in_step(Lane& lane, u32 operation, bool is_total) {
  using namespace scheduler;
  // The clock is slow to read, so `try_collective` does that for one in many.
  const bool may_skip_clock = TURNS_ARE_RANDOM ? --lane.until_clock % 3 : --lane.until_clock;
  if constexpr (!ON_GPU || !fast::is_on(fast::COLLECTIVES)) return false;
  return HT_LIKELY((lanes_here(operation + is_total * (1 << SOURCE_SHIFT)) == lane.whole_wave) & may_skip_clock);
}

// `bytes` is the size of the value, and a total is a scan of which every fiber wants the last.
HT_INLINE u64 do_in_step(u32 operation, u32 source, u64 value, u32 bytes, bool is_total) {
  return scheduler::fast::collectives::run_in_wave(operation, source, value, bytes, is_total);
}

// The same for several sums, whose shuffles overlap. Each is added in the same tree as one alone.
template <class T, u64 COUNT> HT_INLINE void sum_in_step(u32 operation, T* values) {
  using namespace scheduler;
  using Word = typename shared::Word<sizeof(T)>::Type;
  const Lanes all = first_lanes(LANES);
  sync_among(all);
  for (u32 distance = 1; distance < LANES; distance *= 2) {
    for (u32 index = 0; index < COUNT; index++) {
      const u64 own = transmute<Word>(values[index]), source = lane_index() ^ distance;
      const u64 other = sizeof(T) > 4 ? read_among(all, own, source) : read_among(all, u32(own), source);
      values[index] = transmute<T>(Word(combine(operation, other, own)));
    }
  }
}

// For any other team. True if the collective is done, and `result_in_place` has its result.
HT_INLINE bool try_collective(Lane& lane, u32 operation, u64 value) {
  using namespace scheduler;
  lane.result = value;
  if (!ON_GPU || !fast::is_on(fast::COLLECTIVES) || !lane.team)
    return lane.width == 1 && (lane.until_clock % COLLECTIVES_PER_CLOCK || !is_turn_over());
  const fast::collectives::Outcome outcome = fast::collectives::run_among(lane.team, operation, value, lane.watched);
  lane.result = outcome.value;
  lane.until_clock = COLLECTIVES_PER_CLOCK;
  if (!outcome.is_done) lane.team = lane.whole_wave = 0;
  return outcome.is_done;
}

HT_INLINE u64 result_in_place(Lane& lane) { return lane.result; }

}  // namespace ht::intrinsic
