// Accesses that reach farther than the device, or less far.
//
// `host_*` cross the bus, which carries only loads and stores. `block_*` are between the waves of a
// block, and acquire and release. `wave_*` are within one wave's own state.

namespace ht::scheduler {

using namespace atomic;

// These two orders hand memory back to its writer, with no fence on a GPU. The reader must have
// used the values that it read, and the writer must branch on the flag. A wave issues instructions
// in order and never stores on a guess, so both are then in order. A CPU needs to be told.
constexpr u32 AFTER_READS = ON_GPU ? RELAXED : RELEASE, BEFORE_WRITES = ON_GPU ? RELAXED : ACQUIRE;

#if defined(HT_CUDA)

HT_INLINE void host_fence() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }
// Orders writes to device memory before a report to the host, whose copies read through the L2.
HT_INLINE void device_memory_fence() { fence(ACQUIRE_RELEASE); }

HT_INLINE u64 host_load(const u64* at) { return *(const volatile u64*)at; }
HT_INLINE void host_store(u64* at, u64 value) { *(volatile u64*)at = value; }
// With `acquire_polled`, an acquiring load. Each vendor has the cost where it is lowest.
HT_INLINE u64 host_poll(const u64* at) {
  u64 value;
  asm volatile("ld.acquire.sys.b64 %0, [%1];" : "=l"(value) : "l"(at) : "memory");
  return value;
}
HT_INLINE void acquire_polled() {}

// The same for two words at an aligned address. Apart, they would cross the bus one after the other.
HT_INLINE void host_load_pair(const u64* at, u64* words, bool is_poll) {
  if (is_poll) asm volatile("ld.acquire.sys.v2.b64 {%0, %1}, [%2];" : "=l"(words[0]), "=l"(words[1]) : "l"(at) : "memory");
  if (!is_poll) asm volatile("ld.relaxed.sys.v2.b64 {%0, %1}, [%2];" : "=l"(words[0]), "=l"(words[1]) : "l"(at) : "memory");
}
HT_INLINE void host_store_pair(u64* at, u64 low, u64 high) {
  asm volatile("st.relaxed.sys.v2.b64 [%0], {%1, %2};" ::"l"(at), "l"(low), "l"(high) : "memory");
}

HT_INLINE void block_fence() { asm volatile("fence.acq_rel.cta;" ::: "memory"); }
HT_INLINE u64 block_load(const u64* at) {
  const u64 value = *(const volatile u64*)at;
  block_fence();
  return value;
}
HT_INLINE void block_store(u64* at, u64 value) {
  block_fence();
  *(volatile u64*)at = value;
}
HT_INLINE u64 block_add(u64* at, u64 value) {
  block_fence();
  const u64 old = atomicAdd_block(at, value);
  block_fence();
  return old;
}

template <class T> HT_INLINE T wave_add(T* at, Operand<T> value) {
  return atomicAdd(at, value);
}
HT_INLINE u64 wave_exchange(u64* at, u64 value) { return atomicExch(at, value); }
HT_INLINE u32 wave_or(u32* at, u32 value) { return atomicOr(at, value); }
// Orders a lane's accesses for the other lanes of its wave, which issues them all in order.
HT_INLINE void lane_fence() { compiler_barrier(); }

// A read that may race with atomic writes, and may be stale.
template <class T> HT_INLINE T peek(const T* at) { return *at; }

#elif defined(HT_HIP)

HT_INLINE void host_fence() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, ""); }
HT_INLINE void device_memory_fence() { host_fence(); }

HT_INLINE u64 host_load(const u64* at) {
  return __hip_atomic_load(at, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}
HT_INLINE void host_store(u64* at, u64 value) {
  __hip_atomic_store(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}
HT_INLINE u64 host_poll(const u64* at) { return host_load(at); }
HT_INLINE void acquire_polled() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, ""); }

HT_INLINE u64 block_load(const u64* at) {
  return __hip_atomic_load(at, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP);
}
HT_INLINE void block_store(u64* at, u64 value) {
  __hip_atomic_store(at, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
}
HT_INLINE u64 block_add(u64* at, u64 value) {
  return __hip_atomic_fetch_add(at, value, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP);
}

template <class T> HT_INLINE T wave_add(T* at, Operand<T> value) {
  return __hip_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
}
HT_INLINE u64 wave_exchange(u64* at, u64 value) {
  return __hip_atomic_exchange(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
}
HT_INLINE u32 wave_or(u32* at, u32 value) {
  return __hip_atomic_fetch_or(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
}
HT_INLINE void lane_fence() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront"); }

template <class T> HT_INLINE T peek(const T* at) { return *at; }

#else

HT_INLINE void host_fence() {
  fence(ACQUIRE_RELEASE);
  show_release_to_host();
}
HT_INLINE void device_memory_fence() { host_fence(); }

HT_INLINE u64 host_load(const u64* at) { return load(at); }
HT_INLINE void host_store(u64* at, u64 value) { store(at, value); }
HT_INLINE u64 host_poll(const u64* at) { return load(at); }
HT_INLINE void acquire_polled() {
  fence(ACQUIRE);
  show_acquire_from_host();
}

// A block is one wave.
HT_INLINE u64 block_load(const u64* at) { return *at; }
HT_INLINE void block_store(u64* at, u64 value) { *at = value; }
HT_INLINE u64 block_add(u64* at, u64 value) { return (*at += value) - value; }

template <class T> HT_INLINE T wave_add(T* at, Operand<T> value) {
  return (*at += value) - value;
}
HT_INLINE u64 wave_exchange(u64* at, u64 value) {
  const u64 old = *at;
  *at = value;
  return old;
}
HT_INLINE u32 wave_or(u32* at, u32 value) {
  const u32 old = *at;
  *at |= value;
  return old;
}
HT_INLINE void lane_fence() { compiler_barrier(); }

template <class T> HT_INLINE T peek(const T* at) { return load(at); }

#endif

#if !defined(HT_CUDA)
HT_INLINE void host_load_pair(const u64* at, u64* words, bool) { words[0] = host_load(at), words[1] = host_load(at + 1); }
HT_INLINE void host_store_pair(u64* at, u64 low, u64 high) { host_store(at, low), host_store(at + 1, high); }
#endif

// A loop that waits for another wave reads with `spin_load`, rests with `spin_pause`, and ends with
// `acquire_spun`. On AMD, acquiring in every round would empty the cache of the whole compute unit.
#if defined(HT_HIP)
template <class T> HT_INLINE T spin_load(const T* at) { return load(at); }
HT_INLINE void acquire_spun() { fence(ACQUIRE); }
#else
template <class T> HT_INLINE T spin_load(const T* at) { return load(at, ACQUIRE); }
HT_INLINE void acquire_spun() {}
#endif

// Makes the last relaxed load from an address an acquiring one. ThreadSanitizer needs a load for that.
HT_INLINE void acquire_loaded(const u64* at) { ON_GPU ? fence(ACQUIRE) : void(load(at, ACQUIRE)); }

HT_INLINE void spin_pause() {
#if !defined(HT_CUDA)
  pause(0);
#endif
}

// For a wave that goes idle. Its plain stores could stay in the L2 of one of AMD's dies.
HT_INLINE void send_plain_stores() {
#if defined(HT_HIP)
  fence(RELEASE);
#endif
}

// Takes `amount` numbers from a counter, and gives the first. `end` follows the last number of all
// the lanes that cannot go on without this one, which on AMD are all that call it together.
HT_INLINE u64 take_numbers(u64* counter, u32 amount, u64& end) {
#if defined(HT_HIP)
  const u64 callers = vote(true);
  u32 before = 0, total = 0;
  HT_ROLLED for (u64 rest = callers; rest; rest &= rest - 1) {
    if (lowest_bit(rest) == lane_index()) before = total;
    total += __builtin_amdgcn_readlane(amount, lowest_bit(rest));
  }
  const u64 first = read_lane(lane_index() == lowest_bit(callers) ? fetch_add(counter, total) : 0, lowest_bit(callers));
  end = first + total;
  return first + before;
#else
  end = fetch_add(counter, amount) + amount;
  return end - amount;
#endif
}

// A `host_store` that hands memory back to the host, as AFTER_READS does to a wave.
HT_INLINE void host_store_after_reads(u64* at, u64 value) {
  if constexpr (!ON_GPU) host_fence();
  host_store(at, value);
}

// Reads memory that another wave may be using for something else. The caller must then find that
// out, and drop the value.
#if defined(HT_CPU)
__attribute__((noinline, no_sanitize("thread"))) inline u64 speculative_load(const u64* at) {
  return *(const volatile u64*)at;
}
#else
HT_INLINE u64 speculative_load(const u64* at) { return load(at); }
#endif

}  // namespace ht::scheduler

namespace ht::intrinsic {

HT_INLINE void prefetch_range(u64 address, u64 bytes) {
  // The instruction takes less than 1 MiB, and more would soon push its own start out of the cache.
  const u32 wanted = bytes < 1 << 19 ? u32(bytes) : 1 << 19;
#if defined(HT_CUDA) && __CUDA_ARCH__ >= 900
  // The copy engine does it for the lane, in pieces of 16 bytes. No piece crosses into another page.
  const u32 whole = (wanted + u32(address) % 16 + 15) & ~15u;
  if (wanted) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(atomic::global((const void*)(address & ~15ull))), "r"(whole));
#else
  HT_ROLLED for (u64 line = address; line < address + wanted; line = (line | 127) + 1) scheduler::prefetch((const void*)line);
#endif
}

}  // namespace ht::intrinsic
