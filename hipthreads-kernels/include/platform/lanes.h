// All that differs between CUDA, HIP and the CPU, but for atomics: lanes, clocks and pauses.
//
// Wave code is a sequence of phases. On a GPU the lanes run a phase together, and on the CPU one
// host thread loops over them. So a lane never waits for another inside a phase.

#if defined(HT_CPU)
struct ht_timespec {
  long seconds, nanoseconds;
};
extern "C" int ht_clock_gettime(int, ht_timespec*) __asm__("clock_gettime");
extern "C" int ht_nanosleep(const ht_timespec*, ht_timespec*) __asm__("nanosleep");
extern "C" int ht_sched_yield() __asm__("sched_yield");
#endif

namespace ht::scheduler {

constexpr u32 LANES = HT_WAVE_SIZE;

// Before a loop that is not worth the time to compile it unrolled.
#if defined(HT_CPU)
#define HT_ROLLED
#else
#define HT_ROLLED _Pragma("unroll 1")
#endif

// Keeps the compiler from moving memory accesses across a place where memory changes its type.
HT_INLINE void compiler_barrier() { asm volatile("" ::: "memory"); }

template <class T> HT_INLINE constexpr T least(T a, T b) { return a < b ? a : b; }
template <class T> HT_INLINE constexpr T greatest(T a, T b) { return a < b ? b : a; }
HT_INLINE constexpr u32 round_up(u32 n, u32 unit) { return (n + unit - 1) / unit * unit; }

#if defined(HT_CUDA)
HT_INLINE u32 count_bits(u64 mask) { return __popcll(mask); }
HT_INLINE u32 lowest_bit(u64 mask) { return __ffsll(mask) - 1; }
HT_INLINE u32 highest_bit(u64 mask) { return 63 - __clzll(mask); }
#else
HT_INLINE u32 count_bits(u64 mask) { return __builtin_popcountll(mask); }
HT_INLINE u32 lowest_bit(u64 mask) { return __builtin_ctzll(mask); }
HT_INLINE u32 highest_bit(u64 mask) { return 63 - __builtin_clzll(mask); }
#endif

// How many lanes of a mask come before this one.
HT_INLINE u32 rank_in(u64 mask, u32 lane) { return count_bits(mask & ((1ull << lane) - 1)); }

#if defined(HT_CPU)

constexpr bool ON_GPU = false;
constexpr u32 WAVES_PER_BLOCK = 1;

// Declares an array with an element for each wave of a block, in their fastest memory.
#define HT_PER_BLOCK static thread_local
HT_INLINE u32 wave_index_in_block() { return 0; }

static thread_local u32 current_lane;
HT_INLINE u32 lane_index() { return current_lane; }
HT_INLINE u32 unit_index(u32) { return 0; }

// A phase for lanes `0..count`. Its body may `continue`, but neither `break` nor `return`.
#define HT_FIRST_LANES(lane, count) \
  for (u32 lane = 0, end_ = (count); lane < end_ && (current_lane = lane, true); lane++)

// A variable of which every lane has its own.
template <class T> struct PerLane {
  T values[LANES];
  HT_INLINE T& operator[](u32 lane) { return values[lane]; }
};

// A phase that finds which of the first `count` lanes pass a test.
template <class Test> HT_INLINE u64 ballot(u32 count, Test test) {
  u64 mask = 0;
  HT_FIRST_LANES(lane, count) mask |= u64(test(lane)) << lane;
  return mask;
}

// Hints that memory will be read in a while, or by this wave at once.
HT_INLINE void prefetch(const void*) {}
HT_INLINE void prefetch_near(const void*) {}

// A phase for one lane. Every lane gets its result.
template <class Body> HT_INLINE u64 once(Body body) {
  current_lane = 0;
  return body();
}

// Another lane's value. All lanes call it, in a phase that does not write `values`.
HT_INLINE u64 shuffle(PerLane<u64>& values, u32 source) { return values[source]; }

// All lanes call it, each with an address that at most one other has, or null. Says for how many
// lanes this one should act on its address, so that no two act on one at the same time.
HT_INLINE u32 count_pair(const void* address) { return address != nullptr; }

// Whether the lanes that cannot go on without each other are all done.
HT_INLINE bool done_together(bool done) { return done; }

HT_INLINE u64 clock_ticks() {
  constexpr int MONOTONIC = 1;
  ht_timespec time;
  ht_clock_gettime(MONOTONIC, &time);
  return time.seconds * 1000000000ull + time.nanoseconds;
}

// A cheap counter of roughly nanoseconds, for comparing times within one wave.
HT_INLINE u32 rough_ticks() { return u32(clock_ticks()); }

// Lets other waves run for about this long.
HT_INLINE void pause(u32 nanoseconds) {
  const ht_timespec time = {0, long(nanoseconds)};
  nanoseconds < 10000 ? ht_sched_yield() : ht_nanosleep(&time, nullptr);
}

#else

constexpr bool ON_GPU = true;
constexpr u32 WAVES_PER_BLOCK = GPU_WAVES_PER_BLOCK;

#if defined(HT_CUDA)
HT_INLINE u32 index_in_block() { return threadIdx.x; }
HT_INLINE u32 wave_index_in_block() { return threadIdx.x / LANES; }
// Which compute unit this is, roughly. Blocks are not dealt out evenly.
HT_INLINE u32 unit_index(u32) {
  u32 unit;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
  return unit;
}
HT_INLINE void sync_lanes() { __syncwarp(); }
HT_INLINE u64 vote(bool yes) { return __ballot_sync(~0u, yes); }
HT_INLINE u64 read_lane(u64 value, u32 source) { return __shfl_sync(~0u, value, source); }
HT_INLINE u32 count_pair(const void* address) {
  const u32 same = __match_any_sync(~0u, u64(address));
  return address && __ffs(same) - 1 == threadIdx.x % LANES ? __popc(same) : 0;
}
HT_INLINE bool done_together(bool done) { return done; }
HT_INLINE u64 clock_ticks() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}
HT_INLINE u32 rough_ticks() { return u32(clock()); }
HT_INLINE void prefetch(const void* at) { asm volatile("prefetch.L2 [%0];" ::"l"(at)); }
HT_INLINE void prefetch_near(const void* at) { asm volatile("prefetch.L1 [%0];" ::"l"(at)); }
HT_INLINE void pause(u32 nanoseconds) { __nanosleep(nanoseconds); }
#else
HT_INLINE u32 index_in_block() { return __builtin_amdgcn_workitem_id_x(); }
// Read from one lane, so that the compiler keeps what follows from it in scalar registers.
HT_INLINE u32 wave_index_in_block() { return __builtin_amdgcn_readfirstlane(index_in_block() / LANES); }
HT_INLINE u32 unit_index(u32 units) { return __builtin_amdgcn_workgroup_id_x() % units; }
HT_INLINE void sync_lanes() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
HT_INLINE u64 vote(bool yes) { return __ballot(yes); }
HT_INLINE u64 read_lane(u64 value, u32 source) { return __shfl(value, source, LANES); }
HT_INLINE u32 count_pair(const void* address) {
  // The lanes that agree on every bit, by one vote for each bit in which any differ.
  u64 same = vote(address);
  if (!same) return 0;
  const u64 first = read_lane(u64(address), lowest_bit(same));
  const u64 differences = address ? u64(address) ^ first : 0;
  for (u32 bit = 4; vote(differences >> bit); bit++) {
    const bool set = differences >> bit & 1;
    const u64 ones = vote(set);
    same &= set ? ones : ~ones;
  }
  return address && lowest_bit(same) == index_in_block() % LANES ? count_bits(same) : 0;
}
// Lanes are never scheduled apart, so one that left a loop early would stall until the rest do.
HT_INLINE bool done_together(bool done) { return !__ballot(!done); }
HT_INLINE u64 clock_ticks() { return wall_clock64(); }
HT_INLINE u32 rough_ticks() { return u32(wall_clock64()) * 16; }
HT_INLINE void prefetch(const void*) {}
HT_INLINE void prefetch_near(const void*) {}
HT_INLINE void pause(u32 nanoseconds) {
  for (u32 slept = 0; slept <= nanoseconds; slept += 256) __builtin_amdgcn_s_sleep(8);
}
#endif

#define HT_PER_BLOCK static __shared__
HT_INLINE u32 lane_index() { return index_in_block() % LANES; }

#define HT_FIRST_LANES(lane, count)                                                 \
  for (u32 lane = lane_index(), end_ = (count), again_ = (sync_lanes(), 1); again_; \
       again_ = 0, sync_lanes())                                                    \
    if (lane < end_)

template <class T> struct PerLane {
  T value;
  HT_INLINE T& operator[](u32) { return value; }
};

template <class Test> HT_INLINE u64 ballot(u32 count, Test test) {
  bool yes = false;
  HT_FIRST_LANES(lane, count) yes = test(lane);
  return vote(yes);
}

template <class Body> HT_INLINE u64 once(Body body) {
  u64 result = 0;
  HT_FIRST_LANES(lane, 1) result = body();
  return read_lane(result, 0);
}

HT_INLINE u64 shuffle(PerLane<u64>& values, u32 source) { return read_lane(values.value, source); }

#endif

#if defined(HT_HIP)
constexpr bool TICKS_ARE_NANOSECONDS = false;
#else
constexpr bool TICKS_ARE_NANOSECONDS = true;
#endif

// Writes 16 aligned bytes of device memory with one instruction.
HT_INLINE void store_pair(void* at, u64 low, u64 high) {
#if defined(HT_CUDA)
  asm volatile("st.global.v2.b64 [%0], {%1, %2};" ::"l"(at), "l"(low), "l"(high) : "memory");
#else
  struct alignas(16) Pair {
    u64 low, high;
  };
  *(Pair*)at = {low, high};
#endif
}

#define HT_EACH_LANE(lane) HT_FIRST_LANES(lane, LANES)
#define HT_ONE_LANE HT_FIRST_LANES(lane_, 1)

}  // namespace ht::scheduler
