// A fork-join scheduler that can run nothing but fib: one 16-byte frame a thread, one thread a lane,
// a stack a warp, and batches of work given away through one ring. It shows what the design can reach.

namespace bare {

constexpr u32 POOL = 8192, RING = 1 << 16, RESUMED = ~0u, NONE = ~0u, ALL_LANES = ~0u;

struct __align__(16) Frame {
  u32 n_or_resumed, parent, pending, sum;
};

struct Shared {
  alignas(128) u32 head;
  alignas(128) u32 tail;
  alignas(128) u32 done;
  u32 answer;
};

__global__ void __launch_bounds__(128) fib(u32 n, Frame* frames, u32* stacks, u32* frees, volatile u32* ring, Shared* shared) {
  const u32 lane = threadIdx.x % 32, warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, below = (1u << lane) - 1;
  u32* const stack = stacks + size_t(warp) * POOL;
  u32* const free_list = frees + size_t(warp) * POOL * 2;
  u32 bottom = 0, top = 0, freed = 0, fresh = 0, round = 0;
  if (warp == 0) {
    if (lane == 0) {
      frames[0] = {n, NONE, 0, 0};
      stack[0] = 0;
    }
    top = fresh = 1;
  }
  for (;;) {
    // Take the newest threads, or wait for a batch from another warp.
    __syncwarp();
    u32 id = NONE;
    if (const u32 take = min(top - bottom, 32u)) {
      top -= take;
      if (lane < take) id = stack[(top + lane) % POOL];
    } else {
      const u32 ticket = lane ? 0 : atomicAdd(&shared->head, 1);
      volatile u32* cell = ring + __shfl_sync(ALL_LANES, ticket, 0) % RING * 32 + lane;
      while (!__all_sync(ALL_LANES, (id = *cell) != 0)) {
        if (__any_sync(ALL_LANES, *(volatile u32*)&shared->done)) return;
        __nanosleep(500);
      }
      *cell = 0;
      id = id == NONE ? NONE : id - 1;
      __threadfence();
    }
    const uint4 words = id == NONE ? uint4{} : __ldcg((uint4*)&frames[id]);
    const Frame frame = {words.x, words.y, words.z, words.w};
    const bool forks = id != NONE && frame.n_or_resumed != RESUMED && frame.n_or_resumed >= 2;
    const bool ends = id != NONE && !forks;
    const u32 forking = __ballot_sync(ALL_LANES, forks), ending = __ballot_sync(ALL_LANES, ends);

    const u32 needed = 2 * __popc(forking), reused = min(needed, freed);
    if (forks) {
      frames[id] = {RESUMED, frame.parent, 2, 0};
      for (u32 side = 0; side < 2; side++) {
        const u32 rank = 2 * __popc(forking & below) + side;
        const u32 child = rank < reused ? free_list[freed - 1 - rank] : warp * POOL + fresh + rank - reused;
        frames[child] = {frame.n_or_resumed - 1 - side, id, 0, 0};
        stack[(top + rank) % POOL] = child;
      }
    }
    top += needed;
    freed -= reused;
    fresh += needed - reused;
    __syncwarp();

    u32 woken = NONE;
    if (ends) {
      const u32 value = frame.n_or_resumed == RESUMED ? frame.sum : frame.n_or_resumed;
      if (frame.parent == NONE) {
        shared->answer = value;
        __threadfence();
        shared->done = 1;
      } else {
        atomicAdd(&frames[frame.parent].sum, value);
        u32 left;
        asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], -1;" : "=r"(left) : "l"(&frames[frame.parent].pending) : "memory");
        if (left == 1) woken = frame.parent;
      }
      free_list[freed + __popc(ending & below)] = id;
    }
    freed += __popc(ending);
    const u32 waking = __ballot_sync(ALL_LANES, woken != NONE);
    if (woken != NONE) stack[(top + __popc(waking & below)) % POOL] = woken;
    top += __popc(waking);

    // A full pool ends the run without an answer.
    if (fresh > POOL - 64 || freed > 2 * POOL - 64 || top - bottom > POOL - 128) {
      shared->done = 1;
      return;
    }

    // Give the oldest threads to a warp that waits.
    if (top - bottom > 32 && ++round % 4 == 0) {
      u32 ticket = NONE;
      if (lane == 0 && int(*(volatile u32*)&shared->head - *(volatile u32*)&shared->tail) > 0)
        ticket = atomicAdd(&shared->tail, 1);
      if ((ticket = __shfl_sync(ALL_LANES, ticket, 0)) != NONE) {
        const u32 given = min((top - bottom) / 2, 32u);
        __threadfence();
        __syncwarp();
        ring[ticket % RING * 32 + lane] = lane < given ? stack[(bottom + lane) % POOL] + 1 : NONE;
        bottom += given;
      }
    }
  }
}

}  // namespace bare
