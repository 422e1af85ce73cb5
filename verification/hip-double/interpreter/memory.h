// The global memory that a kernel may touch.
#pragma once

#include "../double.h"
#include "machine.h"

namespace interpreter {

// Nothing is freed while a kernel runs, so it remembers what the double has said.
class MemoryMap {
 public:
  void add(hip_double::Region region) { regions.push_back(region); }

  // Fails unless one allocation holds all of these bytes.
  const hip_double::Region& find(const Wave& wave, u64 address, u32 bytes);

 private:
  // The latest to be used comes first.
  std::vector<hip_double::Region> regions;
};

}  // namespace interpreter
