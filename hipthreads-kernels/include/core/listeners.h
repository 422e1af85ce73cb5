// How a stop request finds the waits that it interrupts, and no others.
//
// Such a waiter *listens* to the sources just above it: at most a handle or a node, and a group. That group
// then listens in the same way until it completes, and so on upwards. A listener is in an alarm list that
// its source's address picks. A request has those lists swept, and each group that hears it passes it down.

namespace ht::scheduler {

// A mark of a group.
constexpr u64 LISTENS = 1;

// A source's listeners fill *tiers* of 1, 2, 4 and more lists. Its marks have a bit for each tier in use.
constexpr u32 TIER_SHIFT = ADDRESS_BITS, TIERS = 13, MOST_IN_A_ROW = 16;
static_assert(1 << TIERS == ALARM_LISTS && HANDLE_BITS >> TIER_SHIFT == 0xffff);

HT_INLINE u32 tiers_of(u64 marks) { return marks >> TIER_SHIFT & (ALARM_LISTS - 1); }
HT_INLINE u32 scatter(u64 address) { return address * 0x9e3779b97f4a7c15ull >> 40; }

// A source's lists count from 1. Each is in another group than the last, so that many waves sweep them.
HT_INLINE u32 list_of(u64 source, u32 number) { return (scatter(source) + number * (LISTS_IN_GROUP + 1)) % ALARM_LISTS; }

HT_INLINE Listener* listeners_of(Group* group) {
  static_assert(sizeof(Job::gap) >= 2 * sizeof(Listener) && 8 * GROUP_WORDS == sizeof(Group) + 2 * sizeof(Listener));
  return group->kind == JOB_GROUP ? (Listener*)((Job*)group->owner)->gap : (Listener*)(group + 1);
}

// Has some of a source's lists swept.
HT_NOINLINE void alert_lists(u64 source, u32 first, u32 end) {
  Root& shared = root();
  fence(RELEASE);
  HT_ROLLED for (u32 i = first; i < end; i++) store(&shared.alarm_lists[list_of(source, i)].has_stop, 1, AFTER_FENCE);
  fence(RELEASE);
  HT_ROLLED for (u32 i = first; i < end; i++) fetch_max(&shared.alarm_groups[list_of(source, i) / LISTS_IN_GROUP], DUE_NOW, AFTER_FENCE);
  fetch_max(&shared.soonest_alarm, DUE_NOW, RELEASE);
}

// Follows the setting of a source's flag.
HT_INLINE void announce_stop(u64 source) {
  if (const u32 tiers = tiers_of(publish_request(source))) alert_lists(source, 1, 2 << highest_bit(tiers));
}

// The number of a list for one more listener. This takes no lock, as thousands may come at once.
HT_INLINE u32 choose_list(u64 source, const Listener* listener) {
  const u32 tiers = tiers_of(load(marks_of(source)));
  HT_ROLLED for (u32 lists = 1 << highest_bit(tiers | 1);; lists *= 2) {
    if (!(tiers & lists)) fetch_or(marks_of(source), u64(lists) << TIER_SHIFT);
    const u32 number = lists + scatter(u64(listener)) % lists;
    AlarmList& list = root().alarm_lists[list_of(source, number)];
    // More lists help only if it is this source that fills them.
    if (exchange(&list.last_source, source) != source) store(&list.in_a_row, 0);
    if (i32(fetch_add(&list.in_a_row, 1)) < i32(MOST_IN_A_ROW) || 2 * lists == ALARM_LISTS) return number;
    fetch_add(&list.in_a_row, -1);
  }
}

HT_INLINE void add_listener(Listener* listener, u64 source) {
  const u32 number = choose_list(source, listener);
  AlarmList& list = root().alarm_lists[listener->list = list_of(source, number)];
  locked(list.lock, [&] {
    if ((listener->next = list.listeners)) list.listeners->link = &listener->next;
    *(listener->link = &list.listeners) = listener;
  });
  // Either it then sees a request, or that sees its tier.
  fence(SEQUENTIAL);
  if (has_request(source)) alert_lists(source, number, number + 1);
}

// Whoever marks a group makes it listen. Others need not wait for that, as an early request is not lost.
HT_NOINLINE void listen(TimedWaiter* waiter) {
  Listener* pair = waiter->listeners;
  u64 subject = u64(waiter), source = nearest_source(waiter->thread);
  HT_ROLLED for (;;) {
    HT_ROLLED for (u32 i = 0; i < 2; i++) {
      const bool is_used = source && (source % 4 == A_GROUP) == i;
      pair[i].source = is_used ? source : 0;
      pair[i].offset = u64(pair + i) - subject;
      pair[i].is_group = subject != u64(waiter);
      if (is_used) add_listener(pair + i, source);
      if (is_used && !i) source = scope_of(source);
    }
    Group* const group = (Group*)source;
    if (!group || !group->owner || load(&group->marks) & LISTENS || fetch_or(&group->marks, LISTENS) & LISTENS) return;
    pair = listeners_of(group);
    subject = source;
    source = nearest_source(group->owner);
  }
}

HT_INLINE void unlink_listener(Listener* listener) {
  if ((*listener->link = listener->next)) listener->next->link = listener->link;
  listener->link = nullptr;
}

HT_NOINLINE void remove_listeners(Listener* pair) {
  HT_ROLLED for (Listener* listener = pair; listener < pair + 2; listener++) {
    if (!listener->source) continue;
    AlarmList& list = root().alarm_lists[listener->list];
    locked(list.lock, [&] {
      if (listener->link) unlink_listener(listener);
    });
    if (load(&list.last_source) == listener->source) fetch_add(&list.in_a_row, -1);
  }
}

HT_INLINE bool listens(Group* group) { return load(&group->marks) & LISTENS; }

HT_DEVICE void stop_listening(Group* group) {
  if (HT_UNLIKELY(listens(group))) remove_listeners(listeners_of(group));
}

// Under the list's lock. False if it must be done again, for a waiter that is not queued yet.
HT_DEVICE bool tell_listeners(AlarmList& list) {
  bool is_done = true;
  HT_ROLLED for (Listener *listener = list.listeners, *next; listener; listener = next) {
    next = listener->next;
    tally(SEARCHED);
    if (!has_request(listener->source)) continue;
    const u64 subject = u64(listener) - listener->offset;
    if (listener->is_group) {
      // Its notes, and those below, were voided by the request that it inherits.
      const u32 tiers = tiers_of(fetch_or(marks_of(subject), STOP_REQUESTED, SEQUENTIAL));
      if (tiers) alert_lists(subject, 1, 2 << highest_bit(tiers));
    } else if (!interrupt((TimedWaiter*)subject, STOPPED)) {
      is_done = false;
      continue;
    }
    unlink_listener(listener);
  }
  return is_done;
}

}  // namespace ht::scheduler
