// Completion of what the host started, and the gates that wait for it.
//
// Commands are executed in any order, so an edge may be attached to a node before the command
// that starts the node has been read.

namespace ht::scheduler {

// Ties a gate to one of its sources.
struct Edge : Item {
  u64 next;
  u64 error;
};

// An edge joins its node's list with an exchange, as thousands may come at once and all but one would fail a
// compare-and-swap. So for a moment it is in the list, and has this in `next`.
constexpr u64 UNLINKED = 1;
HT_INLINE u64 peek_next(const Edge* edge) { return ON_GPU ? peek(&edge->next) : load(&edge->next, BEFORE_WRITES); }
HT_INLINE Edge* next_of(const Edge* edge) {
  u64 next = peek_next(edge);
  for (; HT_UNLIKELY(next == UNLINKED); next = load(&edge->next, BEFORE_WRITES)) spin_pause();
  return (Edge*)next;
}

// Waits for its sources, and then completes a node or acts on a thread. An Edge for each source
// follows, and the gate lives until all of them have arrived.
struct alignas(16) Gate {
  u32 tag;  // even, unlike an item's; for START, from `hook::tag_for_gate`
  u32 mode;
  u32 sources;
  u32 pending;
  Node* node;
  u64 subject;  // for START the Thread; for ANY the name of the root of its tree of gates; for NOTICE its value
  u64 error;
  u32 decided;
};
HT_INLINE u32 gate_class(u32 sources) { return class_for(sizeof(Gate) + sources * sizeof(Edge)); }
HT_INLINE Gate* gate_of(Edge* edge) { return (Gate*)(edge - edge->word) - 1; }

// A node is named by its address, below the low 16 bits of its generation.
constexpr u32 GENERATION_SHIFT = ADDRESS_BITS;
HT_INLINE Node* node_of(u64 name) { return (Node*)(name % (1ull << GENERATION_SHIFT)); }
HT_INLINE u64 completed_mark(u32 generation) { return (generation & 0xffff) << 1 | 1; }

// Tells the host, and returns the edges that waited. The node is the host's again after this.
// `wrote_to_host` says that a result was written across the bus.
HT_NOINLINE Edge* complete(Node* node, Cell* cell, u32 generation, u64 error, u64 value, bool wrote_to_host) {
  const u64 stamp = u64(generation) << CELL_GENERATION_SHIFT | u64(error != 0) << CELL_FAILED_SHIFT;
  const u64 result = error ? error : value;
  node->outcome = error;
  store(&node->group.marks, 0);
  const u64 messages = load(&root().message_tail);
  wrote_to_host ? host_fence() : device_memory_fence();
  host_store(&cell->low, stamp | u32(result));
  host_store(&cell->high, stamp | result >> 32);
  host_store(&cell->messages, stamp | u32(messages));
  const u64 dependents = exchange(&node->dependents, completed_mark(generation), ACQUIRE | AFTER_FENCE);
  HT_CHECK(dependents != completed_mark(generation));
  host_store_after_reads(&cell->released, stamp);
  if (error) host_fence(), host_store(&this_wave().host->has_failures, 1);
  Edge* edge = dependents % 2 ? nullptr : (Edge*)dependents;
  if (edge) edge->error = error;
  return edge;
}

HT_INLINE void complete_later(Node* node, u64 error) {
  if (Edge* edge = complete(node, node->cell, node->generation, error, 0, false)) schedule(edge);
}

// Makes a thread that has not run, or a job that has, end with an error.
HT_INLINE void mark_failed(Thread* thread, u64 error) {
  thread->tag = with_kind(thread->tag, FAILED);
  *frame_of<u64>(thread) = error;
}

HT_DEVICE u32 wake_watcher(const u32* flag);
HT_DEVICE void send_notice(u64 key, u64 value);

// The edge and the watching thread each leave once.
HT_INLINE void leave_watch(Gate* gate) {
  if (fetch_add(&gate->pending, -1, ACQUIRE_RELEASE) == 1) release(gate, gate_class(1));
}

HT_INLINE void arrive(Gate* gate, u64 error) {
  if (gate->mode == START) {
    Thread* thread = (Thread*)gate->subject;
    if (error) mark_failed(thread, error);
    hook::on_gate_passed(gate, thread);
    schedule(thread);
    return release(gate, gate_class(1));
  }
  if (gate->mode == WATCH) {
    store(&gate->error, error);
    store(&gate->decided, 1, RELEASE);
    wake_watcher(&gate->decided);
    return leave_watch(gate);
  }
  if (gate->mode == NOTICE) {
    send_notice(ASKED_NOTICE, gate->subject);
    return release(gate, gate_class(1));
  }
  const u32 sources = gate->sources;
  Node* decides = nullptr;
  if (gate->mode == ANY && !error && !exchange(&gate->decided, 1)) decides = gate->node;
  if (sources > 1 && error) compare_swap(&gate->error, 0, error);
  if (sources == 1 || fetch_add(&gate->pending, -1, ACQUIRE_RELEASE) == 1) {
    if (!decides && !load(&gate->decided)) {
      if (sources > 1) error = load(&gate->error);
      decides = gate->node;
    }
    release(gate, gate_class(sources));
  }
  if (decides) complete_later(decides, error);
}

HT_INLINE void arrive_later(Edge* edge, u64 error) {
  edge->next = 0;
  edge->error = error;
  schedule(edge);
}

// Lets a chain of edges arrive. Walking it is all that one lane must do, so it queues all but the last for other
// lanes. A long chain goes on as an item, so that others get their turn.
HT_NOINLINE void fire(Edge* edge) {
  const u64 error = edge->error;
  u32 queued = 0;
  HT_ROLLED for (Edge* next; (next = next_of(edge)); edge = next) {
    if (++queued == LANES) {
      edge->error = error;
      return schedule(edge);
    }
    arrive_later(edge, error);
  }
  arrive(gate_of(edge), error);
}

HT_NOINLINE void attach(Edge* edge, u64 source) {
  Node* node = node_of(source);
  const u64 completed = completed_mark(source >> GENERATION_SHIFT);
  if (load(&node->dependents, ACQUIRE) == completed) return arrive_later(edge, node->outcome);
  edge->next = UNLINKED;
  const u64 before = exchange(&node->dependents, u64(edge), ACQUIRE_RELEASE);
  store(&edge->next, before % 2 ? 0 : before, AFTER_READS);
  if (before != completed) return;
  // The node has just completed. Its mark goes back, in place of the edges that have come since.
  if (Edge* first = (Edge*)exchange(&node->dependents, completed, ACQUIRE_RELEASE)) {
    first->error = node->outcome;
    schedule(first);
  }
}

HT_INLINE void attach_edge(Gate* gate, u32 index, u64 source) {
  Edge* edge = (Edge*)(gate + 1) + index;
  edge->tag = make_tag(EDGES);
  edge->word = index;
  attach(edge, source);
}

// Whether a gate no longer matters. The node of its root may be in use again: until the root
// completes, it bears the mark of the generation before, which is two less where generations wrap.
HT_INLINE bool is_obsolete(Gate* gate) {
  if (load(&gate->decided)) return true;
  if (gate->mode != ANY) return false;
  const u64 mark = load(&node_of(gate->subject)->dependents);
  return mark % 2 && u16((gate->subject >> GENERATION_SHIFT) - mark / 2 - 1) > 1;
}

// Frees the gates that another source has decided, for a node that may never complete.
HT_INLINE void prune(u64 source) {
  u64* dependents = &node_of(source)->dependents;
  const u64 first = load(dependents);
  if (first % 2 || compare_swap(dependents, first, 0, ACQUIRE) != first) return;
  for (Edge *edge = (Edge*)first, *next; edge; edge = next) {
    next = next_of(edge);
    if (is_obsolete(gate_of(edge)))
      arrive_later(edge, 0);
    else
      attach(edge, source);
  }
}

}  // namespace ht::scheduler
