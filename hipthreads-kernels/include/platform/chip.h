// Accesses to a block's memory on the chip, where fibers may race. Only NVIDIA's need their own instructions.

namespace ht::chip {

#if defined(HT_CUDA)

// For each wave. With more, fewer blocks would fit a multiprocessor.
constexpr u32 MOST_BYTES = 3584;

// Nothing else touches this memory in a thread's turn, so these need not be ordered with other accesses.
HT_INLINE u32 near(const void* at) { return __cvta_generic_to_shared(at); }
#define HT_CHIP_ACCESS(WORD, REGISTER, SUFFIX, CONSTRAINT)                                                      \
  HT_INLINE WORD load(const WORD* at) {                                                                         \
    REGISTER value;                                                                                             \
    asm volatile("ld.relaxed.cta.shared." SUFFIX " %0, [%1];" : "=" CONSTRAINT(value) : "r"(near(at)));         \
    return (WORD)value;                                                                                         \
  }                                                                                                             \
  HT_INLINE void store(WORD* at, WORD value) {                                                                  \
    asm volatile("st.relaxed.cta.shared." SUFFIX " [%0], %1;" ::"r"(near(at)), CONSTRAINT((REGISTER)value));    \
  }
HT_CHIP_ACCESS(u8, u32, "u8", "r")
HT_CHIP_ACCESS(u16, u16, "u16", "h")
HT_CHIP_ACCESS(u32, u32, "u32", "r")
HT_CHIP_ACCESS(u64, u64, "u64", "l")
#undef HT_CHIP_ACCESS

// Stores what `change` makes of a number, and gives the old one.
template <class W, class Change> HT_INLINE W update_with(W* at, Change change) {
  using Whole = typename shared::Word<sizeof(W) < 4 ? 4 : sizeof(W)>::Type;
  const u32 offset = near(at) % sizeof(Whole), shift = 8 * offset;
  Whole* const whole = (Whole*)((u8*)at - offset);
  for (Whole old = load(whole), seen;; old = seen) {
    const W part = W(old >> shift), wanted = change(part);
    if (wanted == part || (seen = atomicCAS_block(whole, old, old ^ Whole(W(part ^ wanted)) << shift)) == old) return part;
  }
}

template <u32 operation, class W> HT_INLINE W update(W* at, W value) {
  if constexpr (operation == atomic::ADD && sizeof(W) == 4) {
    asm volatile("atom.relaxed.cta.shared.add.u32 %0, [%1], %0;" : "+r"(value) : "r"(near(at)));
    return value;
  }
  return update_with(at, [&](W old) -> W { return atomic::apply<operation>(old, value); });
}

template <class W> HT_INLINE W compare_swap(W* at, W expected, W value) {
  return update_with(at, [&](W old) -> W { return old == expected ? value : old; });
}

#else

constexpr u32 MOST_BYTES = 2048;

using shared::load;
using shared::store;

template <u32 operation, class W> HT_INLINE W update(W* at, W value) {
  return intrinsic::atomic_update<W, operation>(at, value, atomic::RELAXED);
}

template <class W> HT_INLINE W compare_swap(W* at, W expected, W value) {
  return intrinsic::atomic_compare_swap(at, expected, value, atomic::RELAXED);
}

#endif

}  // namespace ht::chip
