// How a vector instruction reads its sources and writes its result, in each active lane.
#pragma once

#include <cstring>

#include "opcodes.h"

namespace interpreter {

// The numbers of the bits that are set, for a `for` loop.
struct Bits {
  u64 rest;

  Bits begin() const { return *this; }
  Bits end() const { return {0}; }
  bool operator!=(Bits other) const { return rest != other.rest; }
  size_t operator*() const { return std::countr_zero(rest); }
  void operator++() { rest &= rest - 1; }
};

// `body` may touch only its own lane, so the host's vector instructions can run a full wave.
template <class Body> inline void each_lane(const Wave& wave, Body body) {
  const size_t lanes = wave.lanes;
  if (wave.exec() == wave.all_lanes) {
#pragma omp simd
    for (size_t lane = 0; lane < lanes; lane++) body(lane);
  } else {
    for (size_t lane : Bits{wave.exec()}) body(lane);
  }
}

// Both of these hold values as registers do: each lane's lower word, then each lane's upper word.
const u32* expand(const Wave& wave, const Operand& operand, size_t bytes, u32* spare);
void merge(Wave& wave, const Instruction& instruction, size_t bytes, const u32* result);

template <class T> class Source {
 public:
  Source(const Wave& wave, const Operand& operand)
      : words(operand.kind == Operand::VECTOR && !operand.is_modified() ? wave.vectors[operand.index]
                                                                        : expand(wave, operand, sizeof(T), spare)) {}
  Source(const Source&) = delete;

  T operator[](size_t lane) const {
    if constexpr (sizeof(T) == 8) return std::bit_cast<T>(words[lane] | u64(words[MAX_LANES + lane]) << 32);
    if constexpr (sizeof(T) == 4) return std::bit_cast<T>(words[lane]);
    if constexpr (sizeof(T) == 2) return T(words[lane]);
  }

 private:
  alignas(64) u32 spare[2 * MAX_LANES];
  const u32* const words;
};

// Gives the first operand `value(lane)` in each active lane.
template <class T, class Value> inline void write_lanes(Wave& wave, const Instruction& instruction, Value value) {
  const Operand& result = instruction.operands[0];
  const bool is_plain = sizeof(T) >= 4 && result.field.is_whole() && !instruction.clamps;
  alignas(64) u32 spare[2 * MAX_LANES];
  u32* const words = is_plain ? wave.vectors[result.index] : spare;
  each_lane(wave, [&](size_t lane) {
    if constexpr (sizeof(T) == 8) {
      const u64 bits = std::bit_cast<u64>(T(value(lane)));
      words[lane] = u32(bits);
      words[MAX_LANES + lane] = u32(bits >> 32);
    }
    if constexpr (sizeof(T) == 4) words[lane] = std::bit_cast<u32>(T(value(lane)));
    if constexpr (sizeof(T) == 2) words[lane] = u16(value(lane));
  });
  if (!is_plain) merge(wave, instruction, sizeof(T), spare);
}

// Collects a bit from each active lane. The others give 0.
struct Flags {
  alignas(64) u8 lanes[MAX_LANES] = {};

  u64 mask() const;
};

template <class Function, class Result, class... Parameters, class... Sources>
inline void apply_to_lanes(Wave& wave, const Instruction& instruction, const Sources&... sources) {
  if constexpr (std::is_same_v<Result, bool>) {
    Flags flags;
    each_lane(wave, [&](size_t lane) { flags.lanes[lane] = Function()(sources[lane]...); });
    wave.write_mask(instruction.operands[0].index, flags.mask());
  } else {
    write_lanes<Result>(wave, instruction, [&](size_t lane) -> Result { return Function()(sources[lane]...); });
  }
}

template <class Function, class Result, class... Parameters, size_t... INDEX>
Handler vector_handler(Signature<Result, Parameters...>, std::index_sequence<INDEX...>) {
  return [](Wave& wave, const Instruction& instruction) {
    apply_to_lanes<Function, Result>(wave, instruction, Source<Parameters>(wave, instruction.operands[INDEX + 1])...);
  };
}

// The instruction that applies a function in each active lane. A `bool` result makes a mask.
template <class Function> Handler in_lanes(Function) {
  return []<class Result, class... Parameters>(Signature<Result, Parameters...> signature) -> Handler {
    return vector_handler<Function>(signature, std::index_sequence_for<Parameters...>());
  }(SignatureOf<Function>());
}

template <class T> void define_vector_comparisons(Opcodes& opcodes) {
  each_comparison<T>([&]<class Test>(const std::string& name, Test test) { opcodes.define("v_cmp_" + name, in_lanes(test)); });
}

}  // namespace interpreter
