// Atomics on unsigned integers, coherent across the device. The scheduler and `core::sync::atomic`
// both use these, and every backend gives an access the order that it asks for and no more.
//
// They are for device memory, and not for a stack or for memory on the chip.
// An order is an ordinary argument, which is nearly always a constant once these are inlined.

namespace ht::atomic {

// Keeps an operand from taking part in deduction.
template <class T> struct Same {
  using Type = T;
};
template <class T> using Operand = typename Same<T>::Type;

#if defined(HT_CUDA)

// An atomic that never leaves its function may be on the lane's stack, where atomic instructions trap.
// NVRTC 13 crashes on some uses of `__isLocal`.
HT_INLINE bool is_private(const void* at) {
  u32 is_local;
  asm("{ .reg .pred p; isspacep.local p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(is_local) : "l"(at));
  return is_local;
}

HT_INLINE void fence(u32 order) {
  if (order == SEQUENTIAL)
    asm volatile("fence.sc.gpu;" ::: "memory");
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
  // The first leaves the L1 cache as it is, and the second waits for nothing.
  else if (order == RELEASE)
    asm volatile("fence.release.gpu;" ::: "memory");
  else if (order == ACQUIRE)
    asm volatile("fence.acquire.gpu;" ::: "memory");
#endif
  else
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

// An instruction that may also meet other kinds of memory must be awaited, to learn which it was.
HT_INLINE u64 global(const void* at) { return __cvta_generic_to_global(at); }

// One instruction, after the fence that releasing takes.
#define HT_ORDERED(opcode, rest, output, ...)                              \
  if (order & RELEASE) fence(order == SEQUENTIAL ? SEQUENTIAL : RELEASE);  \
  if (order & ACQUIRE)                                                     \
    asm volatile(opcode ".acquire.gpu.global" rest : output : __VA_ARGS__ : "memory"); \
  else                                                                     \
    asm volatile(opcode ".relaxed.gpu.global" rest : output : __VA_ARGS__ : "memory");

template <class T> HT_INLINE T load(const T* at, u32 order = RELAXED) {
  if constexpr (sizeof(T) == 8) {
    T value;
    HT_ORDERED("ld", ".u64 %0, [%1];", "=l"(value), "l"(global(at)))
    return value;
  } else {
    u32 value;
    if constexpr (sizeof(T) == 4) { HT_ORDERED("ld", ".u32 %0, [%1];", "=r"(value), "l"(global(at))) }
    if constexpr (sizeof(T) == 2) { HT_ORDERED("ld", ".u16 %0, [%1];", "=r"(value), "l"(global(at))) }
    if constexpr (sizeof(T) == 1) { HT_ORDERED("ld", ".u8 %0, [%1];", "=r"(value), "l"(global(at))) }
    return T(value);
  }
}

// The same from memory that may be private. A load that asks which it is waits for the one before it, and a
// volatile one is relaxed and need not ask.
template <class T> HT_INLINE T load_anywhere(const T* at, u32 order) {
  return order == RELAXED ? *(const volatile T*)at : is_private(at) ? *at : load(at, order);
}

template <class T> HT_INLINE void store(T* at, Operand<T> value, u32 order = RELAXED) {
  if (order & RELEASE) fence(order);
  if constexpr (sizeof(T) == 8) asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(global(at)), "l"(u64(value)) : "memory");
  if constexpr (sizeof(T) == 4) asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(global(at)), "r"(u32(value)) : "memory");
  if constexpr (sizeof(T) == 2) asm volatile("st.relaxed.gpu.global.u16 [%0], %1;" ::"l"(global(at)), "r"(u32(value)) : "memory");
  if constexpr (sizeof(T) == 1) asm volatile("st.relaxed.gpu.global.u8 [%0], %1;" ::"l"(global(at)), "r"(u32(value)) : "memory");
}

template <class T>
HT_INLINE T compare_swap(T* at, Operand<T> expected, Operand<T> value, u32 order = RELAXED) {
  T old;
  if constexpr (sizeof(T) == 8) {
    HT_ORDERED("atom", ".cas.b64 %0, [%1], %2, %3;", "=l"(old), "l"(global(at)), "l"(expected), "l"(value))
  } else {
    HT_ORDERED("atom", ".cas.b32 %0, [%1], %2, %3;", "=r"(old), "l"(global(at)), "r"(expected), "r"(value))
  }
  return old;
}

template <u32 operation> constexpr bool IS_NATIVE = operation != NAND && operation < FLOAT_ADD;

template <u32 operation, class T> HT_INLINE T native_update(T* at, T value, u32 order) {
  T old;
#define HT_UPDATE(name, ptx)                                                   \
  if constexpr (operation == name && sizeof(T) == 4) {                         \
    HT_ORDERED("atom", ptx "32 %0, [%1], %2;", "=r"(old), "l"(global(at)), "r"(value)) \
  }                                                                            \
  if constexpr (operation == name && sizeof(T) == 8) {                         \
    HT_ORDERED("atom", ptx "64 %0, [%1], %2;", "=l"(old), "l"(global(at)), "l"(value)) \
  }
  HT_UPDATE(SWAP, ".exch.b")
  HT_UPDATE(ADD, ".add.u")
  HT_UPDATE(AND, ".and.b")
  HT_UPDATE(OR, ".or.b")
  HT_UPDATE(XOR, ".xor.b")
  HT_UPDATE(MAX, ".max.u")
  HT_UPDATE(MIN, ".min.u")
  HT_UPDATE(SIGNED_MAX, ".max.s")
  HT_UPDATE(SIGNED_MIN, ".min.s")
#undef HT_UPDATE
  return old;
}

// For `f32` the instruction takes a subnormal sum or operand as zero.
template <class T> HT_INLINE T native_float_add(T* at, T value, u32 order) {
  if constexpr (sizeof(T) == 8) {
    f64 old;
    HT_ORDERED("atom", ".add.f64 %0, [%1], %2;", "=d"(old), "l"(global(at)), "d"(transmute<f64>(value)))
    return transmute<T>(old);
  } else {
    f32 old;
    HT_ORDERED("atom", ".add.f32 %0, [%1], %2;", "=f"(old), "l"(global(at)), "f"(transmute<f32>(value)))
    return transmute<T>(old);
  }
}
#undef HT_ORDERED

#else

HT_INLINE int native(u32 order) {
  return order == RELAXED           ? __ATOMIC_RELAXED
         : order == ACQUIRE         ? __ATOMIC_ACQUIRE
         : order == RELEASE         ? __ATOMIC_RELEASE
         : order == ACQUIRE_RELEASE ? __ATOMIC_ACQ_REL
                                    : __ATOMIC_SEQ_CST;
}

// The order of a compare-and-swap that stores nothing.
HT_INLINE int native_failure(u32 order) { return native(order == SEQUENTIAL ? order : order & ACQUIRE); }

#if defined(HT_HIP)

HT_INLINE bool is_private(const void* at) {
  return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void*)at);
}

HT_INLINE void fence(u32 order) {
  if (order == ACQUIRE) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  if (order == RELEASE) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  if (order == ACQUIRE_RELEASE) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent");
  if (order == SEQUENTIAL) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

#define HT_BUILTIN(hip, cpu, ...) __hip_atomic_##hip(__VA_ARGS__, __HIP_MEMORY_SCOPE_AGENT)

template <class T>
HT_INLINE T compare_swap(T* at, Operand<T> expected, Operand<T> value, u32 order = RELAXED) {
  __hip_atomic_compare_exchange_strong(at, &expected, value, native(order), native_failure(order),
                                       __HIP_MEMORY_SCOPE_AGENT);
  return expected;
}

template <u32 operation> constexpr bool IS_NATIVE = operation != NAND && operation < SIGNED_MAX;

#else

HT_INLINE bool is_private(const void*) { return false; }

HT_INLINE void fence(u32 order) { __atomic_thread_fence(native(order)); }

#define HT_BUILTIN(hip, cpu, ...) __atomic_##cpu(__VA_ARGS__)

template <class T>
HT_INLINE T compare_swap(T* at, Operand<T> expected, Operand<T> value, u32 order = RELAXED) {
  __atomic_compare_exchange_n(at, &expected, value, false, native(order), native_failure(order));
  return expected;
}

template <u32 operation> constexpr bool IS_NATIVE = operation < NAND;

#endif

template <class T> HT_INLINE T load(const T* at, u32 order = RELAXED) {
  return HT_BUILTIN(load, load_n, at, native(order));
}
template <class T> HT_INLINE T load_anywhere(const T* at, u32 order) { return is_private(at) ? *at : load(at, order); }
template <class T> HT_INLINE void store(T* at, Operand<T> value, u32 order = RELAXED) {
  HT_BUILTIN(store, store_n, at, value, native(order));
}

template <u32 operation, class T> HT_INLINE T native_update(T* at, T value, u32 order) {
  if constexpr (operation == SWAP) return HT_BUILTIN(exchange, exchange_n, at, value, native(order));
  if constexpr (operation == ADD) return HT_BUILTIN(fetch_add, fetch_add, at, value, native(order));
  if constexpr (operation == AND) return HT_BUILTIN(fetch_and, fetch_and, at, value, native(order));
  if constexpr (operation == OR) return HT_BUILTIN(fetch_or, fetch_or, at, value, native(order));
  if constexpr (operation == XOR) return HT_BUILTIN(fetch_xor, fetch_xor, at, value, native(order));
#if defined(HT_HIP)
  if constexpr (operation == MAX) return HT_BUILTIN(fetch_max, , at, value, native(order));
  if constexpr (operation == MIN) return HT_BUILTIN(fetch_min, , at, value, native(order));
#endif
}
#undef HT_BUILTIN

#endif

// As Rust's `max` and `min` do, these ignore a NaN.
template <u32 operation, class F, class T> HT_INLINE T apply_as(T old, T value) {
  const F a = transmute<F>(old), b = transmute<F>(value);
  if (operation == FLOAT_ADD) return transmute<T>(a + b);
  return a != a || (operation == FLOAT_MAX ? b > a : b < a) ? value : old;
}

template <u32 operation, class T> HT_INLINE T apply(T old, T value) {
  if constexpr (operation >= FLOAT_ADD && sizeof(T) == 4) return apply_as<operation, f32>(old, value);
  if constexpr (operation >= FLOAT_ADD && sizeof(T) == 8) return apply_as<operation, f64>(old, value);
  constexpr T sign = operation >= SIGNED_MAX ? T(T(1) << (sizeof(T) * 8 - 1)) : 0;
  const bool is_greater = T(value ^ sign) > T(old ^ sign);
  switch (operation) {
    case SWAP: return value;
    case ADD: return old + value;
    case AND: return old & value;
    case OR: return old | value;
    case XOR: return old ^ value;
    case NAND: return ~(old & value);
    case MAX:
    case SIGNED_MAX: return is_greater ? value : old;
    default: return is_greater ? old : value;
  }
}

// Many updates of a float change nothing, and those need no turn of the loop.
template <u32 operation, class T> HT_INLINE T update_float(T* at, T value, u32 order) {
#if defined(HT_CUDA)
  // From 2^-100 up, a subnormal is lost in the rounding and no sum is one.
  if (operation == FLOAT_ADD && (sizeof(T) == 8 || (value >> 23 & 0xff) >= 127 - 100)) return native_float_add(at, value, order);
#endif
  T old = native_update<OR>(at, T(0), order), wanted = apply<operation>(old, value);
  while (wanted != old) {
    const T seen = compare_swap(at, old, wanted, order);
    wanted = seen == old ? old : apply<operation>(seen, value);
    old = seen;
  }
  return old;
}

// Each of these returns what was there. On a GPU they take 32 or 64 bits.
template <u32 operation, class T> HT_INLINE T update(T* at, T value, u32 order) {
  if constexpr (IS_NATIVE<operation>) {
    return native_update<operation>(at, value, order);
  } else if constexpr (operation >= FLOAT_ADD) {
    return update_float<operation>(at, value, order);
  } else {
    for (T old = load(at), seen;; old = seen)
      if ((seen = compare_swap(at, old, apply<operation>(old, value), order)) == old) return old;
  }
}

#define HT_NAMED(name, operation)                                                     \
  template <class T> HT_INLINE T name(T* at, Operand<T> value, u32 order = RELAXED) { \
    return update<operation>(at, value, order);                                       \
  }
HT_NAMED(exchange, SWAP)
HT_NAMED(fetch_add, ADD)
HT_NAMED(fetch_or, OR)
HT_NAMED(fetch_max, MAX)
#undef HT_NAMED

}  // namespace ht::atomic
