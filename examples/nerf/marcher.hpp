// Places samples along rays, in the cells of a coarse grid that are not known to be empty.
#pragma once

#include <random>

#include "scene.hpp"

namespace nerf {

// Lengths and places are those of a scene scaled to the unit cube.
constexpr float kStep = 1.F / 160;

struct Samples {
  int64_t count() const { return offsets.back(); }
  int64_t rays() const { return std::ssize(offsets) - 1; }

  std::vector<Vector> points, directions;
  std::vector<int64_t> offsets = {0};
};

class Marcher {
 public:
  explicit Marcher(double bound);

  // `shift` in [0, 1) moves the samples along the ray by that share of a step.
  void march(const Ray& ray, float shift, Samples& samples) const;

  // A random point in each cell, and what to make of the densities there.
  std::vector<Vector> probes(std::mt19937_64& random) const;
  void observe(std::span<const float> densities);

 private:
  float scale_;
  std::vector<float> densities_;  // the greatest of late
  std::vector<bool> occupied_;
};

}  // namespace nerf
