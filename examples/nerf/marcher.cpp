#include "marcher.hpp"

#include <algorithm>
#include <numeric>

namespace nerf {
namespace {

constexpr int kSide = 48;
constexpr int kCells = kSide * kSide * kSide;
constexpr float kMemory = 0.8F;
// A step through this density stops a hundredth of the light.
constexpr float kThinnest = 0.01F / kStep;
constexpr int kMostSteps = static_cast<int>(2 / kStep);

int cell_of(Vector point) {
  const auto along = [](float x) { return std::clamp(static_cast<int>(x * kSide), 0, kSide - 1); };
  return (along(point.z) * kSide + along(point.y)) * kSide + along(point.x);
}

}  // namespace

Marcher::Marcher(double bound)
    : scale_(static_cast<float>(0.5 / bound)), densities_(kCells), occupied_(kCells, true) {}

void Marcher::march(const Ray& ray, float shift, Samples& samples) const {
  const Vector origin = ray.origin * scale_ + Vector{0.5F, 0.5F, 0.5F};
  float near = 0;
  float far = HUGE_VALF;
  for (int axis = 0; axis < 3; ++axis) {
    const float low = -origin[axis] / ray.direction[axis];
    const float high = (1 - origin[axis]) / ray.direction[axis];
    near = std::fmax(near, std::fmin(low, high));
    far = std::fmin(far, std::fmax(low, high));
  }
  for (int step = 0; step < kMostSteps; ++step) {
    const float distance = near + (static_cast<float>(step) + shift) * kStep;
    if (!(distance < far)) break;
    const Vector point = origin + ray.direction * distance;
    if (occupied_[cell_of(point)]) samples.points.push_back(point);
  }
  samples.directions.resize(samples.points.size(), ray.direction);
  samples.offsets.push_back(std::ssize(samples.points));
}

std::vector<Vector> Marcher::probes(std::mt19937_64& random) const {
  std::uniform_real_distribution<float> share;
  const auto within = [&](int cell) {
    return (static_cast<float>(cell % kSide) + share(random)) / kSide;
  };
  std::vector<Vector> points(kCells);
  for (int cell = 0; cell < kCells; ++cell) {
    points[cell] = {within(cell), within(cell / kSide), within(cell / kSide / kSide)};
  }
  return points;
}

// While all is thin, the mean is the bar, so that some cells stay occupied.
void Marcher::observe(std::span<const float> densities) {
  for (int cell = 0; cell < kCells; ++cell) {
    densities_[cell] = std::max(kMemory * densities_[cell], densities[cell]);
  }
  const float mean = std::reduce(densities_.begin(), densities_.end()) / kCells;
  for (int cell = 0; cell < kCells; ++cell)
    occupied_[cell] = densities_[cell] >= std::min(mean, kThinnest);
}

}  // namespace nerf
