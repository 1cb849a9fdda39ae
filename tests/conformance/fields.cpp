#include "reference/fields.hpp"

#include <algorithm>
#include <cmath>

#include "harness/conform.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

HashGridOptions draw_grid(Trial& trial) {
  const bool large = trial.scale == Scale::kLarge;
  return {.levels = trial.between(1, 4),
          .base_resolution = trial.between(1, 3),
          .growth = trial.one_in(4) ? 2 : trial.real(1, 1.6),
          .level_size = large ? trial.among({1 << 12, 3001}) : trial.among({1, 8, 37, 64, 512}),
          .interpolation = trial.below(2),
          .outside = trial.below(2)};
}

std::string describe_grid(const HashGridOptions& grid) {
  return describe({{"levels", grid.levels},
                   {"base", grid.base_resolution},
                   {"growth", grid.growth},
                   {"size", grid.level_size},
                   {"smooth", grid.interpolation},
                   {"extend", grid.outside}});
}

// Some lie outside the grid, and none so near the wall of a cell that types could disagree on its
// side.
Array draw_points(Trial& trial, const Shape& shape,
                  const std::vector<reference::GridLevel>& levels) {
  Array points(trial.dtype == STW_F64 ? STW_F64 : STW_F32, shape);
  for (double& x : points.values) {
    const auto near_wall = [&](const reference::GridLevel& level) {
      return std::abs(std::remainder(level.scale * x + 0.5, 1)) < 1e-4;
    };
    do {
      x = round_to(points.dtype, trial.real(-0.25, 1.25));
    } while (std::ranges::any_of(levels, near_wall));
  }
  return points;
}

TEST_CASE("hash_grid", "[hash_grid]") {
  conform(kFloatTypes, [](Trial& trial) {
    const HashGridOptions options = draw_grid(trial);
    const int64_t dimensions = trial.between(1, 4);
    const auto levels = reference::grid_levels(dimensions, options);
    const int64_t entries = levels.back().first + levels.back().entries;
    const Shape points = trial.small()                  ? trial.shape(trial.below(3))
                         : trial.scale == Scale::kLarge ? Shape{(20'011 >> dimensions) + 1}
                                                        : Shape{trial.width};
    return Case{
        .settings = describe_grid(options),
        .inputs = {trial.values(trial.dtype, {entries, int64_t{1} << trial.below(4)}),
                   draw_points(trial, joined(points, {dimensions}), levels)},
        .expected = [=](const Arrays& in) { return reference::hash_grid(in[0], in[1], options); },
        .call = [=](const Operands& in) { return hash_grid(in.context, in[0], in[1], options); },
        .rounding = {.terms = 4, .size = 4 + 2 * levels.back().scale},
        .differentiable = {0, 1},
        // Finite differences are too coarse for the curves of a fine grid.
        .second_derivatives =
            options.interpolation == STW_INTERPOLATION_LINEAR || levels.back().scale < 6};
  });
}

TEST_CASE_METHOD(DeviceFixture, "hash_grid_table", "[hash_grid_table]") {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Trial trial(seed, kFloatTypes[seed % 4], Scale::kSmall, {});
    const HashGridOptions options = draw_grid(trial);
    const int64_t dimensions = trial.between(1, 4);
    const reference::GridLevel last = reference::grid_levels(dimensions, options).back();
    const Tensor table = hash_grid_table(context, trial.dtype, dimensions, 8, options);
    CHECK(table.dtype() == trial.dtype);
    CHECK(table.shape() == Shape{last.first + last.entries, 8});
    const double largest = largest_difference(values(table), Values(table.size()));
    CHECK((largest > 1e-5 && largest < 1.01e-4));
  }
}

TEST_CASE("composite_rays", "[composite_rays]") {
  conform(kFloatTypes, [](Trial& trial) {
    const int64_t samples = trial.count;
    return Case{
        .inputs = {trial.reals(trial.dtype, {samples}, 0, 3),
                   trial.reals(trial.dtype, {samples}, 0, 0.5),
                   trial.values(trial.dtype, {samples, trial.width}),
                   trial.offsets(trial.rows, samples)},
        .expected =
            [](const Arrays& in) { return reference::composite_rays(in[0], in[1], in[2], in[3]); },
        .call =
            [](const Operands& in) {
              const auto result = composite_rays(in.context, in[0], in[1], in[2], in[3]);
              return Tensors{result.out, result.opacity, result.weights};
            },
        .rounding = {.terms = 8, .size = 1},
        .differentiable = {0, 1, 2}};
  });
}

}  // namespace
}  // namespace strewn::tests
