// The engine that interprets AMD's code objects. `docs/amd.md` says what it shows and what it cannot.
//
// One host thread runs all resident waves, in turns that a seed decides. A wave's lanes run in
// lockstep. Registers, LDS and scratch start as garbage.
//
// Variables, all optional:
//   HIP_DOUBLE_TARGET=gfx1100   the card; the default is gfx942
//   HIP_DOUBLE_SEED=7           another interleaving of the waves
//   HIP_DOUBLE_CACHES=0         every load and store goes straight to memory
#include <elf.h>

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <deque>
#include <random>
#include <thread>

#include "cache.h"
#include "code_object.h"
#include "memory.h"

namespace interpreter {
namespace {

using hip_double::Launch;
using hip_double::require;
using hip_double::setting;

constexpr u32 CYCLES_PER_INSTRUCTION = 4, LONGEST_TURN = 400;
// One turn in so many ends in a stall, during which other waves get far ahead.
constexpr u32 STALL_ODDS = 32, LONGEST_STALL = 20'000;
// A wait may take this many times as long as it asks for, which keeps idle waves cheap.
constexpr u32 LONGEST_STRETCH = 32;

struct Kernel {
  CodeObject* code;
  const KernelDescriptor* descriptor;
  std::mt19937_64 random;
};

// The kernel's one parameter, and then those that HIP adds to every kernel.
struct alignas(64) Arguments {
  void* parameter;
  u32 blocks[3];
  u16 block_size[3];
  u8 rest[256] = {};
};

Cache::Policy cache_policy() {
  if (!setting("HIP_DOUBLE_CACHES", 1)) return Cache::OFF;
  return hip_double::card().target.starts_with("gfx94") ? Cache::LATE_STORES : Cache::STALE_LOADS;
}

void fill_with_garbage(void* memory, size_t bytes, Kernel& kernel) {
  u64 state = kernel.random();
  for (size_t at = 0; at + 4 <= bytes; at += 4) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const u32 word = state >> 32;
    std::memcpy(static_cast<u8*>(memory) + at, &word, 4);
  }
}

void start(Wave& wave, Kernel& kernel, const Arguments& arguments, u32 block, u32 first_thread) {
  const KernelDescriptor& descriptor = *kernel.descriptor;
  wave.code = kernel.code;
  wave.lanes = descriptor.lanes();
  wave.all_lanes = ~0ull >> (64 - wave.lanes);
  wave.pc = wave.running_at = descriptor.entry();
  wave.scratch_bytes = descriptor.scratch_bytes;
  wave.scratch.resize((descriptor.scratch_bytes + 3) / 4 * MAX_LANES);
  fill_with_garbage(wave.scratch.data(), 4 * wave.scratch.size(), kernel);
  fill_with_garbage(wave.vectors, sizeof wave.vectors, kernel);
  fill_with_garbage(wave.scalars, sizeof wave.scalars, kernel);

  wave.write(EXEC, wave.all_lanes);
  wave.write(descriptor.arguments_register(), reinterpret_cast<u64>(&arguments));
  wave.write(kernel.code->generation() >= 12 ? TRAP_TEMPORARIES + 9 : descriptor.register_after_users(), block);
  for (u32 lane = 0; lane < wave.lanes; lane++) wave.vectors[0][lane] = first_thread + lane;
}

void run_turn(Wave& wave, u32 length) {
  wave.delay = 0;
  for (u32 done = 0; done < length && !wave.delay; done++) {
    const Instruction& instruction = wave.code->fetch(wave);
    wave.running_at = wave.pc;
    wave.pc += instruction.size;
    wave.clock += CYCLES_PER_INSTRUCTION;
    instruction.run(wave, instruction);
  }
}

void run_to_end(std::vector<Wave*> waves, std::mt19937_64& random) {
  for (u32 naps = 0; !waves.empty();) {
    Wave& wave = **std::ranges::min_element(waves, {}, &Wave::clock);
    run_turn(wave, 1 + random() % LONGEST_TURN);
    if (random() % STALL_ODDS == 0) wave.clock += random() % LONGEST_STALL;
    wave.clock += wave.delay * (1 + random() % LONGEST_STRETCH);
    if (wave.has_ended) std::erase(waves, &wave);
    // The waves may all be waiting for a host thread that has no core.
    if (wave.delay && ++naps % 256 == 0) std::this_thread::yield();
  }
}

void run(const Launch& launch, u32 first, u32 end) {
  Kernel& kernel = *static_cast<Kernel*>(launch.kernel);
  const Arguments arguments = {launch.parameter, {launch.blocks, 1, 1}, {u16(launch.threads_per_block), 1, 1}};
  MemoryMap memory;
  memory.add({reinterpret_cast<u64>(&arguments), sizeof arguments, false});
  memory.add(kernel.code->region());

  std::deque<Cache> caches;
  std::deque<Block> blocks;
  std::deque<Wave> waves;
  std::vector<Wave*> running;
  for (u32 index = first; index < end; index++) {
    Cache& cache = caches.emplace_back(cache_policy());
    Block& block = blocks.emplace_back(Block{std::vector<u8>(kernel.descriptor->lds_bytes), &cache, &memory});
    fill_with_garbage(block.lds.data(), block.lds.size(), kernel);
    for (u32 thread = 0; thread < launch.threads_per_block; thread += kernel.descriptor->lanes()) {
      Wave& wave = waves.emplace_back();
      start(wave, kernel, arguments, index, thread);
      wave.block = &block;
      wave.number = (index * launch.threads_per_block + thread) / wave.lanes;
      running.push_back(&wave);
    }
  }
  run_to_end(running, kernel.random);
  for (Cache& cache : caches) cache.write_back();
}

}  // namespace

void fail(const Wave& wave, std::string_view why, u64 value) {
  std::fprintf(stderr, "The interpreter stopped at %.*s (%#" PRIx64 ") on %s, in wave %u with EXEC %#" PRIx64 ", in %s\n", int(why.size()),
               why.data(), value, hip_double::card().target.c_str(), wave.number, wave.exec(), wave.code->describe(wave.running_at).c_str());
  std::abort();
}

}  // namespace interpreter

namespace hip_double {

const Card& card() {
  // The scheduler takes a tick for 10 ns where it only weighs its own work. This slow clock makes up
  // for the slow lanes there, and timeouts still keep the host's time.
  constexpr int CLOCK_KHZ = 1000, ROCM_6_3 = 60300000;
  static const char* const chosen = std::getenv("HIP_DOUBLE_TARGET");
  static const Card& card = *new Card{chosen ? chosen : "gfx942", !chosen || chosen[3] == '9' ? 64u : 32u, CLOCK_KHZ, ROCM_6_3};
  return card;
}

void* load_module(const char* image) {
  return std::memcmp(image, ELFMAG, SELFMAG) == 0 ? new interpreter::CodeObject(image, card().target) : nullptr;
}

void* find_kernel(void* module, const char* name) {
  interpreter::CodeObject* const code = static_cast<interpreter::CodeObject*>(module);
  const interpreter::KernelDescriptor* const descriptor = code->kernel(name);
  if (!descriptor) return nullptr;
  require(descriptor->lanes() == card().wave_size, "a kernel with the wrong wave size");
  require(!descriptor->has_dynamic_stack(), "a kernel with a dynamic stack");
  return new interpreter::Kernel{code, descriptor, std::mt19937_64(setting("HIP_DOUBLE_SEED", 1))};
}

void run_blocks(const Launch& launch, unsigned first, unsigned end) {
  run_on_device([&] { interpreter::run(launch, first, end); });
}

}  // namespace hip_double
