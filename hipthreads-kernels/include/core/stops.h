// Stop requests. A request is a flag on a *source*: a thread with a handle, one from the host, a scope or
// a job. A thread follows its owners upwards to look for one.
//
// A request must also find the waiters below its source. So a waiter is filed in the alarm list of its
// highest source, as a *guest*, and a request has the lists of its own source and those above it swept.
// A source with too many guests is *crowded*: later ones are filed further down, and a request of that
// source has every list swept. So has any request while some waiter is *far* below its highest source.

namespace ht::scheduler {

// A step on the way up is an address with one of these, or 0 past the top. All but the last are sources.
enum Owner : u64 { A_GROUP, A_HANDLE, A_NODE, A_THREAD };
constexpr u32 FARTHEST = 32, MOST_GUESTS = 64;

HT_INLINE u64 owner_at(const void* address, Owner kind) { return address ? u64(address) | kind : 0; }
template <class T> HT_INLINE T* address_of(u64 owner) { return (T*)(owner & ~3ull); }

HT_INLINE u64 above(u64 owner) {
  if (owner % 4 == A_GROUP) return owner_at(address_of<Group>(owner)->owner, A_THREAD);
  if (owner % 4 == A_NODE) return load(&address_of<Node>(owner)->scope);
  Thread* const thread = address_of<Thread>(owner);
  if (owner % 4 == A_HANDLE) return u64(thread->owner);
  const Role role = role_of(thread->tag);
  if (role == HANDLE) return owner_at(thread, A_HANDLE);
  if (role == FIBER) return u64(&((Team*)thread->owner)->job->group);
  return owner_at(thread->owner, role == FORKED ? A_THREAD : role == ROOT ? A_NODE : A_GROUP);
}

HT_INLINE bool has_request(u64 owner) {
  if (owner % 4 == A_GROUP) return load(&address_of<Group>(owner)->stop_requested, ACQUIRE);
  if (owner % 4 == A_HANDLE) return load(&address_of<Thread>(owner)->output, ACQUIRE) & STOP_REQUESTED;
  return owner % 4 == A_NODE && load(&address_of<Node>(owner)->stopped_generation, ACQUIRE) == address_of<Node>(owner)->generation;
}

// The word with a source's CROWDED bit. A node starts with a group.
HT_INLINE u64* crowding(u64 source) {
  return source % 4 == A_HANDLE ? &address_of<Thread>(source)->output : &address_of<Group>(source)->is_crowded;
}

HT_INLINE u32 list_of(u64 source) { return u32(source * 0x9e3779b97f4a7c15ull >> 40) % ALARM_LISTS; }

// Whether a stop was requested of the thread, or of anything that waits for it by construction:
// its scope, its job, or the parent that forked it.
HT_NOINLINE bool is_stopped(Thread* thread) {
  u64 owner = load(&root().stops_seen, ACQUIRE) ? owner_at(thread, A_THREAD) : 0;
  HT_ROLLED while (owner && !has_request(owner)) owner = above(owner);
  return owner;
}

// Chooses the list of a waiter that a stop interrupts.
HT_NOINLINE void file_stoppable(TimedWaiter* waiter) {
  const u64 first = above(owner_at(waiter->thread, A_THREAD));
  const u64 own = first % 4 == A_HANDLE || first % 4 == A_NODE ? first : 0;
  u32 filing, list;
  for (bool is_filed = false; !is_filed;) {
    u64 highest = 0, owner = first;
    u32 steps = 0;
    HT_ROLLED for (; owner && steps < FARTHEST; owner = above(owner), steps++) {
      if (owner % 4 == A_THREAD) continue;
      // All above a crowded one are crowded.
      if (load(crowding(owner)) & CROWDED) break;
      highest = owner;
    }
    filing = steps == FARTHEST ? FAR : highest && highest != own ? GUEST : STOPPABLE;
    list = filing == FAR || !highest ? own_alarm_list() : list_of(highest);
    u32* const guests = &root().alarm_lists[list].guests;
    is_filed = filing != GUEST || fetch_add(guests, 1) < MOST_GUESTS;
    if (!is_filed) fetch_add(guests, -1), fetch_or(crowding(highest), CROWDED);
  }
  if (filing == FAR) fetch_add(&root().far_waiters, 1);
  waiter->filing = filing;
  waiter->alarm_list = list;
  // Either it then sees a request, or that sees where it is filed.
  fence(SEQUENTIAL);
}

// Follows the setting of a source's flag. Has the waits that this interrupts looked at.
HT_NOINLINE void announce_stop(u64 source) {
  Root& shared = root();
  store(&shared.stops_seen, 1);
  fence(SEQUENTIAL);
  if (load(crowding(source)) & CROWDED || load(&shared.far_waiters)) {
    HT_ROLLED for (u32 group = 0; group < ALARM_GROUPS; group++) store(&shared.alarm_groups[group].has_stop, 1, AFTER_FENCE);
    fence(RELEASE);
    HT_ROLLED for (u32 group = 0; group < ALARM_GROUPS; group++) fetch_max(&shared.alarm_groups[group].soonest, DUE_NOW, AFTER_FENCE);
    fetch_max(&shared.soonest_alarm, DUE_NOW, RELEASE);
    return;
  }
  HT_ROLLED for (u32 steps = 0; source && steps < FARTHEST; source = above(source), steps++) {
    if (source % 4 == A_THREAD) continue;
    store(&shared.alarm_lists[list_of(source)].has_stop, 1, RELEASE);
    raise_alarm(list_of(source) / LISTS_IN_GROUP, DUE_NOW);
  }
}

}  // namespace ht::scheduler
