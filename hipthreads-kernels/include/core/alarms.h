// Waits that end at a deadline. `listeners.h` uses the same lists for those that a stop request ends.
//
// Such a waiter is put in an alarm list before it is queued, and takes itself out when it resumes. So
// whoever holds a list's lock can rely on its waiters staying alive. A list, its group and the root
// each know the soonest deadline under them, or an earlier one.

namespace ht::scheduler {

constexpr u64 NEVER = ~0ull, DUE_NOW = ~0ull;
constexpr u32 ALARM_LISTS = ALARM_GROUPS * LISTS_IN_GROUP;

// Each link is what points to it, or null while it is not in that structure.
struct Listener {
  Listener *next, **link;
  u64 source;  // 0 if it is not used
  u16 list;
  u16 offset;  // from the start of its waiter or group
  bool is_group;
};

struct TimedWaiter : Waiter {
  u64 deadline;
  TimedWaiter *child, *sibling, **heap_link;
  Listener listeners[2];
};
static_assert(sizeof(TimedWaiter) <= TIMED_WAITER_BYTES);

HT_DEVICE bool tell_listeners(AlarmList& list);

// ---- A pairing heap, by deadline ----

// Makes the later of two roots a child of the other, whose own sibling and link are left to the caller.
HT_INLINE TimedWaiter* meld(TimedWaiter* a, TimedWaiter* b) {
  tally(SEARCHED);
  const bool swaps = b->deadline < a->deadline;
  TimedWaiter *const parent = swaps ? b : a, *const child = swaps ? a : b;
  if ((child->sibling = parent->child)) child->sibling->heap_link = &child->sibling;
  *(child->heap_link = &parent->child) = child;
  return parent;
}

HT_NOINLINE void add_to_heap(AlarmList& list, TimedWaiter* tree) {
  if (list.heap) tree = meld(list.heap, tree);
  tree->sibling = nullptr;
  *(tree->heap_link = &list.heap) = tree;
}

HT_NOINLINE void take_from_heap(AlarmList& list, TimedWaiter* waiter) {
  if ((*waiter->heap_link = waiter->sibling)) waiter->sibling->heap_link = waiter->heap_link;
  TimedWaiter* pairs = nullptr;
  HT_ROLLED for (TimedWaiter* rest = waiter->child; rest;) {
    TimedWaiter *const first = rest, *const second = first->sibling;
    rest = second ? second->sibling : nullptr;
    TimedWaiter* const pair = second ? meld(first, second) : first;
    pair->sibling = pairs;
    pairs = pair;
  }
  waiter->heap_link = nullptr;
  waiter->child = nullptr;
  if (!pairs) return;
  TimedWaiter* whole = pairs;
  HT_ROLLED for (TimedWaiter *pair = pairs->sibling, *next; pair; pair = next) {
    next = pair->sibling;
    whole = meld(whole, pair);
  }
  add_to_heap(list, whole);
}

// ---- Setting and clearing ----

HT_NOINLINE void raise_alarm(u32 group, u64 due) {
  fetch_max(&root().alarm_groups[group], due, RELEASE);
  fetch_max(&root().soonest_alarm, due, RELEASE);
}

// One that no other lane of the wave uses, if the wave has no more lanes than a group has lists.
HT_INLINE u32 own_alarm_list() { return this_wave().index % ALARM_GROUPS * LISTS_IN_GROUP + lane_index() % LISTS_IN_GROUP; }

// For a waiter that has a deadline.
HT_NOINLINE void set_alarm(TimedWaiter* waiter) {
  AlarmList& list = root().alarm_lists[waiter->alarm_list = own_alarm_list()];
  waiter->child = nullptr;
  u64 due = 0;
  locked(list.lock, [&] {
    add_to_heap(list, waiter);
    if (list.heap == waiter) store(&list.soonest, due = ~waiter->deadline);
  });
  if (due) raise_alarm(waiter->alarm_list / LISTS_IN_GROUP, due);
}

HT_NOINLINE void clear_alarm(TimedWaiter* waiter) {
  AlarmList& list = root().alarm_lists[waiter->alarm_list];
  locked(list.lock, [&] {
    if (waiter->heap_link) take_from_heap(list, waiter);
    store(&list.soonest, list.heap ? ~list.heap->deadline : 0);
  });
}

// ---- Sweeping ----

// Ends a wait early, unless it has ended. False if the waiter is not queued yet.
HT_NOINLINE bool interrupt(TimedWaiter* waiter, u32 outcome) {
  Bucket& bucket = bucket_of(waiter->address, waiter->shard);
  bool arrived = false;
  locked(bucket.lock, [&] {
    if (!(arrived = waiter->outcome != ARRIVING) || !waiter->expected) return;
    // Wakes take from the front, so it is still queued if nobody later is first.
    Waiter** queue = find_queue(bucket, waiter->address);
    Waiter* first = *queue;
    if (!first || i32(waiter->word - first->word) < 0) return;
    if (waiter == first) {
      cut_front(queue, waiter->next);
    } else {
      waiter->previous->next = waiter->next;
      (waiter->next ? waiter->next : first)->previous = waiter->previous;
    }
    waiter->outcome = outcome;
    waiter->expected = false;
    push_fifo(waiter->thread);
  });
  return arrived;
}

// Returns when the list is next due. It ends only a few waits on time, so that other waves get the rest.
HT_NOINLINE u64 sweep_list(AlarmList& list) {
  constexpr u32 MOST_WOKEN = 8;
  const u64 time = now();
  u64 soonest = load(&list.soonest);
  bool has_stop = load(&list.has_stop) && exchange(&list.has_stop, 0, ACQUIRE);
  if (!has_stop && ~soonest > time) return soonest;
  locked(list.lock, [&] {
    has_stop = has_stop && !tell_listeners(list);
    HT_ROLLED for (u32 woken = 0; woken < MOST_WOKEN; woken++) {
      TimedWaiter* const first = list.heap;
      if (!first || first->deadline > time || !interrupt(first, first->alarm_outcome)) break;
      take_from_heap(list, first);
    }
    store(&list.soonest, soonest = list.heap ? ~list.heap->deadline : 0);
  });
  if (has_stop) store(&list.has_stop, 1);
  return has_stop ? DUE_NOW : soonest;
}

HT_INLINE void sweep_group(u32 group) {
  HT_FIRST_LANES(lane, LISTS_IN_GROUP)
    if (const u64 soonest = sweep_list(root().alarm_lists[group * LISTS_IN_GROUP + lane])) raise_alarm(group, soonest);
}

// The groups are read in rows of this many.
constexpr u32 GROUPS_IN_ROW = 32, GROUP_ROWS = ALARM_GROUPS / GROUPS_IN_ROW;

// Takes the alarm of a due group in one of so many rows. Returns the group, or ALARM_GROUPS.
HT_INLINE u32 claim_due_group(u32 rows) {
  Wave& wave = this_wave();
  u64* const groups = root().alarm_groups;
  const u32 probe = once([&]() -> u64 { return wave.index + wave.probes++; });
  const u64 due = ballot(GROUPS_IN_ROW, [&](u32 lane) -> bool {
    const u64 time = now();
    u32 found = ALARM_GROUPS;
    for (u32 row = 0; row < GROUP_ROWS; row++) {
      const u32 group = (probe + row) % GROUP_ROWS * GROUPS_IN_ROW + lane;
      if (row < rows && ~load(&groups[group]) <= time) found = group;
    }
    return (wave.actions[lane] = found) < ALARM_GROUPS;
  });
  if (!due) return ALARM_GROUPS;
  const u64 preferred = due & (~0ull << probe / GROUP_ROWS % GROUPS_IN_ROW);
  const u32 group = wave.actions[lowest_bit(preferred ? preferred : due)];
  return once([&]() -> u64 { return exchange(&groups[group], 0, ACQUIRE); }) ? group : ALARM_GROUPS;
}

// For the one wave that holds `sweeping`, which it gives up.
HT_INLINE void renew_soonest_alarm() {
  Root& shared = root();
  HT_ONE_LANE exchange(&shared.soonest_alarm, 0, ACQUIRE);
  HT_FIRST_LANES(lane, GROUPS_IN_ROW) {
    u64 soonest = 0;
    for (u32 row = 0; row < GROUP_ROWS; row++) soonest = greatest(soonest, load(&shared.alarm_groups[row * GROUPS_IN_ROW + lane]));
    if (soonest) fetch_max(&shared.soonest_alarm, soonest, RELEASE);
  }
  HT_ONE_LANE store(&shared.sweeping, 0);
}

// Any number of waves may come at once. One reads every group, and the others a row each.
HT_NOINLINE void sweep_alarms() {
  constexpr u32 MOST_GROUPS = 32;
  HT_ROLLED for (u32 swept = 0; swept < MOST_GROUPS; swept++) {
    const bool leads = once([]() -> u64 { return !load(&root().sweeping) && !exchange(&root().sweeping, 1); });
    const u32 group = claim_due_group(leads ? GROUP_ROWS : 1);
    if (leads) renew_soonest_alarm();
    if (group == ALARM_GROUPS) return;
    sweep_group(group);
    if (fifo_length() >= LANES || once([]() -> u64 { return ~load(&root().soonest_alarm) > now(); })) return;
  }
}

}  // namespace ht::scheduler
