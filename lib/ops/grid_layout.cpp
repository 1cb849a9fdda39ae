#include "ops/grid_layout.hpp"

#include <bit>
#include <cmath>

#include "ops/checks.hpp"

namespace stw::ops {
namespace {

constexpr int64_t kMaxLevels = 128;
constexpr int64_t kFinestResolution = 1 << 30;

// `resolution` to the power of `dimensions`, or some number above `limit` if that is exceeded.
int64_t cell_count(int64_t resolution, int64_t dimensions, int64_t limit) {
  int64_t cells = 1;
  while (dimensions-- > 0 && cells <= limit) cells *= resolution;
  return cells;
}

}  // namespace

GridLayout::GridLayout(int64_t dimensions, int64_t features, const HashGridOptions& options)
    : dimensions(dimensions),
      features(features),
      interpolation(options.interpolation),
      outside(options.outside) {
  require_among(dimensions, 1, 4, "dimensions");
  if (features > 8 || !std::has_single_bit(static_cast<uint64_t>(features)) || features < 0) {
    fail(STW_ERROR_ARGUMENT, "features", "features is ", features, ", and must be 1, 2, 4 or 8");
  }
  require_among(options.levels, 1, kMaxLevels, "levels");
  require_among(options.base_resolution, 1, kFinestResolution, "base_resolution");
  require_within(options.growth, 1, kFinestResolution, "growth");
  require_among(options.level_size, 1, INT32_MAX, "level_size");
  require_among(interpolation, 0, STW_INTERPOLATION_SMOOTHSTEP, "interpolation");
  require_among(outside, 0, STW_OUTSIDE_EXTEND, "outside");

  levels.reserve(static_cast<size_t>(options.levels));
  const float octaves = std::log2(static_cast<float>(options.growth));
  for (int64_t level = 0; level < options.levels; ++level) {
    // Volatile, so that no compiler fuses the product with the subtraction.
    const volatile float size = std::exp2(static_cast<float>(level) * octaves) *
                                static_cast<float>(options.base_resolution);
    if (size > kFinestResolution) {
      fail(STW_ERROR_ARGUMENT, "levels", "level ", level, " has resolution ", double{size},
           ", above 2^30: use fewer levels or less growth");
    }
    const float scale = size - 1;
    const int64_t resolution = static_cast<int64_t>(std::ceil(scale)) + 1;
    const int64_t cells = cell_count(resolution, dimensions, options.level_size);
    const int64_t count = std::min((cells + 7) / 8 * 8, options.level_size);
    levels.push_back({scale, resolution, entries, count, cells > count});
    entries += count;
  }
  if (entries > INT32_MAX) {
    fail(STW_ERROR_ARGUMENT, "level_size", "the levels have ", entries,
         " entries, and must have fewer than 2^31");
  }
}

}  // namespace stw::ops
