// Fast path: lanes that do the same thing to the same object at the same time do it once.

namespace ht::scheduler::fast::combining {

// Calls `act(n)` in one of the `n` lanes here if they all have the same object and amount, and otherwise
// in each. It gives them the result, and `rank` says how many count as having come earlier.
template <class T, class Act> HT_INLINE T act_once(Lanes lanes, u64 object, T amount, u32& rank, Act act) {
  const bool differs = (object != read_first(lanes, object)) | (amount != read_first(lanes, amount));
  const bool are_alike = !vote_among(lanes, differs);
  rank = are_alike ? rank_in(lanes, lane_index()) : 0;
  sync_among(lanes);
  T result = 0;
  if (!rank) result = act(are_alike ? count_bits(lanes) : 1);
  sync_among(lanes);
  const T shared = read_first(lanes, result);
  return are_alike ? shared : result;
}

// Only for a whole wave, since NVIDIA's lanes are slow to meet in other sets. A relaxed add is often
// a count that nothing waits for, and looking for company would cost it more than it does.
template <class T> HT_INLINE T add(T* at, T value, u32 order) {
  const Lanes all = first_lanes(LANES);
  if (!ON_GPU || !is_on(COMBINING) || order == RELAXED || lanes_here() != all) return fetch_add(at, value, order);
  u32 rank;
  const auto add_for_all = [&](u32 lanes) -> T { return fetch_add(at, T(lanes * value), order); };
  const T first = act_once(all, u64(at) ^ u64(order) << 56, value, rank, add_for_all);
  return first + rank * value;
}

// Only for all the running lanes. Two smaller sets could fall in step while they wait for a bucket's lock,
// and NVIDIA's assembler takes lanes that are in step to hold the same set. One of them would be left behind.
HT_NOINLINE u32 wake(const u32* address, u32 count) {
  const auto wake_for_all = [&](u32 lanes) -> u32 { return wake_bucket(address, 0, least<u64>(u64(lanes) * count, ~0u - 1)); };
  const Lanes lanes = lanes_here();
  if (!ON_GPU || !is_on(COMBINING) || count_bits(lanes) != this_wave().running) return wake_for_all(1);
  u32 rank;
  const u64 woken = act_once(lanes, u64(address), count, rank, wake_for_all);
  return least<u64>(woken - least(u64(rank) * count, woken), count);
}

}  // namespace ht::scheduler::fast::combining
