// `core::sync::atomic`. It adds two things to `platform/atomics.h`: integers of less than a word,
// and atomics on a lane's own stack.

namespace ht::atomic {

// No GPU updates less than a word. hiprtc 6.3 crashes when it is left to make up for that.
template <class T> constexpr bool IS_PART = scheduler::ON_GPU && sizeof(T) < 4;

// A small integer's place in the word around it.
template <class T> struct Part {
  u32* word;
  u32 shift;
  HT_INLINE Part(T* at) : word((u32*)(u64(at) & ~3ull)), shift(u64(at) % 4 * 8) {}
  HT_INLINE u32 placed(T value) const { return u32(value) << shift; }
  HT_INLINE u32 others() const { return ~placed(T(~0u)); }
  HT_INLINE T of(u32 whole) const { return T(whole >> shift); }

  HT_INLINE T compare_swap(T expected, T value, u32 order) const {
    u32 seen = load(word, RELAXED), rest;
    do {
      rest = seen & others();
      seen = atomic::compare_swap(word, rest | placed(expected), rest | placed(value), order);
    } while (of(seen) == expected && (seen & others()) != rest);
    // The caller's own test of the result must not give the loop a second way out.
    return of(opaque(seen));
  }

  template <u32 operation> HT_INLINE T update(T value, u32 order) const {
    for (u32 old = load(word, RELAXED), seen;; old = seen) {
      seen = atomic::compare_swap(word, old, (old & others()) | placed(apply<operation>(of(old), value)), order);
      if (seen == old) return of(old);
    }
  }
};

}  // namespace ht::atomic

namespace ht::intrinsic {

template <class T> HT_INLINE T atomic_load(T* at, u32 order) { return atomic::load_anywhere(at, order); }

template <class T> HT_INLINE void atomic_store(T* at, T value, u32 order) {
  if (atomic::is_private(at))
    *at = value;
  else
    atomic::store(at, value, order);
}

// Returns what was there.
template <class T> HT_INLINE T atomic_compare_swap(T* at, T expected, T value, u32 order) {
  if (atomic::is_private(at)) {
    const T old = *at;
    if (old == expected) *at = value;
    return old;
  }
  if constexpr (atomic::IS_PART<T>)
    return atomic::Part<T>(at).compare_swap(expected, value, order);
  else
    return atomic::compare_swap(at, expected, value, order);
}

template <class T, u32 operation> HT_INLINE T atomic_update(T* at, T value, u32 order) {
  if (atomic::is_private(at)) {
    const T old = *at;
    *at = atomic::apply<operation>(old, value);
    return old;
  }
  if constexpr (atomic::IS_PART<T> && operation >= atomic::AND && operation <= atomic::XOR) {
    const atomic::Part<T> part(at);
    const u32 operand = part.placed(value) | (operation == atomic::AND ? part.others() : 0);
    return part.of(atomic::update<operation>(part.word, operand, order));
  } else if constexpr (sizeof(T) >= 4 && operation == atomic::ADD) {
    return scheduler::hook::add(at, value, order);
  } else if constexpr (!atomic::IS_PART<T>) {
    return atomic::update<operation>(at, value, order);
  } else {
    return atomic::Part<T>(at).template update<operation>(value, order);
  }
}

HT_INLINE void atomic_fence(u32 order) {
  atomic::fence(order);
  scheduler::show_fence_to_sanitizer(order);
}

HT_INLINE void atomic_compiler_fence() { scheduler::compiler_barrier(); }

}  // namespace ht::intrinsic
