// What generated loops need, to come through each compiler whole.

// C++ lets a compiler assume that a loop without side effects ends. The other compilers are given
// -fno-finite-loops, which NVRTC lacks. Its assembler too deletes such loops, so they get the
// cheapest instruction with a side effect: a tick of a profiler's counter.
#if defined(HT_CUDA)
#define HT_KEEP_LOOP asm volatile("pmevent 15;")
#else
#define HT_KEEP_LOOP
#endif

// On AMD each loop has one way in and one way out. `src/emit/routes.rs` says why. A CPU build may
// define this too, to test those routes.
#if defined(HT_HIP)
#define HT_ROUTES
#endif

namespace ht {

// `src/emit/limits.rs` says why. The compiler may still move this out of its loop.
template <class T> HT_INLINE T hidden_limit(T value) {
#if defined(HT_CUDA)
  if constexpr (sizeof(T) == 16) {
    return T(u128(hidden_limit(u64(u128(value) >> 64))) << 64 | hidden_limit(u64(value)));
  } else if constexpr (sizeof(T) == 8) {
    asm("" : "+l"(value));
  } else {
    u32 word = u32(value);
    asm("" : "+r"(word));
    return T(word);
  }
#endif
  return value;
}

// The compiler can neither see through this, nor copy the code around it.
template <class T> HT_INLINE T opaque(T value) {
#if defined(HT_HIP)
  asm volatile("" : "+v"(value));
#elif defined(HT_CUDA)
  if constexpr (sizeof(T) == 4) asm volatile("" : "+r"(value));
#endif
  return value;
}

// On AMD the compiler must take this for a value of each lane's own, and not keep it in a scalar register.
template <class T> HT_INLINE T in_lane(T value) {
#if defined(HT_HIP)
  if constexpr (sizeof(T) < 4) return T(in_lane(u32(value)));
  if constexpr (sizeof(T) == 16) return T(u128(in_lane(u64(value >> 64))) << 64 | in_lane(u64(value)));
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) asm("" : "+v"(value));
#endif
  return value;
}

namespace intrinsic {

HT_INLINE void keep_apart() {}
HT_INLINE void keep_inline() {}
HT_INLINE void short_loop() {}
HT_INLINE void short_round() {}

// The loads before this are all started before anything that follows. NVIDIA's assembler moves nothing
// across a tick of a profiler's counter.
HT_INLINE void start_loads() {
#if defined(HT_CUDA)
  asm volatile("pmevent 15;" ::: "memory");
#endif
}

}  // namespace intrinsic
}  // namespace ht

// HT_ROUTE goes to a block by way of a junction, which reads `route`. HT_GOTO does so only for AMD.
// HT_IDLE_EXIT is a way out of a loop that is never taken.
// HT_JOINED is a value that meets those of other branches, and HT_JOIN makes a variable's value one.
#define HT_ROUTE(block, junction) { route = block; goto junction; }
#if defined(HT_ROUTES)
#define HT_GOTO HT_ROUTE
#define HT_IDLE_EXIT(junction) if (opaque(0u)) goto junction
#define HT_JOINED(value) in_lane(value)
#define HT_JOIN(variable) variable = in_lane(variable)
#else
#define HT_GOTO(block, junction) goto b##block
#define HT_IDLE_EXIT(junction)
#define HT_JOINED(value) value
#define HT_JOIN(variable)
#endif
