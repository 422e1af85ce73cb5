// Fast path: before a thread parks, it looks at its word for a while, if its wave has little else to
// run. It does so in place when all running lanes are at the same wait, as none is then held up.
// Otherwise it yields between looks.
//
// A thread of a *crowd* waits for others that all fit in the lanes. It spins even on a busy wave, and
// has its neighbours offered to every idle one, so a crowd that has parked finds its way back.

namespace ht::scheduler::fast::spinning {

// Of a thread's credit, a look in place costs 1.
constexpr u32 COST_OF_CALL = 4, COST_OF_YIELD = 8;
// Nanoseconds between looks in place. Without a pause they would delay the write that they wait for.
constexpr u32 NAP = 160;
constexpr u32 WARY_STEPS = 32;

// Gives what is left of the credit, and a `SpinOutcome`.
HT_NOINLINE u32 watch(const u32* word, u32 expected, u32 credit, bool in_crowd) {
  Wave& wave = this_wave();
  u32& wary_until = wave.fast.spinning.wary_until;
  const u32 queued = deque_depth() + fifo_length();
  // Threads that the job has yet to start may be those that it waits for. If that seems so, the wave
  // does not spin in its next steps.
  const bool has_more = !in_crowd && wave.job && !wave.plan.is_short;
  const bool is_wary = has_more && wary_until - wave.steps - 1 < WARY_STEPS;
  const u32 cost = is_wary ? SPIN_CREDIT : has_more ? 4 : 1;
  const Lanes lanes = lanes_here();
  const bool stays = count_bits(lanes) == wave.running && !(queued | wave.has_posted | wave.has_offered);
  u32 spent = COST_OF_CALL;
  bool has_changed;
  for (;; spent++) {
    has_changed = load(word) != expected;
    if (!stays) break;
    const bool stops = has_changed || spent * cost >= credit || is_turn_over();
    if (lanes == first_lanes(LANES) ? vote_among(first_lanes(LANES), stops) : vote_among(lanes, stops)) break;
    pause(NAP);
  }
  const u32 left = credit - least((has_changed ? spent : spent + COST_OF_YIELD) * cost, credit);
  if (has_changed) return left << SPIN_CREDIT_SHIFT | SPIN_CHANGED;
  if (!left && has_more && !is_wary) wary_until = wave.steps + WARY_STEPS;
  if (in_crowd && queued) wave.wants_all_thieves = 1;
  return left << SPIN_CREDIT_SHIFT | (left && (in_crowd || queued <= LANES) ? SPIN_YIELDS : SPIN_ENDS);
}

}  // namespace ht::scheduler::fast::spinning

namespace ht::intrinsic {

// A suspension must follow SPIN_YIELDS. `credit` starts as a multiple of SPIN_CREDIT.
HT_INLINE u32 spin(Lane& lane, const void* word, u32 expected, u32 credit, bool in_crowd) {
  using namespace scheduler;
  u32 answer = SPIN_ENDS;
  // A thread whose waits always end at once must still let others run.
  if (credit && credit % SPIN_CREDIT == 0 && is_turn_over())
    answer = (credit - 1) << SPIN_CREDIT_SHIFT | SPIN_YIELDS;
  else if (fast::is_on(fast::SPINNING) && credit && !is_private(word))
    answer = fast::spinning::watch((const u32*)word, expected, credit, in_crowd);
  if (answer % (1 << SPIN_CREDIT_SHIFT) == SPIN_YIELDS) prepare_yield(lane);
  return answer;
}

}  // namespace ht::intrinsic
