// The state of a wave, and the decoded form of an instruction.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace interpreter {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f32 = float;
using f64 = double;

constexpr u32 MAX_LANES = 64;

// The scalar registers that have names. `DISCARDED` takes what is written to `null`.
constexpr u16 VCC = 106, TRAP_TEMPORARIES = 108, M0 = 124, EXEC = 126, FLAT_SCRATCH = 128,
              DISCARDED = 130, SCALAR_REGISTERS = 132;
// The accumulation registers follow the ordinary vector registers.
constexpr u16 ACCUMULATORS = 256, SPARE_VECTOR = 512, VECTOR_REGISTERS = 514;

// The upper half of a flat address that points into LDS or scratch. No host address has either.
constexpr u64 LDS_APERTURE = 0x10000, SCRATCH_APERTURE = 0x20000;

// Some of a register's bits.
struct Field {
  u8 shift = 0, width = 32;

  bool is_whole() const { return width == 32; }
  u32 mask() const { return u32((1ull << width) - 1) << shift; }
};

struct Operand {
  enum Kind : u8 { ABSENT, SCALAR, VECTOR, CONSTANT };

  Kind kind = ABSENT;
  u8 registers = 1;
  u16 index = DISCARDED;
  Field field = {};
  bool negated = false, absolute = false, sign_extended = false;
  // A constant, as an operation on 32 bits and one on 64 bits read it.
  u32 narrow = 0;
  u64 wide = 0;

  bool is_modified() const { return negated || absolute || !field.is_whole(); }
};

// How a memory instruction finds and moves its data.
struct Access {
  // `BUFFER` is scratch too, by the older instructions of gfx90a.
  enum Space : u8 { FLAT, GLOBAL, SCRATCH, BUFFER, LDS };
  // Its operands are put in this order, whatever the syntax has.
  enum Role : u8 { RESULT, ADDRESS, DATA, BASE };

  Space space = FLAT;
  u8 bytes = 0;
  bool is_signed = false;
  // It goes past the caches that other blocks cannot see.
  bool is_coherent = false;
  // The upper half of the bytes is at `second_offset`.
  bool is_split = false;
  // The part of a register that takes or gives the data.
  Field field = {};
  // The vector register for each four bytes of data.
  u16 registers[4] = {};
  i32 offset = 0, second_offset = 0;
};

// For an operation on two halves: a bit for each source, in each half of the result.
struct Packing {
  u8 takes_upper[2] = {0, 7};
  u8 negates[2] = {0, 0};
};

struct Wave;
struct Instruction;
using Handler = void (*)(Wave&, const Instruction&);

struct Instruction {
  Handler run = nullptr;
  u32 size = 0;
  Operand operands[5];
  // A float result is held between 0 and 1.
  bool clamps = false;
  // A result that fills only a field leaves the register's other bits, instead of clearing them.
  bool keeps_rest = false;
  Access access = {};
  Packing packing = {};
  // The two halves of a dual instruction.
  std::vector<Instruction> halves = {};
};

class CodeObject;
class Cache;
class MemoryMap;

// What the waves of a block share.
struct Block {
  std::vector<u8> lds;
  Cache* cache;
  MemoryMap* memory;
};

struct Wave {
  alignas(64) u32 vectors[VECTOR_REGISTERS][MAX_LANES];
  u32 scalars[SCALAR_REGISTERS];
  bool scc;
  u32 lanes;
  u64 all_lanes;
  // Addresses in the loaded code object: of the next instruction, and of the running one.
  u64 pc, running_at;

  // Each lane's words are interleaved, as on a card.
  std::vector<u32> scratch;
  u32 scratch_bytes;

  u32 number;
  Block* block;
  CodeObject* code;
  // In cycles. The wave that is farthest behind runs next.
  u64 clock;
  // The cycles that its last instruction makes it wait. Any at all end its turn.
  u32 delay;
  bool has_ended;

  u64 pair(u16 index) const { return scalars[index] | u64(scalars[index + 1]) << 32; }
  u64 exec() const { return pair(EXEC) & all_lanes; }

  // A scalar register, a pair of them, or a constant.
  template <class T> T read(const Operand& operand) const {
    const bool is_register = operand.kind == Operand::SCALAR;
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(is_register ? pair(operand.index) : operand.wide);
    } else {
      return std::bit_cast<T>(is_register ? scalars[operand.index] : operand.narrow);
    }
  }

  template <class T> void write(u16 index, T value) {
    if constexpr (sizeof(T) == 8) {
      scalars[index] = u32(std::bit_cast<u64>(value));
      scalars[index + 1] = u32(std::bit_cast<u64>(value) >> 32);
    } else {
      scalars[index] = std::bit_cast<u32>(value);
    }
  }

  // A mask has a bit for each lane, in one register or two.
  u64 read_mask(const Operand& operand) const { return read<u64>(operand) & all_lanes; }
  void write_mask(u16 index, u64 mask) { lanes == 64 ? write(index, mask) : write(index, u32(mask)); }
};

// Says what is wrong and where the wave is, and ends the process.
[[noreturn]] void fail(const Wave& wave, std::string_view why, u64 value);

}  // namespace interpreter
