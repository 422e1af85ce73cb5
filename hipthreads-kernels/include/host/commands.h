// The ring of commands from the host.
//
// One wave at a time polls. It reads the next slot together with the ring's
// tail, so a lone command costs one trip across the bus. The top bit of every word says on which
// lap it was written, and the first word holds the bits that this displaced.

namespace ht::scheduler {

struct Command {
  const u64* words;
  HT_INLINE u64 operator[](u32 field) const {
    return words[field] << 1 >> 1 | (field ? words[HEAD] >> (DISPLACED_SHIFT + field) << 63 : 0);
  }
};

HT_INLINE u32 command_kind(u64 head) { return head & 0xff; }
HT_INLINE u32 command_count(u64 head) { return head >> HEAD_COUNT_SHIFT & 0xff; }
HT_INLINE u32 command_entry(u64 head) { return head >> HEAD_ENTRY_SHIFT & 0xffff; }

HT_INLINE u64 lap_bit(u64 position) { return ~(position / COMMAND_SLOTS) & 1; }

HT_NOINLINE void* allocate_for_host(u32 size_class, u64& error) {
  void* const block = allocate_from_host_pool(size_class);
  if (!block) error = root().out_of_memory;
  return block;
}

HT_INLINE void open_gate(Gate* gate, Command command, u32 sources, Node* node) {
  *gate = {0, u32(command[AMOUNT]), sources, sources, node, command[AFTER], 0, 0};
  HT_ROLLED for (u32 i = 0; i < sources; i++) attach_edge(gate, i, command[PAYLOAD + i]);
}

HT_INLINE u64 spawn_for_host(Command command, Node* node) {
  const u64 head = command[HEAD];
  const u32 entry = command_entry(head);
  const Shape shape = shape_of(entry);
  const u32 size_class = head & IS_JOB ? job_class(shape) : shape.thread_class;
  u64 error = 0;
  Thread* thread = (Thread*)allocate_for_host(size_class, error);
  if (!thread) return error;

  u64* arguments = head & IS_JOB ? (u64*)arguments_of((Job*)thread) : frame_of<u64>(thread);
  const u32 words = (shape.argument_bytes + 7) / 8;
  const u64* elsewhere = words > COMMAND_WORDS - PAYLOAD ? (const u64*)command[PAYLOAD] : nullptr;
  HT_ROLLED for (u32 i = 0; i < words; i++) arguments[i] = elsewhere ? host_load(elsewhere + i) : command[PAYLOAD + i];

  u64 output = command[OUTPUT];
  u32 tag = make_tag(THREAD, ROOT, size_class, entry);
  if (head & IS_JOB) {
    u8* const results = head & COLLECTS ? (u8*)output : nullptr;
    prepare_job((Job*)thread, entry, shape, command[AMOUNT], command_count(head), results);
    tag = thread->tag | make_tag(THREAD, ROOT);
  }
  set_priority(thread, tag, priority_of(head));
  thread->word = 0;
  thread->owner = node;
  thread->output = output ? output : u64(frame_of(thread));
  store(&node->scope, command[SCOPE]);
  tally(SPAWNS);

  if (command[AFTER]) {
    if (Gate* gate = (Gate*)allocate_for_host(gate_class(1), error)) {
      *gate = {hook::tag_for_gate(entry, head & IS_JOB, shape.frames == OWN_FRAMES), START, 1, 1, node, u64(thread), 0, 0};
      attach_edge(gate, 0, command[AFTER]);
      return 0;
    }
    mark_failed(thread, error);
  }
  if (head & IS_JOB) open_job((Job*)thread);
  schedule(thread);
  return 0;
}

template <class T> HT_INLINE u64 access_as(u64 at, u32 access, u64 operand) {
  if (access == WRITE_ATOMIC) return store((T*)at, T(operand), SEQUENTIAL), 0;
  return load((T*)at, SEQUENTIAL);
}

HT_NOINLINE void access_for_host(Node* node, u32 access, u32 bytes, u64 at, u64 operand) {
  const u64 value = access == SET_BITS ? fetch_or((u64*)at, operand, SEQUENTIAL)
                    : bytes == 1       ? access_as<u8>(at, access, operand)
                    : bytes == 2       ? access_as<u16>(at, access, operand)
                    : bytes == 4       ? access_as<u32>(at, access, operand)
                                       : access_as<u64>(at, access, operand);
  complete(node, node->cell, node->generation, 0, value, false);
}

// A doorbell is a `Bell` of `sync/raw/bell.rs`, and then whether a ring has been asked for.
HT_INLINE void ring(u32* doorbell) {
  store(doorbell + 1, 0);
  if (wake_bucket(doorbell, 0, 1)) return;
  fetch_add(doorbell, 1, RELEASE);
  wake_bucket(doorbell, 0, 1);
}

// To a `Mailbox` of `library/formatting.rs`.
HT_INLINE void deliver_reply(u32* is_ready, u64 reply) {
  store((u64*)is_ready + 1, reply);
  store(is_ready, 1, RELEASE);
  wake_bucket(is_ready, 0, 1);
}

HT_INLINE void watch_tickets(u64* tickets, u64 next) {
  if ((fetch_or(tickets, TICKETS_WATCHED) & ~TICKETS_WATCHED) != next) send_notice(ASKED_NOTICE, u64(tickets));
}

HT_NOINLINE void execute(Command command, u64 position) {
  const u32 kind = command_kind(command[HEAD]), generation = command[GENERATION];
  Node* node = node_of(command[NODE]);
  HT_CHECK(kind <= REPLY && (kind >= RING || (node && generation)));
  if (kind <= CLOSE) {
    node->cell = (Cell*)command[CELL];
    node->generation = generation;
  }
  u64 error = 0;
  if (HT_LIKELY(kind == SPAWN)) {
    error = spawn_for_host(command, node);
  } else if (kind == OPEN_GATE || kind == NOTIFY) {
    const u32 sources = command_count(command[HEAD]);
    if (Gate* gate = (Gate*)allocate_for_host(gate_class(sources), error))
      open_gate(gate, command, sources, node);
  } else if (kind == SET) {
    error = command[AMOUNT];
  } else if (kind == ACCESS) {
    access_for_host(node, command[AMOUNT], command_count(command[HEAD]), command[PAYLOAD], command[PAYLOAD + 1]);
  } else if (kind == RING) {
    ring((u32*)command[PAYLOAD]);
  } else if (kind == REPLY) {
    deliver_reply((u32*)command[PAYLOAD], command[PAYLOAD + 1]);
  } else if (kind == NOTIFY_TICKET) {
    watch_tickets((u64*)command[PAYLOAD], command[PAYLOAD + 1]);
  } else if (kind == DRAINED) {
    fetch_add(&root().output_drains, 1, RELEASE);
    wake_bucket(&root().output_drains, 0, ~0u);
  } else if (kind == CLOSE) {
    adjust_group(&node->group, CLOSED);
  } else if (kind == PRUNE) {
    prune(command[NODE]);
  } else {
    store(kind == STOP_SCOPE ? &node->group.stop_requested : &node->stopped_generation, generation, RELEASE);
    announce_stop(source_at(node, kind == STOP_SCOPE ? A_GROUP : A_NODE));
  }
  if (error && kind == NOTIFY)
    send_notice(ASKED_NOTICE, command[AFTER]);
  else if (error || kind == SET)
    complete_later(node, error);
  // Every access to the slot and to the nodes that it names has completed.
  host_store_after_reads(this_wave().host->consumed + position % COMMAND_SLOTS, position + 1);
}

// Tells every wave to put its work away and leave.
HT_NOINLINE void close_kernel() {
  HT_ONE_LANE {
    if (!exchange(&root().closing, 1)) host_store(&this_wave().host->leaving, LEAVING);
    host_fence();
  }
}

constexpr u64 NOT_POLLING = ~0ull;

// The position of the next command, or NOT_POLLING if another wave is polling.
HT_INLINE u64 start_polling() {
  return once([&]() -> u64 {
    if (load(&root().command_cursor) % 2) return NOT_POLLING;
    const u64 cursor = fetch_or(&root().command_cursor, 1);
    return cursor % 2 ? NOT_POLLING : cursor / 2;
  });
}

HT_INLINE void stop_polling(u64 position) { HT_ONE_LANE store(&root().command_cursor, position * 2); }

// Looks for commands once. If there are any, stops polling, executes them and returns true.
HT_NOINLINE bool poll_host(u64 position) {
  Wave& wave = this_wave();
  HostPage* host = this_wave().host;
  static_assert(HT_OFFSET_OF(HostPage, drain) == HT_OFFSET_OF(HostPage, command_tail) + 8);
  const u64 written = ballot(COMMAND_WORDS + 2, [&](u32 lane) -> bool {
    const u64* at = lane < COMMAND_WORDS ? host->commands[position % COMMAND_SLOTS] + lane
                                         : &host->command_tail + (lane - COMMAND_WORDS);
    wave.values[lane] = host_poll(at);
    return lane < COMMAND_WORDS && wave.values[lane] >> 63 == lap_bit(position);
  });
  const i64 waiting = wave.values[COMMAND_WORDS] - position;
  if (wave.values[COMMAND_WORDS + 1]) close_kernel();
  // A lone command that was read half written is read whole by the next poll.
  const u32 count = waiting > 1 ? least<u64>(waiting, LANES) : written == (1 << COMMAND_WORDS) - 1;
  if (!count) return false;
  stop_polling(position + count);
  acquire_polled();
  HT_ONE_LANE store(&root().last_command_time, now());
  if (count == 1 && hook::take_command(position)) return true;

  if (count > 1) {
    HT_EACH_LANE(lane) {
      u64 words[COMMAND_WORDS];
      const u64* ring = host->commands[0];
      for (u32 i = 0; i < COMMAND_WORDS; i++) {
        const u32 word = i * LANES + lane;
        const u32 at = (position * COMMAND_WORDS + word) % (COMMAND_SLOTS * COMMAND_WORDS);
        words[i] = word < count * COMMAND_WORDS ? host_load(ring + at) : 0;
      }
      for (u32 i = 0; i < COMMAND_WORDS; i++) wave.memory->commands[i * LANES + lane] = words[i];
    }
  }
  HT_FIRST_LANES(lane, count) {
    execute({count > 1 ? wave.memory->commands + lane * COMMAND_WORDS : wave.values}, position + lane);
  }
  HT_ONE_LANE wave.has_long_steps = 1;
  return true;
}

}  // namespace ht::scheduler
