// Vector instructions on floats.
//
// A card only approximates reciprocals, roots, `exp` and `log`. Here they are the host's.
#include <algorithm>

#include "lanes.h"

namespace interpreter {
namespace {

// The number of its bit in the mask of `v_cmp_class`.
template <class T> u32 class_of(T value) {
  using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;
  constexpr u32 QUIET_BIT = std::numeric_limits<T>::digits - 2;
  if (value != value) return std::bit_cast<Word>(value) >> QUIET_BIT & 1;
  const u32 size = value == 0 ? 0 : std::isinf(value) ? 3 : std::isnormal(value) ? 2 : 1;
  return std::signbit(value) ? 5 - size : 6 + size;
}

template <class T> T mantissa_of(T value) {
  int exponent;
  return std::frexp(value, &exponent);
}

template <class T> i32 exponent_of(T value) {
  int exponent = 0;
  if (std::isfinite(value)) std::frexp(value, &exponent);
  return exponent;
}

template <class T> T median(T a, T b, T c) {
  if (a != a || b != b || c != c) return lesser(lesser(a, b), c);
  return greater(lesser(a, b), lesser(greater(a, b), c));
}

// 53 bits of 2/pi, scaled to their place. They start later for a larger angle, whose reduction the
// earlier bits cannot change.
f64 part_of_two_over_pi(f64 angle, u32 part) {
  static constexpr u64 FRACTION[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const i32 exponent = std::bit_cast<u64>(angle) >> 52 & 0x7ff;
  const u32 first = 53 * (part % 32) + std::max(exponent - 1077, 0);
  u64 bits = 0;
  for (u32 at = first; at < first + 53; at++) bits = bits << 1 | (at / 64 < std::size(FRACTION) && FRACTION[at / 64] >> (63 - at % 64) & 1);
  return std::ldexp(f64(bits), -53 - i32(first) + (exponent >= 1968 ? 128 : 0));
}

// The compiler divides by a fixed sequence, whose last step has the dividend and the divisor too.
// That step divides exactly here, so the scaling before it can do nothing.
template <class T> void define_division(Opcodes& opcodes) {
  const std::string type = suffix<T>();
  opcodes.define("v_div_scale_" + type, [](Wave& wave, const Instruction& instruction) {
    const Source<T> value(wave, instruction.operands[2]);
    write_lanes<T>(wave, instruction, [&](size_t lane) -> T { return value[lane]; });
    wave.write_mask(instruction.operands[1].index, 0);
  });
  opcodes.define("v_div_fixup_" + type, in_lanes([](T, T divisor, T dividend) -> T { return dividend / divisor; }));
}

template <class T> void define_arithmetic(Opcodes& opcodes) {
  const std::string type = suffix<T>();
  opcodes.define("v_add_" + type, in_lanes([](T a, T b) -> T { return a + b; }));
  opcodes.define("v_sub_" + type, in_lanes([](T a, T b) -> T { return a - b; }));
  opcodes.define("v_subrev_" + type, in_lanes([](T a, T b) -> T { return b - a; }));
  opcodes.define("v_mul_" + type, in_lanes([](T a, T b) -> T { return a * b; }));
  opcodes.define("v_fma_" + type + " v_fmaak_" + type + " v_fmamk_" + type + " v_div_fmas_" + type,
                 in_lanes([](T a, T b, T c) -> T { return std::fma(a, b, c); }));
  opcodes.define("v_min_" + type, in_lanes([](T a, T b) -> T { return lesser(a, b); }));
  opcodes.define("v_max_" + type, in_lanes([](T a, T b) -> T { return greater(a, b); }));
  opcodes.define("v_rcp_" + type, in_lanes([](T a) -> T { return 1 / a; }));
  opcodes.define("v_rsq_" + type, in_lanes([](T a) -> T { return 1 / std::sqrt(a); }));
  opcodes.define("v_sqrt_" + type, in_lanes([](T a) -> T { return std::sqrt(a); }));
  opcodes.define("v_trunc_" + type, in_lanes([](T a) -> T { return std::trunc(a); }));
  opcodes.define("v_floor_" + type, in_lanes([](T a) -> T { return std::floor(a); }));
  opcodes.define("v_ceil_" + type, in_lanes([](T a) -> T { return std::ceil(a); }));
  opcodes.define("v_rndne_" + type, in_lanes([](T a) -> T { return std::nearbyint(a); }));
  opcodes.define("v_fract_" + type, in_lanes([](T a) -> T { return std::min(a - std::floor(a), std::nextafter(T(1), T(0))); }));
  opcodes.define("v_ldexp_" + type, in_lanes([](T a, i32 b) -> T { return std::ldexp(a, b); }));
  opcodes.define("v_frexp_mant_" + type, in_lanes([](T a) -> T { return mantissa_of(a); }));
  opcodes.define("v_frexp_exp_i32_" + type, in_lanes([](T a) -> i32 { return exponent_of(a); }));
  opcodes.define("v_cvt_" + type + "_u32", in_lanes([](u32 a) -> T { return a; }));
  opcodes.define("v_cvt_" + type + "_i32", in_lanes([](i32 a) -> T { return a; }));
  opcodes.define("v_cvt_u32_" + type, in_lanes([](T a) -> u32 { return saturated<u32>(a); }));
  opcodes.define("v_cvt_i32_" + type, in_lanes([](T a) -> i32 { return saturated<i32>(a); }));
  opcodes.define("v_cmp_class_" + type, in_lanes([](T a, u32 classes) -> bool { return classes >> class_of(a) & 1; }));
  define_vector_comparisons<T>(opcodes);
  define_division<T>(opcodes);
}

void define_single_precision(Opcodes& opcodes) {
  opcodes.define("v_mad_f32 v_madak_f32 v_madmk_f32", in_lanes([](f32 a, f32 b, f32 c) -> f32 { return a * b + c; }));
  opcodes.define("v_exp_f32", in_lanes([](f32 a) -> f32 { return std::exp2(a); }));
  opcodes.define("v_log_f32", in_lanes([](f32 a) -> f32 { return std::log2(a); }));
  opcodes.define("v_min3_f32", in_lanes([](f32 a, f32 b, f32 c) -> f32 { return lesser(lesser(a, b), c); }));
  opcodes.define("v_max3_f32", in_lanes([](f32 a, f32 b, f32 c) -> f32 { return greater(greater(a, b), c); }));
  opcodes.define("v_minmax_f32", in_lanes([](f32 a, f32 b, f32 c) -> f32 { return greater(lesser(a, b), c); }));
  opcodes.define("v_maxmin_f32", in_lanes([](f32 a, f32 b, f32 c) -> f32 { return lesser(greater(a, b), c); }));
  opcodes.define("v_med3_f32", in_lanes([](f32 a, f32 b, f32 c) -> f32 { return median(a, b, c); }));
  opcodes.define("v_cvt_f32_f64", in_lanes([](f64 a) -> f32 { return f32(a); }));
  opcodes.define("v_cvt_f64_f32", in_lanes([](f32 a) -> f64 { return a; }));
  opcodes.define("v_cvt_f32_f16", in_lanes([](u16 a) -> f32 { return std::bit_cast<_Float16>(a); }));
  opcodes.define("v_cvt_f16_f32", in_lanes([](f32 a) -> u16 { return std::bit_cast<u16>(_Float16(a)); }));
  opcodes.define("v_cvt_f32_ubyte0", in_lanes([](u32 a) -> f32 { return u8(a); }));
  opcodes.define("v_cvt_f32_ubyte1", in_lanes([](u32 a) -> f32 { return u8(a >> 8); }));
  opcodes.define("v_cvt_f32_ubyte2", in_lanes([](u32 a) -> f32 { return u8(a >> 16); }));
  opcodes.define("v_cvt_f32_ubyte3", in_lanes([](u32 a) -> f32 { return u8(a >> 24); }));
}

// What one source gives to one half of a packed result.
f32 packed_source(const Wave& wave, const Instruction& instruction, u32 source, u32 half, size_t lane) {
  const Operand& operand = instruction.operands[1 + source];
  const u32 upper = instruction.packing.takes_upper[half] >> source & 1;
  const u32 sign = u32(instruction.packing.negates[half] >> source & 1) << 31;
  const u32 bits = operand.kind == Operand::VECTOR   ? wave.vectors[operand.index + upper][lane]
                   : operand.kind == Operand::SCALAR ? wave.scalars[operand.index + upper]
                   : upper                           ? 0
                                                     : operand.narrow;
  return std::bit_cast<f32>(bits ^ sign);
}

u64 pack(f32 lower, f32 upper) { return std::bit_cast<u32>(lower) | u64(std::bit_cast<u32>(upper)) << 32; }

template <class Function> Handler in_halves(Function) {
  return [](Wave& wave, const Instruction& instruction) {
    write_lanes<u64>(wave, instruction, [&](size_t lane) -> u64 {
      f32 halves[2];
      for (u32 half : {0, 1}) {
        halves[half] = Function()(packed_source(wave, instruction, 0, half, lane), packed_source(wave, instruction, 1, half, lane),
                                  packed_source(wave, instruction, 2, half, lane));
      }
      return pack(halves[0], halves[1]);
    });
  };
}

void define_packed(Opcodes& opcodes) {
  opcodes.define("v_pk_add_f32", in_halves([](f32 a, f32 b, f32) -> f32 { return a + b; }));
  opcodes.define("v_pk_mul_f32", in_halves([](f32 a, f32 b, f32) -> f32 { return a * b; }));
  opcodes.define("v_pk_fma_f32", in_halves([](f32 a, f32 b, f32 c) -> f32 { return std::fma(a, b, c); }));
  opcodes.define("v_pk_mov_b32", [](Wave& wave, const Instruction& instruction) {
    write_lanes<u64>(wave, instruction, [&](size_t lane) -> u64 {
      return pack(packed_source(wave, instruction, 0, 0, lane), packed_source(wave, instruction, 1, 0, lane));
    });
  });
}

}  // namespace

void define_float_opcodes(Opcodes& opcodes) {
  define_arithmetic<f32>(opcodes);
  define_arithmetic<f64>(opcodes);
  define_single_precision(opcodes);
  define_packed(opcodes);
  opcodes.define("v_trig_preop_f64", in_lanes([](f64 angle, u32 part) -> f64 { return part_of_two_over_pi(angle, part); }));
}

}  // namespace interpreter
