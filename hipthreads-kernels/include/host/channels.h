// The pinned memory of a channel across the bus. `hipthreads-runtime/src/sync/bus` has the rest.
//
// Each word of a slot has 32 bits of a value below the number of the ring's lap, so the words may
// arrive in any order. A slot with an even number of them is aligned to a pair.

namespace ht::intrinsic {

// A count that only the host writes. What the host wrote before it can then be read.
HT_INLINE u64 poll_count(u64 count) {
  const u64 value = scheduler::host_poll((const u64*)count);
  scheduler::acquire_polled();
  return value;
}

// The same with no such promise, so that the loads after it can start at once.
HT_INLINE u64 peek_count(u64 count) { return scheduler::host_load((const u64*)count); }

// Whether every word was of that lap. What the host wrote before them can then be read.
HT_INLINE bool read_slot(u64 slot, u32* value, u32 words, u32 lap) {
  bool is_whole = true;
  const u32 width = words % 2 ? 1 : 2;
  for (u32 i = 0; i < words; i += width) {
    const u64* const at = (const u64*)slot + i;
    const bool is_last = i + width == words;
    u64 read[2];
    if (width == 2) scheduler::host_load_pair(at, read, is_last);
    if (width == 1) read[0] = is_last ? scheduler::host_poll(at) : scheduler::host_load(at);
    for (u32 part = 0; part < width; part++) {
      value[i + part] = u32(read[part]);
      is_whole &= read[part] >> 32 == lap;
    }
  }
  scheduler::acquire_polled();
  return is_whole;
}

// The host then has the value before it hears of anything that the thread does later.
HT_INLINE void write_slot(u64 slot, const u32* value, u32 words, u32 lap) {
  using namespace scheduler;
  device_memory_fence();
  const auto word = [&](u32 i) -> u64 { return u64(lap) << 32 | value[i]; };
  if (words % 2)
    for (u32 i = 0; i < words; i++) host_store((u64*)slot + i, word(i));
  else
    for (u32 i = 0; i < words; i += 2) host_store_pair((u64*)slot + i, word(i), word(i + 1));
  host_fence();
}

// Hands a slot that has been read back to the host.
HT_INLINE void give_receipt(u64 receipt, u32 lap) { scheduler::host_store_after_reads((u64*)receipt, lap); }

// Either the host then sees this word, or the thread sees what the host wrote before it looked.
HT_INLINE void tell_host(u64 at, u64 value) {
  using namespace scheduler;
  host_store((u64*)at, value);
  host_fence();
  fence(SEQUENTIAL);
}

}  // namespace ht::intrinsic
