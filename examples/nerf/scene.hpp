// Pictures, and the cameras that took them.
#pragma once

#include <cmath>

#include "image.hpp"

namespace nerf {

struct Vector {
  float x, y, z;

  float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(Vector other) const { return *this + other * -1; }
  Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vector unit(Vector a) { return a * (1 / std::sqrt(dot(a, a))); }

struct Ray {
  Vector origin, direction;
};

struct Camera {
  // Through a place in the picture, in pixels from its top left corner.
  Ray ray_through(float x, float y) const {
    return {position,
            unit(right * ((x - center_x) / focal_x) - up * ((y - center_y) / focal_y) - back)};
  }

  Vector right, up, back, position;
  float focal_x, focal_y, center_x, center_y;
};

struct View {
  Ray ray_of(int64_t pixel) const {
    const int64_t row = pixel / image.width;
    return camera.ray_through(static_cast<float>(pixel % image.width) + 0.5F,
                              static_cast<float>(row) + 0.5F);
  }

  Camera camera;
  examples::Image image;
};

struct Scene {
  std::vector<View> views;
  double bound = 1.5;                // all of it lies in a cube from -bound to bound
  std::vector<std::string> files{};  // that it was read from
};

// toy_scene.cpp: a few balls on a chequered plate, ray-traced from all around.
Scene trace_toy_scene();

// transforms.cpp: `path` is a transforms.json file, or a folder that holds one.
Scene read_scene(const std::string& path);
void write_scene(const std::string& folder, const Scene& scene);

}  // namespace nerf
