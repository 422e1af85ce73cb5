// Fast path: lanes that do the same thing to the same object at the same time do it once.

namespace ht::scheduler::fast::combining {

// Calls `act(n)` in one of `n` lanes that are here with equal keys, and gives them all its result.
// `rank` says how many of them count as having come earlier.
template <class Act> HT_INLINE auto act_once(const void* object, u64 key, u32& rank, Act act) {
  rank = 0;
  if constexpr (!ON_GPU || !is_on(COMBINING)) return act(1);
  const Lanes lanes = lanes_here();
  const bool are_alike = agree_among(lanes, u64(object)) & agree_among(lanes, key);
  if (are_alike) rank = rank_in(lanes, lane_index());
  sync_among(lanes);
  decltype(act(1)) result = 0;
  if (!rank) result = act(are_alike ? count_bits(lanes) : 1);
  sync_among(lanes);
  return are_alike ? read_among(lanes, result, lowest_bit(lanes)) : result;
}

template <class T> HT_INLINE T add(T* at, T value, u32 order) {
  u32 rank;
  const T first = act_once(at, value, rank, [&](u32 lanes) -> T { return fetch_add(at, T(lanes * value), order); });
  return first + rank * value;
}

HT_INLINE u32 wake(const u32* address, u32 count) {
  u32 rank;
  const auto wake_for_all = [&](u32 lanes) -> u32 { return wake_bucket(address, 0, least<u64>(u64(lanes) * count, ~0u - 1)); };
  const u64 woken = act_once(address, count, rank, wake_for_all);
  return least<u64>(woken - least(u64(rank) * count, woken), count);
}

}  // namespace ht::scheduler::fast::combining
