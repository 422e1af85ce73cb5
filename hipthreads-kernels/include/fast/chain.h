// Fast path: a chain of short threads from the host, each the only one to wait for the one before.
//
// One lane runs a wave's worth of links in a row, which needs no fence between them, and then all
// lanes report them at once. The links share one body, which cannot block.

namespace ht::scheduler::fast::chain {

// In rough ticks: after how long it starts no further link.
constexpr u32 PATIENCE = LONG_STEP / 4;

// Marks the gate of a thread that could be a link.
HT_INLINE u32 link_tag(u32 entry) { return entry << 16 | 2; }

HT_INLINE void note_release(const Gate* gate, Thread* thread) {
  if (gate->tag) this_wave().fast.chain.released = thread;
}

HT_INLINE u64 name_of(Node* node) { return u64(node) | u64(node->generation) << GENERATION_SHIFT; }

// Takes the edge of the link that follows a node, if that is all that waits for it.
HT_INLINE Edge* take_link(Node* node, u32 tag, Thread*& thread, Node*& next) {
  const u64 dependents = exchange(&node->dependents, 0, ACQUIRE);
  if (!dependents || dependents % 2) return nullptr;
  Edge* edge = (Edge*)dependents;
  // A GPU loads the gate together with its first edge, in the hope that this is one.
  const Gate* gate = (Gate*)edge - 1;
  const Gate seen = ON_GPU ? *gate : Gate{};
  if (!(edge->word | peek_next(edge)) && (ON_GPU ? seen.tag : gate->tag) == tag) {
    thread = (Thread*)(ON_GPU ? seen.subject : gate->subject);
    next = ON_GPU ? seen.node : gate->node;
    return edge;
  }
  if (!compare_swap(&node->dependents, 0, dependents, RELEASE)) return nullptr;
  for (Edge* rest; edge; edge = rest) {
    rest = next_of(edge);
    attach(edge, name_of(node));
  }
  return nullptr;
}

// Runs the chain that starts with the wave's only item, and false if that is no link.
HT_NOINLINE bool run() {
  Wave& wave = this_wave();
  const u32 entry = entry_of(wave.tags[0]);
  const u32 count = once([&]() -> u64 {
    Thread* thread = wave.fast.chain.released;
    wave.fast.chain.released = nullptr;
    if (deque_item(wave.top - 1) != thread) return 0;
    const Thread header = header_of(thread);
    if (kind_of(header.tag) != THREAD || role_of(header.tag) != ROOT) return 0;
    if (entry_of(header.tag) != entry || header.word) return 0;
    if (shape_of(entry).frames == OWN_FRAMES) return 0;
    wave.top--;
    Node* node = (Node*)header.owner;
    HT_ROLLED for (u32 link = 0;;) {
      wave.items[link++] = thread;
      Edge* edge = link < LANES ? take_link(node, link_tag(entry), thread, node) : nullptr;
      if (!edge) return link;
      wave.values[link] = u64(edge);
    }
  });
  if (!count) return false;
  if (wave.group) keep_count_of(nullptr);

  PerLane<Edge*> edges;
  HT_FIRST_LANES(link, count) {
    edges[link] = (Edge*)wave.values[link];
    prefetch_near(frame_of((Thread*)wave.items[link]));
    read_header(link);
  }
  const u64 began = trace_begin();
  const u32 ran = once([&]() -> u64 {
    const u32 start = rough_ticks();
    u32 link = 0;
    u64 error = 0;
    HT_ROLLED for (; link < count && error != SUSPENDED && (!link || rough_ticks() - start < PATIENCE); link++) {
      Thread* thread = (Thread*)wave.items[link];
      const Turn turn = {thread, frame_of(thread), (u8*)wave.outputs[link]};
      if (!error) error = dispatch<NON_BLOCKING>(entry, turn);
      wave.outputs[link] = error;
    }
    tally(STEPS, link);
    tally(LANES_USED, link);
    return link;
  });
  trace_end(began, 1);

  // Links for which there was no time wait again.
  HT_FIRST_LANES(link, count) {
    if (link >= ran)
      attach(edges[link], name_of((Node*)wave.owners[link - 1]));
    else if (link)
      release(gate_of(edges[link]), gate_class(1));
  }
  HT_FIRST_LANES(link, ran) {
    Thread* const thread = (Thread*)wave.items[link];
    if (wave.outputs[link] != SUSPENDED)
      finish(thread, wave.outputs[link]);
    else
      thread->word = STARTED | PAUSED, overflow(thread);
  }
  return true;
}

HT_INLINE bool try_run() {
  const Wave& wave = this_wave();
  return wave.fast.chain.released && deque_depth() == 1 && !fifo_length() && !wave.job && !wave.has_long_steps && !wave.is_mixed && run();
}

}  // namespace ht::scheduler::fast::chain
