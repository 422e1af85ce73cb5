// The device's own `malloc` and `free`. They are so slow that there is only one short round.

namespace heap {

constexpr u32 KEPT = 16, BURST = 16, WORDS = 16;

__device__ void allocate(u32** blocks, u32 count, u32* faults) {
  for (u32 slot = 0; slot < count; slot++) {
    u32* const block = blocks[slot] = (u32*)malloc(4 * WORDS);
    if (!block) atomicAdd(faults, 1);
    for (u32 word = 0; block && word < WORDS; word += 4) *(uint4*)(block + word) = {thread_index() + slot, 0, 0, 0};
  }
}

__device__ void check_and_free(u32** blocks, u32 count, u32* faults) {
  for (u32 slot = 0; slot < count; slot++) {
    if (blocks[slot] && blocks[slot][WORDS - 4] != thread_index() + slot) atomicAdd(faults, 1);
    free(blocks[slot]);
  }
}

__global__ void begin(u32** kept, u32* faults) { allocate(kept + KEPT * thread_index(), KEPT, faults); }
__global__ void end(u32** kept, u32* faults) { check_and_free(kept + KEPT * thread_index(), KEPT, faults); }

__global__ void burst(u32* faults) {
  u32* blocks[BURST];
  allocate(blocks, BURST, faults);
  check_and_free(blocks, BURST, faults);
}

static void allocate_and_free(int runs, size_t threads) {
  const size_t blocks = threads * (KEPT + BURST);
  check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 256 * blocks));
  DeviceArray<u32*> kept(threads * KEPT);
  DeviceArray<u32> faults(1);
  Times times = measure(runs, [&] {
    begin<<<threads / 128, 128, 0, stream>>>(kept.data, faults.data);
    burst<<<threads / 128, 128, 0, stream>>>(faults.data);
    end<<<threads / 128, 128, 0, stream>>>(kept.data, faults.data);
    synchronize();
  });
  require(!faults.to_host()[0], "a block was refused or overwritten");
  for (double& time : times) time /= blocks;
  print("time", times);
}

}  // namespace heap
