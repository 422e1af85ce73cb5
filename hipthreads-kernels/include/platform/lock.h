// The scheduler's own lock, for a few memory accesses. No thread is ever suspended with it held.

namespace ht::scheduler {

struct Lock {
  u32 next, serving;
};

#if defined(HT_CPU)

// It has no queue, as all would wait for a wave whose turn came while the system had put it aside.
template <class Body> HT_INLINE void locked(Lock& lock, Body body) {
  for (u32 tries = 0; load(&lock.serving) || exchange(&lock.serving, 1, ACQUIRE); tries++)
    if (tries >= 256) pause(0);
  body();
  store(&lock.serving, 0, RELEASE);
}

#else

// Thousands of lanes may want it, so each takes a ticket.
template <class Body> HT_INLINE void locked(Lock& lock, Body body) {
  const u32 ticket = fetch_add(&lock.next, 1);
  for (bool done = false;;) {
    const u32 ahead = done ? 0 : ticket - spin_load(&lock.serving);
    if (!done && ahead == 0) {
      acquire_spun();
      body();
      store(&lock.serving, ticket + 1, RELEASE);
      done = true;
    }
    if (done_together(done)) return;
#if defined(HT_CUDA)
    if (ahead > 2) pause(least(ahead, 2048u) * 256);
#else
    // The lanes sleep together, so the one that is nearest to its turn decides for how long.
    pause(vote(!done && ahead <= 2) ? 0 : vote(!done && ahead <= 64) ? 1000 : 16000);
#endif
  }
}

#endif

}  // namespace ht::scheduler
