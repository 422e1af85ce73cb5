// Priorities. A wave runs one at a time, and its queues hold the items of that one. What it has of each
// other lies on a *shelf*. So a step never asks whose turn it is, and a program with one priority pays little.

namespace ht::scheduler {

HT_INLINE void set_priority(Thread* thread, u32 tag, u32 priority) {
  thread->tag = with_priority(tag, priority);
  if (priority == NORMAL_PRIORITY || this_wave().has_priorities) return;
  this_wave().has_priorities = true;
  store(&root().has_priorities, 1);
}

HT_INLINE bool has_queued() { return deque_depth() || fifo_length(); }

// Whether the wave has a job of the priority that it is running.
HT_INLINE bool has_job() { return this_wave().job && this_wave().job_priority == this_wave().priority; }

HT_INLINE bool has_work_of(u32 priority) {
  const Wave& wave = this_wave();
  return (priority == wave.priority ? has_queued() : wave.is_shelved[shelf_number(priority)]) ||
         (wave.job && wave.job_priority == priority);
}

HT_INLINE bool outranks_work(u32 priority) {
  const Wave& wave = this_wave();
  return outranks(priority, wave.priority) && (!wave.job || outranks(priority, wave.job_priority));
}

HT_INLINE bool has_other_work() {
  const Wave& wave = this_wave();
  return wave.is_shelved[0] || wave.is_shelved[1] || wave.is_shelved[2] || (wave.job && !has_job());
}

HT_INLINE void clear_shelves() {
  HT_ROLLED for (u32 number = 0; number < PRIORITIES; number++) {
    Shelf& shelf = this_wave().memory->shelves[number];
    HT_EACH_LANE(column) shelf.fifo.last[column] = 0;
    HT_ONE_LANE shelf.fifo_front = shelf.fifo_back = shelf.depth = shelf.steps = shelf.may_bury = shelf.paused_on_top = 0;
  }
}

// Shelves the wave's queues, and takes down those of another priority. Each has its own place in the policy's cycle.
HT_NOINLINE void switch_to(u32 priority) {
  Wave& wave = this_wave();
  if (priority != wave.priority) {
    if (wave.has_offered) take_offered(wave.index);
    Shelf &up = wave.memory->shelves[shelf_number(wave.priority)], &down = wave.memory->shelves[shelf_number(priority)];
    HT_EACH_LANE(column) {
      Item* top = nullptr;
      HT_ROLLED for (u32 slot = column; slot < deque_depth(); slot += LANES) {
        Item* const item = deque_item(wave.bottom + slot);
        item->link = top;
        top = item;
      }
      up.deque[column] = top;
      up.fifo.first[column] = fifo_ends().first[column], up.fifo.last[column] = fifo_ends().last[column];
      fifo_ends().first[column] = down.fifo.first[column], fifo_ends().last[column] = down.fifo.last[column];
    }
    // Slots that share a place among the recent ones are written by one lane.
    HT_EACH_LANE(column) {
      Item* item = down.deque[column];
      HT_ROLLED for (u32 rows = (down.depth + LANES - 1 - column) / LANES; rows--; item = item->link)
        put_in_deque(wave.bottom + rows * LANES + column, item);
    }
    HT_ONE_LANE {
      wave.is_shelved[shelf_number(wave.priority)] = has_queued();
      wave.is_shelved[shelf_number(wave.priority = priority)] = false;
      up.depth = deque_depth(), wave.top = wave.bottom + down.depth;
      up.fifo_front = wave.fifo_front, wave.fifo_front = down.fifo_front;
      up.fifo_back = wave.fifo_back, wave.fifo_back = down.fifo_back;
      up.steps = wave.steps, wave.steps = down.steps;
      up.may_bury = wave.may_bury, wave.may_bury = down.may_bury;
      up.paused_on_top = wave.paused_on_top, wave.paused_on_top = down.paused_on_top;
    }
  }
  HT_ONE_LANE wave.is_mixed = has_other_work();
}

}  // namespace ht::scheduler
