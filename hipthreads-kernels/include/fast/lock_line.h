// Fast path: when a lock is handed along a line of waiters, one wave runs them in a row, with no fence
// between them. Each yields once it has passed the lock on, so what it does next holds up nobody, and
// is done by many lanes at once.

namespace ht::scheduler::fast::lock_line {

// In rough ticks: after how long a row starts no further thread.
constexpr u32 PATIENCE = HOUSEKEEPING_INTERVAL / 2;
constexpr u32 MOST_ROWS = 4;

HT_INLINE bool keep(Waiter* next) {
  Wave& wave = this_wave();
  if (wave.running != 1 || !next->next) return false;
  wave.fast.lock_line.next = next;
  return true;
}

// Runs waiters for as long as each passes the lock to the one behind it.
HT_INLINE void run_row() {
  Wave& wave = this_wave();
  Waiter*& next = wave.fast.lock_line.next;
  const u32 count = once([&]() -> u64 {
    u32 found = 0;
    // The last of the line is never kept, so it may be gone before the row ends.
    HT_ROLLED for (Waiter* waiter = next; waiter->next && found < LANES; waiter = waiter->next) wave.values[found++] = u64(waiter);
    wave.is_together = 0;
    return found;
  });
  PerLane<Waiter*> waiters;
  PerLane<Turn> turns;
  HT_FIRST_LANES(lane, count) {
    waiters[lane] = (Waiter*)wave.values[lane];
    wave.items[lane] = waiters[lane]->thread;
    prefetch_near(frame_of<u8>(waiters[lane]->thread) + 96);
    read_header(lane);
    turns[lane] = turn_of_thread(lane);
    wave.values[lane] = 0;
    wave.actions[lane] = NOTHING;
  }
  begin_running(1, FIFO);
  const u64 began = trace_begin();
  const u32 start = rough_ticks();
  u32 ran = 0;
  HT_ROLLED while (ran < count && ballot(ran + 1, [&](u32 lane) -> bool {
    if (lane < ran || next != waiters[lane] || (ran && has_waited<8>(start, PATIENCE))) return false;
    if (is_of_other_priority(wave.tags[lane])) return false;
    next = nullptr;
    wave.outputs[lane] = dispatch<ANY_BODY>(entry_of(wave.tags[lane]), turns[lane]);
    return true;
  })) ran++;
  trace_end(began, 1);
  finish_step(ran);
}

HT_NOINLINE void run() {
  Wave& wave = this_wave();
  if (wave.group) keep_count_of(nullptr);
  HT_ROLLED for (u32 row = 0; row < MOST_ROWS && wave.fast.lock_line.next; row++) run_row();
  HT_ONE_LANE {
    if (wave.fast.lock_line.next) post(wave.fast.lock_line.next->thread);
    wave.fast.lock_line.next = nullptr;
    wave.running = 0;
  }
}

HT_INLINE bool try_run() { return this_wave().fast.lock_line.next && (run(), true); }

}  // namespace ht::scheduler::fast::lock_line
