// Conversions between `f32` and the floats of 16 bits. All round to the nearest, and a tie to even.

namespace ht::intrinsic {

// Drops the lowest bits of a float's size. A carry into the exponent is what it should be.
HT_INLINE u32 round_off(u32 bits, u32 count) { return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count; }

HT_INLINE u16 narrow_to_bf16(f32 value) {
#if defined(HT_CUDA) && __CUDA_ARCH__ >= 800
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const u32 bits = transmute<u32>(value);
  return value != value ? bits >> 16 | 0x40 : round_off(bits, 16);
#endif
}

#if defined(HT_CUDA)

HT_INLINE f32 widen_f16(u16 bits) {
  f32 value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

HT_INLINE u16 narrow_to_f16(f32 value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

#elif defined(HT_HIP)

// LLVM would merge a conversion with the arithmetic next to it, which loses the sign of a zero.
HT_INLINE f32 widen_f16(u16 bits) { return in_lane(f32(transmute<_Float16>(u16(in_lane(u32(bits)))))); }

HT_INLINE u16 narrow_to_f16(f32 value) { return in_lane(u32(transmute<u16>(_Float16(in_lane(value))))); }

#else

HT_INLINE f32 widen_f16(u16 bits) {
  const u32 sign = u32(bits >> 15) << 31, size = u32(bits & 0x7fff) << 13;
  if (size >> 23 == 0x1f) return transmute<f32>(sign | size | 0x7f800000);
  return transmute<f32>(sign | size) * 0x1p112f;
}

HT_INLINE u16 narrow_to_f16(f32 value) {
  const u32 sign = transmute<u32>(value) >> 31 << 15;
  const f32 size = abs(value);
  if (size != size) return sign | 0x7e00;
  if (size >= 0x1p16f) return sign | 0x7c00;
  // The last place of 0.5 is the least subnormal, so the sum does the rounding.
  if (size < 0x1p-14f) return sign | (transmute<u32>(size + 0.5f) - transmute<u32>(0.5f));
  return sign | round_off(transmute<u32>(size) - (112 << 23), 13);
}

#endif

}  // namespace ht::intrinsic
