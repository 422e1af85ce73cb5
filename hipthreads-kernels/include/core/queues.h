// Where runnable items wait. A wave has a deque for new work, which it runs newest first, and a
// FIFO for what yielded or woke. Both are private and need no fence. Other waves take only from its
// outbox: a batch of surplus that it offers between steps, and what its threads post while they run.

namespace ht::scheduler {

// A FIFO is `LANES` interleaved lists, so that a wave's worth leaves it at once.
HT_INLINE void append(FifoEnds& ends, u32* back, Item* item) {
  const u32 column = wave_add(back, 1) % LANES;
  Item* last = (Item*)wave_exchange(&ends.last[column], u64(item));
  (last ? last->link : ends.first[column]) = item;
}

HT_INLINE u32 shelf_number(u32 priority) { return (i32(priority) >> PRIORITY_SHIFT) + 1; }

// Puts an item aside until its priority has a turn.
HT_NOINLINE void shelve(Item* item, u32 priority) {
  Wave& wave = this_wave();
  Shelf& shelf = wave.memory->shelves[shelf_number(priority)];
  append(shelf.fifo, &shelf.fifo_back, item);
  wave.is_shelved[shelf_number(priority)] = wave.is_mixed = wave.has_priorities = true;
}

// Only what leads to a thread's own code keeps to its priority.
HT_INLINE bool is_of_other_priority(u32 tag) {
  return priority_of(tag) != this_wave().priority && (kind_of(tag) <= TEAM || kind_of(tag) == CHILD_ERROR);
}

// An item that gets past this is shelved when its turn comes.
HT_INLINE bool try_shelve(Item* item) {
  return HT_UNLIKELY(this_wave().has_priorities) && is_of_other_priority(item->tag) && (shelve(item, priority_of(item->tag)), true);
}

HT_INLINE void push_fifo(Item* item) {
  if (!try_shelve(item)) append(fifo_ends(), &this_wave().fifo_back, item);
}

// For a phase in which no lane pushes to it. The caller moves `fifo_front` on afterwards.
HT_INLINE Item* take_from_fifo(u32 place) {
  Wave& wave = this_wave();
  const u32 column = (wave.fifo_front + place) % LANES;
  Item* item = fifo_ends().first[column];
  HT_CHECK(place < wave.fifo_back - wave.fifo_front && fifo_ends().last[column]);
  if (u64(item) == fifo_ends().last[column])
    fifo_ends().last[column] = 0;
  else
    fifo_ends().first[column] = item->link;
  return item;
}

HT_INLINE void put_in_deque(u32 slot, Item* item) {
  Wave& wave = this_wave();
  wave.memory->deque[slot % DEQUE_SLOTS] = item;
#if HT_WAVE_HAS_ROOM
  wave.recent[slot % RECENT_SLOTS] = u64(item) << 16 | u16(slot);
#endif
}

HT_INLINE bool try_push(Item* item) {
  Wave& wave = this_wave();
  const u32 slot = wave_add(&wave.top, 1);
  if (HT_UNLIKELY(slot - wave.bottom >= DEQUE_SLOTS)) {
    wave_add(&wave.top, -1);
    return false;
  }
  put_in_deque(slot, item);
  return true;
}

HT_NOINLINE void overflow(Item* item) { push_fifo(item); }

HT_INLINE void push(Item* item) {
  if (HT_UNLIKELY(!try_push(item))) overflow(item);
}

// For paths that are rare enough for size to matter more than a call.
HT_NOINLINE void schedule(Item* item) {
  if (!try_shelve(item)) push(item);
}

HT_INLINE Item* deque_item(u32 slot) {
#if HT_WAVE_HAS_ROOM
  const u64 recent = this_wave().recent[slot % RECENT_SLOTS];
  if (u16(recent) == u16(slot)) return (Item*)(recent >> 16);
#endif
  return this_wave().memory->deque[slot % DEQUE_SLOTS];
}

HT_INLINE u32 deque_depth() { return this_wave().top - this_wave().bottom; }
HT_INLINE u32 fifo_length() { return this_wave().fifo_back - this_wave().fifo_front; }

// Moves the items from slot `first` on to the bottom of the deque.
HT_NOINLINE void move_to_bottom(u32 first) {
  Wave& wave = this_wave();
  while (const u32 count = least(wave.top - first, LANES)) {
    PerLane<Item*> items;
    HT_FIRST_LANES(lane, count) items[lane] = deque_item(wave.top - count + lane);
    HT_FIRST_LANES(lane, count) put_in_deque(wave.bottom - count + lane, items[lane]);
    HT_ONE_LANE {
      wave.top -= count;
      wave.bottom -= count;
    }
  }
}

// Whether an item is a Thread or a Job, and so has a role.
HT_INLINE bool has_role(const Item* item) {
  const Kind kind = kind_of(item->tag);
  return kind != TEAM && kind != WAITERS && kind != EDGES;
}

// Must be called before a thread can come to run on another wave.
//
// While a parent and all that it forked are on one wave, its count of children needs no atomic and
// no fence. EXPOSED says that this no longer holds. The ancestors of an exposed thread are exposed.
HT_NOINLINE void expose(Item* item) {
  if (!has_role(item)) return;
  for (Thread* thread = (Thread*)item; role_of(thread->tag) == FORKED;) {
    thread = (Thread*)thread->owner;
    const u32 word = peek(&thread->word);
    if (word & EXPOSED) return;
    thread->word = word | EXPOSED;
  }
}

HT_INLINE bool is_exposed(const Item* item) {
  return !has_role(item) || role_of(item->tag) != FORKED || peek(&((Thread*)((Thread*)item)->owner)->word) & EXPOSED;
}

// Lets any wave take an exposed item at once, even while this one is still in its step.
HT_NOINLINE void post(Item* item) {
  HT_CHECK(is_exposed(item));
  Wave& wave = this_wave();
  u64* posted = &this_wave().outboxes[wave.index].posted;
  for (u64 top = 0, seen;; top = seen) {
    item->link = (Item*)top;
    if ((seen = compare_swap(posted, top, u64(item), RELEASE)) == top) break;
  }
  wave_add(&wave.has_posted, 1);
}

// `Outbox::offered` is 0, or a count with these flags and a priority, or TAKING while a wave copies the batch. Waves in
// reserve take it only if it has one.
constexpr u32 OFFER_IS_FOR_ALL = 1 << 16, OFFER_IS_LONG = 1 << 17, TAKING = ~0u;

// Offers the oldest items, but none of the `kept` newest, unless the last offer still stands.
HT_NOINLINE void offer(u32 kept) {
  Wave& wave = this_wave();
  u32* offered = &this_wave().outboxes[wave.index].offered;
  if (wave.has_offered && once([&]() -> u64 { return load(offered, BEFORE_WRITES); })) return;
  HT_CHECK(kept <= deque_depth() && deque_depth() + fifo_length() > kept);
  const u32 depth = deque_depth() - kept, spare = depth + fifo_length();
  const u32 count = least(greatest(spare / 2, least(spare, LANES)), OFFER_SLOTS);
  const u32 from_deque = least(depth, count);
  HT_EACH_LANE(lane) {
    HT_ROLLED for (u32 i = lane; i < count; i += LANES) {
      Item* item = i < from_deque ? wave.memory->deque[(wave.bottom + i) % DEQUE_SLOTS]
                                  : take_from_fifo(i - from_deque);
      wave.memory->offered[i] = item;
      expose(item);
    }
  }
  HT_ONE_LANE {
    wave.bottom += from_deque;
    wave.fifo_front += count - from_deque;
    wave.has_offered = 1;
    store(offered, count | wave.priority | (wave.has_long_steps ? OFFER_IS_LONG : wave.wants_all_thieves ? OFFER_IS_FOR_ALL : 0), RELEASE);
    wave.wants_all_thieves = 0;
  }
}

// An offer goes on top of the deque. A wave's own goes under it, if the oldest items are having turns.
HT_NOINLINE bool take_offered(u32 from) {
  Wave& wave = this_wave();
  u32* offered = &this_wave().outboxes[from].offered;
  const u32 batch = once([&]() -> u64 {
    if (from == wave.index) wave.has_offered = 0;
    const u32 seen = load(offered, BEFORE_WRITES);
    if (seen && seen != TAKING && compare_swap(offered, seen, TAKING, ACQUIRE) == seen) return seen;
    if (from == wave.index && seen) wave.has_offered = 1;
    return 0;
  });
  if (!batch) return false;
  Item** items = root().memories[from].offered;
  // A thief with items in its FIFO will soon offer the bottom of its deque. So the oldest go
  // on top, and the others stay in order, to be the oldest next time.
  const u32 count = batch % OFFER_IS_FOR_ALL, first = wave.top;
  HT_CHECK(count && count <= OFFER_SLOTS);
  const bool is_shelved = priority_of(batch) != wave.priority;
  const u32 on_top = from != wave.index && fifo_length() ? least(count, LANES) : 0;
  HT_ROLLED for (u32 pushed = 0; pushed < count; pushed += LANES) {
    HT_FIRST_LANES(lane, least(count - pushed, LANES)) {
      const u32 i = pushed + lane;
      Item* item = items[on_top + i < count ? on_top + i : count - 1 - i];
      HT_CHECK(is_exposed(item));
      is_shelved ? shelve(item, priority_of(batch)) : push(item);
    }
  }
  if (from == wave.index && wave.may_bury && first != wave.bottom) move_to_bottom(first);
  HT_ONE_LANE {
    // Every lane has pushed what it read, in a phase that is over, so the owner may write there
    // again. Nothing that this wave wrote needs to be seen, and a release would wait for all of it.
    store(offered, 0, AFTER_READS);
    if (from != wave.index) wave.has_long_steps = batch / OFFER_IS_LONG % 2;
  }
  return true;
}

HT_NOINLINE bool take_posted(u32 from) {
  return once([&]() -> u64 {
    if (from == this_wave().index) this_wave().has_posted = 0;
    Item* item = (Item*)exchange(&this_wave().outboxes[from].posted, 0, ACQUIRE);
    const bool any = item;
    for (Item* next; item; item = next) {
      next = item->link;
      push_fifo(item);
    }
    return any;
  });
}

// Looks into one outbox a lane, and empties one of them. Of those before `lowest` it takes only
// offers that outrank its own items.
HT_NOINLINE bool steal(u32 lowest) {
  Wave& wave = this_wave();
  const u32 outboxes = root().outbox_count, rows = (outboxes + LANES - 1) / LANES;
  const u32 probe = once([&]() -> u64 { return wave.index + wave.probes++; });
  const u32 first = probe % rows * LANES, row_length = least(outboxes - first, LANES);
  const u64 full = ballot(row_length, [&](u32 lane) -> bool {
    const Outbox& outbox = this_wave().outboxes[first + lane];
    const u64 posted = load(&outbox.posted);
    const u32 offered = load(&outbox.offered);
    const bool is_urgent = outranks(priority_of(offered), wave.priority) && offered && offered != TAKING;
    wave.actions[lane] = posted && first + lane >= lowest;
    if (first + lane < lowest) return is_urgent;
    if (wave.in_reserve) return !posted && offered != TAKING && offered & (OFFER_IS_FOR_ALL | OFFER_IS_LONG);
    return posted || (offered && offered != TAKING);
  });
  if (!full) return false;
  // Waves that look at the same row prefer different outboxes, and each prefers them all in turn.
  const u64 preferred = full & (~0ull << probe / rows % row_length);
  const u32 chosen = lowest_bit(preferred ? preferred : full);
  const bool stolen = wave.actions[chosen] ? take_posted(first + chosen) : take_offered(first + chosen);
  if (stolen) HT_ONE_LANE tally(STEALS);
  return stolen;
}

// Moves everything in the queues to the outbox, which outlives the launch.
HT_NOINLINE void post_everything() {
  Wave& wave = this_wave();
  const u32 depth = deque_depth(), count = depth + fifo_length();
  PerLane<Item*> first, last;
  HT_FIRST_LANES(lane, least(count, LANES)) {
    first[lane] = nullptr;
    HT_ROLLED for (u32 i = lane; i < count; i += LANES) {
      Item* item = i < depth ? wave.memory->deque[(wave.bottom + i) % DEQUE_SLOTS] : take_from_fifo(i - depth);
      expose(item);
      if (!first[lane]) last[lane] = item;
      item->link = first[lane];
      first[lane] = item;
    }
  }
  u64* posted = &this_wave().outboxes[wave.index].posted;
  HT_FIRST_LANES(lane, least(count, LANES)) {
    for (u64 top = 0, seen;; top = seen) {
      last[lane]->link = (Item*)top;
      if ((seen = compare_swap(posted, top, u64(first[lane]), RELEASE)) == top) break;
    }
  }
  HT_ONE_LANE wave.top = wave.bottom, wave.fifo_front = wave.fifo_back;
}

// Which of the lanes in `among` have the same key as `lane`.
template <class Key> HT_INLINE u64 peers_of(u32 lane, u64 among, Key key) {
  u64 peers = 0;
  HT_ROLLED for (; among; among &= among - 1) peers |= u64(key(lowest_bit(among)) == key(lane)) << lowest_bit(among);
  return peers;
}

}  // namespace ht::scheduler
