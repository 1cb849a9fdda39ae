#include <algorithm>

#include "harness/conform.hpp"
#include "reference/dense.hpp"

namespace strewn::tests {
namespace {

Case reduction_case(Trial& trial, stw_reduce reduce) {
  Shape shape = trial.any_shape();
  if (reduce >= STW_REDUCE_MIN) std::ranges::replace(shape, 0, 1);
  const int64_t ndim = std::ssize(shape);
  const Array order = trial.permutations({ndim});
  Axes axes(trial.between(0, ndim));
  int64_t terms = axes.empty() ? size_of(shape) : 1;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    axes[i] = order.index(i) - (trial.one_in(2) ? ndim : 0);
    terms *= shape[order.index(i)];
  }
  const ReductionOptions options{.keep_axes = trial.one_in(2)};
  const auto call = std::array{sum, mean, prod, min, max}[reduce - STW_REDUCE_SUM];
  Array data = trial.members(shape, reduce, std::max<int64_t>(terms, 1));
  // An unsigned -1 would take a product beyond what f64 holds exactly.
  if (reduce == STW_REDUCE_PROD)
    std::ranges::replace_if(
        data.values, [](double x) { return x > 100; }, 1);
  return {.settings = "axes " + shape_text(axes) + (options.keep_axes ? ", kept" : ""),
          .inputs = {data},
          .expected =
              [=](const Arrays& in) {
                return reference::reduce_axes(in[0], axes, options.keep_axes, reduce);
              },
          .call = [=](const Operands& in) { return call(in.context, in[0], axes, options); },
          .rounding = sum_of(terms, reduce),
          .differentiable = {0}};
}

Case position_case(Trial& trial, stw_reduce reduce) {
  ShapeAndAxis data = trial.any_axis();
  if (data.extent() == 0) data.shape = with_extent(data.shape, data.axis, 1);
  const ReductionOptions options{.keep_axes = trial.one_in(2)};
  const auto call = reduce == STW_REDUCE_MIN ? argmin : argmax;
  return {.settings = describe({{"axis", data.axis}, {"keep", options.keep_axes}}),
          .inputs = {trial.comparable(trial.dtype, data.shape)},
          .expected =
              [=](const Arrays& in) {
                return reference::extreme_positions(in[0], data.axis, options.keep_axes, reduce);
              },
          .call = [=](const Operands& in) { return call(in.context, in[0], data.axis, options); }};
}

TEST_CASE("sum", "[sum]") {
  conform(kAllTypes, [](Trial& trial) { return reduction_case(trial, STW_REDUCE_SUM); });
}

TEST_CASE("mean", "[mean]") {
  conform(kFloatTypes, [](Trial& trial) { return reduction_case(trial, STW_REDUCE_MEAN); });
}

TEST_CASE("prod", "[prod]") {
  conform(kAllTypes, [](Trial& trial) { return reduction_case(trial, STW_REDUCE_PROD); });
}

TEST_CASE("min", "[min]") {
  conform(kAllTypes, [](Trial& trial) { return reduction_case(trial, STW_REDUCE_MIN); });
}

TEST_CASE("max", "[max]") {
  conform(kAllTypes, [](Trial& trial) { return reduction_case(trial, STW_REDUCE_MAX); });
}

TEST_CASE("argmin", "[argmin]") {
  conform(kAllTypes, [](Trial& trial) { return position_case(trial, STW_REDUCE_MIN); });
}

TEST_CASE("argmax", "[argmax]") {
  conform(kAllTypes, [](Trial& trial) { return position_case(trial, STW_REDUCE_MAX); });
}

}  // namespace
}  // namespace strewn::tests
