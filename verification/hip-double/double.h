// The two halves of the HIP double. `hip_calls.cpp` answers the host's calls, and an engine runs
// the kernels: `host_engine.cpp` as host code, or `interpreter/` as AMD's own instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace hip_double {

enum Status : int {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  INVALID_DEVICE = 101,
  INVALID_IMAGE = 200,
  NOT_FOUND = 500,
  NOT_READY = 600,
  ILLEGAL_ADDRESS = 700,
  LAUNCH_TIMEOUT = 702,
  UNKNOWN = 999,
};

// What an engine provides.

struct Card {
  std::string target;
  unsigned wave_size;
  int clock_khz;
  int runtime_version;
};

struct Launch {
  void* kernel;
  void* parameter;
  unsigned blocks, threads_per_block;
};

const Card& card();

// Each of these two gives null if it fails.
void* load_module(const char* image);
void* find_kernel(void* module, const char* name);

// Runs the blocks `first..end` side by side, until all of them have exited.
void run_blocks(const Launch& launch, unsigned first, unsigned end);

// What an engine may call.

struct Region {
  uintptr_t start = 0;
  size_t bytes = 0;
  bool is_on_host = false;
};

// The allocation that holds an address, or an empty region.
Region region_of(uintptr_t address);

// Runs device code on the calling thread, where a fault can stop it.
void run_on_device(const std::function<void()>& body);

// Traces a call, and gives the status that it must fail with, if any.
int enter(const char* name);

// Aborts the process if a rule is broken.
void require(bool holds, const char* rule);

// A variable that holds a whole number.
uint64_t setting(const char* name, uint64_t usual);

}  // namespace hip_double
