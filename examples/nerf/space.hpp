// Contracts all of space, so that one grid holds both a subject and its horizon.
//
// A point p, in radii from the center, goes to (p, 1) / |(p, 1)| on the unit sphere in four
// dimensions. There a ray is an arc of a great circle, and equal angles along it are short steps
// near the center and long ones far from it.
#pragma once

#include <optional>

#include "scene.hpp"

namespace nerf {

// The points `start * cos(angle) + tangent * sin(angle)`. The camera is at angle 0, and samples lie
// from `near` to `near + span`.
struct Arc {
  std::array<float, 4> start, tangent;
  float near, span;
  Vector direction;  // of the ray
};

class Space {
 public:
  // Without `bounds`, rays go on to infinity, and the center is what the cameras look at.
  Space(std::span<const View> views, std::optional<Cube> bounds);

  // Its span is 0 if the ray misses the bounds.
  Arc arc_of(const Ray& ray) const;
  // That of a grid with a cell for each pixel, at the center.
  float resolution() const { return resolution_; }

 private:
  std::optional<Cube> bounds_;
  Vector center_;
  float radius_, resolution_;
};

}  // namespace nerf
