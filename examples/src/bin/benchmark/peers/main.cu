// The benchmark's workloads as a CUDA programmer would write them.
// Usage: peers WORKLOAD RUNS SIZE SIZE SIZE. Prints a line for each series: its name, and then its times in seconds.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

using u32 = unsigned;
using Times = std::vector<double>;

#include "bare_scheduler.cuh"
#include "measuring.cuh"
#include "cooperating.cuh"
#include "heap.cuh"
#include "tracer.cuh"
#include "crates.cuh"

__global__ void increment(u32* cells, size_t index) { cells[index]++; }

__global__ void echo(volatile u32* question, volatile u32* answer, u32 last) {
  for (u32 seen = 0; seen != last;) {
    const u32 asked = *question;
    if (asked != seen) *answer = seen = asked;
  }
}

static void spawn(int runs) {
  DeviceArray<u32> cell(1);
  print("launch", measure(runs, [&] {
    increment<<<1, 1, 0, stream>>>(cell.data, 0);
    synchronize();
  }));
  require(cell.to_host()[0] == u32(runs + 1), "a launch was lost");

  volatile u32* mapped;
  check(cudaHostAlloc((void**)&mapped, 4096, cudaHostAllocMapped));
  volatile u32 *question = mapped, *answer = mapped + 64;
  u32 asked = *question = *answer = 0;
  echo<<<1, 1, 0, stream>>>(question, answer, runs + 1);
  print("round-trip", measure(runs, [&] {
    *question = ++asked;
    while (*answer != asked) {}
  }));
  synchronize();
}

static void scope(int runs, size_t count) {
  DeviceArray<u32> cells(count);
  print("time", measure(runs, [&] {
    for (size_t index = 0; index < count; index++) increment<<<1, 1, 0, stream>>>(cells.data, index);
    synchronize();
  }));
  require(cells.to_host() == std::vector<u32>(count, runs + 1), "a launch was lost");
}

// Prints the times of the grid that does best.
static void fib(int runs, u32 n) {
  u32 expected = 0;
  for (u32 i = 0, next = 1; i < n; i++) std::swap(expected += next, next);
  int units;
  check(cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0));
  Times best;
  for (int blocks : {2 * units, 4 * units, 8 * units}) {
    const size_t slots = size_t(blocks) * 4 * bare::POOL;
    DeviceArray<bare::Frame> frames(slots);
    DeviceArray<u32> stacks(slots), frees(2 * slots), ring(32 * bare::RING);
    DeviceArray<bare::Shared> shared(1);
    Times times = measure(runs, [&] {
      bare::fib<<<blocks, 128, 0, stream>>>(n, frames.data, stacks.data, frees.data, ring.data, shared.data);
      require(shared.to_host()[0].answer == expected, "the bare scheduler's answer is wrong");
    }, [&] {
      ring.clear();
      shared.clear();
    });
    std::sort(times.begin(), times.end());
    if (best.empty() || times[runs / 2] < best[runs / 2]) best = times;
  }
  print("time", best);
}

// Capturing the graph is not timed.
static void chain(int runs, size_t links) {
  DeviceArray<u32> cell(1);
  const cudaGraph_t graph = capture([&] {
    for (size_t link = 0; link < links; link++) increment<<<1, 1, 0, stream>>>(cell.data, 0);
  });
  cudaGraphExec_t instance = nullptr;
  print("instantiate", measure(runs, [&] {
    check(cudaGraphInstantiate(&instance, graph));
    replay(instance);
  }, [&] {
    if (instance) check(cudaGraphExecDestroy(instance));
  }));
  print("replay", measure(runs, [&] { replay(instance); }));
  require(cell.to_host()[0] == 2 * (runs + 1) * links, "a link was lost");
}

__global__ void saxpy_kernel(float a, const float* x, float* y, size_t length) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < length) y[i] += a * x[i];
}

static void saxpy(int runs, size_t length) {
  std::vector<float> values(length, 1);
  DeviceArray<float> y(values);
  for (size_t i = 0; i < length; i++) values[i] = i % 128;
  DeviceArray<float> x(values);
  print("time", measure(runs, [&] {
    saxpy_kernel<<<(length + 255) / 256, 256, 0, stream>>>(2, x.data, y.data, length);
    synchronize();
  }));
  check(cudaMemcpy(values.data(), y.data, length * sizeof(float), cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < length; i++) require(values[i] == 1 + 2 * (runs + 1) * (i % 128), "an element is wrong");
}

__host__ __device__ inline float mean_of_neighbours(const float* cell, int side) {
  return 0.25f * (cell[-1] + cell[1] + cell[-side] + cell[side]);
}

__global__ void relax(const float* from, float* to, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1) to[y * side + x] = mean_of_neighbours(from + y * side + x, side);
}

static void stencil(int runs, int side, int steps) {
  std::vector<float> start(side * side);
  for (size_t i = 0; i < start.size(); i++) start[i] = i % 101;
  std::vector<float> expected = start, next = start;
  for (int sweep = 0; sweep < 2 * steps; sweep++, expected.swap(next))
    for (int y = 1; y < side - 1; y++)
      for (int x = 1; x < side - 1; x++) next[y * side + x] = mean_of_neighbours(&expected[y * side + x], side);

  DeviceArray<float> a(start), b(start);
  const dim3 block(32, 8), grid((side + 31) / 32, (side + 7) / 8);
  cudaGraphExec_t instance;
  check(cudaGraphInstantiate(&instance, capture([&] {
    for (int step = 0; step < steps; step++) {
      relax<<<grid, block, 0, stream>>>(a.data, b.data, side);
      relax<<<grid, block, 0, stream>>>(b.data, a.data, side);
    }
  })));
  print("replay", measure(runs, [&] { replay(instance); }, [&] { a.assign(start); }));
  require(a.to_host() == expected, "the graph's grid differs from the host's");
  print("launches", measure(runs, [&] {
    for (int step = 0; step < steps; step++) {
      relax<<<grid, block, 0, stream>>>(a.data, b.data, side);
      relax<<<grid, block, 0, stream>>>(b.data, a.data, side);
    }
    synchronize();
  }, [&] { a.assign(start); }));
  require(a.to_host() == expected, "the launches' grid differs from the host's");
}

int main(int count, char** arguments) {
  require(count == 6, "usage: peers WORKLOAD RUNS SIZE SIZE SIZE");
  const std::string workload = arguments[1];
  const int runs = atoi(arguments[2]);
  const size_t first = atoll(arguments[3]), second = atoll(arguments[4]), third = atoll(arguments[5]);
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  if (workload == "spawn") spawn(400 * runs);
  else if (workload == "scope") scope(4 * runs, first);
  else if (workload == "fib") fib(2 * runs, first);
  else if (workload == "chain") chain(2 * runs, first);
  else if (workload == "saxpy") saxpy(4 * runs, first);
  else if (workload == "stencil") stencil(runs, first, second);
  else if (workload == "tracer") tracer::draw(runs, first, second, third);
  else if (workload == "collective") sum_in_teams(4 * runs, first, second);
  else if (workload == "matvec") multiply_vector(4 * runs, first);
  else if (workload == "layers") run_layers(runs, first, second);
  else if (workload == "grids") run_grids(runs, first, second);
  else if (workload == "barrier") meet(runs, first, second);
  else if (workload == "locks") lock(runs, first, second);
  else if (workload == "channel") send(runs, first, second);
  else if (workload == "matmul") multiply_matrices(runs, first);
  else if (workload == "values") go_through_values(4 * runs, first);
  else if (workload == "mandelbrot") draw_mandelbrot(runs, first);
  else if (workload == "heap") heap::allocate_and_free(runs, first);
  else if (workload == "sha256") crates::hash(runs, first, second);
  else if (workload == "nbody") crates::fall(runs, first, second);
  else require(false, "no such workload");
  check(cudaGetLastError());
}
