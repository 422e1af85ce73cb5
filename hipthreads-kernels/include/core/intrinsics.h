// What generated code and the device library call. Those named `prepare_*` say what to do with
// the thread, and a suspension must follow at once. Threads and groups are passed as addresses.

namespace ht::scheduler {

// A thread that spawns this many without suspending lets them run first.
constexpr u32 SPAWNS_PER_TURN = 32;
// How many of them it posts one by one, if the wave has nothing else to share.
constexpr u32 POSTS_PER_TURN = 8;
constexpr u32 POLLS_PER_TURN = 16;

HT_INLINE void request(Lane& lane, Action action, const void* subject, u32 location) {
  lane.self->word = STARTED | location << LOCATION_SHIFT;
  this_wave().actions[lane_index()] = action;
  this_wave().values[lane_index()] = u64(subject);
}

HT_INLINE void* allocate_child(Lane& lane, u32 size_class) {
  return HT_LIKELY(lane.spawns < SPAWNS_PER_TURN) ? allocate(size_class) : nullptr;
}

HT_INLINE Job* allocate_job(Lane& lane, u32 size_class) {
  Wave& wave = this_wave();
  Job* const spare = wave.running == 1 && wave.spare_class == size_class ? wave.spare_job : nullptr;
  if (spare) wave.spare_job = nullptr;
  return spare ? spare : (Job*)allocate_child(lane, size_class);
}

// A thread that is made but not started is one word: its address, its size class and its entry.
// That lets its header be written once, when its role is known. A job has its tag already, and
// so does a thread with a priority of its own.
constexpr u32 HAS_TAG = 63;
HT_INLINE u64 pack_new_thread(Thread* thread, u32 size_class, u32 entry) {
  return u64(thread) << 16 | entry << 6 | size_class;
}
HT_INLINE Thread* thread_of(u64 made) { return (Thread*)(made >> 20 << 4); }

HT_INLINE u32 tag_of(u64 made) {
  const u32 size_class = made % 64, entry = u32(made) % (1 << 20) / 64;
  return size_class == HAS_TAG ? thread_of(made)->tag : make_tag(THREAD, FORKED, size_class, entry) | this_wave().priority;
}

HT_INLINE Thread* give_role(u64 made, Role role, void* owner, u64 output) {
  Thread* thread = thread_of(made);
  write_header(thread, tag_of(made) | make_tag(THREAD, role), owner, output);
  tally(SPAWNS);
  return thread;
}

HT_INLINE void fork(Lane& lane, u64 child, void* output) { push(give_role(child, FORKED, lane.self, u64(output))); }

HT_NOINLINE void start_elsewhere(u64 child, Group* group, bool posts) {
  Thread* thread = give_role(child, HANDLE, group, 0);
  posts ? post(thread) : overflow(thread);
}

// Other data starts after a header that tells it from a thread.
constexpr u32 DATA_HEADER = 16;

HT_INLINE void prepare_waiter(Lane& lane, Waiter* waiter, const u32* address, u32 expected, bool is_unordered) {
  waiter->tag = make_tag(WAITERS);
  waiter->link = nullptr;
  waiter->address = address;
  waiter->thread = lane.self;
  waiter->next = nullptr;
  waiter->expected = expected;
  waiter->outcome = ARRIVING;
  waiter->is_unordered = is_unordered;
  waiter->shard = 0;
  waiter->is_timed = false;
}

}  // namespace ht::scheduler

namespace ht::intrinsic {

// ---- Memory: frames of recursive calls ----

HT_INLINE void* allocate_frame(Lane&, u32 bytes) {
  using namespace scheduler;
  u8* block = (u8*)allocate(class_for(u64(bytes) + DATA_HEADER));
  if (!block) return nullptr;
  *(u32*)block = 0;
  return block + DATA_HEADER;
}

HT_INLINE void free_frame(Lane&, void* frame, u32 bytes) {
  using namespace scheduler;
  release((u8*)frame - DATA_HEADER, class_for(u64(bytes) + DATA_HEADER));
}

HT_INLINE void prepare_yield(Lane& lane) { scheduler::request(lane, scheduler::YIELD, nullptr, 0); }

// After an allocation gave null: 0 to try again, or the error. A suspension must follow.
HT_INLINE u64 frame_unavailable(Lane& lane) {
  using namespace scheduler;
  const u64 error = lane.spawns < SPAWNS_PER_TURN ? root().out_of_memory : 0;
  prepare_yield(lane);
  return error;
}

// The suspension that seems to follow keeps a local at this address in the frame.
HT_INLINE bool suspends_to_lend(Lane&, const void*) { return false; }

HT_INLINE bool should_yield(Lane& lane) { return ++lane.polls >= scheduler::POLLS_PER_TURN; }

// True if a suspension must follow.
HT_INLINE bool yield_if_due(Lane& lane) {
  return --lane.until_clock % scheduler::COLLECTIVES_PER_CLOCK == 0 && scheduler::is_turn_over() && (prepare_yield(lane), true);
}

HT_INLINE bool is_slice_over() { return scheduler::is_slice_over(); }

HT_INLINE void prepare_pause() {
  using namespace scheduler;
  this_wave().actions[lane_index()] = PAUSE;
  this_wave().values[lane_index()] = 0;
}

// ---- Making threads. Each gives 0 if it cannot now ----

template <class E, class Arguments> HT_INLINE u64 create_thread(Lane& lane, const Arguments& arguments) {
  using namespace scheduler;
  constexpr u32 size_class = shape<E>().thread_class;
  Thread* thread = (Thread*)allocate_child(lane, size_class);
  if (HT_UNLIKELY(!thread)) return 0;
  if constexpr (E::argument_bytes > 0) *frame_of<Arguments>(thread) = arguments;
  return pack_new_thread(thread, size_class, E::id);
}

template <class E, class Arguments>
HT_INLINE u64 create_job(Lane& lane, const Arguments& arguments, u64 count, u32 width, u64 results) {
  using namespace scheduler;
  constexpr u32 size_class = job_class(shape<E>());
  Job* job = allocate_job(lane, size_class);
  if (HT_UNLIKELY(!job)) return 0;
  if constexpr (E::argument_bytes > 0) *(Arguments*)arguments_of(job) = arguments;
  prepare_job(job, E::id, shape<E>(), count, width, (u8*)results);
  return pack_new_thread(job, HAS_TAG, 0);
}

HT_INLINE u64 give_priority(u64 made, u32 priority) {
  using namespace scheduler;
  if (!made) return 0;
  set_priority(thread_of(made), tag_of(made), priority);
  return pack_new_thread(thread_of(made), HAS_TAG, 0);
}

HT_INLINE void discard_thread(u64 made) {
  using namespace scheduler;
  release(thread_of(made), made % 64 == HAS_TAG ? size_class_of(thread_of(made)->tag) : made % 64);
}

// ---- Fork and join ----

HT_INLINE void prepare_run(Lane& lane, u64 child, void* output, u32 location) {
  using namespace scheduler;
  lane.self->word = STARTED | location << LOCATION_SHIFT | 1;
  fork(lane, child, output);
}

// Either child may be 0.
HT_INLINE void prepare_fork(Lane& lane, u64 a, void* a_output, u64 b, void* b_output, u32 location) {
  using namespace scheduler;
  lane.self->word = STARTED | location << LOCATION_SHIFT | ((a != 0) + (b != 0));
  if (a) fork(lane, a, a_output);
  if (b) fork(lane, b, b_output);
}

// On resuming from either: the first child's error, or 0.
HT_INLINE u64 fork_error(Lane&) { return scheduler::this_wave().values[scheduler::lane_index()]; }

// ---- Handles and scopes ----

// Starts a thread that has a handle, and returns its address. `scope` may be 0.
HT_INLINE u64 start_thread(Lane& lane, u64 made, u64 scope) {
  using namespace scheduler;
  Wave& wave = this_wave();
  Group* group = (Group*)scope;
  const bool counted_here = group && group == wave.group;
  if (counted_here)
    wave_add(&wave.credit, -1);
  else if (group)
    fetch_add(&group->pending, 1);
  const bool posts = lane.spawns++ < POSTS_PER_TURN && !counted_here && wave.is_nearly_empty;
  if (HT_UNLIKELY(posts || !try_push(thread_of(made)))) {
    start_elsewhere(made, group, posts);
    lane.unpublished = nullptr;
  } else {
    lane.unpublished = give_role(made, HANDLE, group, 0);
  }
  return u64(thread_of(made));
}

// Frees a thread whose handle has taken its outcome.
HT_INLINE void free_thread(u64 thread) {
  using namespace scheduler;
  release((void*)thread, size_class_of(((Thread*)thread)->tag));
}

// For the error of a thread that has lost its handle, or could not be started. `scope` may be 0.
HT_INLINE void fail_scope(u64 scope, u64 error) { scheduler::fail_detached((scheduler::Group*)scope, error); }

HT_INLINE bool atomic_thread_ended(u64 thread) {
  using namespace scheduler;
  return load(&((Thread*)thread)->output, ACQUIRE) & ENDED;
}

HT_INLINE void prepare_join(Lane& lane, u64 thread, u32 location) {
  scheduler::request(lane, scheduler::JOIN, (void*)thread, location);
}

// Of a thread that has ended: its error, or 0 if `thread_result` points to its result.
HT_INLINE u64 thread_error(u64 address) {
  using namespace scheduler;
  Thread* thread = (Thread*)address;
  return load(&thread->output) & ENDED_BADLY ? *frame_of<u64>(thread) : 0;
}

HT_INLINE u64 thread_result(u64 thread) { return u64(scheduler::frame_of((scheduler::Thread*)thread)); }

HT_NOINLINE void detach_published(u64 address) {
  using namespace scheduler;
  Thread* thread = (Thread*)address;
  if (!(fetch_or(&thread->output, DETACHED, ACQUIRE_RELEASE) & ENDED)) return;
  const u64 error = thread_error(address);
  if (error) fail_detached((Group*)thread->owner, error);
  free_thread(address);
}

HT_INLINE void detach_thread(Lane& lane, u64 thread) {
  if (thread == u64(lane.unpublished))
    lane.unpublished->output = scheduler::DETACHED;
  else
    detach_published(thread);
}

HT_INLINE void stop_thread(Lane& lane, u64 thread) {
  using namespace scheduler;
  lane.unpublished = nullptr;
  fetch_or(&((Thread*)thread)->output, STOP_REQUESTED, RELEASE);
  announce_stop(thread | A_HANDLE);
}

// `memory` is GROUP_WORDS of the caller's frame.
HT_INLINE u64 open_scope(Lane& lane, void* memory) {
  *(scheduler::Group*)memory = {0, 0, lane.self, scheduler::DEVICE_SCOPE, 0, 0};
  return u64(memory);
}

HT_INLINE void prepare_close_scope(Lane& lane, u64 scope, u32 location) {
  scheduler::request(lane, scheduler::CLOSE_SCOPE, (void*)scope, location);
}

HT_INLINE u64 scope_error(u64 scope) { return scheduler::load(&((scheduler::Group*)scope)->error); }

HT_INLINE void stop_scope(u64 scope) {
  using namespace scheduler;
  store(&((Group*)scope)->stop_requested, 1, RELEASE);
  announce_stop(scope);
}

// ---- The running thread ----

HT_INLINE bool atomic_stop_requested(Lane& lane) {
  using namespace scheduler;
  return (lane.frames != OWN_FRAMES && lane.job && load(&lane.job->group.stop_requested, ACQUIRE)) || is_stopped(lane.self);
}

HT_INLINE u64 thread_index(Lane& lane) { return lane.index; }
HT_INLINE u32 thread_priority(Lane& lane) { return scheduler::priority_of(lane.self->tag); }
HT_INLINE u32 fiber_id(Lane& lane) { return lane.fiber; }
HT_INLINE u32 thread_width(Lane& lane) { return lane.width; }

// A job's fibers are numbered from 2^63. Any other thread goes by its address or its node's.
HT_INLINE u64 thread_id(Lane& lane) {
  if (lane.job) return lane.job->first_id + lane.index * lane.width + lane.fiber;
  return scheduler::role_of(lane.self->tag) == scheduler::ROOT ? u64(lane.self->owner) : u64(lane.self);
}

HT_INLINE u64 clock_nanoseconds() { return scheduler::now(); }
HT_INLINE u64 lane_count() { return scheduler::this_wave().waves * scheduler::LANES; }
HT_INLINE u32 wave_size() { return scheduler::LANES; }

// ---- Waiting on an address ----

// `memory` is WAITER_BYTES of the caller's frame. The wait ends at once unless the address still
// holds `expected`. An unordered waiter is woken only by `wake_all`.
HT_INLINE void prepare_wait(Lane& lane, void* memory, const void* address, u32 expected, bool is_unordered,
                            u32 location) {
  using namespace scheduler;
  prepare_waiter(lane, (Waiter*)memory, (const u32*)address, expected, is_unordered);
  request(lane, PARK, memory, location);
}

// May follow it. True if the wait was ended because it held up a starved job.
HT_INLINE bool was_abandoned(Lane&, void* memory) { return ((scheduler::Waiter*)memory)->outcome == scheduler::ABANDONED; }

HT_INLINE void end_unordered_wait(const void* address) { scheduler::remove_unordered((const u32*)address); }

// The same with TIMED_WAITER_BYTES, a deadline, and perhaps an end at a stop request.
HT_INLINE void prepare_timed_wait(Lane& lane, void* memory, const void* address, u32 expected, u64 deadline,
                                  bool stoppable, u32 location) {
  using namespace scheduler;
  TimedWaiter* waiter = (TimedWaiter*)memory;
  prepare_waiter(lane, waiter, (const u32*)address, expected, false);
  waiter->is_timed = true;
  const bool is_over = stoppable && is_stopped(lane.self);
  waiter->deadline = is_over ? 0 : deadline;
  waiter->alarm_outcome = is_over ? STOPPED : TIMED_OUT;
  waiter->listeners[0].source = waiter->listeners[1].source = 0;
  if (stoppable && !is_over) listen(waiter);
  if (waiter->deadline != NEVER) set_alarm(waiter);
  request(lane, PARK, memory, location);
}

// Must follow it. Returns a WaitOutcome.
HT_INLINE u32 end_timed_wait(Lane&, void* memory) {
  scheduler::TimedWaiter* waiter = (scheduler::TimedWaiter*)memory;
  if (waiter->deadline != scheduler::NEVER) scheduler::clear_alarm(waiter);
  if (waiter->listeners[0].source | waiter->listeners[1].source) scheduler::remove_listeners(waiter->listeners);
  return waiter->outcome;
}

// Comes before a print, with WAITER_BYTES. True if the host has no room for the text, and a suspension must follow.
HT_INLINE bool prepare_print(Lane& lane, void* memory, u32 location) {
  using namespace scheduler;
  const u64* const is_full = &this_wave().host->output_is_full;
  if (HT_LIKELY(!host_load(is_full))) return false;
  const u32 drains = load(&root().output_drains, ACQUIRE);
  if (!host_load(is_full)) return false;
  prepare_wait(lane, memory, &root().output_drains, drains, false, location);
  return true;
}

// Neither reads the address, so its memory may have been freed.
HT_INLINE u32 wake(const void* address, u32 count) { return scheduler::hook::wake((const u32*)address, count); }
HT_INLINE void wake_all(const void* address) { scheduler::wake_everyone((const u32*)address); }

// The first of a line of the address's waiters, or 0.
HT_INLINE u64 take_line(const void* address) { return u64(scheduler::take_line((const u32*)address)); }

// Hands a lock to the first of a line. True if a suspension must follow.
HT_INLINE bool pass_turn(Lane& lane, u64 line) {
  using namespace scheduler;
  Waiter* next = (Waiter*)line;
  next->outcome = HANDED;
  if (HT_UNLIKELY(this_wave().sees_starved)) cut_line(next);
  if (hook::keep_line(next)) return prepare_yield(lane), true;
  post(next->thread);
  return false;
}

// May follow `prepare_wait`. It gives 0 after an ordinary wake, 1 if it was abandoned, and otherwise the rest
// of the line. The last of a line gets 1 more than twice its length.
HT_INLINE u64 end_wait_in_line(Lane&, void* memory) {
  const scheduler::Waiter* waiter = (scheduler::Waiter*)memory;
  if (waiter->outcome != scheduler::HANDED) return waiter->outcome == scheduler::ABANDONED;
  if (!waiter->next) return 2ull * waiter->expected + 1;
  waiter->next->expected = waiter->expected + 1;
  return u64(waiter->next);
}

// ---- Collectives, for a thread wider than 1 ----

HT_INLINE void prepare_collective(Lane& lane, u32 operation, u64 value, u32 location) {
  using namespace scheduler;
  Team* team = (Team*)lane.self->owner;
  FiberSlot& slot = slots_of(team)[lane.fiber];
  slot.value = value;
  slot.operation = operation;
  request(lane, ARRIVE, team, location);
}

HT_INLINE bool collective_broken(Lane& lane) {
  return scheduler::slots_of((scheduler::Team*)lane.self->owner)[lane.fiber].broken;
}

HT_INLINE u64 collective_result(Lane& lane) {
  return scheduler::slots_of((scheduler::Team*)lane.self->owner)[lane.fiber].value;
}

}  // namespace ht::intrinsic
