// A job is *starved* if it could not start all its threads, for lack of memory. Those that it did start may wait
// for the others. So for as long as any such job is not over, the buckets are swept now and then, and each waiter
// without a deadline that holds one up is *abandoned*. Its thread then unwinds. Waits pay nothing for this.

namespace ht::scheduler {

// In nanoseconds: the time that threads have to end by themselves, and that between two sweeps.
constexpr u64 GRACE = 100000000;

HT_INLINE void note_starved(Job* job) {
  Root& shared = root();
  record_error(&job->group, shared.out_of_memory);
  store(&job->group.stop_requested, 1);
  announce_stop(u64(&job->group));
  fetch_add(&shared.starved_jobs, 1);
  fetch_max(&shared.next_abandoning, ~(now() + GRACE), RELEASE);
}

// It follows the way that a stop request takes, or else a `join` of the thread's handle.
HT_NOINLINE bool holds_up_starved_job(Thread* thread) {
  u64 source = nearest_source(thread);
  HT_ROLLED while (source && !(source % 4 == A_GROUP && is_starved((Group*)source))) {
    Thread* const joiner = source % 4 == A_HANDLE ? (Thread*)(load(marks_of(source), ACQUIRE) & ~HANDLE_BITS) : nullptr;
    source = joiner ? nearest_source(joiner) : above(source);
  }
  return source;
}

// No sweep reaches a line. So it ends with such a waiter, and those behind it wake and queue again.
HT_NOINLINE void cut_line(Waiter* next) {
  if (!next->next || !holds_up_starved_job(next->thread)) return;
  post(next->next);
  next->next = nullptr;
}

// Under the bucket's lock. Returns what points to the next queue.
HT_NOINLINE Waiter** abandon_in(Waiter** queue) {
  Waiter *const next_queue = (Waiter*)(*queue)->link, *first = nullptr, *last = nullptr, *abandoned = nullptr;
  HT_ROLLED for (Waiter *waiter = *queue, *next; waiter; waiter = next) {
    next = waiter->next;
    if (!waiter->is_timed && holds_up_starved_job(waiter->thread)) {
      waiter->outcome = ABANDONED;
      waiter->next = abandoned;
      abandoned = waiter;
    } else {
      (last ? last->next : first) = waiter;
      waiter->previous = last;
      last = waiter;
    }
  }
  if (abandoned) post(abandoned);
  *queue = first ? first : next_queue;
  if (!first) return queue;
  first->link = next_queue, first->previous = last, last->next = nullptr;
  return (Waiter**)&first->link;
}

// Any number of waves may come at once, and each takes some buckets. The first that finds none left ends the sweep.
HT_NOINLINE void abandon_waiters() {
  constexpr u32 SHARE = 64 * LANES;
  Root& shared = root();
  const u64 first = once([&]() -> u64 { return fetch_add(&shared.next_bucket, SHARE); });
  HT_ROLLED for (u32 row = 0; row < SHARE && first <= shared.bucket_mask; row += LANES) {
    HT_EACH_LANE(lane) {
      Bucket& bucket = shared.buckets[first + row + lane];
      locked(bucket.lock, [&] { HT_ROLLED for (Waiter** queue = &bucket.queues; *queue;) queue = abandon_in(queue); });
    }
  }
  if (first != shared.bucket_mask + 1) return;
  HT_ONE_LANE {
    exchange(&shared.next_abandoning, 0, ACQUIRE);
    if (load(&shared.starved_jobs)) fetch_max(&shared.next_abandoning, ~(now() + GRACE));
    store(&shared.next_bucket, 0);
  }
}

}  // namespace ht::scheduler
