// What only modules that rustc has compiled ask for. They make their own texts, and send those as they are.

namespace ht::intrinsic {

template <class T> HT_INLINE T choose(bool condition, T yes, T no) { return condition ? yes : no; }

// NVIDIA would load each byte by itself. This reads at most the two words that have some of the four.
// `offset` is a multiple of 4.
HT_INLINE u32 load_unaligned(const u8* base, i64 offset) {
#if defined(HT_CUDA)
  const u32 skipped = u64(base) % 4;
  const u32* const words = (const u32*)(base - skipped + offset);
  return __funnelshift_r(words[0], skipped ? words[1] : 0, 8 * skipped);
#else
  u32 word;
  __builtin_memcpy(&word, base + offset, sizeof(word));
  return word;
#endif
}

// It would also store each byte by itself, though most such words happen to be aligned.
HT_INLINE void store_unaligned(u8* at, u32 word) {
#if defined(HT_CUDA)
  if (u64(at) % 4 == 0) *(u32*)at = word;
  else for (u32 byte = 0; byte < 4; byte++) at[byte] = u8(word >> 8 * byte);
#else
  __builtin_memcpy(at, &word, sizeof(word));
#endif
}

template <class F> HT_INLINE F scale(F x, u32 exponent) {
  if constexpr (sizeof(F) == 4) return HT_LIBM(ldexpf)(x, i32(exponent));
  else return HT_LIBM(ldexp)(x, i32(exponent));
}

HT_INLINE u8* module_data(u64 index) { return (u8*)scheduler::root().module_data[index]; }
HT_INLINE u64 unit_count() { return scheduler::root().units; }

// A suspension that only asks for a call. `take_call` undoes it before the scheduler can see it.
constexpr u32 CALL_REQUESTED = ~0u;

HT_INLINE void request_call(Lane&, const void* request) {
  using namespace scheduler;
  this_wave().actions[lane_index()] = CALL_REQUESTED;
  this_wave().values[lane_index()] = u64(request);
}

// Null if the thread suspends for another reason.
HT_INLINE u8* take_call() {
  using namespace scheduler;
  if (this_wave().actions[lane_index()] != CALL_REQUESTED) return nullptr;
  this_wave().actions[lane_index()] = NOTHING;
  return (u8*)this_wave().values[lane_index()];
}

HT_NOINLINE void send_text(bool is_error, const u8* text, u64 bytes) {
  using namespace scheduler;
  message_end(message_put(message_begin(is_error ? ERROR_TEXT_SITE : OUTPUT_TEXT_SITE, 0, bytes), text, bytes));
}

HT_NOINLINE u64 send_panic(const u8* file, u64 file_bytes, u32 line, u32 column, const u8* text, u64 bytes) {
  const u32 numbers[] = {column, u32(file_bytes)};
  const u64 cursor = message_begin(scheduler::PANIC_TEXT_SITE, line, sizeof(numbers) + file_bytes + bytes);
  return message_end(message_put(message_put(message_put(cursor, numbers, sizeof(numbers)), file, file_bytes), text, bytes));
}

// The thread must not go on meanwhile.
HT_NOINLINE void abort_process(const u8* text, u64 bytes) {
  message_end(message_put(message_begin(scheduler::ABORT_SITE, 0, bytes), text, bytes));
  while (opaque(1u)) scheduler::pause(1000000);
}

}  // namespace ht::intrinsic
