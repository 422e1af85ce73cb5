// Which fast paths are on, and what each keeps for a wave.
//
// A fast path only saves time: every program means the same without it. It may use the core, and
// knows no other fast path. The core reaches it only through `core/hooks.h`.

#if !defined(HT_FAST_PATHS_OFF)
#define HT_FAST_PATHS_OFF 0
#endif

namespace ht::scheduler::fast {

enum Path : u32 {
  BASE_CASE = 1,
  CHAIN = 2,
  COLLECTIVES = 4,
  COMBINING = 8,
  GRID_LOOP = 16,
  LOCK_LINE = 32,
  LONE_THREAD = 64,
  RECURSION = 128,
  SHORT_GRID = 256,
  SPINNING = 512,
};
HT_INLINE constexpr bool is_on(Path path) { return !((HT_FAST_PATHS_OFF) & path); }

struct ChainState {
  Thread* released;  // the link that the wave made runnable last
};

// The only part of a wave's state that other waves of its block use.
struct GridLoopState {
  u64 loop;      // the loop that the wave works on
  u64 arrivals;  // at barriers, of all the block's waves in that loop; kept by the first of them
  Job* rest;     // a block for the job of the lanes that pause, if any may
  u64 passed;    // twice the number of the last barrier that was passed, plus 1 if the loop is over
};

struct LockLineState {
  Waiter* next;  // it has been handed a lock, and is in no queue
};

struct LoneThreadState {
  Thread header;
  Thread* thread;  // that, or a copy in a block
  u64 frame[COMMAND_WORDS / 2];
  Cell* cell;
  u32 generation;
};

struct SpinningState {
  u32 wary_until;  // a step
};

// It starts as zeros in each launch.
struct State {
  ChainState chain;
  GridLoopState grid_loop;
  LockLineState lock_line;
  LoneThreadState lone_thread;
  SpinningState spinning;
};

}  // namespace ht::scheduler::fast
