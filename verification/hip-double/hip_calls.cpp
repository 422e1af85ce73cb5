// A stand-in for libamdhip64, for tests.
//
// It is as strict as HIP's documentation allows:
// - hipFree, hipModuleLoadData and hipDeviceSynchronize wait until the device's kernels exit.
// - All streams share one hardware queue, but for those with a mask of compute units. So a copy on
//   one of them waits for the kernel.
// - The second device has no fine-grained memory, and gives coarse-grained memory in its place.
// - A copy happens only when its stream is synchronised, and fresh memory holds garbage.
// - Only some blocks of a launch are resident at once.
// - Misuse aborts: the wrong current device, a range outside an allocation, the null stream,
//   a kernel on a blocking stream, pinned memory that is not coherent, a copy of coarse-grained
//   memory while a kernel runs.
//
// Variables, all optional:
//   HIP_DOUBLE_FAIL=hipMalloc:3   the third such call fails; with a final `+`, so does every later call
//   HIP_DOUBLE_TRACE=file         each call's name is appended to the file
//   HIP_DOUBLE_MEMORY=bytes       the size of each of the two devices
//   HIP_DOUBLE_WATCHDOG=1         the devices report a display watchdog
//   HIP_DOUBLE_INTEGRATED=1       the first device is integrated
//   HIP_DOUBLE_FIRST=gfx1036      the first device reports this target
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "double.h"

using namespace hip_double;

namespace {

constexpr int DEVICES = 2;
constexpr unsigned RESIDENT_BLOCKS = 2;

using Lock = std::unique_lock<std::mutex>;

struct Allocation {
  size_t bytes;
  int device;
  bool is_fine_grained;
};

// A fill if `from` is null.
struct Transfer {
  void* to;
  const void* from;
  size_t bytes;
  unsigned char value;
};

struct Stream {
  int device;
  bool has_mask;
  unsigned launched = 0, finished = 0;
  std::vector<Transfer> pending = {};
};

struct Function {
  void* kernel;
  int device;
};

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<char*, Allocation> allocations;
  std::vector<Region> pinned;
  size_t used[DEVICES] = {};
  std::vector<Stream*> streams;
  std::vector<pthread_t> device_threads;
  int sticky = SUCCESS;
  long matching_calls = 0;
};

// Never destroyed: waves may still run while the process exits.
State& state = *new State;
thread_local int current_device = 0;

size_t device_memory() { return setting("HIP_DOUBLE_MEMORY", size_t{16} << 30); }

// The status that this call must fail with, if any.
int injected(const char* name) {
  if (const char* path = getenv("HIP_DOUBLE_TRACE")) {
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(file, "%s\n", name);
    close(file);
  }
  const char* plan = getenv("HIP_DOUBLE_FAIL");
  size_t length = strlen(name);
  if (plan && strncmp(plan, name, length) == 0 && plan[length] == ':' &&
      ++state.matching_calls == atol(plan + length + 1)) {
    if (strchr(plan, '+')) state.sticky = UNKNOWN;
    return UNKNOWN;
  }
  return state.sticky;
}

#define ENTER()           \
  Lock lock(state.mutex); \
  if (int status = injected(__func__)) return status

int wait_for_kernels(Lock& lock, int device) {
  for (size_t index = 0; index < state.streams.size(); index++) {
    Stream* stream = state.streams[index];
    if (stream->device != device) continue;
    for (unsigned last = stream->launched; stream->finished < last && !state.sticky;) {
      state.changed.wait(lock);
    }
  }
  return state.sticky;
}

const std::pair<char* const, Allocation>* find_allocation(const void* pointer) {
  std::map<char*, Allocation>::iterator after = state.allocations.upper_bound((char*)pointer);
  if (after == state.allocations.begin()) return nullptr;
  --after;
  return (char*)pointer < after->first + after->second.bytes ? &*after : nullptr;
}

void require_device_range(const void* pointer, size_t bytes) {
  const std::pair<char* const, Allocation>* found = find_allocation(pointer);
  require(found && (char*)pointer + bytes <= found->first + found->second.bytes,
          "a range outside every allocation");
  require(found->second.device == current_device, "memory of another device");
}

// Fills are not checked for this: they clear memory that no kernel has used yet.
void require_copy_is_seen(const void* pointer, size_t bytes) {
  require_device_range(pointer, bytes);
  if (find_allocation(pointer)->second.is_fine_grained) return;
  for (const Stream* stream : state.streams) {
    require(stream->device != current_device || stream->finished == stream->launched || state.sticky,
            "a copy of coarse-grained memory beside a kernel");
  }
}

void require_own(Stream* stream) {
  require(stream, "the null stream");
  require(stream->device == current_device, "a stream of another device");
}

int allocate(void** pointer, size_t bytes, bool is_fine_grained) {
  if (bytes > device_memory() - state.used[current_device]) return OUT_OF_MEMORY;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return OUT_OF_MEMORY;
  // Garbage in all of a huge allocation would cost more time than it is worth.
  memset(memory, 0xcd, bytes < (4 << 20) ? bytes : 4 << 20);
  state.allocations[(char*)memory] = {bytes, current_device, is_fine_grained};
  state.used[current_device] += bytes;
  *pointer = memory;
  return SUCCESS;
}

int enqueue(Stream* stream, Transfer transfer) {
  require_own(stream);
  stream->pending.push_back(transfer);
  return SUCCESS;
}

void run_launch(Stream* stream, unsigned turn, Launch launch) {
  Lock lock(state.mutex);
  while (stream->finished != turn) state.changed.wait(lock);
  lock.unlock();
  for (unsigned first = 0; first < launch.blocks; first += RESIDENT_BLOCKS) {
    run_blocks(launch, first, std::min(first + RESIDENT_BLOCKS, launch.blocks));
  }
  lock.lock();
  stream->finished++;
  state.changed.notify_all();
}

void freeze(int) {
  for (;;) pause();
}

}  // namespace

void hip_double::require(bool holds, const char* rule) {
  if (holds) return;
  fprintf(stderr, "HIP misuse: %s\n", rule);
  abort();
}

uint64_t hip_double::setting(const char* name, uint64_t usual) {
  const char* text = getenv(name);
  return text ? strtoull(text, nullptr, 10) : usual;
}

int hip_double::enter(const char* name) {
  Lock lock(state.mutex);
  return injected(name);
}

Region hip_double::region_of(uintptr_t address) {
  Lock lock(state.mutex);
  for (const Region& region : state.pinned) {
    if (address - region.start < region.bytes) return region;
  }
  const std::pair<char* const, Allocation>* found = find_allocation((void*)address);
  return found ? Region{uintptr_t(found->first), found->second.bytes, false} : Region{};
}

void hip_double::run_on_device(const std::function<void()>& body) {
  Lock lock(state.mutex);
  if (state.sticky) return;
  state.device_threads.push_back(pthread_self());
  lock.unlock();
  body();
  lock.lock();
  std::erase(state.device_threads, pthread_self());
}

extern "C" {

// Stops every wave where it is, as a fault does, and makes every later call fail with `status`.
void hip_double_fault(int status) {
  Lock lock(state.mutex);
  signal(SIGUSR2, freeze);
  for (pthread_t thread : state.device_threads) pthread_kill(thread, SIGUSR2);
  state.sticky = status;
  state.changed.notify_all();
}

size_t hip_double_used_bytes(int device) {
  Lock lock(state.mutex);
  return state.used[device];
}

int hipGetLastError() { return SUCCESS; }

const char* hipGetErrorName(int status) {
  switch (status) {
    case INVALID_VALUE: return "hipErrorInvalidValue";
    case OUT_OF_MEMORY: return "hipErrorOutOfMemory";
    case ILLEGAL_ADDRESS: return "hipErrorIllegalAddress";
    case LAUNCH_TIMEOUT: return "hipErrorLaunchTimeOut";
    default: return "hipErrorUnknown";
  }
}

int hipInit(unsigned flags) {
  ENTER();
  return flags ? INVALID_VALUE : SUCCESS;
}

int hipRuntimeGetVersion(int* version) {
  ENTER();
  *version = card().runtime_version;
  return SUCCESS;
}

int hipGetDeviceCount(int* count) {
  ENTER();
  *count = DEVICES;
  return SUCCESS;
}

int hipDeviceGet(int* device, int ordinal) {
  ENTER();
  *device = ordinal;
  return ordinal < DEVICES ? SUCCESS : INVALID_DEVICE;
}

// These two go on working after a fault, as the real ones do.
int hipGetDevice(int* device) {
  Lock lock(state.mutex);
  *device = current_device;
  return injected(__func__) == UNKNOWN ? UNKNOWN : SUCCESS;
}

int hipSetDevice(int device) {
  Lock lock(state.mutex);
  if (injected(__func__) == UNKNOWN) return UNKNOWN;
  if (device >= DEVICES) return INVALID_DEVICE;
  current_device = device;
  return SUCCESS;
}

int hipDeviceGetName(char* name, int length, int device) {
  ENTER();
  snprintf(name, length, "HIP test double %d", device);
  return SUCCESS;
}

int hipDeviceTotalMem(size_t* bytes, int) {
  ENTER();
  *bytes = device_memory();
  return SUCCESS;
}

int hipDeviceGetAttribute(int* value, int attribute, int device) {
  ENTER();
  switch (attribute) {
    case 16: *value = device == 0 && setting("HIP_DOUBLE_INTEGRATED", 0); break;
    case 18: *value = getenv("HIP_DOUBLE_WATCHDOG") != nullptr; break;
    case 63: *value = RESIDENT_BLOCKS + 1; break;
    case 87: *value = card().wave_size; break;
    case 10016: *value = device == 0; break;
    case 10017: *value = card().clock_khz; break;
    default: return INVALID_VALUE;
  }
  return SUCCESS;
}

int hipGetDevicePropertiesR0600(char* properties, int device) {
  ENTER();
  memset(properties, 0x55, 1472);
  const char* other = device == 0 ? getenv("HIP_DOUBLE_FIRST") : nullptr;
  sprintf(properties + 1160, "%s:sramecc+:xnack-", other ? other : card().target.c_str());
  return SUCCESS;
}

int hipDeviceGetPCIBusId(char* text, int length, int device) {
  ENTER();
  snprintf(text, length, "ffff:ff:%02x.0", device);
  return SUCCESS;
}

int hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  ENTER();
  *least = 1, *greatest = -1;
  return SUCCESS;
}

int hipStreamCreateWithPriority(Stream** stream, unsigned flags, int) {
  ENTER();
  require(flags == 1, "a blocking stream");
  state.streams.push_back(*stream = new Stream{current_device, false});
  return SUCCESS;
}

// Such a stream is a blocking one.
int hipExtStreamCreateWithCUMask(Stream** stream, uint32_t words, const uint32_t* mask) {
  ENTER();
  require(words && mask[0], "an empty mask");
  state.streams.push_back(*stream = new Stream{current_device, true});
  return SUCCESS;
}

int hipStreamQuery(Stream* stream) {
  ENTER();
  require_own(stream);
  return stream->finished == stream->launched && stream->pending.empty() ? SUCCESS : NOT_READY;
}

int hipStreamSynchronize(Stream* stream) {
  Lock lock(state.mutex);
  require_own(stream);
  int status = injected(__func__);
  if (!status && !stream->has_mask) status = wait_for_kernels(lock, stream->device);
  for (Transfer& transfer : stream->pending) {
    if (status) break;
    if (transfer.from) memcpy(transfer.to, transfer.from, transfer.bytes);
    else memset(transfer.to, transfer.value, transfer.bytes);
  }
  stream->pending.clear();
  return status;
}

int hipDeviceSynchronize() {
  ENTER();
  return wait_for_kernels(lock, current_device);
}

int hipMalloc(void** pointer, size_t bytes) {
  ENTER();
  return allocate(pointer, bytes, false);
}

int hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned flags) {
  ENTER();
  require(flags == 1, "unknown allocation flags");
  return allocate(pointer, bytes, current_device == 0);
}

int hipFree(void* pointer) {
  ENTER();
  require(state.allocations.count((char*)pointer), "freeing what is not an allocation");
  Allocation allocation = state.allocations[(char*)pointer];
  if (int status = wait_for_kernels(lock, allocation.device)) return status;
  state.allocations.erase((char*)pointer);
  state.used[allocation.device] -= allocation.bytes;
  // The addresses stay reserved, so that any later use is a crash.
  mmap(pointer, allocation.bytes, PROT_NONE,
       MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return SUCCESS;
}

int hipHostMalloc(void** pointer, size_t bytes, unsigned flags) {
  ENTER();
  require(flags & 0x40000000, "pinned memory that is not coherent");
  require(flags & 2, "pinned memory that is not mapped");
  if (posix_memalign(pointer, 4096, bytes)) return OUT_OF_MEMORY;
  memset(*pointer, 0xcd, bytes);
  state.pinned.push_back({uintptr_t(*pointer), bytes, true});
  return SUCCESS;
}

int hipHostGetDevicePointer(void** device, void* host, unsigned flags) {
  ENTER();
  *device = host;
  return flags ? INVALID_VALUE : SUCCESS;
}

int hipPointerGetAttribute(int* value, int attribute, void* pointer) {
  ENTER();
  if (attribute != 9 || !find_allocation(pointer)) return INVALID_VALUE;
  *value = find_allocation(pointer)->second.device;
  return SUCCESS;
}

int hipMemGetAddressRange(void** start, size_t* bytes, void* pointer) {
  ENTER();
  if (!find_allocation(pointer)) return NOT_FOUND;
  *start = find_allocation(pointer)->first;
  *bytes = find_allocation(pointer)->second.bytes;
  return SUCCESS;
}

int hipMemcpyHtoDAsync(void* to, const void* from, size_t bytes, Stream* stream) {
  ENTER();
  require_copy_is_seen(to, bytes);
  return enqueue(stream, {to, from, bytes, 0});
}

int hipMemcpyDtoHAsync(void* to, void* from, size_t bytes, Stream* stream) {
  ENTER();
  require_copy_is_seen(from, bytes);
  return enqueue(stream, {to, from, bytes, 0});
}

int hipMemcpyDtoDAsync(void* to, void* from, size_t bytes, Stream* stream) {
  ENTER();
  require_copy_is_seen(to, bytes);
  require_copy_is_seen(from, bytes);
  return enqueue(stream, {to, from, bytes, 0});
}

int hipMemsetD8Async(void* to, unsigned char value, size_t bytes, Stream* stream) {
  ENTER();
  require_device_range(to, bytes);
  return enqueue(stream, {to, nullptr, bytes, value});
}

int hipModuleLoadData(void** module, const char* image) {
  ENTER();
  if (int status = wait_for_kernels(lock, current_device)) return status;
  *module = load_module(image);
  return *module ? SUCCESS : INVALID_IMAGE;
}

int hipModuleGetFunction(Function** function, void* module, const char* name) {
  ENTER();
  *function = new Function{find_kernel(module, name), current_device};
  return (*function)->kernel ? SUCCESS : NOT_FOUND;
}

int hipFuncGetAttribute(int* value, int attribute, Function*) {
  ENTER();
  *value = 0;
  return attribute == 3 ? SUCCESS : INVALID_VALUE;
}

int hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function*, int, size_t) {
  ENTER();
  *blocks = 1;
  return SUCCESS;
}

int hipModuleLaunchKernel(Function* function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                          unsigned threads, unsigned threads_y, unsigned threads_z, unsigned,
                          Stream* stream, void*** parameters, void** extra) {
  ENTER();
  require_own(stream);
  require(function->device == current_device, "a module of another device");
  require(blocks && blocks_y * blocks_z * threads_y * threads_z == 1 && !extra, "an odd launch");
  require(threads && threads <= 1024 && threads % card().wave_size == 0, "a block of part of a wave");
  require(!stream->has_mask, "a kernel on a blocking stream");
  const Launch launch{function->kernel, *parameters[0], blocks, threads};
  std::thread(run_launch, stream, stream->launched++, launch).detach();
  return SUCCESS;
}

}  // extern "C"
