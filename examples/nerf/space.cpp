#include "space.hpp"

#include <algorithm>

namespace nerf {
namespace {

constexpr int kCenteringRounds = 100;
constexpr float kSpreadsAhead = 6;
constexpr float kNearPlane = 0.1F;  // in radii

template <class Function>
auto mean_over(std::span<const View> views, const Function& function) {
  decltype(function(Camera())) sum{};
  for (const View& view : views) sum = sum + function(view.camera);
  return sum * (1 / static_cast<float>(views.size()));
}

float mean_distance(std::span<const View> views, Vector point) {
  return mean_over(views, [&](const Camera& camera) { return length(camera.position - point); });
}

// Moves a point towards where the cameras' lines of sight meet. Parallel ones leave it where it
// starts, so that is far enough ahead for their pictures to overlap.
Vector center_of_attention(std::span<const View> views) {
  const Vector middle = mean_over(views, [](const Camera& camera) { return camera.position; });
  const Vector back = mean_over(views, [](const Camera& camera) { return unit(camera.back); });
  Vector center = middle - back * (kSpreadsAhead * mean_distance(views, middle));
  for (int round = 0; round < kCenteringRounds; ++round) {
    center = mean_over(views, [&](const Camera& camera) {
      const Ray sight = {camera.position, unit(camera.back) * -1};
      return sight.at(std::max(dot(center - sight.origin, sight.direction), 0.F));
    });
  }
  return center;
}

}  // namespace

Space::Space(std::span<const View> views, std::optional<Cube> bounds)
    : bounds_(bounds), center_(bounds ? bounds->center : center_of_attention(views)) {
  float distance = mean_distance(views, center_);
  if (distance == 0) distance = 1;  // a panorama has no scale
  radius_ = std::min(distance / 2, bounds ? bounds->half_side : HUGE_VALF);
  // At the center, a radius is a quarter of the grid's side.
  const float focal = mean_over(views, [](const Camera& camera) { return camera.focal_x; });
  resolution_ = 4 * focal * radius_ / distance;
}

Arc Space::arc_of(const Ray& ray) const {
  const Ray scaled = {(ray.origin - center_) * (1 / radius_), ray.direction};
  float near = kNearPlane;
  float far = HUGE_VALF;
  for (int axis = 0; bounds_ && axis < 3; ++axis) {
    const float low = (-bounds_->half_side / radius_ - scaled.origin[axis]) / ray.direction[axis];
    const float high = (bounds_->half_side / radius_ - scaled.origin[axis]) / ray.direction[axis];
    near = std::fmax(near, std::fmin(low, high));
    far = std::fmin(far, std::fmax(low, high));
  }
  if (!(near < far)) return {};

  // Here angles count from the ray's closest approach to the center.
  const float closest = -dot(scaled.origin, ray.direction);
  const Vector offset = scaled.at(closest);
  const float height = std::sqrt(dot(offset, offset) + 1);
  const auto angle_at = [&](float distance) { return std::atan((distance - closest) / height); };
  const auto point = [&](float cosine, float sine) {
    const Vector part = offset * (cosine / height) + ray.direction * sine;
    return std::array{part.x, part.y, part.z, cosine / height};
  };
  const float camera = angle_at(0);
  return {.start = point(std::cos(camera), std::sin(camera)),
          .tangent = point(-std::sin(camera), std::cos(camera)),
          .near = angle_at(near) - camera,
          .span = angle_at(far) - angle_at(near),
          .direction = ray.direction};
}

}  // namespace nerf
