#include "reference/fields.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {

namespace {

struct Corner {
  int64_t entry;
  double weight;
};

Corner corner_of(const Array& coordinates, int64_t point, int64_t corner, const GridLevel& level,
                 const HashGridOptions& options) {
  constexpr uint32_t kPrimes[] = {1, 2654435761, 805459861, 3674653429};
  const int64_t dimensions = coordinates.shape.back();
  uint32_t sum = 0;
  uint32_t hash = 0;
  uint32_t stride = 1;
  double weight = 1;
  for (int64_t axis = 0; axis < dimensions; ++axis) {
    double x = coordinates[point * dimensions + axis];
    double steady = coordinates.steady(point * dimensions + axis);
    if (options.outside == STW_OUTSIDE_CLIP && (steady < 0 || steady > 1)) x = steady = steady > 1;
    const double cell = std::floor(level.scale * steady + 0.5);
    double t = level.scale * x + 0.5 - cell;
    if (options.interpolation == STW_INTERPOLATION_SMOOTHSTEP) t = t * t * (3 - 2 * t);
    const int64_t upper = corner >> axis & 1;
    weight *= upper ? t : 1 - t;
    const auto number = static_cast<uint32_t>(static_cast<int64_t>(cell) + upper);
    sum += number * stride;
    hash ^= number * kPrimes[axis];
    stride *= static_cast<uint32_t>(level.resolution);
  }
  const bool fits = std::pow(level.resolution, dimensions) <= static_cast<double>(level.entries);
  return {level.first + (fits ? sum : hash) % level.entries, weight};
}

}  // namespace

std::vector<GridLevel> grid_levels(int64_t dimensions, const HashGridOptions& options) {
  std::vector<GridLevel> levels;
  for (int64_t level = 0, first = 0; level < options.levels; ++level) {
    const float factor =
        exp2f(static_cast<float>(level) * log2f(static_cast<float>(options.growth)));
    const double scale = round_to(
        STW_F32, round_to(STW_F32, factor * static_cast<double>(options.base_resolution)) - 1);
    const double resolution = std::ceil(scale) + 1;
    const double entries = std::min(std::ceil(std::pow(resolution, dimensions) / 8) * 8,
                                    static_cast<double>(options.level_size));
    levels.push_back({scale, resolution, first, static_cast<int64_t>(entries)});
    first += levels.back().entries;
  }
  return levels;
}

Array hash_grid(const Array& table, const Array& coordinates, const HashGridOptions& options) {
  const int64_t dimensions = coordinates.shape.back();
  const int64_t features = table.shape[1];
  const auto levels = grid_levels(dimensions, options);
  Array out(table.dtype, with_extent(coordinates.shape, -1, options.levels * features));
  for (int64_t code = 0; code < out.size() / features; ++code) {
    for (int64_t corner = 0; corner < 1 << dimensions; ++corner) {
      const auto [entry, weight] = corner_of(coordinates, code / options.levels, corner,
                                             levels[code % options.levels], options);
      for (int64_t i = 0; i < features; ++i)
        out[code * features + i] += weight * table[entry * features + i];
    }
  }
  return out;
}

Arrays composite_rays(const Array& densities, const Array& lengths, const Array& values,
                      const Array& offsets) {
  const int64_t rays = offsets.size() - 1;
  const int64_t channels = values.shape[1];
  Array out(values.dtype, {rays, channels});
  Array opacity(values.dtype, {rays});
  Array weights(values.dtype, densities.shape);
  for (int64_t ray = 0; ray < rays; ++ray) {
    double light = 1;
    for (int64_t sample = offsets.index(ray); sample < offsets.index(ray + 1); ++sample) {
      const double passed = std::exp(-densities[sample] * lengths[sample]);
      weights[sample] = light * (1 - passed);
      light *= passed;
      for (int64_t i = 0; i < channels; ++i)
        out[ray * channels + i] += weights[sample] * values[sample * channels + i];
    }
    opacity[ray] = 1 - light;
  }
  return {out, opacity, weights};
}

}  // namespace strewn::tests::reference
