// How a thread starts a loop of grids. `grid_loop.h` runs it.

namespace ht::scheduler::fast::grid_loop {

HT_INLINE u32 divide_up(u32 n, u32 unit) { return (n + unit - 1) / unit; }

}  // namespace ht::scheduler::fast::grid_loop

namespace ht::intrinsic {

HT_INLINE bool suits_grid_loop(u64 address) {
  using namespace scheduler;
  using namespace fast::grid_loop;
  if constexpr (!fast::is_on(fast::GRID_LOOP)) return false;
  const GridLoop* loop = (GridLoop*)address;
  HT_ROLLED for (u32 i = 0; i < loop->grid_count; i++) {
    const Shape shape = shape_of(loop->grids[i].entry);
    // A lane that pauses can note only so many indices as left.
    if (shape.frames && loop->grids[i].count > LANES << (32 - UNSTARTED_SHIFT)) return false;
    if (shape.frames == OWN_FRAMES || shape.argument_bytes > sizeof(Grid::arguments)) return false;
  }
  return true;
}

// As `create_job`.
HT_INLINE u64 create_grid_loop(Lane& lane, u64 address, u64 rounds) {
  using namespace scheduler;
  using namespace fast::grid_loop;
  GridLoop* loop = (GridLoop*)address;
  Job* job = (Job*)allocate_child(lane, job_class({}));
  if (!job) return 0;
  // The fewest waves that need no more turns than nearly all would.
  const u32 count = loop->largest_count, waves = this_wave().waves;
  loop->wanted = divide_up(count, LANES * divide_up(count, LANES * (waves - waves / 8)));
  loop->rounds = rounds;
  loop->rounds_run = loop->grids_run = loop->joined = loop->workers = 0;
  HT_ROLLED for (u32 i = 0; i < BARRIER_COPIES * BARRIER_SHARDS; i++)
    loop->barrier[i / BARRIER_SHARDS][i % BARRIER_SHARDS] = {};
  prepare_job(job, loop->grids[0].entry, {}, count, 1, (u8*)loop);
  job->plan.fast_path = fast::GRID_LOOP;
  HT_ROLLED for (u32 i = 0; i < loop->grid_count; i++) {
    const Shape shape = shape_of(loop->grids[i].entry);
    if (shape.frames) job->plan.frames = SPARE_FRAMES, job->plan.thread_class = greatest<u32>(job->plan.thread_class, shape.thread_class);
  }
  // This sets how many waves are invited.
  job->plan.claim = loop->wanted == 1 ? count : greatest(count / (loop->wanted + HOST_WATCHERS), 1u);
  return pack_new_thread(job, HAS_TAG, 0);
}

HT_INLINE u64 rounds_run(u64 loop) { return ((scheduler::fast::grid_loop::GridLoop*)loop)->rounds_run; }
HT_INLINE u32 grids_run(u64 loop) { return ((scheduler::fast::grid_loop::GridLoop*)loop)->grids_run; }

}  // namespace ht::intrinsic
