// Loads, stores and atomics, each checked against the bounds of its memory.
#include "memory.h"

#include <algorithm>
#include <atomic>

#include "cache.h"
#include "lanes.h"

namespace interpreter {

const hip_double::Region& MemoryMap::find(const Wave& wave, u64 address, u32 bytes) {
  size_t index = 0;
  while (index < regions.size() && address - regions[index].start >= regions[index].bytes) index++;
  if (index == regions.size()) regions.push_back(hip_double::region_of(address));
  if (index != 0) std::rotate(regions.begin(), regions.begin() + index, regions.begin() + index + 1);
  if (address - regions[0].start + bytes > regions[0].bytes || !regions[0].bytes) fail(wave, "an access outside every allocation", address);
  return regions[0];
}

namespace {

constexpr u32 BUS_CYCLES = 1000;

// One lane's address. Its space is `GLOBAL`, `SCRATCH` or `LDS`.
struct Location {
  Access::Space space;
  u64 address;
};

Location locate(const Wave& wave, const Instruction& instruction, size_t lane) {
  const Operand &vector = instruction.operands[Access::ADDRESS], &base = instruction.operands[Access::BASE];
  const i64 offset = instruction.access.offset;
  u64 address = vector.kind == Operand::VECTOR ? wave.vectors[vector.index][lane] : 0;
  if (vector.registers == 2) address |= u64(wave.vectors[vector.index + 1][lane]) << 32;
  switch (instruction.access.space) {
    case Access::LDS: return {Access::LDS, u32(address + offset)};
    case Access::SCRATCH: return {Access::SCRATCH, u32(address + wave.read<u32>(base) + offset)};
    // Here the stack pointer counts the bytes of all lanes.
    case Access::BUFFER: return {Access::SCRATCH, u32(address + wave.read<u32>(base) / wave.lanes + offset)};
    case Access::GLOBAL: return {Access::GLOBAL, address + wave.read<u64>(base) + offset};
    case Access::FLAT: break;
  }
  if (address >> 32 == LDS_APERTURE) return {Access::LDS, u32(address + offset)};
  if (address >> 32 == SCRATCH_APERTURE) return {Access::SCRATCH, u32(address + offset)};
  return {Access::GLOBAL, address + offset};
}

u8* in_lds(const Wave& wave, u32 address, u32 bytes) {
  if (u64(address) + bytes > wave.block->lds.size()) fail(wave, "an access outside LDS", address);
  return &wave.block->lds[address];
}

// All lanes' words at an address.
u32* scratch_row(Wave& wave, u64 address, u32 bytes) {
  if (address + bytes > wave.scratch_bytes) fail(wave, "an access outside scratch", address);
  return &wave.scratch[address / 4 * MAX_LANES];
}

enum Direction { LOAD, STORE };

template <Direction DIRECTION> void exchange(u8* memory, u8* data, u32 bytes) {
  DIRECTION == LOAD ? std::memcpy(data, memory, bytes) : std::memcpy(memory, data, bytes);
}

// Moves one lane's data to or from memory.
template <Direction DIRECTION> void transfer(Wave& wave, const Access& access, Location at, size_t lane, u32* words) {
  u8* const data = reinterpret_cast<u8*>(words);
  if (at.space == Access::GLOBAL) {
    if (wave.block->memory->find(wave, at.address, access.bytes).is_on_host && DIRECTION == LOAD) wave.delay = BUS_CYCLES;
    if (DIRECTION == LOAD) wave.block->cache->load(at.address, data, access.bytes, access.is_coherent);
    if (DIRECTION == STORE) wave.block->cache->store(at.address, data, access.bytes, access.is_coherent);
  } else if (at.space == Access::SCRATCH) {
    for (u32 done = 0, part; done < access.bytes; done += part) {
      const u64 address = at.address + done;
      part = std::min<u32>(access.bytes - done, 4 - address % 4);
      exchange<DIRECTION>(reinterpret_cast<u8*>(scratch_row(wave, address, part) + lane) + address % 4, data + done, part);
    }
  } else if (access.is_split) {
    const u32 half = access.bytes / 2;
    exchange<DIRECTION>(in_lds(wave, at.address, half), data, half);
    exchange<DIRECTION>(in_lds(wave, at.address - access.offset + access.second_offset, half), data + half, half);
  } else {
    exchange<DIRECTION>(in_lds(wave, at.address, access.bytes), data, access.bytes);
  }
}

// Most of the scheduler's accesses have one address in all lanes, and are then done once.
bool has_one_address(const Wave& wave, const Instruction& instruction) {
  const Operand& vector = instruction.operands[Access::ADDRESS];
  if (vector.kind != Operand::VECTOR || std::has_single_bit(wave.exec())) return true;
  if (wave.exec() != wave.all_lanes) return false;
  u32 differences = 0;
  for (u32 word = 0; word < vector.registers; word++) {
    const u32* const row = wave.vectors[vector.index + word];
    for (size_t lane = 0; lane < wave.lanes; lane++) differences |= row[lane] ^ row[0];
  }
  return differences == 0;
}

// Moves whole registers between all active lanes and one address of scratch, as spills do.
template <Direction DIRECTION> bool transfer_rows(Wave& wave, const Access& access, Location at) {
  if (at.space != Access::SCRATCH || (at.address | access.bytes) % 4 != 0) return false;
  for (u32 word = 0; word < access.bytes / 4u; word++) {
    u32 *memory = scratch_row(wave, at.address + 4 * word, 4), *vector = wave.vectors[access.registers[word]];
    each_lane(wave, [&](size_t lane) { DIRECTION == LOAD ? vector[lane] = memory[lane] : memory[lane] = vector[lane]; });
  }
  return true;
}

void load(Wave& wave, const Instruction& instruction) {
  if (!wave.exec()) return;
  const Access& access = instruction.access;
  const Location first = locate(wave, instruction, std::countr_zero(wave.exec()));
  const bool is_alike = has_one_address(wave, instruction);
  if (is_alike && transfer_rows<LOAD>(wave, access, first)) return;
  const bool is_once = is_alike && first.space != Access::SCRATCH;
  const u32 written = access.field.mask();
  for (size_t lane : Bits{wave.exec()}) {
    u32 words[4] = {};
    transfer<LOAD>(wave, access, locate(wave, instruction, lane), lane, words);
    if (access.is_signed) words[0] = access.bytes == 1 ? i8(words[0]) : i16(words[0]);
    for (u32 word = 0; 4 * word < access.bytes; word++) {
      u32* const vector = wave.vectors[access.registers[word]];
      const u32 value = words[word] << access.field.shift & written;
      if (is_once) each_lane(wave, [&](size_t each) { vector[each] = value | (vector[each] & ~written); });
      else vector[lane] = value | (vector[lane] & ~written);
    }
    if (is_once) return;
  }
}

void store(Wave& wave, const Instruction& instruction) {
  if (!wave.exec()) return;
  const Access& access = instruction.access;
  const Location first = locate(wave, instruction, std::countr_zero(wave.exec()));
  const bool is_alike = has_one_address(wave, instruction);
  if (is_alike && transfer_rows<STORE>(wave, access, first)) return;
  // Of several stores to one address, the last lane's stays.
  const bool is_once = is_alike && first.space != Access::SCRATCH;
  for (size_t lane : Bits{is_once ? std::bit_floor(wave.exec()) : wave.exec()}) {
    u32 words[4];
    for (u32 word = 0; 4 * word < access.bytes; word++) words[word] = wave.vectors[access.registers[word]][lane] >> access.field.shift;
    transfer<STORE>(wave, access, locate(wave, instruction, lane), lane, words);
  }
}

// Scalar loads have a cache of their own, so the compiler uses them only for what never changes.
void load_scalars(Wave& wave, const Instruction& instruction) {
  const Operand* const operands = instruction.operands;
  const u64 address = (wave.read<u64>(operands[1]) + wave.read<i32>(operands[2]) + instruction.access.offset) & ~3ull;
  const u32 bytes = 4 * operands[0].registers;
  wave.block->memory->find(wave, address, bytes);
  std::memcpy(&wave.scalars[operands[0].index], reinterpret_cast<const u8*>(address), bytes);
}

// A byte or two, widened as `Part` says.
template <class Part> void load_scalar_part(Wave& wave, const Instruction& instruction) {
  const Operand* const operands = instruction.operands;
  const u64 address = (wave.read<u64>(operands[1]) + wave.read<i32>(operands[2]) + instruction.access.offset) & ~(sizeof(Part) - 1);
  wave.block->memory->find(wave, address, sizeof(Part));
  wave.scalars[operands[0].index] = u32(*reinterpret_cast<const Part*>(address));
}

u8* for_atomic(Wave& wave, Location at, u32 bytes) {
  if (at.address % bytes != 0) fail(wave, "a misaligned atomic", at.address);
  if (at.space == Access::SCRATCH) fail(wave, "an atomic in scratch", at.address);
  if (at.space == Access::LDS) return in_lds(wave, at.address, bytes);
  // Not every bus carries them.
  if (wave.block->memory->find(wave, at.address, bytes).is_on_host) fail(wave, "an atomic in the host's memory", at.address);
  wave.block->cache->bypass(at.address, bytes);
  return reinterpret_cast<u8*>(at.address);
}

// `update(old, data, the data's second value)` gives the new value.
template <class T, class Update> Handler atomic(Update) {
  return [](Wave& wave, const Instruction& instruction) {
    Operand second = instruction.operands[Access::DATA];
    second.index += sizeof(T) / 4;
    const Source<T> data(wave, instruction.operands[Access::DATA]), more(wave, second);
    T old[MAX_LANES];
    for (size_t lane : Bits{wave.exec()}) {
      std::atomic_ref<T> word(*reinterpret_cast<T*>(for_atomic(wave, locate(wave, instruction, lane), sizeof(T))));
      // One host thread runs all of a device's waves, so nothing can come between these two.
      old[lane] = word.load(std::memory_order_relaxed);
      word.store(Update()(old[lane], data[lane], more[lane]), std::memory_order_relaxed);
    }
    if (instruction.operands[Access::RESULT].kind == Operand::ABSENT) return;
    write_lanes<T>(wave, instruction, [&](size_t lane) -> T { return old[lane]; });
  };
}

// The decoder names these by their operation and their bits.
template <class T> void define_atomics(Opcodes& opcodes) {
  using Signed = std::make_signed_t<T>;
  const std::string size = std::to_string(8 * sizeof(T));
  opcodes.define("atomic_add" + size, atomic<T>([](T old, T value, T) -> T { return old + value; }));
  opcodes.define("atomic_sub" + size, atomic<T>([](T old, T value, T) -> T { return old - value; }));
  opcodes.define("atomic_and" + size, atomic<T>([](T old, T value, T) -> T { return old & value; }));
  opcodes.define("atomic_or" + size, atomic<T>([](T old, T value, T) -> T { return old | value; }));
  opcodes.define("atomic_xor" + size, atomic<T>([](T old, T value, T) -> T { return old ^ value; }));
  opcodes.define("atomic_swap" + size, atomic<T>([](T, T value, T) -> T { return value; }));
  opcodes.define("atomic_cmpswap" + size, atomic<T>([](T old, T value, T expected) -> T { return old == expected ? value : old; }));
  opcodes.define("atomic_umin" + size, atomic<T>([](T old, T value, T) -> T { return std::min(old, value); }));
  opcodes.define("atomic_umax" + size, atomic<T>([](T old, T value, T) -> T { return std::max(old, value); }));
  opcodes.define("atomic_smin" + size, atomic<T>([](Signed old, Signed value, T) -> T { return std::min(old, value); }));
  opcodes.define("atomic_smax" + size, atomic<T>([](Signed old, Signed value, T) -> T { return std::max(old, value); }));
}

}  // namespace

void define_memory_opcodes(Opcodes& opcodes) {
  opcodes.define("load", load);
  opcodes.define("store", store);
  opcodes.define("s_load", load_scalars);
  opcodes.define("s_load_u8", load_scalar_part<u8>);
  opcodes.define("s_load_i8", load_scalar_part<int8_t>);
  opcodes.define("s_load_u16", load_scalar_part<u16>);
  opcodes.define("s_load_i16", load_scalar_part<int16_t>);
  opcodes.define("invalidate", [](Wave& wave, const Instruction&) { wave.block->cache->invalidate(); });
  opcodes.define("write_back", [](Wave& wave, const Instruction&) { wave.block->cache->write_back(); });
  define_atomics<u32>(opcodes);
  define_atomics<u64>(opcodes);
}

}  // namespace interpreter
