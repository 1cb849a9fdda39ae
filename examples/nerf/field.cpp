#include "field.hpp"

#include <algorithm>
#include <bit>

namespace nerf {
namespace {

using strewn::Context, strewn::Tensor;

constexpr strewn::HashGridOptions kProposal = {.levels = 3, .growth = 2.8, .level_size = 1 << 17};
constexpr int64_t kBins = 64;
constexpr int64_t kLevels = 8;
constexpr int64_t kFeatures = 4;
constexpr int64_t kHiddenWidth = 32;
constexpr int64_t kMatterWidth = 16;  // the first is the log of the density
constexpr double kMaxLogDensity = 15;

// Matter lies on surfaces, so a level needs about the square of its resolution in entries. A larger
// table than this limit would leave the cache.
strewn::HashGridOptions grid_for(float resolution) {
  constexpr int64_t kBase = 16;
  const auto finest = static_cast<uint32_t>(std::clamp(resolution, 32.F, 4096.F));
  return {.levels = kLevels,
          .base_resolution = kBase,
          .growth = std::pow(static_cast<double>(finest) / kBase, 1.0 / (kLevels - 1)),
          .level_size = std::min(std::bit_floor(finest * finest), 1U << 17)};
}

// `composite_rays` for rays with equally many samples. The opacity is [rays, 1], and the weights
// are [rays, samples].
strewn::CompositeRaysResult composite(const Context& context, const Samples& samples,
                                      const Tensor& log_densities, const Tensor& values) {
  const int64_t size = samples.lengths.size();
  const Tensor densities = exp(context, clip(context, log_densities, -HUGE_VAL, kMaxLogDensity));
  const auto [out, opacity, weights] = composite_rays(
      context, reshape(context, densities, {size}), reshape(context, samples.lengths, {size}),
      reshape(context, values, {size, -1}),
      range(context, STW_I64, 0, size + 1, samples.lengths.extent(1)));
  return {out, reshape(context, opacity, {-1, 1}),
          reshape(context, weights, samples.lengths.shape())};
}

// A Poisson loss, which is least when each bin's weight is the sum of its samples' weights.
Tensor proposal_loss(const Context& context, const Tensor& proposed, const Samples& samples,
                     const Tensor& weights) {
  const Tensor of_bins = take_along_axis(context, proposed, samples.bins, 1);
  const Tensor logs = log(context, add(context, of_bins, scalar(context, 1e-4)));
  return subtract(context, sum(context, proposed, {1}),
                  row_dots(context, detach(context, weights), logs));
}

// A speck just before a camera can explain any pixel of that one view, and spoils all others. So
// weight there has a cost, which falls to nothing at a small angle from the camera.
Tensor floater_loss(const Context& context, const Samples& samples, const Tensor& weights) {
  constexpr double kReach = 0.3;
  constexpr double kCost = 0.04;
  const Tensor nearness = relu(context, subtract(context, scalar(context, kReach), samples.angles));
  return multiply(context, row_dots(context, weights, nearness), scalar(context, kCost));
}

}  // namespace

Field::Field(const Context& context, float resolution)
    : grid(grid_for(resolution)),
      proposal(parameter(context, hash_grid_table(context, STW_F32, 3, 1, kProposal))),
      table(parameter(context, hash_grid_table(context, STW_F32, 3, kFeatures, grid))),
      shape(context, {kLevels * kFeatures, kHiddenWidth, kMatterWidth}),
      paint(context, {kMatterWidth + 3, kHiddenWidth, 3}) {}

Rendering Field::render(const Context& context, const Rays& rays, int64_t samples_per_ray,
                        const Tensor& shifts, const Tensor& background) const {
  const Samples bins = rays.even_samples(context, kBins);
  const Tensor guesses =
      sum(context, hash_grid(context, proposal, rays.points(context, bins), kProposal), {2});
  const Tensor proposed = composite(context, bins, guesses, guesses).weights;

  const Samples samples =
      rays.importance_samples(context, detach(context, proposed), samples_per_ray, shifts);
  const Tensor matter =
      shape(context, hash_grid(context, table, rays.points(context, samples), grid));
  const Tensor colors =
      paint(context, concat(context, {matter, rays.directions(context, samples)}, 2),
            STW_ACTIVATION_SIGMOID);
  const auto [seen, opacity, weights] =
      composite(context, samples, slice(context, matter, 2, 0, 1, 1), colors);

  const Tensor behind = subtract(context, background, multiply(context, opacity, background));
  const Tensor penalties = add(context, proposal_loss(context, proposed, samples, weights),
                               floater_loss(context, samples, weights));
  return {add(context, seen, behind), mean(context, penalties, {})};
}

}  // namespace nerf
