// The only places where the core gives way to a fast path. `fast/hooks.h` defines them. The
// scheduler is complete if each does only what it must, and otherwise returns false or 0.

namespace ht::scheduler {

enum Source : u32;
struct Gate;

namespace hook {

// Offers the one command that the wave has read into `values`. True if it has been executed and consumed.
HT_INLINE bool take_command(u64 position);

// The tag for a gate that starts a thread from the host. Its lowest bit must be 0.
HT_INLINE u32 tag_for_gate(u32 entry, bool is_job, bool blocks);

// That gate is about to make its thread runnable.
HT_INLINE void on_gate_passed(const Gate* gate, Thread* thread);

// A thread's own `fetch_add` and `wake_bucket`. Each must be done, but may be done with those of other lanes.
template <class T> HT_INLINE T add(T* at, T value, u32 order);
HT_INLINE u32 wake(const u32* address, u32 count);

// Whether the wave will run this waiter's thread itself, in `after_step`. The running thread then yields.
HT_INLINE bool keep_line(Waiter* next);

// A thread that may block has ended or suspended.
HT_INLINE void after_turn(const Lane& lane);

// May run what the policy has picked in a way of its own. True if it did.
HT_INLINE bool replace_step(Source source);

// May take a bounded number of further steps. True if it may have.
HT_INLINE bool after_step();

}  // namespace hook
}  // namespace ht::scheduler
