// The instructions that a wave runs once, whichever lanes are active: arithmetic, masks and jumps.
#include <algorithm>
#include <chrono>

#include "../double.h"
#include "opcodes.h"

namespace interpreter {
namespace {

// A parameter of this type is the condition code.
using Scc = bool&;

template <class T> T argument(Wave& wave, const Operand& operand) {
  if constexpr (std::is_same_v<T, Scc>) return wave.scc;
  else return wave.read<T>(operand);
}

template <class Function, bool TESTS_RESULT, class Result, class... Parameters, size_t... INDEX>
Handler scalar_handler(Signature<Result, Parameters...>, std::index_sequence<INDEX...>) {
  return [](Wave& wave, const Instruction& instruction) {
    if constexpr (std::is_same_v<Result, bool>) {
      wave.scc = Function()(argument<Parameters>(wave, instruction.operands[INDEX])...);
    } else {
      const Result result = Function()(argument<Parameters>(wave, instruction.operands[INDEX + 1])...);
      wave.write(instruction.operands[0].index, result);
      if (TESTS_RESULT) wave.scc = result != 0;
    }
  };
}

// The instruction that applies a function. A `bool` result goes to the condition code.
template <bool TESTS_RESULT = false, class Function> Handler once(Function) {
  return []<class Result, class... Parameters>(Signature<Result, Parameters...> signature) -> Handler {
    return scalar_handler<Function, TESTS_RESULT>(signature, std::index_sequence_for<Parameters...>());
  }(SignatureOf<Function>());
}

// The same, and the condition code says whether the result is not 0.
template <class Function> Handler tested(Function function) { return once<true>(function); }

// An operation on masks also has a form that applies it to EXEC, and saves the old EXEC.
template <class T, class Function> void define_mask_logic(Opcodes& opcodes, std::initializer_list<std::string> names, Function function) {
  const std::string type = "_b" + std::to_string(8 * sizeof(T));
  for (const std::string& name : names) {
    opcodes.define("s_" + name + type, tested(function));
    opcodes.define("s_" + name + "_saveexec" + type, [](Wave& wave, const Instruction& instruction) {
      const T old = T(wave.pair(EXEC)), exec = Function()(wave.read<T>(instruction.operands[1]), old);
      wave.write(instruction.operands[0].index, old);
      wave.write(EXEC, exec);
      wave.scc = exec != 0;
    });
  }
}

template <class T> void define_bits(Opcodes& opcodes) {
  using Signed = std::make_signed_t<T>;
  static constexpr u32 SIZE = 8 * sizeof(T);
  const std::string size = std::to_string(SIZE);
  define_mask_logic<T>(opcodes, {"and"}, [](T a, T b) -> T { return a & b; });
  define_mask_logic<T>(opcodes, {"or"}, [](T a, T b) -> T { return a | b; });
  define_mask_logic<T>(opcodes, {"xor"}, [](T a, T b) -> T { return a ^ b; });
  define_mask_logic<T>(opcodes, {"nand"}, [](T a, T b) -> T { return ~(a & b); });
  define_mask_logic<T>(opcodes, {"nor"}, [](T a, T b) -> T { return ~(a | b); });
  define_mask_logic<T>(opcodes, {"xnor"}, [](T a, T b) -> T { return ~(a ^ b); });
  define_mask_logic<T>(opcodes, {"andn2", "and_not1"}, [](T a, T b) -> T { return a & ~b; });
  define_mask_logic<T>(opcodes, {"orn2", "or_not1"}, [](T a, T b) -> T { return a | ~b; });
  opcodes.define("s_mov_b" + size, once([](T a) -> T { return a; }));
  opcodes.define("s_cselect_b" + size, once([](T a, T b, Scc scc) -> T { return scc ? a : b; }));
  opcodes.define("s_not_b" + size, tested([](T a) -> T { return ~a; }));
  opcodes.define("s_brev_b" + size, once([](T a) -> T { return reversed(a); }));
  opcodes.define("s_lshl_b" + size, tested([](T a, u32 b) -> T { return a << b % SIZE; }));
  opcodes.define("s_lshr_b" + size, tested([](T a, u32 b) -> T { return a >> b % SIZE; }));
  opcodes.define("s_ashr_i" + size, tested([](Signed a, u32 b) -> T { return a >> b % SIZE; }));
  opcodes.define("s_bfe_u" + size, tested([](T a, u32 b) -> T { return bit_field(a, b % SIZE, b >> 16 & 127); }));
  opcodes.define("s_bfe_i" + size, tested([](Signed a, u32 b) -> T { return bit_field(a, b % SIZE, b >> 16 & 127); }));
  opcodes.define("s_bfm_b" + size, once([](u32 a, u32 b) -> T { return ((T(1) << a % SIZE) - 1) << b % SIZE; }));
  opcodes.define("s_bcnt1_i32_b" + size, tested([](T a) -> u32 { return std::popcount(a); }));
  opcodes.define("s_ff1_i32_b" + size + " s_ctz_i32_b" + size, once([](T a) -> u32 { return lowest_one(a); }));
  opcodes.define("s_flbit_i32_b" + size + " s_clz_i32_u" + size, once([](T a) -> u32 { return zeros_above_one(a); }));
  opcodes.define("s_bitcmp0_b" + size, once([](T a, u32 b) -> bool { return !(a >> b % SIZE & 1); }));
  opcodes.define("s_bitcmp1_b" + size, once([](T a, u32 b) -> bool { return a >> b % SIZE & 1; }));
  opcodes.define("s_bitset0_b" + size, once([](T a, u32 b) -> T { return a & ~(T(1) << b % SIZE); }));
  opcodes.define("s_bitset1_b" + size, once([](T a, u32 b) -> T { return a | T(1) << b % SIZE; }));
}

// The low word of a result. The condition code says whether that is not all of it.
template <class T> T with_overflow(i64 exact, Scc scc) {
  scc = exact != T(exact);
  return T(exact);
}

void define_arithmetic(Opcodes& opcodes) {
  opcodes.define("s_add_u32 s_add_co_u32", once([](u32 a, u32 b, Scc scc) -> u32 { return with_overflow<u32>(i64(a) + b, scc); }));
  opcodes.define("s_sub_u32 s_sub_co_u32", once([](u32 a, u32 b, Scc scc) -> u32 { return with_overflow<u32>(i64(a) - b, scc); }));
  opcodes.define("s_add_i32 s_add_co_i32", once([](i32 a, i32 b, Scc scc) -> i32 { return with_overflow<i32>(i64(a) + b, scc); }));
  opcodes.define("s_sub_i32 s_sub_co_i32", once([](i32 a, i32 b, Scc scc) -> i32 { return with_overflow<i32>(i64(a) - b, scc); }));
  opcodes.define("s_addc_u32 s_add_co_ci_u32", once([](u32 a, u32 b, Scc scc) -> u32 { return with_overflow<u32>(i64(a) + b + scc, scc); }));
  opcodes.define("s_subb_u32 s_sub_co_ci_u32", once([](u32 a, u32 b, Scc scc) -> u32 { return with_overflow<u32>(i64(a) - b - scc, scc); }));
  opcodes.define("s_add_u64", once([](u64 a, u64 b) -> u64 { return a + b; }));
  opcodes.define("s_sub_u64", once([](u64 a, u64 b) -> u64 { return a - b; }));
  opcodes.define("s_mul_u64", once([](u64 a, u64 b) -> u64 { return a * b; }));
  opcodes.define("s_mul_i32", once([](u32 a, u32 b) -> u32 { return a * b; }));
  opcodes.define("s_mul_hi_u32", once([](u32 a, u32 b) -> u32 { return u64(a) * b >> 32; }));
  opcodes.define("s_mul_hi_i32", once([](i32 a, i32 b) -> u32 { return i64(a) * b >> 32; }));
  opcodes.define("s_min_u32", once([](u32 a, u32 b, Scc scc) -> u32 { return (scc = a < b) ? a : b; }));
  opcodes.define("s_min_i32", once([](i32 a, i32 b, Scc scc) -> i32 { return (scc = a < b) ? a : b; }));
  opcodes.define("s_max_u32", once([](u32 a, u32 b, Scc scc) -> u32 { return (scc = a >= b) ? a : b; }));
  opcodes.define("s_max_i32", once([](i32 a, i32 b, Scc scc) -> i32 { return (scc = a >= b) ? a : b; }));
  opcodes.define("s_abs_i32", tested([](i32 a) -> i32 { return a < 0 ? -a : a; }));
  opcodes.define("s_sext_i32_i8", once([](u32 a) -> i32 { return i8(a); }));
  opcodes.define("s_sext_i32_i16", once([](u32 a) -> i32 { return i16(a); }));
  opcodes.define("s_flbit_i32 s_cls_i32", once([](i32 a) -> u32 { return copies_of_sign(a); }));
}

// Only gfx12 has these.
void define_floats(Opcodes& opcodes) {
  opcodes.define("s_add_f32", once([](f32 a, f32 b) -> f32 { return a + b; }));
  opcodes.define("s_sub_f32", once([](f32 a, f32 b) -> f32 { return a - b; }));
  opcodes.define("s_mul_f32", once([](f32 a, f32 b) -> f32 { return a * b; }));
  opcodes.define("s_fma_f32 s_fmaak_f32 s_fmamk_f32", once([](f32 a, f32 b, f32 c) -> f32 { return std::fma(a, b, c); }));
  opcodes.define("s_trunc_f32", once([](f32 a) -> f32 { return std::trunc(a); }));
  opcodes.define("s_cvt_f32_u32", once([](u32 a) -> f32 { return a; }));
  opcodes.define("s_cvt_f32_i32", once([](i32 a) -> f32 { return a; }));
  opcodes.define("s_cvt_u32_f32", once([](f32 a) -> u32 { return saturated<u32>(a); }));
  opcodes.define("s_cvt_i32_f32", once([](f32 a) -> i32 { return saturated<i32>(a); }));
  opcodes.define("v_s_rcp_f32", once([](f32 a) -> f32 { return 1 / a; }));
}

template <class T> void define_comparisons(Opcodes& opcodes) {
  each_comparison<T>([&]<class Test>(const std::string& name, Test test) { opcodes.define("s_cmp_" + name, once(test)); });
}

template <class Test> Handler branch_if(Test) {
  return [](Wave& wave, const Instruction& instruction) {
    if (Test()(wave)) wave.pc += 4 * i16(instruction.operands[0].narrow);
  };
}

void define_jumps(Opcodes& opcodes) {
  opcodes.define("s_branch", branch_if([](const Wave&) -> bool { return true; }));
  opcodes.define("s_cbranch_scc0", branch_if([](const Wave& wave) -> bool { return !wave.scc; }));
  opcodes.define("s_cbranch_scc1", branch_if([](const Wave& wave) -> bool { return wave.scc; }));
  opcodes.define("s_cbranch_execz", branch_if([](const Wave& wave) -> bool { return !wave.exec(); }));
  opcodes.define("s_cbranch_execnz", branch_if([](const Wave& wave) -> bool { return wave.exec(); }));
  opcodes.define("s_cbranch_vccz", branch_if([](const Wave& wave) -> bool { return !(wave.pair(VCC) & wave.all_lanes); }));
  opcodes.define("s_cbranch_vccnz", branch_if([](const Wave& wave) -> bool { return wave.pair(VCC) & wave.all_lanes; }));
  opcodes.define("s_getpc_b64", [](Wave& wave, const Instruction& instruction) { wave.write(instruction.operands[0].index, wave.pc); });
  opcodes.define("s_setpc_b64", [](Wave& wave, const Instruction& instruction) { wave.pc = wave.read<u64>(instruction.operands[0]); });
  opcodes.define("s_swappc_b64", [](Wave& wave, const Instruction& instruction) {
    wave.write(instruction.operands[0].index, std::exchange(wave.pc, wave.read<u64>(instruction.operands[1])));
  });
  opcodes.define("s_endpgm", [](Wave& wave, const Instruction&) { wave.has_ended = true, wave.delay = 1; });
  opcodes.define("s_trap", [](Wave& wave, const Instruction& instruction) { fail(wave, "a trap", instruction.operands[0].narrow); });
}

void define_time(Opcodes& opcodes) {
  // Each instruction is complete before the next starts, so waits and hints have nothing to do.
  opcodes.define("nothing", [](Wave&, const Instruction&) {});
  opcodes.define("s_sleep", [](Wave& wave, const Instruction& instruction) {
    wave.delay = 64 * instruction.operands[0].narrow;
  });
  opcodes.define("s_memrealtime", [](Wave& wave, const Instruction& instruction) {
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();
    wave.write(instruction.operands[0].index, u64(time.count() / (1'000'000 / hip_double::card().clock_khz)));
  });
}

}  // namespace

void define_scalar_opcodes(Opcodes& opcodes) {
  define_bits<u32>(opcodes);
  define_bits<u64>(opcodes);
  define_arithmetic(opcodes);
  define_floats(opcodes);
  define_comparisons<u32>(opcodes);
  define_comparisons<i32>(opcodes);
  define_comparisons<u64>(opcodes);
  define_comparisons<f32>(opcodes);
  define_jumps(opcodes);
  define_time(opcodes);
}

}  // namespace interpreter
