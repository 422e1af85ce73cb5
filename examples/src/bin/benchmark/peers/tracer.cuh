// The examples' path tracer, operation for operation, so that it draws the same picture.

#define BOTH __host__ __device__ inline

namespace tracer {

struct Vector {
  float x, y, z;
  BOTH Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  BOTH Vector operator-(Vector other) const { return {x - other.x, y - other.y, z - other.z}; }
  BOTH Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
  BOTH Vector filter(Vector other) const { return {x * other.x, y * other.y, z * other.z}; }
  BOTH float dot(Vector other) const { return x * other.x + y * other.y + z * other.z; }
  BOTH Vector cross(Vector other) const { return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x}; }
  BOTH Vector unit() const { return *this * (1.0f / sqrtf(dot(*this))); }
  BOTH Vector reflect(Vector normal) const { return *this - normal * (2.0f * dot(normal)); }
};
BOTH Vector white() { return {1, 1, 1}; }

struct Random {
  u32 state;
  BOTH explicit Random(u32 seed) : state(seed) { state = bits(); }
  BOTH u32 bits() {
    state = state * 747796405u + 2891336453u;
    const u32 word = (state >> ((state >> 28) + 4) ^ state) * 277803737u;
    return word >> 22 ^ word;
  }
  BOTH float fraction() { return float(bits() >> 8) / 16777216.0f; }
  BOTH Vector fractions() {
    const float x = fraction(), y = fraction(), z = fraction();
    return {x, y, z};
  }
};

enum Material : u32 { DIFFUSE, METAL, GLASS };

struct Sphere {
  Vector centre;
  float radius;
  Material material;
  Vector colour;
  float amount;  // a metal's fuzz, or the index of a glass
};

static std::vector<Sphere> scene() {
  std::vector<Sphere> spheres = {{{0, -1000, 0}, 1000, DIFFUSE, white() * 0.5f, 0},
                                 {{0, 1, 0}, 1, GLASS, white(), 1.5f},
                                 {{-4, 1, 0}, 1, DIFFUSE, {0.4f, 0.2f, 0.1f}, 0},
                                 {{4, 1, 0}, 1, METAL, {0.7f, 0.6f, 0.5f}, 0}};
  Random random(1);
  for (int cell = 0; cell < 22 * 22; cell++) {
    const float x = float(cell / 22 - 11) + 0.6f * random.fraction(), z = float(cell % 22 - 11) + 0.6f * random.fraction();
    const Vector centre = {x, 0.2f, z}, colour = random.fractions();
    const float choice = random.fraction();
    const Sphere sphere = choice < 0.8f    ? Sphere{centre, 0.2f, DIFFUSE, colour.filter(colour), 0}
                          : choice < 0.95f ? Sphere{centre, 0.2f, METAL, (colour + white()) * 0.5f, 0.5f * random.fraction()}
                                           : Sphere{centre, 0.2f, GLASS, white(), 1.5f};
    const auto is_clear = [&](const Sphere& large) -> bool { return hypotf(large.centre.x - x, z) > 1; };
    if (std::all_of(&spheres[1], &spheres[1] + 3, is_clear)) spheres.push_back(sphere);
  }
  return spheres;
}

__device__ Vector point_in_ball(Random& random) {
  for (;;) {
    const Vector point = random.fractions() * 2 - white();
    if (point.dot(point) >= 1e-6f && point.dot(point) < 1) return point;
  }
}

__device__ Vector refract(Vector incoming, Vector normal, float ratio, Random& random) {
  const float cosine = -incoming.dot(normal);
  const Vector across = (incoming + normal * cosine) * ratio;
  const float along_squared = 1 - across.dot(across), head_on = (1 - ratio) / (1 + ratio), grazing = 1 - cosine;
  const float least = head_on * head_on, reflectance = least + (1 - least) * (grazing * grazing) * (grazing * grazing) * grazing;
  return along_squared < 0 || random.fraction() < reflectance ? incoming.reflect(normal) : across - normal * sqrtf(along_squared);
}

__device__ Vector trace(const Sphere* spheres, u32 count, Vector origin, Vector direction, Random& random) {
  constexpr float NEAREST = 0.002f;
  Vector colour = white();
  for (int bounce = 0; bounce < 16; bounce++) {
    const Sphere* first = nullptr;
    float nearest = INFINITY;
    for (const Sphere* sphere = spheres; sphere != spheres + count; sphere++) {
      const Vector to_centre = sphere->centre - origin;
      const float along = to_centre.dot(direction);
      const float depth_squared = along * along - to_centre.dot(to_centre) + sphere->radius * sphere->radius;
      if (depth_squared < 0) continue;
      const float depth = sqrtf(depth_squared), distance = along - depth > NEAREST ? along - depth : along + depth;
      if (distance > NEAREST && distance < nearest) first = sphere, nearest = distance;
    }
    if (!first) return colour.filter(white() - Vector{0.5f, 0.3f, 0} * (0.5f * (direction.y + 1)));
    origin = origin + direction * nearest;
    const Vector outward = (origin - first->centre).unit();
    if (first->material == DIFFUSE) {
      direction = outward + point_in_ball(random).unit();
    } else if (first->material == METAL) {
      direction = direction.reflect(outward) + point_in_ball(random) * first->amount;
      if (!(direction.dot(outward) > 0)) break;
    } else {
      const bool enters = direction.dot(outward) < 0;
      direction = refract(direction, enters ? outward : outward * -1, enters ? 1 / first->amount : first->amount, random);
    }
    direction = direction.unit();
    colour = colour.filter(first->colour);
  }
  return white() * 0;
}

struct Camera {
  Vector eye, top_left, right, down;
  u32 width, height, samples;
};

__global__ void render(Camera camera, const Sphere* spheres, u32 count, unsigned char* picture) {
  const u32 index = thread_index();
  if (index >= camera.width * camera.height) return;
  Random random(index);
  Vector light = white() * 0;
  for (u32 sample = 0; sample < camera.samples; sample++) {
    const float x = float(index % camera.width) + random.fraction(), y = float(index / camera.width) + random.fraction();
    light = light + trace(spheres, count, camera.eye, (camera.top_left + (camera.right * x + camera.down * y)).unit(), random);
  }
  const float sums[] = {light.x, light.y, light.z};
  for (u32 channel = 0; channel < 3; channel++)
    picture[3 * index + channel] = fminf(sqrtf(sums[channel] / float(camera.samples)) * 256, 255);
}

// As on the other side, the time includes allocating, and copying the scene in and the picture out.
static void draw(int runs, u32 width, u32 height, u32 samples) {
  const Vector eye = {13, 2, 3}, forward = (eye * -1).unit();
  const Vector right = forward.cross({0, 1, 0}).unit() * (0.35f / float(height)), down = forward.cross(right);
  const Camera camera = {eye, forward - right * (float(width) / 2) - down * (float(height) / 2), right, down, width, height, samples};
  const std::vector<Sphere> spheres = scene();
  std::vector<unsigned char> result;
  print("time", measure(runs, [&] {
    DeviceArray<Sphere> on_device(spheres);
    DeviceArray<unsigned char> picture(3 * width * height);
    render<<<(width * height + 127) / 128, 128, 0, stream>>>(camera, on_device.data, spheres.size(), picture.data);
    result = picture.to_host();
  }));
  print("checksum", {double(total(result))});
}

}  // namespace tracer
