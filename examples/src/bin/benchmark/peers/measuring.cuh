// What all the peers share: a stream, device memory, and timing.

static cudaStream_t stream;

static void require(bool holds, const char* complaint) {
  if (holds) return;
  fprintf(stderr, "%s\n", complaint);
  exit(1);
}

static void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }
static void synchronize() { check(cudaStreamSynchronize(stream)); }

// Times `work`, after one run that is not counted. `reset` runs before each, off the clock.
template <class Work, class Reset> static Times measure(int runs, Work work, Reset reset) {
  Times times;
  for (int run = -1; run < runs; run++) {
    reset();
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (run >= 0) times.push_back(taken.count());
  }
  return times;
}

template <class Work> static Times measure(int runs, Work work) { return measure(runs, work, [] {}); }

static void print(const char* series, const Times& times) {
  printf("%s", series);
  for (double time : times) printf(" %.17g", time);
  printf("\n");
}

template <class T> struct DeviceArray {
  T* data;
  size_t length;

  explicit DeviceArray(size_t length) : length(length) {
    check(cudaMalloc(&data, length * sizeof(T)));
    clear();
  }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) { assign(values); }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data); }

  void clear() {
    check(cudaMemsetAsync(data, 0, length * sizeof(T), stream));
    synchronize();
  }
  void assign(const std::vector<T>& values) {
    check(cudaMemcpyAsync(data, values.data(), length * sizeof(T), cudaMemcpyHostToDevice, stream));
    synchronize();
  }
  std::vector<T> to_host() const {
    std::vector<T> values(length);
    check(cudaMemcpyAsync(values.data(), data, length * sizeof(T), cudaMemcpyDeviceToHost, stream));
    synchronize();
    return values;
  }
};

template <class Launches> static cudaGraph_t capture(Launches launches) {
  cudaGraph_t graph;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launches();
  check(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static void replay(cudaGraphExec_t instance) {
  check(cudaGraphLaunch(instance, stream));
  synchronize();
}
