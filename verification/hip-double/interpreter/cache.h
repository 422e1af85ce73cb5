// A block's view of memory, as stale as AMD's memory model lets it be.
//
// It stands for every cache that the block does not share with all others. A plain load may see
// what an earlier one fetched, until the block invalidates. On gfx942, whose dies have an L2 each,
// no one else sees a plain store until the block writes back.
#pragma once

#include <array>

#include "machine.h"

namespace interpreter {

class Cache {
 public:
  enum Policy { OFF, STALE_LOADS, LATE_STORES };

  explicit Cache(Policy policy);

  void load(u64 address, u8* data, u32 bytes, bool is_coherent);
  void store(u64 address, const u8* data, u32 bytes, bool is_coherent);
  // Readies some bytes for an access to memory itself, which must not pass the block's own stores,
  // and after which no load may see anything older.
  void bypass(u64 address, u32 bytes);

  void invalidate() { epoch++; }
  void write_back();

 private:
  static constexpr u64 LINE_BYTES = 64, LINES = 4096;

  struct Line {
    std::array<u8, LINE_BYTES> data;
    u64 address = 0;
    // The line can be read if this is the cache's epoch.
    u64 fetched_in = 0;
    // A bit for each byte that memory does not have yet.
    u64 dirty = 0;
  };

  // Calls `visit(line's address, offset in it, offset in the access, bytes)` for each line.
  template <class Visit> static void each_part(u64 address, u32 bytes, Visit visit);
  static void write_back(Line& line, u64 which);
  Line& slot_of(u64 line_address);
  Line& claim(u64 line_address);

  const Policy policy;
  u64 epoch = 1;
  std::vector<Line> lines;
  std::vector<Line*> dirty_lines;
};

}  // namespace interpreter
