// The opt-in trace. Each wave keeps its latest spans in a ring, which the host reads at the end.

namespace ht::scheduler {

#if defined(HT_TRACE)

constexpr u64 LONGEST_SPAN = 1000000, LONGEST_GAP = 20000;

HT_INLINE u64 trace_begin() { return now(); }

HT_NOINLINE void trace_end(u64 start, u32 lanes) {
  HT_ONE_LANE {
    const u32 entry = entry_of(this_wave().tags[0]), capacity = root().spans_per_wave;
    Span* const ring = root().spans + u64(this_wave().index) * (capacity + 1) + 1;
    u32& newest = ring[-1].newest;
    const Span& last = ring[newest];
    if (last.entry != entry || start - last.end > LONGEST_GAP || start - last.start > LONGEST_SPAN) {
      newest = (newest + 1) % capacity;
      ring[newest] = {start, 0, entry, 0, 0, 0};
    }
    ring[newest].end = now();
    ring[newest].steps++;
    ring[newest].lanes += lanes;
  }
}

#else

HT_INLINE u64 trace_begin() { return 0; }
HT_INLINE void trace_end(u64, u32) {}

#endif

}  // namespace ht::scheduler
