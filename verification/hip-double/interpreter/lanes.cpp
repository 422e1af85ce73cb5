// The operands that are not plain vector registers.
#include "lanes.h"

#include <algorithm>

#include "code_object.h"

namespace interpreter {

const u32* expand(const Wave& wave, const Operand& operand, size_t bytes, u32* spare) {
  if (operand.kind == Operand::VECTOR) {
    std::copy_n(wave.vectors[operand.index], (bytes == 8 ? 2 : 1) * MAX_LANES, spare);
  } else if (bytes == 8) {
    std::fill_n(spare, MAX_LANES, u32(wave.read<u64>(operand)));
    std::fill_n(spare + MAX_LANES, MAX_LANES, u32(wave.read<u64>(operand) >> 32));
  } else {
    std::fill_n(spare, MAX_LANES, wave.read<u32>(operand));
  }
  if (!operand.is_modified()) return spare;

  constexpr u32 SIGN = 1u << 31;
  const Field field = operand.field;
  const u32 kept = operand.absolute ? ~SIGN : ~0u, flipped = operand.negated ? SIGN : 0;
  u32* const upper = bytes == 8 ? spare + MAX_LANES : spare;
  for (size_t lane = 0; lane < MAX_LANES; lane++) {
    const u32 top = upper[lane] << (32 - field.shift - field.width);
    const u32 part = operand.sign_extended ? i32(top) >> (32 - field.width) : top >> (32 - field.width);
    upper[lane] = (part & kept) ^ flipped;
  }
  return spare;
}

template <class T> static T clamped(T value) { return value > 0 ? std::min(value, T(1)) : 0; }

void merge(Wave& wave, const Instruction& instruction, size_t bytes, const u32* result) {
  u32* const words = wave.vectors[instruction.operands[0].index];
  if (bytes == 8) {
    for (size_t lane : Bits{wave.exec()}) {
      const u64 bits = std::bit_cast<u64>(clamped(std::bit_cast<f64>(result[lane] | u64(result[MAX_LANES + lane]) << 32)));
      words[lane] = u32(bits);
      words[MAX_LANES + lane] = u32(bits >> 32);
    }
    return;
  }
  Field field = instruction.operands[0].field;
  bool keeps_rest = instruction.keeps_rest;
  if (bytes == 2 && field.is_whole()) {
    field.width = 16;
    keeps_rest = wave.code->generation() >= 10;
  }
  const u32 written = field.mask(), kept = keeps_rest ? ~written : 0;
  const bool clamps = instruction.clamps;
  each_lane(wave, [&](size_t lane) {
    const u32 bits = clamps ? std::bit_cast<u32>(clamped(std::bit_cast<f32>(result[lane]))) : result[lane];
    words[lane] = (bits << field.shift & written) | (words[lane] & kept);
  });
}

u64 Flags::mask() const {
  // The product has the low bit of each of eight bytes in its top byte.
  constexpr u64 GATHER = 0x0102040810204080;
  u64 mask = 0;
  for (size_t first = 0; first < MAX_LANES; first += 8) {
    u64 eight;
    std::memcpy(&eight, lanes + first, 8);
    mask |= eight * GATHER >> 56 << first;
  }
  return mask;
}

}  // namespace interpreter
