// The types and qualifiers that every other header and all generated code build on.
// It needs no system header. NVRTC must be given --device-int128.

#if defined(__HIPCC_RTC__) || defined(__HIP__)
#define HT_HIP 1
#elif defined(__CUDACC_RTC__) || defined(__CUDACC__)
#define HT_CUDA 1
#else
#define HT_CPU 1
#endif

// HT_DEVICE leaves inlining to the compiler. HT_CONSTANT declares read-only data with an address.
#if defined(HT_CPU)
#define HT_DEVICE inline
#define HT_INLINE inline __attribute__((always_inline))
#define HT_NOINLINE inline __attribute__((noinline))
#define HT_CONSTANT static const
#elif defined(HT_HIP)
#define HT_DEVICE __attribute__((device)) inline
#define HT_INLINE __attribute__((device)) inline __attribute__((always_inline))
#define HT_NOINLINE __attribute__((device)) inline __attribute__((noinline))
#define HT_CONSTANT static __attribute__((device)) const
#else
#define HT_DEVICE __device__ inline
#define HT_INLINE __device__ __forceinline__
#define HT_NOINLINE __device__ __noinline__
#define HT_CONSTANT static __device__ const
#endif

// For a slow path within a thread's hot loop. On NVIDIA a call there would leave the loop half its registers.
#if defined(HT_CUDA)
#define HT_RARE_IN_LOOP HT_INLINE
#else
#define HT_RARE_IN_LOOP HT_NOINLINE
#endif

#if defined(HT_CUDA)
#define HT_OFFSET_OF(record, field) __INTADDR__(&((record*)0)->field)
#else
#define HT_OFFSET_OF __builtin_offsetof
#endif

#define HT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

namespace ht {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128;
using f32 = float;
using f64 = double;

// Stands for every zero-sized type.
struct Unit {};

// A pointer to a slice.
template <class T> struct Slice {
  T* data;
  u64 length;
};

template <class T, u64 N> struct Array {
  T at[N];
};

// What `resume` returns when its thread is not finished. Never an error code.
constexpr u64 SUSPENDED = ~0ull;

// The size that Rust sees, which is 0 for a zero-sized type.
template <class T> struct SizeOf {
  static constexpr u64 value = sizeof(T);
};
template <> struct SizeOf<Unit> {
  static constexpr u64 value = 0;
};

template <class To, class From> HT_INLINE To transmute(From from) {
  static_assert(sizeof(To) == sizeof(From), "a transmute keeps the size");
  To to;
#if defined(HT_CUDA)
  memcpy(&to, &from, sizeof(To));
#else
  __builtin_memcpy(&to, &from, sizeof(To));
#endif
  return to;
}

}  // namespace ht
