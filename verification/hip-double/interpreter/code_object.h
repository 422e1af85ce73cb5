// A code object, loaded into the host's memory, and its instructions.
#pragma once

#include <map>

#include "../double.h"
#include "machine.h"

namespace interpreter {

// What a card reads to start a kernel. LLVM's AMDGPU guide describes it under "Kernel Descriptor".
struct KernelDescriptor {
  u32 lds_bytes, scratch_bytes, argument_bytes, reserved;
  i64 entry_offset;
  u32 unused[7];
  u32 second_resources;
  u16 properties;

  // The registers that the card fills are numbered in the order of the bits that ask for them.
  u16 arguments_register() const { return (properties & 1) * 4 + (properties >> 1 & 1) * 2 + (properties >> 2 & 1) * 2; }
  u16 register_after_users() const { return second_resources >> 1 & 31; }
  u32 lanes() const { return properties >> 10 & 1 ? 32 : 64; }
  bool has_dynamic_stack() const { return properties >> 11 & 1; }
  u64 entry() const { return reinterpret_cast<u64>(this) + entry_offset; }
};

class CodeObject {
 public:
  CodeObject(const char* image, const std::string& target);

  u32 generation() const { return target_generation; }
  hip_double::Region region() const { return {start(), memory.size() * sizeof(Page), false}; }
  // Null if there is no such kernel.
  const KernelDescriptor* kernel(const std::string& name) const;

  // The wave's next instruction. Most never run, so each is decoded when it is first reached.
  const Instruction& fetch(const Wave& wave) {
    const u64 word = (wave.pc - start()) / 4;
    return word < decoded.size() && decoded[word] ? *decoded[word] : decode_next(wave);
  }

  // The function, the offset and the text of the instruction at an address.
  std::string describe(u64 address) const;

 private:
  struct alignas(4096) Page {
    u8 bytes[4096];
  };
  struct Line {
    std::string text;
    u32 size = 0;
  };

  u64 start() const { return reinterpret_cast<u64>(memory.data()); }
  void link(const char* image);
  void disassemble(const char* image, const std::string& target);
  const Instruction& decode_next(const Wave& wave);

  const u32 target_generation;
  std::vector<Page> memory;
  std::map<std::string, u64> symbols;
  // These go by offsets in the object: the first in bytes, and the other two in words.
  std::map<u64, std::string> functions;
  std::vector<Line> lines;
  std::vector<std::unique_ptr<Instruction>> decoded;
};

}  // namespace interpreter
