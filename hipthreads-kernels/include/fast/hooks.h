// Connects the fast paths that are on to the core's hooks. `core/hooks.h` says what each is for.

namespace ht::scheduler::hook {

using namespace fast;

HT_INLINE bool take_command(u64 position) { return is_on(LONE_THREAD) && lone_thread::try_run(position); }

HT_INLINE u32 tag_for_gate(u32 entry, bool is_job, bool blocks) {
  return is_on(CHAIN) && !is_job && !blocks ? chain::link_tag(entry) : 0;
}

HT_INLINE void on_gate_passed(const Gate* gate, Thread* thread) {
  if constexpr (is_on(CHAIN)) chain::note_release(gate, thread);
}

template <class T> HT_INLINE T add(T* at, T value, u32 order) { return combining::add(at, value, order); }

HT_INLINE u32 wake(const u32* address, u32 count) { return combining::wake(address, count); }

HT_INLINE bool keep_line(Waiter* next) { return is_on(LOCK_LINE) && lock_line::keep(next); }

HT_INLINE void after_turn(const Lane& lane) { collectives::leave(lane); }

HT_INLINE bool replace_step(Source source) {
  if constexpr (is_on(GRID_LOOP))
    if (source == CLAIM) return grid_loop::try_run();
  if constexpr (is_on(CHAIN)) return chain::try_run();
  return false;
}

HT_INLINE bool after_step() {
  if constexpr (is_on(LOCK_LINE))
    if (lock_line::try_run()) return true;
  if constexpr (is_on(RECURSION)) return recursion::try_run();
  return false;
}

}  // namespace ht::scheduler::hook
