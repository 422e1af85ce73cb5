// The record of a loop of grids, and how a thread starts one. `grid_loop.h` runs it.

namespace ht::scheduler::fast::grid_loop {

// The barrier is a table of counters, so that no address is busy. A wave adds to every copy of its
// own shard, and sums the shards of its own copy. Odd and even barriers have a word each.
constexpr u32 BARRIER_SHARDS = 8, BARRIER_COPIES = 8;
constexpr u64 ENDS_LOOP = 1ull << 32;

// These two are mirrored in the runtime's `execution/grid_loop.rs`.
struct Grid {
  u64 entry, count, columns, rows;
  u64 arguments[16];
};

struct alignas(128) BarrierCounter {
  u64 words[2];
};

struct GridLoop {
  // By the host.
  u64 grid_count, largest_count;
  const Grid* grids;
  // How many rounds it may run, and afterwards how many it did.
  u64 rounds, rounds_run;
  u32 wanted;
  alignas(128) u64 joined;  // with CLOSED once no more may
  alignas(128) u32 workers;      // 1 more than its size, once that is known
  BarrierCounter barrier[BARRIER_COPIES][BARRIER_SHARDS];
};
static_assert(sizeof(Grid) == 160 && sizeof(GridLoop) == 67 * 128);
static_assert(sizeof(Job) + sizeof(Grid::arguments) <= sizeof(Wave::owners));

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
    if (shape.blocks || shape.argument_bytes > sizeof(Grid::arguments)) return false;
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
  loop->rounds_run = loop->joined = loop->workers = 0;
  HT_ROLLED for (u32 i = 0; i < BARRIER_COPIES * BARRIER_SHARDS; i++)
    loop->barrier[i / BARRIER_SHARDS][i % BARRIER_SHARDS] = {};
  prepare_job(job, loop->grids[0].entry, {}, count, 1, (u8*)loop);
  job->fast_path = fast::GRID_LOOP;
  // This sets how many waves are invited.
  job->claim = loop->wanted == 1 ? count : greatest(count / (loop->wanted + HOST_WATCHERS), 1u);
  return pack_new_thread(job, IS_MADE_JOB, 0);
}

HT_INLINE u64 rounds_run(u64 loop) { return ((scheduler::fast::grid_loop::GridLoop*)loop)->rounds_run; }

}  // namespace ht::intrinsic
