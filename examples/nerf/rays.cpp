#include "rays.hpp"

namespace nerf {
namespace {

using strewn::Context, strewn::Tensor;

// Where the members of an `Arc` start.
enum Column : uint8_t { kStart = 0, kTangent = 4, kNear = 8, kSpan = 9, kDirection = 10 };

// This much weight is spread over all bins, so that matter is still found where none was expected.
constexpr double kPadding = 0.2;

}  // namespace

Rays::Rays(const Context& context, const Tensor& arcs)
    : arcs_(arcs), near_(columns(context, kNear)), span_(columns(context, kSpan)) {}

Tensor Rays::columns(const Context& context, int64_t first, int64_t count) const {
  return slice(context, arcs_, 1, first, first + count, 1);
}

Samples Rays::even_samples(const Context& context, int64_t count) const {
  const Tensor width = divide(context, span_, scalar(context, count));
  const Tensor middles = multiply(context, width, range(context, STW_F32, 0.5, count, 1));
  return {add(context, near_, middles), expand(context, width, middles.shape())};
}

// Inverts the cumulative weight, at evenly spaced quantiles.
Samples Rays::importance_samples(const Context& context, const Tensor& weights, int64_t count,
                                 const Tensor& shifts) const {
  const int64_t bin_count = weights.extent(1);
  const Tensor masses = add(context, weights, scalar(context, kPadding / bin_count));
  const Tensor totals = cumsum(context, masses, 1);
  const Tensor spacing = divide(context, slice(context, totals, 1, bin_count - 1, bin_count, 1),
                                scalar(context, count));
  const Tensor quantiles =
      multiply(context, spacing, add(context, range(context, STW_F32, 0, count, 1), shifts));
  const Tensor bins = clip(context, searchsorted(context, totals, quantiles), 0, bin_count - 1);

  const Tensor rest =
      divide(context, subtract(context, take_along_axis(context, totals, bins, 1), quantiles),
             take_along_axis(context, masses, bins, 1));
  const Tensor ends = add(context, cast(context, bins, STW_F32), scalar(context, 1));
  const Tensor places = multiply(context, subtract(context, ends, rest),
                                 divide(context, span_, scalar(context, bin_count)));
  const Tensor next = concat(context, {slice(context, places, 1, 1, count, 1), span_}, 1);
  return {add(context, near_, places), relu(context, subtract(context, next, places)), bins};
}

// A stereographic projection takes the sphere's (x, y, z, w) to the ball's (x, y, z) / (1 + w).
Tensor Rays::points(const Context& context, const Samples& samples) const {
  const Tensor cosines = cos(context, samples.angles);
  const Tensor sines = sin(context, samples.angles);
  const auto on_sphere = [&](int64_t axis) {
    return add(context, multiply(context, columns(context, kStart + axis), cosines),
               multiply(context, columns(context, kTangent + axis), sines));
  };
  const Tensor half = scalar(context, 0.5);
  const Tensor scale = divide(context, half, add(context, on_sphere(3), scalar(context, 1)));
  const auto in_cube = [&](int64_t axis) {
    return add(context, multiply(context, on_sphere(axis), scale), half);
  };
  return stack(context, {in_cube(0), in_cube(1), in_cube(2)}, 2);
}

Tensor Rays::directions(const Context& context, const Samples& samples) const {
  return expand(context, reshape(context, columns(context, kDirection, 3), {-1, 1, 3}),
                {samples.angles.extent(0), samples.angles.extent(1), 3});
}

}  // namespace nerf
