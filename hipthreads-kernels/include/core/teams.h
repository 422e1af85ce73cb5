// Collectives. A fiber leaves its value in its slot and suspends. When all have, the team is queued
// as one item, and the wave that takes it runs fiber i in lane i, after combining their values.

namespace ht::scheduler {

// As Rust's `min` and `max` do, these ignore a NaN.
template <class T> HT_INLINE T combine_as(Combine how, T a, T b) {
  if (how == SUM) return a + b;
  return a != a || (how == MINIMUM ? b < a : b > a) ? b : a;
}

// The parts of an operation, which is without its source.
HT_INLINE bool is_scan(u32 operation) { return operation % (1 << COMBINE_SHIFT) == SCAN; }
HT_INLINE Combine combine_of(u32 operation) { return Combine(operation % (1 << TYPE_SHIFT) >> COMBINE_SHIFT); }
HT_INLINE Number number_of(u32 operation) { return Number(operation >> TYPE_SHIFT); }

HT_INLINE u64 combine(u32 operation, u64 a, u64 b) {
  const Combine how = combine_of(operation);
  const Number number = number_of(operation);
  if (number == FLOAT_64) return transmute<u64>(combine_as(how, transmute<f64>(a), transmute<f64>(b)));
  if (number == FLOAT_32) return transmute<u32>(combine_as(how, transmute<f32>(u32(a)), transmute<f32>(u32(b))));
  return number == SIGNED && how != SUM ? u64(combine_as(how, i64(a), i64(b))) : combine_as(how, a, b);
}

// Puts the fibers in the wave's lanes and the results in their slots, and returns the width.
HT_INLINE u32 run_collective(Team* team) {
  Wave& wave = this_wave();
  const u32 width = team->width;
  FiberSlot* slots = slots_of(team);
  const u32 operation = slots[0].operation % (1 << SOURCE_SHIFT);
  PerLane<u64> values, others;
  HT_EACH_LANE(lane) values[lane] = lane < width ? slots[lane].value : 0;
  const bool mismatched = ballot(width, [&](u32 lane) -> bool {
    return slots[lane].operation % (1 << SOURCE_SHIFT) != operation;
  });
  const u64 votes = ballot(width, [&](u32 lane) -> bool { return values[lane]; });
  HT_ROLLED for (u32 distance = 1; is_scan(operation) && distance < width; distance *= 2) {
    HT_EACH_LANE(lane) others[lane] = shuffle(values, (lane - distance) % LANES);
    HT_FIRST_LANES(lane, width) {
      if (lane >= distance) values[lane] = combine(operation, others[lane], values[lane]);
    }
  }
  HT_EACH_LANE(lane) others[lane] = shuffle(values, lane < width ? slots[lane].operation >> SOURCE_SHIFT : 0);
  HT_FIRST_LANES(lane, width) {
    slots[lane].value = operation == BALLOT ? votes : others[lane];
    slots[lane].broken = mismatched;
    wave.items[lane] = slots[lane].fiber;
    wave.values[lane] = 0;
  }
  if (chip_share(LANES) && team->memory) copy_team_memory(team, 0, true);
  HT_ONE_LANE wave.is_together = 1;
  return width;
}

// Handles the lanes whose fiber arrived at a collective or ended. Each names its team in `values`.
// Once a fiber has ended no collective can complete, so those at one resume with `broken` set.
HT_INLINE void record_arrivals(u64 meeting) {
  Wave& wave = this_wave();
  HT_EACH_LANE(lane) {
    if (!(meeting >> lane & 1)) continue;
    const u64 peers = peers_of(lane, meeting, [&](u32 other) -> u64 { return wave.values[other]; });
    if (lowest_bit(peers) != lane) continue;
    Team* team = (Team*)wave.values[lane];
    const u32 width = team->width;
    u64 arrived = 0;
    u32 ended = 0;
    HT_ROLLED for (u64 rest = peers; rest; rest &= rest - 1) {
      const u32 other = lowest_bit(rest);
      if (wave.actions[other] == DEPART)
        ended++;
      else
        arrived |= 1ull << ((Thread*)wave.items[other])->output;
    }
    if (ended < width && count_bits(arrived) < width) {
      locked(team->lock, [&] {
        HT_CHECK(!(team->arrived & arrived) && team->ended + ended <= width);
        ended = team->ended += ended;
        arrived |= team->arrived;
        team->arrived = ended || count_bits(arrived) == width ? 0 : arrived;
      });
    }
    if (ended == width) {
      Group* group = &team->job->group;
      while (team->memory) pop_memory(team->memory);
      release(team, team_class(width));
      adjust_group(group, -1);
    } else if (ended) {
      HT_ROLLED for (; arrived; arrived &= arrived - 1) {
        FiberSlot& slot = slots_of(team)[lowest_bit(arrived)];
        slot.broken = 1;
        schedule(slot.fiber);
      }
    } else if (count_bits(arrived) == width) {
      schedule(team);
    }
  }
}

}  // namespace ht::scheduler
