// Loads and stores for `SharedSlice` and team memory, where threads may race.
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
  }                                                                                      \
  HT_INLINE WORD load_anywhere(const WORD* at) {                                         \
    REGISTER value;                                                                      \
    asm volatile("ld.relaxed.cta." SUFFIX " %0, [%1];" : "=" CONSTRAINT(value) : "l"(at)); \
    return (WORD)value;                                                                  \
  }                                                                                      \
  HT_INLINE void store_anywhere(WORD* at, WORD value) {                                  \
    asm volatile("st.relaxed.cta." SUFFIX " [%0], %1;" :: "l"(at), CONSTRAINT((REGISTER)value)); \
  }
HT_SHARED_ACCESS(u8, u32, "u8", "r")
HT_SHARED_ACCESS(u16, u16, "u16", "h")
HT_SHARED_ACCESS(u32, u32, "u32", "r")
HT_SHARED_ACCESS(u64, u64, "u64", "l")
#undef HT_SHARED_ACCESS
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

// `*_anywhere` also reach a block's memory on the chip, and so does `add_on_chip`, which gives false
// for any other. It leaves what was there in `value`.
#if defined(HT_CUDA)
// With more, fewer blocks would fit a multiprocessor.
constexpr u32 MOST_CHIP_BYTES = 3584;
HT_INLINE bool add_on_chip(u32* at, u32& value) {
  if (!__isShared(at)) return false;
  asm volatile("atom.relaxed.cta.shared.add.u32 %0, [%1], %0;" : "+r"(value) : "r"(u32(__cvta_generic_to_shared(at))));
  return true;
}
#else
constexpr u32 MOST_CHIP_BYTES = 2048;
template <typename W> HT_INLINE W load_anywhere(const W* at) { return load(at); }
template <typename W> HT_INLINE void store_anywhere(W* at, W value) { store(at, value); }
HT_INLINE bool add_on_chip(u32*, u32&) { return false; }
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
