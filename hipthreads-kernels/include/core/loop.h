// The loop that every wave runs.

namespace ht::scheduler {

HT_INLINE void work(Root* shared) {
  enter(shared);
  Wave& wave = this_wave();
  for (;;) {
    if (wave.has_posted) take_posted(wave.index);
    if (wants_offer_back()) take_offered(wave.index);
    if (!has_work() && wave.group) keep_count_of(nullptr);
    if (!has_work() && !await_next_job() && !find_work()) break;
    const Source source = pick();
    if (HT_UNLIKELY(source == SHELF)) {
      switch_to(due_priority());
      HT_ONE_LANE wave.has_stolen = 0;
      continue;
    }
    if (!hook::replace_step(source)) step(source);
    HT_ONE_LANE {
      const u32 time = rough_ticks();
      wave.steps += is_in_turn(source);
      wave.has_long_steps = time - wave.stepped_at > LONG_STEP;
      wave.has_stolen = wave.running = wave.long_slice = 0;
      wave.stepped_at = time;
    }
    if (hook::after_step()) HT_ONE_LANE wave.stepped_at = rough_ticks();
    if (wave.stepped_at - wave.housekeeping_at > HOUSEKEEPING_INTERVAL && (is_in_turn(source) || !has_work())) {
      if (!keep_house()) break;
      HT_ONE_LANE wave.housekeeping_at = wave.stepped_at = rough_ticks();
    }
  }
  depart();
}

}  // namespace ht::scheduler
