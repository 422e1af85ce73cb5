// Fast path: steps without their generality, for a body that spawns itself. While a wave's newest
// items are all that body, forked or detached in one scope, it runs them in a loop that is compiled
// for it alone.

namespace ht::scheduler::fast::recursion {

// After so many, the wave goes back to the policy.
constexpr u32 MOST_STEPS = 32;

template <class E> HT_NOINLINE void run_steps() {
  constexpr u32 size_class = shape<E>().thread_class;
  Wave& wave = this_wave();
  Group* const group = wave.group;
  const u32 tag = make_tag(THREAD, group ? HANDLE : FORKED, size_class, E::id);
  HT_ONE_LANE wave.is_nearly_empty = 0, wave.source = NEWEST;
  HT_ROLLED for (u32 round = 0; round < MOST_STEPS; round++) {
    const u32 top = wave.top, depth = top - wave.bottom, count = least(depth, LANES);
    if (depth <= 2 || wave.has_posted) return;
    if (depth < LANES / 2 && wave.has_offered) return;
    if (should_offer(depth - count) || (!round && depth > count && wave.waves > 1)) offer(count);

    PerLane<Thread*> threads;
    PerLane<Thread> headers;
    const u64 unfit = ballot(count, [&](u32 lane) -> bool {
      const Thread& header = headers[lane] = header_of(threads[lane] = (Thread*)deque_item(top - count + lane));
      if (!group) prefetch_near(frame_of(threads[lane])), prefetch_near(header.owner);
      return header.tag != (tag | wave.priority) || (group && (header.owner != group || !(header.output & DETACHED)));
    });
    if (unfit) return;
    HT_ONE_LANE {
      wave.top = wave.top_before = top - count;
      tally(STEPS);
      tally(LANES_USED, count);
    }

    const u64 began = trace_begin();
    PerLane<u64> statuses;
    const u64 unusual = ballot(count, [&](u32 lane) -> bool {
      wave.actions[lane] = NOTHING;
      wave.values[lane] = 0;
      Thread* thread = threads[lane];
      const void* arguments = headers[lane].word ? nullptr : frame_of(thread);
      const Turn turn = {thread, arguments, group ? nullptr : (u8*)headers[lane].output};
      const u64 status = statuses[lane] = E::heavy ? run_apart<E>(turn) : run<E>(turn);
      return status && (status != SUSPENDED || wave.actions[lane] != NOTHING);
    });
    trace_end(began, count);

    if (HT_UNLIKELY(unusual)) {
      HT_FIRST_LANES(lane, count) {
        wave.items[lane] = threads[lane];
        wave.tags[lane] = tag | wave.priority;
        wave.owners[lane] = headers[lane].owner;
        wave.outputs[lane] = statuses[lane];
      }
      return finish_step(count);
    }
    const u64 ended = ballot(count, [&](u32 lane) -> bool { return !statuses[lane]; });
    const u32 free_count = wave.free_counts[size_class % STACKED_CLASSES];
    const bool all_fit = size_class < STACKED_CLASSES && free_count + count_bits(ended) <= FREE_STACK_SLOTS;
    if (group) cover_debt();
    HT_EACH_LANE(lane) {
      const bool has_ended = ended >> lane & 1;
      if (!group) tell_parents(has_ended ? (Thread*)headers[lane].owner : nullptr);
      if (has_ended && all_fit)
        wave.memory->free_stacks[size_class % STACKED_CLASSES][free_count + rank_in(ended, lane)] = threads[lane];
      else if (has_ended)
        release(threads[lane], size_class);
    }
    HT_ONE_LANE {
      if (all_fit) wave.free_counts[size_class % STACKED_CLASSES] = free_count + count_bits(ended);
      if (group) wave.credit += count_bits(ended);
    }
  }
}

template <class E> HT_INLINE bool run_if_recursive() {
  if constexpr (E::spawns_itself) run_steps<E>();
  return E::spawns_itself;
}

// Goes on with the body that the first lane ran last, if it is of that kind. True if so.
HT_INLINE bool try_run() {
  const Wave& wave = this_wave();
  if (wave.has_long_steps || wave.job || (wave.is_mixed && due_priority() != wave.priority) || fifo_length() || deque_depth() <= 2) return false;
  switch (entry_of(wave.tags[0])) {
#define HT_RUN(id) \
  case id: return run_if_recursive<Entry<id>>();
    HT_ENTRIES(HT_RUN)
#undef HT_RUN
  }
  return false;
}

}  // namespace ht::scheduler::fast::recursion
