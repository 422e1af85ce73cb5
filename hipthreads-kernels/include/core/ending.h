// What happens when a thread ends, and the groups that count threads.

namespace ht::scheduler {

HT_INLINE void record_error(Group* group, u64 error) { compare_swap(&group->error, 0, error); }

HT_DEVICE void report_detached(u64 error);
HT_DEVICE void stop_listening(Group* group);

// For the error of a thread that has lost its handle. `scope` may be null.
HT_INLINE void fail_detached(Group* scope, u64 error) { scope ? record_error(scope, error) : report_detached(error); }

HT_INLINE void hand_over_result(Job* job) {
  const u8* from = job->plan.results;
  u8* to = role_of(job->tag) == HANDLE ? frame_of<u8>(job) : (u8*)job->output;
  const u32 bytes = job->keeps_result ? job->plan.result_bytes : 0;
  HT_ROLLED for (u32 i = 0; i < bytes; i++) to[i] = from[i];
}

// Only `starvation.h` asks a job's own group to stop.
HT_INLINE bool is_starved(const Group* group) { return group->kind == JOB_GROUP && load(&group->stop_requested); }

HT_INLINE void complete_job(Job* job, u64 error) {
  if (error) {
    if (is_starved(&job->group)) fetch_add(&root().starved_jobs, -1);
    mark_failed(job, error);
  } else {
    job->tag = with_kind(job->tag, SUCCEEDED);
    hand_over_result(job);
  }
  schedule(job);
}

HT_NOINLINE void complete_group(Group* group) {
  // Only the last to leave acquires, as on a GPU that empties its neighbours' cache too.
  acquire_loaded(&group->pending);
  const u64 error = load(&group->error);
  const u32 kind = group->kind;
  Thread* const owner = group->owner;
  stop_listening(group);
  if (kind == DEVICE_SCOPE) return schedule(owner);
  if (kind == JOB_GROUP) return complete_job((Job*)owner, error);
  store(&group->pending, 0);
  store(&group->error, 0);
  store(&group->stop_requested, 0);
  complete_later((Node*)group, error);
}

// Changes a group's count. Whoever leaves it closed and empty completes it.
HT_INLINE void change_group(Group* group, u64 change) {
  const u64 pending = fetch_add(&group->pending, change, RELEASE) + change;
  HT_CHECK(pending % CLOSED < CLOSED / 2);  // The count has not gone below 0.
  HT_CHECK(change != CLOSED || pending & CLOSED);  // It is closed only once.
  if (pending == CLOSED) complete_group(group);
}

// For paths that are rare enough for size to matter more than a call.
HT_NOINLINE void adjust_group(Group* group, u64 change) { change_group(group, change); }

// A wave keeps the count of one group to itself for as long as each step runs a member, during
// which the group cannot complete anyway. Members that end add to its credit, and new ones spend it.
HT_NOINLINE void keep_count_of(Group* group) {
  Wave& wave = this_wave();
  HT_ONE_LANE {
    HT_CHECK(i32(wave.credit) >= 0);
    if (wave.credit) adjust_group(wave.group, -u64(wave.credit));
    wave.credit = 0;
    wave.group = group;
  }
}

// Must run after threads have spawned, before another wave can see their children.
HT_INLINE void cover_debt() {
  Wave& wave = this_wave();
  if (i32(wave.credit) >= 0) return;
  HT_ONE_LANE {
    fetch_add(&wave.group->pending, 8 * LANES - wave.credit);
    wave.credit = 8 * LANES;
  }
}

HT_INLINE void leave_group(Group* group) {
  if (group == this_wave().group)
    wave_add(&this_wave().credit, 1);
  else
    adjust_group(group, -1);
}

// Tells a parent that some of its children have ended.
HT_NOINLINE void tell_parent_anywhere(Thread* parent, u32 ended) {
  const u32 word = fetch_add(&parent->word, -ended, ACQUIRE_RELEASE);
  HT_CHECK(word & STARTED && (word & CHILDREN) >= ended);
  if ((word & CHILDREN) == ended) schedule(word & CHILD_FAILED ? (Thread*)(exchange(note_of(parent), 0) - IS_FAILED_CHILD) : parent);
}

// The same, if no other lane is telling this parent.
HT_INLINE void tell_parent(Thread* parent, u32 ended) {
  const u32 word = peek(&parent->word);
  HT_CHECK(word & STARTED && (word & CHILDREN) >= ended);
  if (HT_UNLIKELY(word & (EXPOSED | CHILD_FAILED)))
    tell_parent_anywhere(parent, ended);
  else if ((word & CHILDREN) == ended)
    push(parent);
  else
    parent->word = word - ended;
}

// Ends a thread whose result is in place. For a phase in which no lane allocates.
HT_NOINLINE void finish(Thread* thread, u64 error) {
  const u32 tag = thread->tag;
  void* const owner = thread->owner;
  bool kept = false;
  if (error) *frame_of<u64>(thread) = error;
  switch (role_of(tag)) {
    case FORKED: {
      Thread* parent = (Thread*)owner;
      if (error && !(fetch_or(&parent->word, CHILD_FAILED) & CHILD_FAILED)) {
        thread->tag = with_priority(with_kind(tag, CHILD_ERROR), priority_of(parent->tag));
        store(note_of(parent), u64(thread) | IS_FAILED_CHILD);
        kept = true;
      }
      tell_parent_anywhere(parent, 1);
      break;
    }
    case HANDLE: {
      const u64 state = fetch_or(&thread->output, error ? ENDED | ENDED_BADLY : ENDED, ACQUIRE_RELEASE);
      HT_CHECK(!(state & ENDED));
      kept = !(state & DETACHED);
      if (state & ~HANDLE_BITS) schedule((Thread*)(state & ~HANDLE_BITS));
      if (error && !kept) fail_detached((Group*)owner, error);
      if (owner) leave_group((Group*)owner);
      break;
    }
    case ROOT: {
      Node* node = (Node*)owner;
      const bool wrote_to_host = thread->output != u64(frame_of(thread));
      const u64 value = *frame_of<u64>(thread);
      if (Edge* edge = complete(node, node->cell, node->generation, error, value, wrote_to_host)) fire(edge);
      if ((kept = is_pooled_for_host(size_class_of(tag)))) release_to_host_pool(thread, size_class_of(tag));
      break;
    }
    case MEMBER:
      if (error) record_error((Group*)owner, error);
      leave_group((Group*)owner);
      break;
    case FIBER:
      if (error) record_error(&((Team*)owner)->job->group, error);
      this_wave().actions[lane_index()] = DEPART;
      this_wave().values[lane_index()] = u64(owner);
      break;
  }
  if (!kept) release_to_stack(thread, size_class_of(tag));
}

}  // namespace ht::scheduler
