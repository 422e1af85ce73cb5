// The peers of cooperating/mod.rs.

#include <cooperative_groups.h>

#include <algorithm>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <cuda/semaphore>
#include <numeric>

using u64 = unsigned long long;
using Word = cuda::atomic_ref<u32, cuda::thread_scope_device>;
using Lock = cuda::binary_semaphore<cuda::thread_scope_device>;

// Times for each of `count` things that the launches do.
template <class Launches> static Times measure_launches(int runs, size_t count, Launches launches) {
  Times times = measure(runs, [&] {
    launches();
    synchronize();
  });
  for (double& time : times) time /= count;
  return times;
}

// Prints the times of some launches, and of a graph of them.
template <class Launches> static void measure_both(int runs, size_t count, Launches launches) {
  print("launches", measure_launches(runs, count, launches));
  cudaGraphExec_t instance;
  check(cudaGraphInstantiate(&instance, capture(launches)));
  print("replay", measure_launches(runs, count, [&] { check(cudaGraphLaunch(instance, stream)); }));
}

template <class T, class Fill> static std::vector<T> tabulate(size_t length, Fill fill) {
  std::vector<T> values(length);
  for (size_t i = 0; i < length; i++) values[i] = fill(i);
  return values;
}

template <class T> static u64 total(const std::vector<T>& values) { return std::accumulate(values.begin(), values.end(), 0ull); }

static u32 hashed(size_t i) {
  const u32 x = u32(i) * 2654435761u;
  return (x ^ x >> 15) * 2246822519u;
}

__device__ u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T> __device__ T warp_sum(T value) {
  for (int distance = 16; distance; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

__global__ void collectives(u32* out, u32 rounds) {
  const u32 lane = threadIdx.x % 32;
  u32 value = lane + thread_index() / 32;
  for (u32 round = 0; round < rounds; round++) value = (warp_sum(value ^ round) + lane) & 0xffff;
  if (!lane) out[thread_index() / 32] = value;
}

static void sum_in_teams(int runs, u32 teams, u32 rounds) {
  DeviceArray<u32> out(teams);
  print("time", measure_launches(runs, 1, [&] { collectives<<<teams / 4, 128, 0, stream>>>(out.data, rounds); }));
  u32 base = 3;
  for (u32 round = 0; round < rounds; round++)
    base = total(tabulate<u32>(32, [&](size_t lane) -> u32 { return ((base + lane) & 0xffff) ^ round; }));
  require(out.to_host()[3] == (base & 0xffff), "a sum is wrong");
}

__global__ void matvec(const float* weights, const float* x, float* y, u32 n) {
  const u32 row = thread_index() / 32;
  float sum = 0;
  for (u32 column = threadIdx.x % 32; column < n; column += 32) sum += weights[size_t(row) * n + column] * x[column];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

static void multiply_vector(int runs, u32 n) {
  DeviceArray<float> weights(tabulate<float>(n * n, [](size_t i) -> float { return i % 7; })), x(std::vector<float>(n, 2)), y(n);
  print("time", measure_launches(runs, 1, [&] { matvec<<<n / 4, 128, 0, stream>>>(weights.data, x.data, y.data, n); }));
  require(y.to_host()[5] == total(tabulate<u32>(n, [&](size_t i) -> u32 { return (5 * n + i) % 7 * 2; })), "a row is wrong");
}

static void run_layers(int runs, u32 n, u32 count) {
  DeviceArray<float> weights(tabulate<float>(n * n, [&](size_t i) -> float { return (i / n + 1) % n == i % n; }));
  DeviceArray<float> a(tabulate<float>(n, [](size_t i) -> float { return i; })), b(n);
  measure_both(runs, count, [&] {
    for (u32 layer = 0; layer < count; layer++)
      matvec<<<n / 4, 128, 0, stream>>>(weights.data, layer % 2 ? b.data : a.data, layer % 2 ? a.data : b.data, n);
  });
  require(a.to_host()[0] == 2 * count * (runs + 1) % n, "the vector is wrong");
}

__global__ void bump(u32* cells) { cells[thread_index()]++; }

static void run_grids(int runs, u32 threads, u32 rounds) {
  DeviceArray<u32> cells(threads);
  measure_both(runs, rounds, [&] {
    for (u32 round = 0; round < rounds; round++) bump<<<threads / 512, 512, 0, stream>>>(cells.data);
  });
  require(cells.to_host() == std::vector<u32>(threads, 2 * rounds * (runs + 1)), "a count is wrong");
}

__global__ void phases(volatile u32* cells, u32 rounds) {
  for (u32 round = 0; round < rounds; round++) {
    cells[thread_index()] = cells[thread_index()] + 1;
    cooperative_groups::this_grid().sync();
  }
}

// For warps that are independent, as the scheduler's are. Each arrives at one of 32 counters, and
// the last at each of those goes on to the root. It only spins.
struct TreeBarrier {
  u32 leaves[32][32], root[32], rounds[32][32];
};

__global__ void phases_of_warps(volatile u32* cells, TreeBarrier* barrier, u32 first_round, u32 rounds) {
  const u32 warp = thread_index() / 32, lane = threadIdx.x % 32, warps = gridDim.x * blockDim.x / 32;
  for (u32 round = first_round; round < first_round + rounds; round++) {
    cells[thread_index()] = cells[thread_index()] + 1;
    __syncwarp();
    bool is_last = false;
    if (!lane && Word(barrier->leaves[warp % 32][0]).fetch_add(1, cuda::memory_order_acq_rel) + 1 == warps / 32 * round)
      is_last = Word(barrier->root[0]).fetch_add(1, cuda::memory_order_acq_rel) + 1 == 32 * round;
    __syncwarp();
    if (__shfl_sync(~0u, is_last, 0)) Word(barrier->rounds[lane][0]).store(round, cuda::memory_order_release);
    while (Word(barrier->rounds[warp % 32][0]).load(cuda::memory_order_relaxed) < round) {}
    cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
  }
}

static void meet(int runs, u32 threads, u32 rounds) {
  DeviceArray<u32> cells(threads);
  DeviceArray<TreeBarrier> barrier(1);
  u32 first_round = 1;
  void *whole[] = {&cells.data, &rounds}, *apart[] = {&cells.data, &barrier.data, &first_round, &rounds};
  print("grid", measure_launches(runs, rounds, [&] {
    check(cudaLaunchCooperativeKernel((void*)phases, threads / 512, 512, whole, 0, stream));
  }));
  print("warps", measure_launches(runs, rounds, [&] {
    check(cudaLaunchCooperativeKernel((void*)phases_of_warps, threads / 128, 128, apart, 0, stream));
    first_round += rounds;
  }));
  require(cells.to_host() == std::vector<u32>(threads, 2 * rounds * (runs + 1)), "a count is wrong");
}

__global__ void open_locks(Lock* locks, u32 count) {
  if (thread_index() < count) new (locks + thread_index()) Lock(1);
}

__global__ void lock_one(Lock* locks, u32* counts, u32 count) {
  const u32 which = (thread_index() * 2654435761u >> 8) % count;
  locks[which].acquire();
  counts[which]++;
  locks[which].release();
}

static void lock(int runs, u32 threads, u32 count) {
  DeviceArray<char> bytes(count * sizeof(Lock));
  DeviceArray<u32> counts(count);
  Lock* const locks = (Lock*)bytes.data;
  open_locks<<<(count + 255) / 256, 256, 0, stream>>>(locks, count);
  print("time", measure_launches(runs, threads, [&] { lock_one<<<threads / 128, 128, 0, stream>>>(locks, counts.data, count); }));
  require(total(counts.to_host()) == u64(threads) * (runs + 1), "an update was lost");
}

// A bounded queue of tickets. It spins, so all its threads must be resident, and it cannot be closed.
struct TicketQueue {
  alignas(128) u64 sent;
  alignas(128) u64 received;
  alignas(128) u64 values[4096];
  u32 turns[4096];
};

__global__ void traffic(TicketQueue* queue, u64* sum, u64 each) {
  const bool receives = thread_index() / 32 % 2;
  u64 mine = 0;
  for (u64 value = 0; value < each; value++) {
    const u64 ticket = atomicAdd(receives ? &queue->received : &queue->sent, 1ull);
    const u32 turn = ticket / 4096 * 2 + receives;
    while (Word(queue->turns[ticket % 4096]).load(cuda::memory_order_acquire) != turn) {}
    mine += queue->values[ticket % 4096];
    queue->values[ticket % 4096] = value;
    Word(queue->turns[ticket % 4096]).store(turn + 1, cuda::memory_order_release);
  }
  if (receives) atomicAdd(sum, mine);
}

static void send(int runs, u32 pairs, u64 each) {
  DeviceArray<TicketQueue> queue(1);
  DeviceArray<u64> sum(1);
  print("time", measure_launches(runs, pairs * each, [&] { traffic<<<pairs / 32, 64, 0, stream>>>(queue.data, sum.data, each); }));
  require(sum.to_host()[0] == (runs + 1) * pairs * each * (each - 1) / 2, "a message was lost");
}

__global__ void matmul_plain(const float* a, const float* b, float* c, u32 n) {
  const u32 row = thread_index() / n, column = thread_index() % n;
  float sum = 0;
  for (u32 k = 0; k < n; k++) sum = fmaf(a[row * n + k], b[k * n + column], sum);
  c[thread_index()] = sum;
}

// 256 threads compute a tile of 64 by 64, each 4 by 4 of it, through shared memory.
__global__ void matmul_tiled(const float* a, const float* b, float* c, u32 n) {
  __shared__ float left[16][65], right[16][64];
  const u32 top = blockIdx.y * 64, side = blockIdx.x * 64, y = threadIdx.x / 16, x = threadIdx.x % 16;
  float sums[4][4] = {};
  for (u32 base = 0; base < n; base += 16) {
    for (u32 i = threadIdx.x; i < 1024; i += 256) {
      left[i % 16][i / 16] = a[(top + i / 16) * n + base + i % 16];
      right[i / 64][i % 64] = b[(base + i / 64) * n + side + i % 64];
    }
    __syncthreads();
    for (u32 k = 0; k < 16; k++)
      for (u32 i = 0; i < 4; i++)
        for (u32 j = 0; j < 4; j++) sums[i][j] = fmaf(left[k][y + 16 * i], right[k][x + 16 * j], sums[i][j]);
    __syncthreads();
  }
  for (u32 i = 0; i < 4; i++)
    for (u32 j = 0; j < 4; j++) c[(top + y + 16 * i) * n + side + x + 16 * j] = sums[i][j];
}

static void multiply_matrices(int runs, u32 n) {
  DeviceArray<float> a(tabulate<float>(n * n, [](size_t i) -> float { return i % 7; }));
  DeviceArray<float> b(tabulate<float>(n * n, [](size_t i) -> float { return i % 5; })), c(n * n), d(n * n);
  print("plain", measure_launches(runs, 1, [&] { matmul_plain<<<n * n / 256, 256, 0, stream>>>(a.data, b.data, c.data, n); }));
  print("tiled", measure_launches(runs, 1, [&] { matmul_tiled<<<dim3(n / 64, n / 64), 256, 0, stream>>>(a.data, b.data, d.data, n); }));
  const u64 expected = total(tabulate<u32>(n, [&](size_t k) -> u32 { return (n + k) % 7 * ((k * n + 2) % 5); }));
  require(c.to_host() == d.to_host() && c.to_host()[n + 2] == expected, "the product is wrong");
}

__global__ void histogram(const u32* values, u32* bins, u32 length) {
  __shared__ u32 near[256];
  near[threadIdx.x] = 0;
  __syncthreads();
  for (u32 i = thread_index(); i < length; i += gridDim.x * blockDim.x) atomicAdd(near + (values[i] >> 24), 1);
  __syncthreads();
  atomicAdd(bins + threadIdx.x, near[threadIdx.x]);
}

// Without scratch memory, a call to CUB only says how much it needs.
template <class Call> static Times measure_cub(int runs, Call call) {
  size_t room = 0;
  check(call(nullptr, room));
  DeviceArray<char> scratch(room);
  return measure_launches(runs, 1, [&] { check(call(scratch.data, room)); });
}

static void go_through_values(int runs, u32 length) {
  const std::vector<u32> host = tabulate<u32>(length, hashed);
  DeviceArray<u32> values(host), bins(256), sum(1);
  int units;
  check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
  print("histogram", measure_launches(runs, 1, [&] { histogram<<<8 * units, 256, 0, stream>>>(values.data, bins.data, length); }));
  require(total(bins.to_host()) == u64(length) * (runs + 1), "a count was lost");

  print("reduce", measure_cub(runs, [&](void* scratch, size_t& room) { return cub::DeviceReduce::Sum(scratch, room, values.data, sum.data, length, stream); }));
  require(sum.to_host()[0] == u32(total(host)), "the sum is wrong");

  DeviceArray<u32> out(length);
  std::vector<u32> expected(length);
  std::partial_sum(host.begin(), host.end(), expected.begin());
  print("scan", measure_cub(runs, [&](void* scratch, size_t& room) { return cub::DeviceScan::InclusiveSum(scratch, room, values.data, out.data, length, stream); }));
  require(out.to_host() == expected, "the scan is wrong");
  print("sort", measure_cub(runs, [&](void* scratch, size_t& room) { return cub::DeviceRadixSort::SortKeys(scratch, room, values.data, out.data, length, 0, 32, stream); }));
  const std::vector<u32> sorted = out.to_host();
  require(std::is_sorted(sorted.begin(), sorted.end()) && total(sorted) == total(host), "the sort is wrong");

  u32* pinned;
  check(cudaMallocHost(&pinned, 4 * size_t(length)));
  const auto copy = [&](u32* to, const u32* from) -> Times {
    return measure_launches(runs, 1, [&] { check(cudaMemcpyAsync(to, from, 4 * size_t(length), cudaMemcpyDefault, stream)); });
  };
  print("down", copy(pinned, values.data));
  values.clear();
  print("up", copy(values.data, pinned));
  require(values.to_host() == host, "the values came back changed");
}

__global__ void escape(u32* out, u32 side, u32 most) {
  const u32 i = thread_index();
  const float re = float(i % side) * 3 / side - 2, im = float(i / side) * 3 / side - 1.5f;
  float x = 0, y = 0;
  u32 steps = 0;
  for (; steps < most && x * x + y * y <= 4; steps++) {
    const float next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  out[i] = steps;
}

static void draw_mandelbrot(int runs, u32 side) {
  DeviceArray<u32> steps(side * side);
  print("time", measure_launches(runs, 1, [&] { escape<<<side * side / 256, 256, 0, stream>>>(steps.data, side, 1000); }));
  const std::vector<u32> picture = steps.to_host();
  require(picture[0] == 1 && picture[side * side / 2 + side / 2] == 1000, "a pixel is wrong");
}
