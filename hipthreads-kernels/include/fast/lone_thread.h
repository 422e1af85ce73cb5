// Fast path: a thread from the host that comes alone and cannot block runs as soon as it is read, from
// the wave's own memory. It passes through no queue, and needs a block only if it may pause.

namespace ht::scheduler::fast::lone_thread {

// Takes the command in `values`, if it is fit for this.
HT_INLINE bool take() {
  Wave& wave = this_wave();
  LoneThreadState& lone = wave.fast.lone_thread;
  const Command command = {wave.values};
  const u32 entry = command_entry(command[HEAD]);
  if (u32(command[HEAD]) != SPAWN || command[AFTER] || command[OUTPUT]) return false;
  const Shape shape = shape_of(entry);
  if (shape.frames == OWN_FRAMES || shape.argument_bytes > sizeof lone.frame) return false;
  Thread* const thread = shape.frames ? (Thread*)once([&]() -> u64 { return u64(allocate(shape.thread_class)); }) : &lone.header;
  if (!thread) return false;
  HT_FIRST_LANES(word, COMMAND_WORDS - PAYLOAD) lone.frame[word] = command[PAYLOAD + word];
  HT_ONE_LANE {
    Node* node = node_of(command[NODE]);
    lone.header = {{make_tag(THREAD, ROOT, shape.thread_class, entry), 0, nullptr}, node, u64(frame_of(thread))};
    if (shape.frames) *thread = lone.header;
    lone.thread = thread;
    lone.cell = (Cell*)command[CELL];
    node->generation = lone.generation = command[GENERATION];
    store(&node->scope, command[SCOPE]);
    wave.stepped_at = rough_ticks();
    tally(SPAWNS);
  }
  return true;
}

HT_INLINE void report(u64 error) {
  LoneThreadState& lone = this_wave().fast.lone_thread;
  HT_ONE_LANE {
    Edge* edge = complete((Node*)lone.header.owner, lone.cell, lone.generation, error, lone.frame[0], false);
    if (lone.thread != &lone.header) release_to_stack(lone.thread, size_class_of(lone.header.tag));
    if (edge) fire(edge);
  }
}

// It goes on as any thread from the host does.
HT_NOINLINE void give_up() {
  LoneThreadState& lone = this_wave().fast.lone_thread;
  HT_ONE_LANE {
    ((Node*)lone.header.owner)->cell = lone.cell;
    this_wave().items[0] = lone.thread;
  }
  queue_paused(1);
}

HT_INLINE bool try_run(u64 position) {
  if (!take()) return false;
  Wave& wave = this_wave();
  LoneThreadState& lone = wave.fast.lone_thread;
  if (wave.group) keep_count_of(nullptr);
  begin_running(1, COMMAND);
  const u64 began = trace_begin();
  PerLane<u64> errors;
  HT_FIRST_LANES(lane, 1) {
    wave.tags[lane] = lone.header.tag;
    const Turn turn = {lone.thread, lone.frame, (u8*)lone.frame};
    errors[lane] = dispatch<NON_BLOCKING>(entry_of(lone.header.tag), turn);
  }
  trace_end(began, 1);
  ballot(1, [&](u32 lane) -> bool { return errors[lane] == SUSPENDED; }) ? give_up() : report(errors[0]);
  HT_ONE_LANE {
    wave.running = 0;
    host_store_after_reads(wave.host->consumed + position % COMMAND_SLOTS, position + 1);
  }
  return true;
}

}  // namespace ht::scheduler::fast::lone_thread
