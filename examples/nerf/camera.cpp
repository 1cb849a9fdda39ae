#include "camera.hpp"

#include <array>
#include <stdexcept>

namespace nerf {
namespace {

constexpr int kMaxNewtonSteps = 20;
constexpr double kTolerance = 1e-7;  // in focal lengths

// The point (x, y) that the lens moves to the one seen, by Newton's method. Both are in focal
// lengths from the principal point, with y down.
std::array<float, 2> undistort(const Distortion& distortion, double seen_x, double seen_y) {
  const auto [k1, k2, k3, p1, p2] = distortion;
  double x = seen_x;
  double y = seen_y;
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    const double r2 = x * x + y * y;
    const double radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3));
    const double error_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) - seen_x;
    const double error_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) - seen_y;
    if (std::abs(error_x) + std::abs(error_y) < kTolerance)
      return {static_cast<float>(x), static_cast<float>(y)};

    // The Jacobian is symmetric. It is positive definite until the picture folds over on itself.
    const double growth = 2 * (k1 + r2 * (2 * k2 + r2 * 3 * k3));
    const double xx = radial + growth * x * x + 2 * p1 * y + 6 * p2 * x;
    const double yy = radial + growth * y * y + 2 * p2 * x + 6 * p1 * y;
    const double xy = growth * x * y + 2 * p1 * x + 2 * p2 * y;
    const double determinant = xx * yy - xy * xy;
    if (!(xx > 0 && determinant > 0)) break;
    x -= (yy * error_x - xy * error_y) / determinant;
    y -= (xx * error_y - xy * error_x) / determinant;
  }
  throw std::runtime_error("the distortion (k1, k2, k3, p1, p2) folds the picture over on itself");
}

}  // namespace

Ray Camera::ray_through(float x, float y) const {
  const auto [across, down] =
      undistort(distortion, (x - center_x) / focal_x, (y - center_y) / focal_y);
  return {position, unit(right * across - up * down - back)};
}

}  // namespace nerf
