// The peers of the programs in `examples/crates`. Their inputs and results have the same bits.

namespace crates {

static u32 scrambled(size_t index) {
  const u32 bits = u32(index) * 0x9e3779b9u;
  return (bits ^ (bits >> 15)) * 0x85ebca6bu;
}

template <class T> static void print_checksum(const std::vector<T>& result) {
  const unsigned char* bytes = reinterpret_cast<const unsigned char*>(result.data());
  u32 sum = 0;
  for (size_t at = 0; at < result.size() * sizeof(T); at++) sum = sum * 31 + bytes[at];
  print("checksum", {double(sum)});
}

__constant__ u32 ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

__device__ inline u32 rotate(u32 word, u32 by) { return word >> by | word << (32 - by); }

__device__ inline void compress(u32 (&state)[8], const unsigned char* block) {
  u32 words[16];
#pragma unroll
  for (int i = 0; i < 16; i++) words[i] = u32(block[4 * i]) << 24 | block[4 * i + 1] << 16 | block[4 * i + 2] << 8 | block[4 * i + 3];
  u32 a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll
  for (int i = 0; i < 64; i++) {
    if (i >= 16) {
      const u32 far = words[(i - 15) % 16], near = words[(i - 2) % 16];
      words[i % 16] += (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + words[(i - 7) % 16] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
    const u32 first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[i] + words[i % 16];
    const u32 second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
  }
  state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

// Like `sha2`, it takes messages of any length and alignment.
__global__ void hash_each(const unsigned char* text, size_t messages, size_t length, u32* digests) {
  const size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index >= messages) return;
  const unsigned char* message = text + index * length;
  u32 state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
  const size_t rest = length % 64, whole = length - rest;
  for (size_t at = 0; at < whole; at += 64) compress(state, message + at);

  alignas(16) unsigned char tail[128] = {};
  const size_t end = rest < 56 ? 64 : 128;
  for (size_t at = 0; at < rest; at++) tail[at] = message[whole + at];
  tail[rest] = 0x80;
  for (int at = 0; at < 8; at++) tail[end - 1 - at] = 8 * length >> 8 * at;
  for (size_t at = 0; at < end; at += 64) compress(state, tail + at);
  for (int i = 0; i < 8; i++) digests[8 * index + i] = __byte_perm(state[i], 0, 0x0123);
}

static void hash(int runs, size_t messages, size_t length) {
  std::vector<unsigned char> bytes(messages * length);
  for (size_t at = 0; at < bytes.size(); at++) bytes[at] = scrambled(at) >> 24;
  DeviceArray<unsigned char> text(bytes);
  DeviceArray<u32> digests(8 * messages);
  print("time", measure(runs, [&] {
    hash_each<<<(messages + 127) / 128, 128, 0, stream>>>(text.data, messages, length, digests.data);
    synchronize();
  }));
  print_checksum(digests.to_host());
}

using tracer::Vector;

struct Body {
  Vector position, velocity;
  float mass;
};

__global__ void move_each(const Body* bodies, u32 count, Body* moved) {
  constexpr float STEP = 0.01f, SOFTENING = 0.001f;
  const u32 index = thread_index();
  if (index >= count) return;
  const Body own = bodies[index];
  Vector pull = {0, 0, 0};
  for (u32 other = 0; other < count; other++) {
    const Vector way = bodies[other].position - own.position;
    const float square = way.dot(way) + SOFTENING;
    pull = pull + way * (bodies[other].mass / (square * sqrtf(square)));
  }
  const Vector velocity = own.velocity + pull * STEP;
  moved[index] = {own.position + velocity * STEP, velocity, own.mass};
}

static void fall(int runs, u32 count, u32 steps) {
  std::vector<Body> start(count);
  const auto coordinate = [](size_t index) { return float(scrambled(index) >> 8) / 8388608 - 1; };
  for (size_t i = 0; i < count; i++) start[i] = {{coordinate(3 * i), coordinate(3 * i + 1), coordinate(3 * i + 2)}, {0, 0, 0}, 1 / float(count)};
  DeviceArray<Body> first(start), latest(count), spare(count);
  print("time", measure(runs, [&] {
    for (u32 step = 0; step < steps; step++) {
      move_each<<<(count + 127) / 128, 128, 0, stream>>>(step == 0 ? first.data : latest.data, count, spare.data);
      std::swap(latest.data, spare.data);
    }
    synchronize();
  }));
  print_checksum(latest.to_host());
}

}  // namespace crates
