// What helps to find the scheduler's own faults. It all works on the CPU backend, and costs nothing
// on a GPU.

// States an invariant. A debug build of the host program defines HT_CHECKS.
#if defined(HT_CPU) && defined(HT_CHECKS)
extern "C" int ht_dprintf(int, const char*, ...) __asm__("dprintf");
extern "C" [[noreturn]] void ht_abort() __asm__("abort");

[[noreturn]] __attribute__((cold)) HT_NOINLINE void ht_check_failed(const char* file, int line, const char* condition) {
  ht_dprintf(2, "hipthreads: an invariant of the scheduler is broken at %s:%d: %s\n", file, line, condition);
  ht_abort();
}
#define HT_CHECK(condition) (HT_LIKELY(condition) ? void() : ht_check_failed(__FILE__, __LINE__, #condition))
#else
#define HT_CHECK(condition) void(sizeof(!(condition)))
#endif

// ThreadSanitizer sees neither fences nor the host's Rust. What follows tells it of the order that
// they give, and so marks exactly where it cannot check that order.
#if defined(__SANITIZE_THREAD__)
#define HT_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HT_THREAD_SANITIZER 1
#endif
#endif

#if defined(HT_THREAD_SANITIZER)
extern "C" char** environ;
extern "C" void __tsan_release(void*), __tsan_acquire(void*);
#endif

namespace ht::scheduler {

#if defined(HT_THREAD_SANITIZER)

// The order of a write that releases because a fence comes before it.
constexpr u32 AFTER_FENCE = atomic::RELEASE;

// One address in the process stands for the host, which passes on all that it has heard.
HT_INLINE void show_release_to_host() { __tsan_release(&environ); }
HT_INLINE void show_acquire_from_host() { __tsan_acquire(&environ); }

// All fences in threads' own code meet at one word, whichever atomics lie between them.
HT_INLINE void show_fence_to_sanitizer(u32 order) {
  static u32 meeting_place;
  atomic::fetch_add(&meeting_place, 0, order);
}

#else

constexpr u32 AFTER_FENCE = atomic::RELAXED;
HT_INLINE void show_release_to_host() {}
HT_INLINE void show_acquire_from_host() {}
HT_INLINE void show_fence_to_sanitizer(u32) {}

#endif

}  // namespace ht::scheduler
