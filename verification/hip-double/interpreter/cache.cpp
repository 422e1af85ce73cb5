#include "cache.h"

#include <algorithm>
#include <cstring>

#include "lanes.h"

namespace interpreter {
namespace {

// The host reads and writes the same memory, and must never see a word in two halves.
void copy_words(u8* to, const u8* from, u32 bytes) {
  u32 done = 0;
  for (; bytes - done >= 8; done += 8) std::memcpy(to + done, from + done, 8);
  for (; bytes - done >= 4; done += 4) std::memcpy(to + done, from + done, 4);
  for (; done < bytes; done++) to[done] = from[done];
}

u8* in_memory(u64 address) { return reinterpret_cast<u8*>(address); }

u64 byte_mask(u32 offset, u32 bytes) { return ~0ull >> (64 - bytes) << offset; }

}  // namespace

Cache::Cache(Policy policy) : policy(policy), lines(policy == OFF ? 0 : LINES) {}

template <class Visit> void Cache::each_part(u64 address, u32 bytes, Visit visit) {
  for (u32 done = 0, part; done < bytes; done += part) {
    const u32 offset = (address + done) % LINE_BYTES;
    part = std::min<u32>(bytes - done, LINE_BYTES - offset);
    visit(address + done - offset, offset, done, part);
  }
}

Cache::Line& Cache::slot_of(u64 line_address) {
  const u64 number = line_address / LINE_BYTES;
  return lines[(number ^ number / LINES) % LINES];
}

Cache::Line& Cache::claim(u64 line_address) {
  Line& line = slot_of(line_address);
  if (line.address != line_address) {
    write_back(line, line.dirty);
    line.address = line_address;
    line.fetched_in = 0;
  }
  return line;
}

void Cache::write_back(Line& line, u64 which) {
  line.dirty &= ~which;
  while (which) {
    const u32 offset = std::countr_zero(which), bytes = std::countr_one(which >> offset);
    copy_words(in_memory(line.address + offset), &line.data[offset], bytes);
    which &= ~byte_mask(offset, bytes);
  }
}

void Cache::write_back() {
  for (Line* line : dirty_lines) write_back(*line, line->dirty);
  dirty_lines.clear();
}

void Cache::bypass(u64 address, u32 bytes) {
  if (policy == OFF) return;
  each_part(address, bytes, [&](u64 line_address, u32 offset, u32, u32 part) {
    Line& line = slot_of(line_address);
    if (line.address != line_address) return;
    write_back(line, line.dirty & byte_mask(offset, part));
    line.fetched_in = 0;
  });
}

void Cache::load(u64 address, u8* data, u32 bytes, bool is_coherent) {
  if (is_coherent || policy == OFF) {
    bypass(address, bytes);
    return copy_words(data, in_memory(address), bytes);
  }
  each_part(address, bytes, [&](u64 line_address, u32 offset, u32 done, u32 part) {
    Line& line = claim(line_address);
    if (line.fetched_in != epoch) {
      std::array<u8, LINE_BYTES> fresh;
      copy_words(fresh.data(), in_memory(line_address), LINE_BYTES);
      for (size_t byte : Bits{line.dirty}) fresh[byte] = line.data[byte];
      line.data = fresh;
      line.fetched_in = epoch;
    }
    copy_words(data + done, &line.data[offset], part);
  });
}

void Cache::store(u64 address, const u8* data, u32 bytes, bool is_coherent) {
  if (is_coherent || policy != LATE_STORES) {
    bypass(address, bytes);
    return copy_words(in_memory(address), data, bytes);
  }
  each_part(address, bytes, [&](u64 line_address, u32 offset, u32 done, u32 part) {
    Line& line = claim(line_address);
    // Lines that were evicted are still listed, so the list must be cut some time.
    if (dirty_lines.size() == 16 * LINES) write_back();
    if (!line.dirty) dirty_lines.push_back(&line);
    line.dirty |= byte_mask(offset, part);
    copy_words(&line.data[offset], data + done, part);
  });
}

}  // namespace interpreter
