// The pinned memory of a channel across the bus. `hipthreads-runtime/src/sync/bus` has the rest.
//
// Each word of a slot has 32 bits of a value below the number of the ring's lap, so the words may
// arrive in any order.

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
  for (u32 i = 0; i < words; i++) {
    const u64* const at = (const u64*)slot + i;
    const u64 word = i + 1 < words ? scheduler::host_load(at) : scheduler::host_poll(at);
    value[i] = u32(word);
    is_whole &= word >> 32 == lap;
  }
  scheduler::acquire_polled();
  return is_whole;
}

// The host then has the value before it hears of anything that the thread does later.
HT_INLINE void write_slot(u64 slot, const u32* value, u32 words, u32 lap) {
  using namespace scheduler;
  device_memory_fence();
  for (u32 i = 0; i < words; i++) host_store((u64*)slot + i, u64(lap) << 32 | value[i]);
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
