// Panics, printed text and notices, on their way to the host.
//
// A message takes whole 16-byte units of a ring: a header, and then its payload. The header's
// second word is written last. The host reads messages in order, and zeroes what it has read.

namespace ht::intrinsic {

// A cursor holds the message's first unit, its length, and how much of it has been written.
constexpr u32 UNIT_SHIFT = 36, SIZE_SHIFT = 18;

HT_INLINE u64* message_unit(u64 unit) {
  return scheduler::this_wave().host->messages + unit % scheduler::MESSAGE_UNITS * 2;
}

HT_NOINLINE u64 message_begin(u32 site, u32 location, u64 bytes) {
  using namespace scheduler;
  const bool oversized = bytes > MAX_PAYLOAD;
  const u64 units = 1 + (oversized ? 0 : (bytes + 15) / 16);
  // A lane that waited for the host to read a message of its own wave could wait for ever.
  static_assert(LANES * (1 + MAX_PAYLOAD / 16) <= MESSAGE_UNITS);
  u64 end;
  const u64 first = take_numbers(&root().message_tail, units, end);
  while (end - host_poll(&this_wave().host->message_head) > MESSAGE_UNITS) pause(50000);
  acquire_polled();
  host_store(message_unit(first), u64(location) << 32 | site);
  return first << UNIT_SHIFT | (oversized ? OVERSIZED : bytes) << SIZE_SHIFT;
}

HT_NOINLINE u64 message_put(u64 cursor, const void* data, u64 bytes) {
  if (cursor >> SIZE_SHIFT & scheduler::OVERSIZED) return cursor;
  u8* ring = (u8*)scheduler::this_wave().host->messages;
  const u64 start = ((cursor >> UNIT_SHIFT) + 1) * 16 + cursor % (1 << SIZE_SHIFT);
  HT_ROLLED for (u64 i = 0; i < bytes; i++) ring[(start + i) % scheduler::MESSAGE_BYTES] = ((const u8*)data)[i];
  return cursor + bytes;
}

// The error code is a panic whose key is the message's place in the stream.
HT_NOINLINE u64 message_end(u64 cursor) {
  using namespace scheduler;
  // The cursor has only the low bits of that place. The tail cannot be far past it.
  const u64 tail = load(&root().message_tail);
  const u64 first = tail - (((tail << UNIT_SHIFT) - (cursor >> UNIT_SHIFT << UNIT_SHIFT)) >> UNIT_SHIFT);
  host_fence();
  host_store(message_unit(first) + 1, COMMITTED | (cursor >> SIZE_SHIFT) % (1 << SIZE_SHIFT));
  return root().error_base + ((first + 1) << ERROR_KEY_SHIFT) + PANIC_KIND;
}

HT_NOINLINE u64 report(u32 site, u32 location, u64 a, u64 b) {
  const u64 cursor = message_begin(site, location, 16);
  u64* payload = message_unit((cursor >> UNIT_SHIFT) + 1);
  payload[0] = a;
  payload[1] = b;
  return message_end(cursor);
}

}  // namespace ht::intrinsic

namespace ht::scheduler {

HT_DEVICE void report_detached(u64 error) { intrinsic::report(DETACHED_SITE, 0, error, 0); }
HT_DEVICE void send_notice(u64 key, u64 value) { intrinsic::report(NOTICE_SITE, 0, key, value); }

}  // namespace ht::scheduler
