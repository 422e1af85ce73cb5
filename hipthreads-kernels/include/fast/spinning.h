// Fast path: before a thread parks, it looks at its word for a while, if its wave has little else to
// run. It does so in place when all running lanes are at the same wait, as none is then held up.
// Otherwise it yields between looks.

namespace ht::scheduler::fast::spinning {

// Of a thread's credit, a look in place costs 1.
constexpr u32 COST_OF_CALL = 4, COST_OF_YIELD = 8;
constexpr u32 WARY_STEPS = 32, SHORTAGE_NANOSECONDS = 300000;

// Gives what is left of the credit, and a `SpinOutcome`.
HT_NOINLINE u32 watch(const u32* word, u32 expected, u32 credit) {
  Wave& wave = this_wave();
  const u32 queued = deque_depth() + fifo_length();
  // Threads that the job has yet to start may be those that it waits for. If that seems so, the wave
  // does not spin for its next steps.
  const bool has_more = wave.job && !wave.plan.is_short;
  const bool is_wary = has_more && wave.fast.spinning.wary_until - wave.steps - 1 < WARY_STEPS;
  const u32 cost = is_wary ? SPIN_CREDIT : has_more ? 4 : 1;
  const Lanes lanes = lanes_here();
  const bool stays = count_bits(lanes) == wave.running && !queued && !wave.has_posted;
  u32 spent = COST_OF_CALL;
  bool has_changed;
  for (;; spent++) {
    has_changed = load(word) != expected;
    if (!stays || vote_among(lanes, has_changed || spent * cost >= credit || is_turn_over())) break;
    pause(SPIN_NAP);
  }
  u32 left = credit - least((has_changed ? spent : spent + COST_OF_YIELD) * cost, credit);
  // The others may only be waiting for their frames. A crowd that has parked seldom gets back in step.
  if (!left && !has_more && now() - load(&root().last_shortage) < SHORTAGE_NANOSECONDS) left = SPIN_CREDIT - 1;
  if (!left && !has_changed && has_more && !is_wary) wave.fast.spinning.wary_until = wave.steps + WARY_STEPS;
  return left << SPIN_CREDIT_SHIFT | (has_changed ? SPIN_CHANGED : left && queued <= LANES ? SPIN_YIELDS : SPIN_ENDS);
}

}  // namespace ht::scheduler::fast::spinning

namespace ht::intrinsic {

// A suspension must follow SPIN_YIELDS.
HT_INLINE u32 spin(Lane& lane, const void* word, u32 expected, u32 credit) {
  using namespace scheduler;
  u32 answer = SPIN_ENDS;
  // A thread whose waits always end at once must still let others run.
  if (credit == SPIN_CREDIT && is_turn_over())
    answer = (credit - 1) << SPIN_CREDIT_SHIFT | SPIN_YIELDS;
  else if (fast::is_on(fast::SPINNING) && credit && !is_private(word))
    answer = fast::spinning::watch((const u32*)word, expected, credit);
  if (answer % (1 << SPIN_CREDIT_SHIFT) == SPIN_YIELDS) prepare_yield(lane);
  return answer;
}

}  // namespace ht::intrinsic
