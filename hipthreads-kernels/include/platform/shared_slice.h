// Loads and stores for `SharedSlice`, where threads may race.
//
// Each is a relaxed atomic at the narrowest scope. That costs what a plain access costs, caches
// included, but the compiler may not tear it or read twice what the source reads once.
namespace ht {
namespace shared {

template <u32 BYTES> struct Word;
template <> struct Word<1> { using Type = u8; };
template <> struct Word<2> { using Type = u16; };
template <> struct Word<4> { using Type = u32; };
template <> struct Word<8> { using Type = u64; };
// Several numbers. Only each half is atomic.
template <> struct Word<16> { using Type = u128; };

#if defined(HT_CUDA)
#define HT_SHARED_ACCESS(WORD, REGISTER, SUFFIX, CONSTRAINT)                             \
  HT_INLINE WORD load(const WORD* at) {                                                  \
    REGISTER value;                                                                      \
    asm volatile("ld.relaxed.cta.global." SUFFIX " %0, [%1];"                            \
                 : "=" CONSTRAINT(value) : "l"(__cvta_generic_to_global(at)) : "memory"); \
    return (WORD)value;                                                                  \
  }                                                                                      \
  HT_INLINE void store(WORD* at, WORD value) {                                           \
    asm volatile("st.relaxed.cta.global." SUFFIX " [%0], %1;"                            \
                 :: "l"(__cvta_generic_to_global(at)), CONSTRAINT((REGISTER)value) : "memory"); \
  }
HT_SHARED_ACCESS(u8, u32, "u8", "r")
HT_SHARED_ACCESS(u16, u16, "u16", "h")
HT_SHARED_ACCESS(u32, u32, "u32", "r")
HT_SHARED_ACCESS(u64, u64, "u64", "l")
#undef HT_SHARED_ACCESS
HT_INLINE u128 load(const u128* at) {
  u64 low, high;
  asm volatile("ld.relaxed.cta.global.v2.u64 {%0, %1}, [%2];" : "=l"(low), "=l"(high) : "l"(__cvta_generic_to_global(at)) : "memory");
  return u128(high) << 64 | low;
}
HT_INLINE void store(u128* at, u128 value) {
  asm volatile("st.relaxed.cta.global.v2.u64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(at)), "l"(u64(value)), "l"(u64(value >> 64)) : "memory");
}
#elif defined(HT_HIP)
template <typename W> HT_INLINE W load(const W* at) {
  return __hip_atomic_load(at, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
}
template <typename W> HT_INLINE void store(W* at, W value) {
  __hip_atomic_store(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
}
#else
template <typename W> HT_INLINE W load(const W* at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
template <typename W> HT_INLINE void store(W* at, W value) { __atomic_store_n(at, value, __ATOMIC_RELAXED); }
#endif

#if !defined(HT_CUDA)
HT_INLINE u128 load(const u128* at) { return u128(load((const u64*)at + 1)) << 64 | load((const u64*)at); }
HT_INLINE void store(u128* at, u128 value) { store((u64*)at, u64(value)), store((u64*)at + 1, u64(value >> 64)); }
#endif

}  // namespace shared

namespace intrinsic {

template <typename T> HT_INLINE T shared_load(T* at) {
  using Word = typename shared::Word<sizeof(T)>::Type;
  return transmute<T>(shared::load((const Word*)at));
}

template <typename T> HT_INLINE void shared_store(T* at, T value) {
  using Word = typename shared::Word<sizeof(T)>::Type;
  shared::store((Word*)at, transmute<Word>(value));
}

}  // namespace intrinsic
}  // namespace ht
