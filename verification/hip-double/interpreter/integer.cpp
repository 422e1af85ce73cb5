// Vector instructions on integers, and those that move values between lanes.
#include <algorithm>

#include "lanes.h"

namespace interpreter {
namespace {

u32 unsigned24(u32 bits) { return bits & 0xffffff; }
i32 signed24(u32 bits) { return i32(bits << 8) >> 8; }

// Each byte of `selectors` picks one of eight bytes, the sign of one, or a constant.
u32 permuted(u64 bytes, u32 selectors) {
  u32 result = 0;
  for (u32 shift = 0; shift < 32; shift += 8) {
    const u32 selector = u8(selectors >> shift);
    const bool is_set = selector < 12 ? bytes >> (16 * (selector & 3) + 15) & 1 : selector > 12;
    result |= (selector < 8 ? u8(bytes >> 8 * selector) : is_set ? 0xff : 0) << shift;
  }
  return result;
}

// The operands are the sum, the carries out, two sources and perhaps the carries in.
template <class Function> Handler with_carry(Function) {
  return [](Wave& wave, const Instruction& instruction) {
    const Source<u32> a(wave, instruction.operands[2]), b(wave, instruction.operands[3]);
    const u64 carries = wave.read_mask(instruction.operands[4]);
    Flags flags;
    write_lanes<u32>(wave, instruction, [&](size_t lane) -> u32 {
      const u64 exact = Function()(a[lane], b[lane], carries >> lane & 1);
      flags.lanes[lane] = exact >> 32 & 1;
      return u32(exact);
    });
    wave.write_mask(instruction.operands[1].index, flags.mask());
  };
}

template <class Narrow, class Wide> void multiply_and_add(Wave& wave, const Instruction& instruction) {
  const Source<Narrow> a(wave, instruction.operands[2]), b(wave, instruction.operands[3]);
  const Source<Wide> c(wave, instruction.operands[4]);
  Flags flags;
  write_lanes<Wide>(wave, instruction, [&](size_t lane) -> Wide {
    const __int128 exact = __int128(Wide(a[lane]) * b[lane]) + c[lane];
    flags.lanes[lane] = exact >> 64 & 1;
    return Wide(exact);
  });
  wave.write_mask(instruction.operands[1].index, flags.mask());
}

void select(Wave& wave, const Instruction& instruction) {
  const Source<u32> a(wave, instruction.operands[1]), b(wave, instruction.operands[2]);
  const u64 mask = wave.read_mask(instruction.operands[3]);
  write_lanes<u32>(wave, instruction, [&](size_t lane) -> u32 {
    const u32 chosen = -u32(mask >> lane & 1);
    return (b[lane] & chosen) | (a[lane] & ~chosen);
  });
}

// Counts the bits of one half of a mask that belong to earlier lanes.
template <u32 SHIFT> void count_earlier_lanes(Wave& wave, const Instruction& instruction) {
  const Source<u32> half(wave, instruction.operands[1]), base(wave, instruction.operands[2]);
  write_lanes<u32>(wave, instruction, [&](size_t lane) -> u32 {
    return std::popcount(u64(half[lane]) << SHIFT & ((1ull << lane) - 1)) + base[lane];
  });
}

void define_moves(Opcodes& opcodes) {
  opcodes.define("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", in_lanes([](u32 a) -> u32 { return a; }));
  opcodes.define("v_mov_b64", in_lanes([](u64 a) -> u64 { return a; }));
  opcodes.define("v_cndmask_b32", select);
  opcodes.define("v_mbcnt_lo_u32_b32", count_earlier_lanes<0>);
  opcodes.define("v_mbcnt_hi_u32_b32", count_earlier_lanes<32>);
  opcodes.define("v_swap_b32", [](Wave& wave, const Instruction& instruction) {
    u32 *a = wave.vectors[instruction.operands[0].index], *b = wave.vectors[instruction.operands[1].index];
    for (size_t lane : Bits{wave.exec()}) std::swap(a[lane], b[lane]);
  });
  // These three take no notice of which lanes are active, but to find the first.
  opcodes.define("v_readlane_b32", [](Wave& wave, const Instruction& instruction) {
    const u32 lane = wave.read<u32>(instruction.operands[2]) % wave.lanes;
    wave.write(instruction.operands[0].index, wave.vectors[instruction.operands[1].index][lane]);
  });
  opcodes.define("v_readfirstlane_b32", [](Wave& wave, const Instruction& instruction) {
    const u32 lane = wave.exec() ? std::countr_zero(wave.exec()) : 0;
    wave.write(instruction.operands[0].index, wave.vectors[instruction.operands[1].index][lane]);
  });
  opcodes.define("v_writelane_b32", [](Wave& wave, const Instruction& instruction) {
    const u32 lane = wave.read<u32>(instruction.operands[2]) % wave.lanes;
    wave.vectors[instruction.operands[0].index][lane] = wave.read<u32>(instruction.operands[1]);
  });
  // A lane that is not active gives 0.
  opcodes.define("ds_bpermute_b32", [](Wave& wave, const Instruction& instruction) {
    const Source<u32> address(wave, instruction.operands[1]);
    u32 offered[MAX_LANES] = {};
    for (size_t lane : Bits{wave.exec()}) offered[lane] = wave.vectors[instruction.operands[2].index][lane];
    const u32 offset = instruction.access.offset, last = wave.lanes - 1;
    write_lanes<u32>(wave, instruction, [&](size_t lane) -> u32 { return offered[(address[lane] + offset) / 4 & last]; });
  });
  // Both halves read before either writes, so the first one's result waits in a spare register.
  opcodes.define("dual", [](Wave& wave, const Instruction& instruction) {
    for (const Instruction& half : instruction.halves) half.run(wave, half);
    write_lanes<u32>(wave, instruction, [&](size_t lane) -> u32 { return wave.vectors[SPARE_VECTOR][lane]; });
  });
}

void define_logic(Opcodes& opcodes) {
  opcodes.define("v_not_b32", in_lanes([](u32 a) -> u32 { return ~a; }));
  opcodes.define("v_and_b32", in_lanes([](u32 a, u32 b) -> u32 { return a & b; }));
  opcodes.define("v_or_b32", in_lanes([](u32 a, u32 b) -> u32 { return a | b; }));
  opcodes.define("v_xor_b32", in_lanes([](u32 a, u32 b) -> u32 { return a ^ b; }));
  opcodes.define("v_xnor_b32", in_lanes([](u32 a, u32 b) -> u32 { return ~(a ^ b); }));
  opcodes.define("v_or3_b32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return a | b | c; }));
  opcodes.define("v_xor3_b32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return a ^ b ^ c; }));
  opcodes.define("v_and_or_b32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return (a & b) | c; }));
  opcodes.define("v_bfi_b32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return (a & b) | (~a & c); }));
  opcodes.define("v_bfm_b32", in_lanes([](u32 a, u32 b) -> u32 { return ((1u << a % 32) - 1) << b % 32; }));
  opcodes.define("v_bfe_u32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return bit_field(a, b % 32, c % 32); }));
  opcodes.define("v_bfe_i32", in_lanes([](i32 a, u32 b, u32 c) -> i32 { return bit_field(a, b % 32, c % 32); }));
  opcodes.define("v_bfrev_b32", in_lanes([](u32 a) -> u32 { return reversed(a); }));
  opcodes.define("v_perm_b32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return permuted(u64(a) << 32 | b, c); }));
  opcodes.define("v_bcnt_u32_b32", in_lanes([](u32 a, u32 b) -> u32 { return std::popcount(a) + b; }));
  opcodes.define("v_ffbl_b32 v_ctz_i32_b32", in_lanes([](u32 a) -> u32 { return lowest_one(a); }));
  opcodes.define("v_ffbh_u32 v_clz_i32_u32", in_lanes([](u32 a) -> u32 { return zeros_above_one(a); }));
  opcodes.define("v_ffbh_i32 v_cls_i32", in_lanes([](i32 a) -> u32 { return copies_of_sign(a); }));
}

void define_shifts(Opcodes& opcodes) {
  opcodes.define("v_lshlrev_b16", in_lanes([](u16 a, u16 b) -> u16 { return b << a % 16; }));
  opcodes.define("v_lshrrev_b16", in_lanes([](u16 a, u16 b) -> u16 { return b >> a % 16; }));
  opcodes.define("v_ashrrev_i16", in_lanes([](u16 a, i16 b) -> i16 { return b >> a % 16; }));
  opcodes.define("v_lshlrev_b32", in_lanes([](u32 a, u32 b) -> u32 { return b << a % 32; }));
  opcodes.define("v_lshrrev_b32", in_lanes([](u32 a, u32 b) -> u32 { return b >> a % 32; }));
  opcodes.define("v_ashrrev_i32", in_lanes([](u32 a, i32 b) -> i32 { return b >> a % 32; }));
  opcodes.define("v_lshlrev_b64", in_lanes([](u32 a, u64 b) -> u64 { return b << a % 64; }));
  opcodes.define("v_lshrrev_b64", in_lanes([](u32 a, u64 b) -> u64 { return b >> a % 64; }));
  opcodes.define("v_ashrrev_i64", in_lanes([](u32 a, i64 b) -> i64 { return b >> a % 64; }));
  opcodes.define("v_alignbit_b32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return (u64(a) << 32 | b) >> c % 32; }));
  opcodes.define("v_lshl_or_b32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return a << b % 32 | c; }));
  opcodes.define("v_lshl_add_u32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return (a << b % 32) + c; }));
  opcodes.define("v_lshl_add_u64", in_lanes([](u64 a, u32 b, u64 c) -> u64 { return (a << b % 8) + c; }));
  opcodes.define("v_add_lshl_u32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return (a + b) << c % 32; }));
}

void define_wide_arithmetic(Opcodes& opcodes) {
  opcodes.define("v_add3_u32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return a + b + c; }));
  opcodes.define("v_xad_u32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return (a ^ b) + c; }));
  opcodes.define("v_sad_u32", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return (a > b ? a - b : b - a) + c; }));
  opcodes.define("v_add_co_u32 v_addc_co_u32 v_add_co_ci_u32", with_carry([](u64 a, u64 b, u64 c) -> u64 { return a + b + c; }));
  opcodes.define("v_sub_co_u32 v_subb_co_u32 v_sub_co_ci_u32", with_carry([](u64 a, u64 b, u64 c) -> u64 { return a - b - c; }));
  opcodes.define("v_subrev_co_u32 v_subbrev_co_u32 v_subrev_co_ci_u32", with_carry([](u64 a, u64 b, u64 c) -> u64 { return b - a - c; }));
  opcodes.define("v_mad_u64_u32 v_mad_co_u64_u32", multiply_and_add<u32, u64>);
  opcodes.define("v_mad_i64_i32 v_mad_co_i64_i32", multiply_and_add<i32, i64>);
  opcodes.define("v_mul_lo_u16", in_lanes([](u16 a, u16 b) -> u16 { return u32(a) * b; }));
  opcodes.define("v_mad_u16 v_mad_i16", in_lanes([](u16 a, u16 b, u16 c) -> u16 { return u32(a) * b + c; }));
  opcodes.define("v_mul_lo_u32", in_lanes([](u32 a, u32 b) -> u32 { return a * b; }));
  opcodes.define("v_mul_hi_u32", in_lanes([](u32 a, u32 b) -> u32 { return u64(a) * b >> 32; }));
  opcodes.define("v_mul_hi_i32", in_lanes([](i32 a, i32 b) -> u32 { return i64(a) * b >> 32; }));
  opcodes.define("v_mul_u32_u24", in_lanes([](u32 a, u32 b) -> u32 { return unsigned24(a) * unsigned24(b); }));
  opcodes.define("v_mul_i32_i24", in_lanes([](u32 a, u32 b) -> u32 { return signed24(a) * signed24(b); }));
  opcodes.define("v_mul_hi_u32_u24", in_lanes([](u32 a, u32 b) -> u32 { return u64(unsigned24(a)) * unsigned24(b) >> 32; }));
  opcodes.define("v_mul_hi_i32_i24", in_lanes([](u32 a, u32 b) -> u32 { return i64(signed24(a)) * signed24(b) >> 32; }));
  opcodes.define("v_mad_u32_u24", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return unsigned24(a) * unsigned24(b) + c; }));
  opcodes.define("v_mad_i32_i24", in_lanes([](u32 a, u32 b, u32 c) -> u32 { return signed24(a) * signed24(b) + c; }));
}

template <class T> void define_arithmetic(Opcodes& opcodes) {
  using std::max, std::min;
  const std::string type = suffix<T>();
  opcodes.define("v_add_" + type, in_lanes([](T a, T b) -> T { return a + b; }));
  opcodes.define("v_sub_" + type, in_lanes([](T a, T b) -> T { return a - b; }));
  opcodes.define("v_subrev_" + type, in_lanes([](T a, T b) -> T { return b - a; }));
  opcodes.define("v_add_" + type + "_clamp", in_lanes([](T a, T b) -> T { return saturated<T>(i64(a) + b); }));
  opcodes.define("v_sub_" + type + "_clamp", in_lanes([](T a, T b) -> T { return saturated<T>(i64(a) - b); }));
  opcodes.define("v_subrev_" + type + "_clamp", in_lanes([](T a, T b) -> T { return saturated<T>(i64(b) - a); }));
  opcodes.define("v_min_" + type, in_lanes([](T a, T b) -> T { return min(a, b); }));
  opcodes.define("v_max_" + type, in_lanes([](T a, T b) -> T { return max(a, b); }));
  opcodes.define("v_min3_" + type, in_lanes([](T a, T b, T c) -> T { return min(min(a, b), c); }));
  opcodes.define("v_max3_" + type, in_lanes([](T a, T b, T c) -> T { return max(max(a, b), c); }));
  opcodes.define("v_minmax_" + type, in_lanes([](T a, T b, T c) -> T { return max(min(a, b), c); }));
  opcodes.define("v_maxmin_" + type, in_lanes([](T a, T b, T c) -> T { return min(max(a, b), c); }));
  opcodes.define("v_med3_" + type, in_lanes([](T a, T b, T c) -> T { return max(min(a, b), min(max(a, b), c)); }));
  define_vector_comparisons<T>(opcodes);
}

// An operation on each 16 bits of a register. The instruction picks the half of each source.
template <class Function> Handler in_halves(Function) {
  return [](Wave& wave, const Instruction& instruction) {
    const Source<u32> a(wave, instruction.operands[1]), b(wave, instruction.operands[2]);
    write_lanes<u32>(wave, instruction, [&](size_t lane) -> u32 {
      u32 result = 0;
      for (u32 half : {0, 1}) {
        const u32 takes_upper = instruction.packing.takes_upper[half];
        result |= u32(Function()(a[lane] >> 16 * (takes_upper & 1), b[lane] >> 8 * (takes_upper & 2))) << 16 * half;
      }
      return result;
    });
  };
}

void define_packed(Opcodes& opcodes) {
  opcodes.define("v_pk_add_u16", in_halves([](u16 a, u16 b) -> u16 { return a + b; }));
  opcodes.define("v_pk_sub_u16 v_pk_sub_i16", in_halves([](u16 a, u16 b) -> u16 { return a - b; }));
  opcodes.define("v_pk_mul_lo_u16", in_halves([](u16 a, u16 b) -> u16 { return u32(a) * b; }));
  opcodes.define("v_pk_lshlrev_b16", in_halves([](u16 a, u16 b) -> u16 { return b << a % 16; }));
  opcodes.define("v_pk_lshrrev_b16", in_halves([](u16 a, u16 b) -> u16 { return b >> a % 16; }));
  opcodes.define("v_pk_ashrrev_i16", in_halves([](u16 a, i16 b) -> u16 { return b >> a % 16; }));
}

}  // namespace

void define_integer_opcodes(Opcodes& opcodes) {
  define_moves(opcodes);
  define_logic(opcodes);
  define_shifts(opcodes);
  define_wide_arithmetic(opcodes);
  define_packed(opcodes);
  define_arithmetic<u16>(opcodes);
  define_arithmetic<i16>(opcodes);
  define_arithmetic<u32>(opcodes);
  define_arithmetic<i32>(opcodes);
  define_vector_comparisons<u64>(opcodes);
  define_vector_comparisons<i64>(opcodes);
}

}  // namespace interpreter
