// Scratch memory that the fibers of a team share.
//
// Each piece has a block in the arena. In a step that runs the whole team, the pieces that fit are on
// the chip instead. They are copied there before the step, and back if a fiber then suspends.

namespace ht::scheduler {

// How many bytes on the chip so many lanes have, and where those of one begin. These follow the generated
// code, which says how much is wanted.
HT_INLINE u32 chip_share(u32 lanes);
HT_INLINE u8* share_at(u32 lane);

HT_INLINE bool is_on_chip(const Lane& lane, const void* at) {
  return lane.has_all_on_chip || u64(at) - u64(lane.chip) < lane.chip_bytes;
}

HT_INLINE u8* data_of(TeamMemory* memory) { return (u8*)(memory + 1); }
HT_INLINE u32 memory_class(u32 bytes) { return class_for(sizeof(TeamMemory) + u64(bytes)); }

// For a team whose fibers are in the lanes from `first_lane` on.
HT_NOINLINE void copy_team_memory(const Team* team, u32 first_lane, bool to_chip) {
  struct alignas(16) Words {
    u64 low, high;
  };
  for (TeamMemory* memory = team->memory; memory; memory = memory->below) {
    if (memory->end > chip_share(team->width)) continue;
    Words *const near = (Words*)(share_at(first_lane) + memory->start), *const far = (Words*)data_of(memory);
    HT_EACH_LANE(lane) HT_ROLLED for (u32 i = lane; i < (memory->end - memory->start) / 16; i += LANES)
      (to_chip ? near : far)[i] = (to_chip ? far : near)[i];
  }
}

// Follows a step that ran whole teams, before any of their fibers can go on elsewhere.
HT_INLINE void save_team_memory(u32 count) {
  const Wave& wave = this_wave();
  if (!chip_share(LANES) || !wave.is_together || role_of(wave.tags[0]) != FIBER) return;
  const u32 width = ((Team*)wave.owners[0])->width;
  HT_ROLLED for (u32 first = 0; first < count; first += width) copy_team_memory((Team*)wave.owners[first], first, false);
}

HT_INLINE void pop_memory(TeamMemory*& top) {
  TeamMemory* const memory = top;
  top = memory->below;
  release(memory, memory_class(memory->end - memory->start));
}

}  // namespace ht::scheduler

namespace ht::intrinsic {

// ---- For fiber 0. `bytes` is a multiple of 16 ----

// 0 if there is no memory.
HT_INLINE u64 open_team_memory(Lane& lane, u32 bytes) {
  using namespace scheduler;
  TeamMemory* memory = (TeamMemory*)allocate(memory_class(bytes));
  if (!memory) return 0;
  TeamMemory* below = lane.width > 1 ? ((Team*)lane.self->owner)->memory : nullptr;
  const u32 start = below ? below->end : 0;
  *memory = {below, start, start + bytes};
  if (lane.width > 1) ((Team*)lane.self->owner)->memory = memory;
  return u64(memory);
}

// That of a wide thread which panics is freed with its team.
HT_INLINE void close_team_memory(Lane& lane, u64 address) {
  using namespace scheduler;
  TeamMemory* alone = (TeamMemory*)address;
  pop_memory(lane.width > 1 ? ((Team*)lane.self->owner)->memory : alone);
}

// ---- For every fiber ----

HT_INLINE u32 team_memory_start(u64 address) { return ((scheduler::TeamMemory*)address)->start; }

// Valid until the thread suspends.
HT_INLINE u8* team_memory_data(Lane& lane, u64 address, u32 start, u32 bytes) {
  const bool fits = lane.has_all_on_chip || start + bytes <= lane.chip_bytes;
  return fits ? lane.chip + start : scheduler::data_of((scheduler::TeamMemory*)address);
}

template <class T> HT_INLINE T team_load(Lane& lane, T* at) {
  const auto* word = (typename shared::Word<sizeof(T)>::Type*)at;
  return transmute<T>(scheduler::is_on_chip(lane, at) ? chip::load(word) : shared::load(word));
}

template <class T> HT_INLINE void team_store(Lane& lane, T* at, T value) {
  using Word = typename shared::Word<sizeof(T)>::Type;
  const Word bits = transmute<Word>(value);
  scheduler::is_on_chip(lane, at) ? chip::store((Word*)at, bits) : shared::store((Word*)at, bits);
}

template <u32 operation, class T> HT_INLINE T team_update_as(Lane& lane, T* at, T value) {
  using Word = typename shared::Word<sizeof(T)>::Type;
  Word *const word = (Word*)at, operand = transmute<Word>(value);
  return transmute<T>(scheduler::is_on_chip(lane, at) ? chip::update<operation>(word, operand)
                                                      : atomic_update<Word, operation>(word, operand, atomic::RELAXED));
}

// These two give what was there.
template <class T> HT_INLINE T team_update(Lane& lane, T* at, T value, u32 how) {
  using namespace atomic;
  constexpr bool is_float = T(0.5) != 0, is_signed = T(-1) < 0;
  if (how == scheduler::MINIMUM) return team_update_as<is_float ? FLOAT_MIN : is_signed ? SIGNED_MIN : MIN>(lane, at, value);
  if (how == scheduler::MAXIMUM) return team_update_as<is_float ? FLOAT_MAX : is_signed ? SIGNED_MAX : MAX>(lane, at, value);
  return team_update_as<is_float ? FLOAT_ADD : ADD>(lane, at, value);
}

template <class T> HT_INLINE T team_compare_swap(Lane& lane, T* at, T expected, T value) {
  using Word = typename shared::Word<sizeof(T)>::Type;
  Word *const word = (Word*)at, old = transmute<Word>(expected), bits = transmute<Word>(value);
  return transmute<T>(scheduler::is_on_chip(lane, at) ? chip::compare_swap(word, old, bits)
                                                      : atomic_compare_swap(word, old, bits, atomic::RELAXED));
}

}  // namespace ht::intrinsic
