// The device's own `malloc` and `free`. They are so slow that there is only one round.

namespace heap {

constexpr u32 KEPT = 16, ROUNDS = 1;

__device__ uint4* block(u32 value) {
  uint4* const words = (uint4*)malloc(4 * sizeof(uint4));
  if (!words) __trap();
  for (u32 word = 0; word < 4; word++) words[word] = make_uint4(value, 0, 0, 0);
  return words;
}

__global__ void churn(u32* faults) {
  const u32 own = thread_index() * KEPT;
  uint4* blocks[KEPT];
  for (u32 slot = 0; slot < KEPT; slot++) blocks[slot] = block(own + slot);
  for (u32 round = 0; round < ROUNDS; round++) {
    for (u32 slot = 0; slot < KEPT; slot++) {
      uint4* const old = blocks[slot];
      if (old[3].x != own + slot + round) atomicAdd(faults, 1);
      blocks[slot] = block(own + slot + round + 1);
      free(old);
    }
  }
  for (u32 slot = 0; slot < KEPT; slot++) free(blocks[slot]);
}

static void allocate_and_free(int runs, size_t threads) {
  const size_t blocks = threads * KEPT * (ROUNDS + 1);
  check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 256 * blocks));
  DeviceArray<u32> faults(1);
  Times times = measure(runs, [&] {
    churn<<<threads / 128, 128, 0, stream>>>(faults.data);
    synchronize();
  });
  require(!faults.to_host()[0], "a block was overwritten");
  for (double& time : times) time /= blocks;
  print("time", times);
}

}  // namespace heap
