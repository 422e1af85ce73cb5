// The record of a loop of grids, and how a thread starts one. `grid_loop.h` runs it.

namespace ht::scheduler::fast::grid_loop {

// The barrier is a table of counters, so that no address is busy. A wave adds to every copy of its
// own shard, and sums the shards of its own copy. Odd and even barriers have a word each.
constexpr u32 BARRIER_SHARDS = 8, BARRIER_COPIES = 8;
constexpr u64 ENDS_SHIFT = 1ull << 32;

// These two are mirrored in the runtime's `execution/grid_loop.rs`.
struct Grid {
  u64 entry, count, columns, rows;
  u64 arguments[16];
};

struct Shift {
  // By the host.
  u64 grid_count, largest_count;
  const Grid* grids;
  // How many rounds it may run, and afterwards how many it did.
  u64 rounds, rounds_run;
  u32 wanted;
  alignas(128) u64 enlisted;  // with CLOSED once no more may
  alignas(128) u32 crew;      // 1 more than its size, once that is known
  struct alignas(128) {
    u64 words[2];
  } barrier[BARRIER_COPIES][BARRIER_SHARDS];
};
static_assert(sizeof(Grid) == 160 && sizeof(Shift) == 67 * 128);
static_assert(sizeof(Job) + sizeof(Grid::arguments) <= sizeof(Wave::owners));

HT_INLINE u32 divide_up(u32 n, u32 unit) { return (n + unit - 1) / unit; }

}  // namespace ht::scheduler::fast::grid_loop

namespace ht::intrinsic {

HT_INLINE bool suits_grid_loop(u64 address) {
  using namespace scheduler;
  using namespace fast::grid_loop;
  if constexpr (!fast::is_on(fast::GRID_LOOP)) return false;
  const Shift* shift = (Shift*)address;
  HT_ROLLED for (u32 i = 0; i < shift->grid_count; i++) {
    const Shape shape = shape_of(shift->grids[i].entry);
    if (shape.blocks || shape.argument_bytes > sizeof(Grid::arguments)) return false;
  }
  return true;
}

// As `create_job`.
HT_INLINE u64 create_grid_loop(Lane& lane, u64 address, u64 rounds) {
  using namespace scheduler;
  using namespace fast::grid_loop;
  Shift* shift = (Shift*)address;
  Job* job = (Job*)allocate_child(lane, job_class({}));
  if (!job) return 0;
  // The fewest waves that need no more turns than nearly all would.
  const u32 count = shift->largest_count, waves = this_wave().waves;
  shift->wanted = divide_up(count, LANES * divide_up(count, LANES * (waves - waves / 8)));
  shift->rounds = rounds;
  shift->rounds_run = shift->enlisted = shift->crew = 0;
  HT_ROLLED for (u32 i = 0; i < BARRIER_COPIES * BARRIER_SHARDS; i++)
    shift->barrier[i / BARRIER_SHARDS][i % BARRIER_SHARDS] = {};
  prepare_job(job, shift->grids[0].entry, {}, count, 1, (u8*)shift);
  job->fast_path = fast::GRID_LOOP;
  // This sets how many waves are invited.
  job->claim = shift->wanted == 1 ? count : greatest(count / (shift->wanted + WATCHERS), 1u);
  return made(job, IS_MADE_JOB, 0);
}

HT_INLINE u64 rounds_run(u64 shift) { return ((scheduler::fast::grid_loop::Shift*)shift)->rounds_run; }

}  // namespace ht::intrinsic
