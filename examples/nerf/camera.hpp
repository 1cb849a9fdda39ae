// A pinhole camera behind a lens that distorts.
#pragma once

#include <cmath>

namespace nerf {

struct Vector {
  float x, y, z;

  float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(Vector other) const { return *this + other * -1; }
  Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float length(Vector a) { return std::sqrt(dot(a, a)); }
inline Vector unit(Vector a) { return a * (1 / length(a)); }

struct Ray {
  Vector at(float distance) const { return origin + direction * distance; }

  Vector origin, direction;
};

// OpenCV's radial and tangential coefficients.
struct Distortion {
  float k1, k2, k3, p1, p2;
};

struct Camera {
  // Through a place in the picture, in pixels from its top left corner. Throws if the lens sends
  // no ray there.
  Ray ray_through(float x, float y) const;

  Vector right, up, back, position;
  float focal_x, focal_y, center_x, center_y;
  Distortion distortion{};
};

}  // namespace nerf
