// The kernel, as each backend launches it.

#if defined(HT_CPU)
extern "C" __attribute__((visibility("default"))) void ht_scheduler(void* root, ht::u32, ht::u32) {
#else
// This caps the registers of a lane, so that one heavy function does not slow every other.
#if defined(HT_CUDA)
// Blocks on a multiprocessor.
#define HT_OCCUPANCY 8
#else
// Waves on a SIMD, for five blocks on a compute unit. CDNA's has four SIMDs, and RDNA's two.
#define HT_OCCUPANCY (HT_WAVE_SIZE == 64 ? 5 : 10)
#endif
#if defined(HT_CUDA) && defined(HT_REGISTERS) && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1204
#define HT_LIMITS __maxnreg__(HT_REGISTERS)
#else
#define HT_LIMITS __launch_bounds__(ht::scheduler::WAVES_PER_BLOCK * HT_WAVE_SIZE, HT_OCCUPANCY)
#endif
extern "C" __global__ void HT_LIMITS ht_scheduler(void* root) {
#if defined(HT_HIP)
#if __has_builtin(__builtin_amdgcn_mfma_f64_4x4x4f64)
  // On CDNA, LLVM 19 and 20 give each callee half of the cap as accumulation registers. Unless the
  // kernel has some too, it takes the whole cap as ordinary ones, and a wave needs both.
  asm volatile("" ::: "a0");
#endif
#endif
#endif
  ht::scheduler::work((ht::scheduler::Root*)root);
}
