// The kernel, as each backend launches it.

// Caps the registers of a lane, so that one heavy function does not slow every other.
#if !defined(HT_BLOCKS_PER_UNIT)
#define HT_BLOCKS_PER_UNIT 8
#endif

#if defined(HT_CPU)
extern "C" __attribute__((visibility("default"))) void ht_scheduler(void* root, ht::u32, ht::u32) {
#else
#if defined(HT_CUDA)
#define HT_LAUNCH_BOUNDS __launch_bounds__(ht::scheduler::WAVES_PER_BLOCK * HT_WAVE_SIZE, HT_BLOCKS_PER_UNIT)
#else
// Here the second number counts waves for each of a unit's four SIMDs.
#define HT_LAUNCH_BOUNDS __launch_bounds__(ht::scheduler::WAVES_PER_BLOCK * HT_WAVE_SIZE, HT_BLOCKS_PER_UNIT / 2)
#endif
extern "C" __global__ void HT_LAUNCH_BOUNDS ht_scheduler(void* root) {
#endif
  ht::scheduler::work((ht::scheduler::Root*)root);
}
