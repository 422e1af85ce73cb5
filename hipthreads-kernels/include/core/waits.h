// Waiting on an address. `alarms.h` adds deadlines, and `listeners.h` stop requests.
//
// Addresses hash to buckets. A bucket has a list of queues, one an address, and the first waiter
// of each stands for it. A waiter lives in its thread's frame.

namespace ht::scheduler {

// `word` is its place in the bucket's order of arrival, and `link` the bucket's next queue.
struct Waiter : Item {
  const u32* address;
  Thread* thread;
  Waiter* next;
  Waiter* previous;  // in the first waiter, the last
  u32 expected;
  u8 outcome, is_unordered;
  u16 shard;
  bool is_timed;
  u8 alarm_outcome;  // these two only if it is
  u16 alarm_list;
};

static_assert(sizeof(Waiter) <= WAITER_BYTES);

HT_INLINE Bucket& bucket_of(const u32* address, u32 shard) {
  return root().buckets[((u64(address) * 0x9e3779b97f4a7c15ull >> 36) + shard * 61) & root().bucket_mask];
}

// What points to the address's queue, or to where it would be.
HT_INLINE Waiter** find_queue(Bucket& bucket, const u32* address) {
  Waiter** at = &bucket.queues;
  while (*at && (*at)->address != address) at = (Waiter**)&(*at)->link;
  return at;
}

// Cuts off the front of a queue, up to but without `rest`.
HT_INLINE void cut_front(Waiter** queue, Waiter* rest) {
  Waiter* first = *queue;
  if (rest) {
    rest->link = first->link;
    rest->previous = first->previous;
  }
  *queue = rest ? rest : (Waiter*)first->link;
}

// ---- Unordered waiters ----
//
// Waiters that are only ever woken all at once need no order, so n of them spread over about the
// square root of n buckets. `unordered` in their first bucket counts them, and above that has a bit
// for each number of shards that has been used.

constexpr u32 MAX_SHARDS = 1024;

HT_INLINE u32 add_unordered(const u32* address, u32 count) {
  u64* unordered = &bucket_of(address, 0).unordered;
  const u32 size = u32(fetch_add(unordered, count));
  const u32 shards = size < 2 * LANES ? 1 : least(1u << highest_bit(size) / 2, MAX_SHARDS);
  if (shards == 1) return 0;
  fetch_or(unordered, u64(shards) << 32);
  fence(SEQUENTIAL);
  return lane_noise() % shards;
}

HT_NOINLINE void remove_unordered(const u32* address) {
  u64* unordered = &bucket_of(address, 0).unordered;
  const u64 left = fetch_add(unordered, -1) - 1;
  HT_CHECK(i32(left) >= 0);
  if (left && !u32(left)) compare_swap(unordered, left, 0);
}

// ---- Waking ----

// Wakes up to `count` of the longest waiting, and returns how many. All at once count as one.
HT_NOINLINE u32 wake_bucket(const u32* address, u32 shard, u32 count) {
  Bucket& bucket = bucket_of(address, shard);
  Waiter* first = nullptr;
  u32 woken = 0;
  locked(bucket.lock, [&] {
    Waiter** queue = find_queue(bucket, address);
    if (!count || !(first = *queue)) return;
    Waiter* last = count == ~0u ? first->previous : first;
    HT_ROLLED for (woken = 1; woken < count && last->next; woken++) last = last->next;
    cut_front(queue, last->next);
    last->next = nullptr;
  });
  if (first) post(first->next ? (Item*)first : first->thread);
  return woken;
}

HT_DEVICE u32 wake_watcher(const u32* flag) { return wake_bucket(flag, 0, 1); }

// How many shards one lane wakes.
constexpr u32 SHARDS_AT_ONCE = 8;

HT_INLINE void wake_shards(const u32* address, u32 first, u32 count) {
  HT_ROLLED for (u32 shard = first; shard < first + count; shard++) wake_bucket(address, shard, ~0u);
}

// Further shards are left to other lanes. Each run of them is queued as a waiter with no thread.
HT_NOINLINE void wake_everyone(const u32* address) {
  fence(SEQUENTIAL);
  const u64 used = load(&bucket_of(address, 0).unordered) >> 32;
  const u32 shards = used ? 1u << highest_bit(used) : 1;
  HT_ROLLED for (u32 first = SHARDS_AT_ONCE; first < shards; first += SHARDS_AT_ONCE) {
    Waiter* run = (Waiter*)allocate(class_for(sizeof(Waiter)));
    if (run) *run = {{make_tag(WAITERS), 0, nullptr}, address, nullptr, nullptr, nullptr, 0, 0, 0, u16(first), false, 0, 0};
    run ? post(run) : wake_shards(address, first, SHARDS_AT_ONCE);
  }
  wake_shards(address, 0, least(shards, SHARDS_AT_ONCE));
}

// Makes a wave's worth of a woken chain runnable.
HT_INLINE void wake_chain(Waiter* waiter) {
  if (!waiter->thread) {
    wake_shards(waiter->address, waiter->shard, SHARDS_AT_ONCE);
    return release(waiter, class_for(sizeof(Waiter)));
  }
  HT_ROLLED for (u32 woken = 0; waiter && woken < LANES; woken++) {
    push_fifo(waiter->thread);
    waiter = waiter->next;
  }
  if (waiter) schedule(waiter);
}

// ---- Lines ----
//
// A lock's holder can take all its waiters out of the bucket as a *line*. They stay suspended, and each
// hands the lock to the next. In a line, `expected` is a waiter's place, counted from 1.

// Null if there is none, or if one of them could give up or be abandoned.
HT_NOINLINE Waiter* take_line(const u32* address) {
  Bucket& bucket = bucket_of(address, 0);
  Waiter* first = nullptr;
  locked(bucket.lock, [&] {
    Waiter** queue = find_queue(bucket, address);
    if (!*queue || this_wave().sees_starved || i32((*queue)->word - bucket.after_timed) < 0) return;
    first = *queue;
    bucket.after_timed = first->word;
    cut_front(queue, nullptr);
  });
  return first;
}

// ---- Parking ----

// Queues the waiters of the lanes in `parking`, whose frames are saved. Those that wait for the
// same thing take the lock once. From here on `expected` says whether a waiter was queued.
HT_INLINE void park(u64 parking) {
  Wave& wave = this_wave();
  PerLane<u64> peers;
  HT_EACH_LANE(lane) {
    if (!(parking >> lane & 1)) continue;
    const Waiter* own = (Waiter*)wave.values[lane];
    peers[lane] = peers_of(lane, parking, [&](u32 other) -> bool {
      const Waiter* waiter = (Waiter*)wave.values[other];
      return waiter->address == own->address && waiter->expected == own->expected &&
             waiter->is_unordered == own->is_unordered;
    });
  }
  HT_EACH_LANE(lane) {
    if (!(parking >> lane & 1) || lowest_bit(peers[lane]) != lane) continue;
    Waiter* const first = (Waiter*)wave.values[lane];
    const u32* const address = first->address;
    const u32 shard = first->is_unordered ? add_unordered(address, count_bits(peers[lane])) : 0;
    Bucket& bucket = bucket_of(address, shard);
    bool waits = false;
    locked(bucket.lock, [&] {
      waits = load(address) == first->expected;
      Waiter** queue = find_queue(bucket, address);
      Waiter* last = *queue ? (*queue)->previous : nullptr;
      u32 sequence = bucket.sequence;
      HT_ROLLED for (u64 rest = peers[lane]; rest; rest &= rest - 1) {
        Waiter* waiter = (Waiter*)wave.values[lowest_bit(rest)];
        HT_CHECK(waiter->outcome == ARRIVING);
        waiter->word = sequence++;
        waiter->outcome = WOKEN;
        waiter->expected = waits;
        if (shard) waiter->shard = shard;
        if (waiter->is_timed) bucket.after_timed = sequence;
        if (!waits) continue;
        waiter->previous = last;
        (last ? last->next : *queue) = waiter;
        last = waiter;
      }
      bucket.sequence = sequence;
      if (waits) (*queue)->previous = last;
    });
    if (waits) continue;
    HT_ROLLED for (u64 rest = peers[lane]; rest; rest &= rest - 1) push_fifo(wave.items[lowest_bit(rest)]);
  }
}

}  // namespace ht::scheduler
