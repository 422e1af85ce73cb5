// Fast path: a child of `join` that would only compute a few values gets no thread. The compiler
// cuts those paths out of a body, as its `base_case`, and the parent tries that first.

namespace ht::intrinsic {

// Writes the result of a thread that need not be made, or gives false.
template <class E, class Arguments> HT_INLINE bool try_base_case(const Arguments& arguments, void* output) {
  if constexpr (scheduler::fast::is_on(scheduler::fast::BASE_CASE) && E::has_base_case)
    return E::base_case(arguments, *(typename E::Output*)output);
  return false;
}

}  // namespace ht::intrinsic
