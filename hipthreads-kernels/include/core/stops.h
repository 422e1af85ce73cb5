// Whether a thread has been asked to stop. `listeners.h` brings a request to the threads that wait.
//
// A request is a flag on a *source*: a thread with a handle, one from the host, a scope or a job. A thread
// follows its owners upwards to look for one. A long way up leaves notes that shorten the next.

namespace ht::scheduler {

// A source is an address with one of these, or 0 past the top.
enum SourceKind : u64 { A_GROUP, A_HANDLE, A_NODE };

// So many steps up cost less than notes would.
constexpr u32 SHORT_WAY = 8;

// A parent that waits for its children is in no queue. So its `link` may hold, with one of these bits,
// the nearest thread above it that was not forked, or else the child that has failed.
constexpr u64 IS_SHORTCUT = 1, IS_FAILED_CHILD = 2;
HT_INLINE u64* note_of(Thread* parent) { return (u64*)&parent->link; }

// A source's marks. RELIED_ON says that a group below it has noted that it has no request. Only a group has
// such a note, which is the value that `stop_epoch` had. Its STOP_REQUESTED is a request from above.
constexpr u64 RELIED_ON = 1ull << 63, EPOCH = 16, NOTED_EPOCH = (1ull << ADDRESS_BITS) - EPOCH;

HT_INLINE u64 source_at(const void* address, SourceKind kind) { return u64(address) | kind; }
template <class T> HT_INLINE T* address_of(u64 source) { return (T*)(source & ~3ull); }

// A node starts with a group.
HT_INLINE u64* marks_of(u64 source) {
  return source % 4 == A_HANDLE ? &address_of<Thread>(source)->output : &address_of<Group>(source)->marks;
}

HT_INLINE bool is_forked(const Thread* thread) { return role_of(thread->tag) == FORKED; }

HT_NOINLINE u64 nearest_source(Thread* thread) {
  Thread* top = thread;
  u32 steps = 0;
  HT_ROLLED for (; is_forked(top); steps++) {
    top = (Thread*)top->owner;
    const u64 note = is_forked(top) ? load(note_of(top)) : 0;
    if (note & IS_SHORTCUT) top = (Thread*)(note - IS_SHORTCUT);
  }
  tally(SEARCHED, steps + 1);
  HT_ROLLED for (; steps > SHORT_WAY + 1; steps--) {
    thread = (Thread*)thread->owner;
    const u64 note = is_forked(thread) ? load(note_of(thread)) : IS_SHORTCUT;
    if (note & IS_SHORTCUT) break;
    if (!(note & IS_FAILED_CHILD)) compare_swap(note_of(thread), note, u64(top) | IS_SHORTCUT);
  }
  const Role role = role_of(top->tag);
  if (role == HANDLE) return source_at(top, A_HANDLE);
  if (role == FIBER) return u64(&((Team*)top->owner)->job->group);
  return source_at(top->owner, role == ROOT ? A_NODE : A_GROUP);
}

// Above a handle or a node is a scope, if anything.
HT_INLINE u64 scope_of(u64 source) {
  return source % 4 == A_NODE ? load(&address_of<Node>(source)->scope) : u64(address_of<Thread>(source)->owner);
}

HT_INLINE u64 above(u64 source) {
  if (source % 4 != A_GROUP) return scope_of(source);
  Thread* const owner = address_of<Group>(source)->owner;
  return owner ? nearest_source(owner) : 0;
}

// Voids the notes that a source's request contradicts, and returns its marks. Whoever sees the flag does
// this too, so that no thread that hears from it can still believe one.
HT_NOINLINE u64 publish_request(u64 source) {
  u64* const epoch = &root().stop_epoch;
  if (!load(epoch)) fetch_max(epoch, EPOCH);
  fence(SEQUENTIAL);
  const u64 marks = load(marks_of(source), ACQUIRE);
  if (marks & RELIED_ON) {
    fetch_add(epoch, EPOCH, RELEASE);
    atomic::update<AND>(marks_of(source), ~RELIED_ON, RELEASE);
  }
  return marks;
}

HT_INLINE bool has_request(u64 source) {
  const Node* const node = address_of<Node>(source);
  const bool is_marked = load(marks_of(source), ACQUIRE) & STOP_REQUESTED;
  const bool is_own = source % 4 == A_HANDLE ? is_marked
                      : source % 4 == A_NODE ? load(&node->stopped_generation, ACQUIRE) == node->generation
                                             : load(&address_of<Group>(source)->stop_requested, ACQUIRE);
  if (is_own) publish_request(source);
  return is_own || is_marked;
}

// Whether a stop was requested of the thread, or of anything that waits for it by construction:
// its scope, its job, or the parent that forked it.
HT_NOINLINE bool is_stopped(Thread* thread) {
  const u64 epoch = load(&root().stop_epoch, ACQUIRE);
  if (!epoch) return false;
  u64 source = nearest_source(thread), far = 0;
  bool is_found = false;
  HT_ROLLED for (u32 steps = 0; source && !(is_found = has_request(source));) {
    const u64 marks = load(marks_of(source), ACQUIRE);
    if (steps == SHORT_WAY) far = source;
    if (far && !(marks & RELIED_ON)) {
      // It looks again, and then either sees a request or is seen by it.
      fetch_or(marks_of(source), RELIED_ON);
      fence(SEQUENTIAL);
      continue;
    }
    if (source % 4 == A_GROUP && (marks & NOTED_EPOCH) == epoch) break;
    source = above(source);
    steps++;
  }
  HT_ROLLED for (; far && far != source; far = above(far)) {
    if (far % 4 != A_GROUP) continue;
    const u64 marks = load(marks_of(far));
    const u64 noted = is_found ? marks | STOP_REQUESTED : (marks & ~NOTED_EPOCH) | (epoch & NOTED_EPOCH);
    compare_swap(marks_of(far), marks, noted, RELEASE);
  }
  return is_found;
}

}  // namespace ht::scheduler
