// What the interpreter of senders calls. It knows thread bodies only by their entry.

namespace ht::scheduler {

// The host aligns and pads arguments to 16 bytes.
HT_INLINE void copy_arguments(void* to, u64 from, u32 bytes) {
  struct alignas(16) Words {
    u64 low, high;
  };
  HT_ROLLED for (u32 i = 0; 16 * i < bytes; i++) ((Words*)to)[i] = ((const Words*)from)[i];
}

// An index that has not suspended runs in a claim, so its wave has a copy.
HT_INLINE const Plan& plan_of(const Lane& lane) {
  return lane.frames == OWN_FRAMES || (lane.frames == SPARE_FRAMES && lane.job != this_wave().job) ? lane.job->plan : this_wave().plan;
}

template <class T> HT_INLINE void move_as(u64 to, u64 from) { *(volatile T*)to = *(const volatile T*)from; }

}  // namespace ht::scheduler

namespace ht::intrinsic {

// ---- As `create_thread` and `create_job` ----

HT_INLINE u64 create_erased_thread(Lane& lane, u32 entry, u64 arguments) {
  using namespace scheduler;
  const Shape shape = shape_of(entry);
  Thread* thread = (Thread*)allocate_child(lane, shape.thread_class);
  if (!thread) return 0;
  copy_arguments(frame_of(thread), arguments, shape.argument_bytes);
  return pack_new_thread(thread, shape.thread_class, entry);
}

HT_INLINE u64 create_erased_job(Lane& lane, u32 entry, u64 arguments, u64 count, u32 width, u64 results, u64 columns,
                                u64 rows) {
  using namespace scheduler;
  const Shape shape = shape_of(entry);
  Job* job = allocate_job(lane, job_class(shape));
  if (!job) return 0;
  copy_arguments(arguments_of(job), arguments, shape.argument_bytes);
  prepare_job(job, entry, shape, count, width, (u8*)results);
  job->plan.columns = columns;
  job->plan.rows = rows;
  return pack_new_thread(job, HAS_TAG, 0);
}

HT_INLINE u64 grid_columns(Lane& lane) { return lane.job ? scheduler::plan_of(lane).columns : 0; }
HT_INLINE u64 grid_rows(Lane& lane) { return lane.job ? scheduler::plan_of(lane).rows : 0; }

// ---- Signals ----

// A gate whose flag is raised when a node completes, or 0 if there is no memory.
HT_INLINE u64 open_watch(Lane&, u64 node) {
  using namespace scheduler;
  Gate* gate = (Gate*)allocate(gate_class(1));
  if (!gate) return 0;
  *gate = {0, WATCH, 1, 2, nullptr, 0, 0, 0};
  attach_edge(gate, 0, node);
  return u64(gate);
}

HT_INLINE u32* watch_flag(u64 watch) { return &((scheduler::Gate*)watch)->decided; }

// Returns the node's error, if the flag was seen raised.
HT_INLINE u64 close_watch(u64 watch) {
  using namespace scheduler;
  Gate* gate = (Gate*)watch;
  const u64 error = load(&gate->error);
  store(&gate->decided, 1);
  leave_watch(gate);
  return error;
}

HT_INLINE void stop_node(u64 node, u64 generation) {
  using namespace scheduler;
  store(&node_of(node)->stopped_generation, u32(generation), RELEASE);
  announce_stop(source_at(node_of(node), A_NODE));
}

// ---- Words that strands and the host share ----

HT_INLINE bool claim_word(u64* word, u64 value) { return !scheduler::compare_swap(word, 0, value); }
HT_INLINE bool read_flag(const u32* flag) { return scheduler::load(flag, scheduler::ACQUIRE); }

HT_INLINE void raise_flag(u32* flag) {
  scheduler::store(flag, 1, scheduler::RELEASE);
  scheduler::wake_everyone(flag);
}

HT_INLINE void publish_to_host(u64 flag) {
  scheduler::host_fence();
  scheduler::host_store((u64*)flag, 1);
  scheduler::host_fence();
}

// A message is committed after a fence, so the host then has the question's value too.
HT_INLINE void ask_host(u64 key, u64 number) { scheduler::send_notice(key, number); }

HT_INLINE u64 read_from_host(u64 word) {
  const u64 value = scheduler::host_poll((const u64*)word);
  scheduler::acquire_polled();
  return value;
}

// ---- Memory. Either side may be the host's, so no access is cached ----

HT_INLINE void move_unit(u64 to, u64 from, u64 bytes) {
  using namespace scheduler;
  if (bytes == 8) return move_as<u64>(to, from);
  if (bytes == 4) return move_as<u32>(to, from);
  if (bytes == 2) return move_as<u16>(to, from);
  move_as<u8>(to, from);
}

HT_INLINE void move_bytes(u64 to, u64 from, u64 bytes) {
  const u64 sizes = to | from | bytes | 8, unit = sizes & -sizes;
  HT_ROLLED for (u64 done = 0; done < bytes; done += unit) move_unit(to + done, from + done, unit);
  scheduler::compiler_barrier();
}

HT_INLINE void prefetch_line(u64 address) { scheduler::prefetch((const void*)address); }

}  // namespace ht::intrinsic
