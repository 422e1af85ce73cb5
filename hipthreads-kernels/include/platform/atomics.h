// Atomics on `u32` and `u64`, and the scheduler's own short lock.
//
// The plain ones are coherent across the device, `host_*` across the bus, which carries only loads
// and stores, `block_*` between the waves of a block, where they acquire and release, and `wave_*`
// within one wave's own state.

namespace ht::scheduler {

enum Order : u32 { RELAXED = 0, ACQUIRE = 1, RELEASE = 2, ACQUIRE_RELEASE = 3 };

// Keeps an operand from taking part in deduction.
template <class T> struct Same {
  using Type = T;
};

#if defined(HT_CUDA)

HT_INLINE void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
HT_INLINE void full_fence() { asm volatile("fence.sc.gpu;" ::: "memory"); }
HT_INLINE void host_fence() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }
// Orders writes to device memory before a report to the host, whose copies read through the L2.
HT_INLINE void device_memory_fence() { fence(); }

// One instruction in its four forms: relaxed or acquiring, and 32 or 64 bits wide.
#define HT_PTX(opcode, type, operands)                                                       \
  T old;                                                                                     \
  if constexpr ((order & RELEASE) != 0) fence();                                             \
  if constexpr (sizeof(T) == 4 && (order & ACQUIRE) != 0)                                    \
    asm volatile(opcode ".acquire.gpu" type "32 " operands : "=r"(old) : HT_IN("r") : "memory"); \
  else if constexpr (sizeof(T) == 4)                                                         \
    asm volatile(opcode ".relaxed.gpu" type "32 " operands : "=r"(old) : HT_IN("r") : "memory"); \
  else if constexpr ((order & ACQUIRE) != 0)                                                 \
    asm volatile(opcode ".acquire.gpu" type "64 " operands : "=l"(old) : HT_IN("l") : "memory"); \
  else                                                                                       \
    asm volatile(opcode ".relaxed.gpu" type "64 " operands : "=l"(old) : HT_IN("l") : "memory"); \
  return old;

#define HT_IN(size) "l"(at)
template <Order order = RELAXED, class T> HT_INLINE T load(const T* at) {
  HT_PTX("ld", ".b", "%0, [%1];")
}
#undef HT_IN

#define HT_IN(size) "l"(at), size(expected), size(value)
template <Order order = RELAXED, class T>
HT_INLINE T compare_swap(T* at, typename Same<T>::Type expected, typename Same<T>::Type value) {
  HT_PTX("atom", ".cas.b", "%0, [%1], %2, %3;")
}
#undef HT_IN

#define HT_IN(size) "l"(at), size(value)
#define HT_UPDATE(name, ptx, builtin)                                 \
  template <Order order = RELAXED, class T>                           \
  HT_INLINE T name(T* at, typename Same<T>::Type value) { HT_PTX("atom", ptx, "%0, [%1], %2;") }

template <Order order = RELAXED, class T> HT_INLINE void store(T* at, typename Same<T>::Type value) {
  if constexpr ((order & RELEASE) != 0) fence();
  if constexpr (sizeof(T) == 4)
    asm volatile("st.relaxed.gpu.b32 [%0], %1;" ::"l"(at), "r"(value) : "memory");
  else
    asm volatile("st.relaxed.gpu.b64 [%0], %1;" ::"l"(at), "l"(value) : "memory");
}

HT_INLINE u64 host_load(const u64* at) { return *(const volatile u64*)at; }
HT_INLINE void host_store(u64* at, u64 value) { *(volatile u64*)at = value; }
// With `acquire_polled`, an acquiring load. Each vendor has the cost where it is lowest.
HT_INLINE u64 host_poll(const u64* at) {
  u64 value;
  asm volatile("ld.acquire.sys.b64 %0, [%1];" : "=l"(value) : "l"(at) : "memory");
  return value;
}
HT_INLINE void acquire_polled() {}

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

template <class T> HT_INLINE T wave_add(T* at, typename Same<T>::Type value) {
  return atomicAdd(at, value);
}
HT_INLINE u64 wave_exchange(u64* at, u64 value) { return atomicExch(at, value); }

// A read that may race with atomic writes, and may be stale.
template <class T> HT_INLINE T peek(const T* at) { return *at; }

#elif defined(HT_HIP)

HT_INLINE void fence() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent"); }
HT_INLINE void full_fence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
HT_INLINE void host_fence() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, ""); }
HT_INLINE void device_memory_fence() { host_fence(); }

template <Order order>
constexpr int NATIVE = order == RELAXED   ? __ATOMIC_RELAXED
                       : order == ACQUIRE ? __ATOMIC_ACQUIRE
                       : order == RELEASE ? __ATOMIC_RELEASE
                                          : __ATOMIC_ACQ_REL;

template <Order order = RELAXED, class T> HT_INLINE T load(const T* at) {
  return __hip_atomic_load(at, NATIVE<order>, __HIP_MEMORY_SCOPE_AGENT);
}
template <Order order = RELAXED, class T> HT_INLINE void store(T* at, typename Same<T>::Type value) {
  __hip_atomic_store(at, value, NATIVE<order>, __HIP_MEMORY_SCOPE_AGENT);
}
template <Order order = RELAXED, class T>
HT_INLINE T compare_swap(T* at, typename Same<T>::Type expected, typename Same<T>::Type value) {
  __hip_atomic_compare_exchange_strong(at, &expected, value, NATIVE<order>,
                                       NATIVE<Order(order & ACQUIRE)>, __HIP_MEMORY_SCOPE_AGENT);
  return expected;
}
#define HT_UPDATE(name, ptx, builtin)                                                   \
  template <Order order = RELAXED, class T> HT_INLINE T name(T* at, typename Same<T>::Type value) { \
    return __hip_atomic_##name(at, value, NATIVE<order>, __HIP_MEMORY_SCOPE_AGENT);     \
  }

HT_INLINE u64 host_load(const u64* at) {
  return __hip_atomic_load(at, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}
HT_INLINE void host_store(u64* at, u64 value) {
  __hip_atomic_store(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}
HT_INLINE u64 host_poll(const u64* at) { return host_load(at); }
HT_INLINE void acquire_polled() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, ""); }

HT_INLINE u64 block_load(const u64* at) { return __hip_atomic_load(at, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP); }
HT_INLINE void block_store(u64* at, u64 value) { __hip_atomic_store(at, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP); }
HT_INLINE u64 block_add(u64* at, u64 value) {
  return __hip_atomic_fetch_add(at, value, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP);
}

template <class T> HT_INLINE T wave_add(T* at, typename Same<T>::Type value) {
  return __hip_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
}
HT_INLINE u64 wave_exchange(u64* at, u64 value) {
  return __hip_atomic_exchange(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
}

template <class T> HT_INLINE T peek(const T* at) { return *at; }

#else

// ThreadSanitizer does not model fences, so here every access carries the order itself.
HT_INLINE void fence() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
HT_INLINE void full_fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

#if defined(__SANITIZE_THREAD__)
// Nor does it see the host pass on what it has heard. One address in the process stands for the host.
extern "C" char** environ;
extern "C" void __tsan_release(void*), __tsan_acquire(void*);
HT_INLINE void host_fence() { __tsan_release(&environ); }
HT_INLINE void acquire_polled() { __tsan_acquire(&environ); }
#else
HT_INLINE void host_fence() { fence(); }
HT_INLINE void acquire_polled() {}
#endif
HT_INLINE void device_memory_fence() { host_fence(); }

template <Order order = RELAXED, class T> HT_INLINE T load(const T* at) {
  return __atomic_load_n(at, __ATOMIC_ACQUIRE);
}
template <Order order = RELAXED, class T> HT_INLINE void store(T* at, typename Same<T>::Type value) {
  __atomic_store_n(at, value, __ATOMIC_RELEASE);
}
template <Order order = RELAXED, class T>
HT_INLINE T compare_swap(T* at, typename Same<T>::Type expected, typename Same<T>::Type value) {
  __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return expected;
}
#define HT_UPDATE(name, ptx, builtin)                                                   \
  template <Order order = RELAXED, class T> HT_INLINE T name(T* at, typename Same<T>::Type value) { \
    return builtin(at, value, __ATOMIC_ACQ_REL);                                        \
  }

template <class T> HT_INLINE T raise_to(T* at, T value, int) {
  for (T old = load(at), seen;; old = seen)
    if ((seen = compare_swap(at, old, greatest(old, value))) == old) return old;
}

HT_INLINE u64 host_load(const u64* at) { return load(at); }
HT_INLINE void host_store(u64* at, u64 value) { store(at, value); }
HT_INLINE u64 host_poll(const u64* at) { return load(at); }

// A block is one wave.
HT_INLINE u64 block_load(const u64* at) { return *at; }
HT_INLINE void block_store(u64* at, u64 value) { *at = value; }
HT_INLINE u64 block_add(u64* at, u64 value) { return (*at += value) - value; }

template <class T> HT_INLINE T wave_add(T* at, typename Same<T>::Type value) {
  return (*at += value) - value;
}
HT_INLINE u64 wave_exchange(u64* at, u64 value) {
  const u64 old = *at;
  *at = value;
  return old;
}

template <class T> HT_INLINE T peek(const T* at) { return load(at); }

#endif

HT_UPDATE(exchange, ".exch.b", __atomic_exchange_n)
HT_UPDATE(fetch_add, ".add.u", __atomic_fetch_add)
HT_UPDATE(fetch_or, ".or.b", __atomic_fetch_or)
HT_UPDATE(fetch_max, ".max.u", raise_to)
#undef HT_UPDATE
#undef HT_PTX
#undef HT_IN

// Reads memory that another wave may be using for something else. The caller must then find that
// out, and drop the value.
#if defined(HT_CPU)
__attribute__((noinline, no_sanitize("thread"))) inline u64 speculative_load(const u64* at) {
  return *(const volatile u64*)at;
}
#else
HT_INLINE u64 speculative_load(const u64* at) { return load(at); }
#endif

// A lock for a few memory accesses. No thread is ever suspended with it held.
struct Lock {
  u32 next, serving;
};

#if defined(HT_CPU)

// It has no queue, as all would wait for a wave whose turn came while the system had put it aside.
template <class Body> HT_INLINE void locked(Lock& lock, Body body) {
  for (u32 tries = 0; load(&lock.serving) || exchange<ACQUIRE>(&lock.serving, 1); tries++)
    if (tries >= 256) pause(0);
  body();
  store<RELEASE>(&lock.serving, 0);
}

#else

// Thousands of lanes may want it, so each takes a ticket.
template <class Body> HT_INLINE void locked(Lock& lock, Body body) {
  const u32 ticket = fetch_add(&lock.next, 1);
  for (bool done = false;;) {
    const u32 ahead = done ? 0 : ticket - load<ACQUIRE>(&lock.serving);
    if (!done && ahead == 0) {
      body();
      store<RELEASE>(&lock.serving, ticket + 1);
      done = true;
    }
    if (done_together(done)) return;
#if defined(HT_CUDA)
    if (ahead > 2) pause(least(ahead, 2048u) * 256);
#else
    pause(0);
#endif
  }
}

#endif

}  // namespace ht::scheduler
