#include <cmath>

#include "harness/conform.hpp"
#include "reference/indexing.hpp"

namespace strewn::tests {
namespace {

double converted(double value, stw_dtype from, stw_dtype to) {
  if (to == STW_BOOL) return value != 0 ? 1 : 0;
  if (!is_float(from) || is_float(to)) return value;
  return std::isnan(value) ? 0 : std::clamp(std::trunc(value), lowest(to), highest(to));
}

TEST_CASE("full", "[full]") {
  conform(kAllTypes, [](Trial& trial) {
    const stw_dtype dtype = trial.dtype;
    const Shape shape = trial.any_shape();
    const double value = is_float(dtype) ? trial.real(-9, 9) : trial.extremes(dtype, {})[0];
    return Case{.settings = describe({{"value", value}}),
                .expected = [=](const Arrays&) { return Array(dtype, shape, value); },
                .call = [=](const Operands& in) { return full(in.context, dtype, shape, value); }};
  });
}

TEST_CASE("range", "[range]") {
  conform(kNumericTypes, [](Trial& trial) {
    const stw_dtype dtype = trial.dtype;
    const int64_t wanted = trial.small() ? trial.count : trial.rows * trial.width;
    const int64_t count = stw_dtype_size(dtype) == 1 ? wanted % 40 : wanted;
    const double unit = is_float(dtype) ? 0.25 : 1;
    const double step = unit * static_cast<double>(trial.among({1, 2, 3, -1, -3}));
    const double length = step * static_cast<double>(count);
    const double start = unit * static_cast<double>(trial.below(5)) + (step < 0 ? -length : 0);
    const double stop = start + length - (trial.one_in(2) ? step / 2 : 0);
    return Case{
        .settings = describe({{"type", dtype}, {"start", start}, {"stop", stop}, {"step", step}}),
        .expected =
            [=](const Arrays&) {
              Array out(dtype, {count});
              for (int64_t i = 0; i < count; ++i) out[i] = start + step * static_cast<double>(i);
              return out;
            },
        .call = [=](const Operands& in) { return range(in.context, dtype, start, stop, step); }};
  });
}

TEST_CASE("fill", "[fill]") {
  conform(kAllTypes, [](Trial& trial) {
    const double value = trial.extremes(trial.dtype, {})[0];
    return Case{
        .settings = describe({{"value", value}}),
        .inputs = {trial.values(trial.dtype, trial.any_shape())},
        .expected = [=](const Arrays& in) { return Array(in[0].dtype, in[0].shape, value); },
        .in_place = [=](const Operands& in) { fill(in.context, in[0], value); }};
  });
}

TEST_CASE("copy", "[copy]") {
  conform(kAllTypes, [](Trial& trial) {
    const Shape shape = trial.any_shape();
    const Shape source = trial.one_in(2) ? shape : trial.broadcastable(shape);
    return Case{
        .inputs = {trial.comparable(trial.dtype, source)},
        .expected = [=](const Arrays& in) { return reference::broadcast(in[0], shape); },
        .call =
            [=](const Operands& in) { return copy(in.context, expand(in.context, in[0], shape)); },
        .into = [](const Operands& in, const Tensor& out) { copy_into(in.context, in[0], out); },
        .differentiable = {0}};
  });
}

TEST_CASE("cast", "[cast]") {
  conform(kAllTypes, [](Trial& trial) {
    const stw_dtype to = kAllTypes[trial.below(std::ssize(kAllTypes))];
    const Shape shape = trial.any_shape();
    const bool fractions = is_float(trial.dtype) && trial.one_in(3);
    return Case{.settings = std::string("to ") + stw_dtype_name(to),
                .inputs = {fractions ? trial.reals(trial.dtype, shape, -300, 300)
                                     : trial.comparable(trial.dtype, shape)},
                .expected =
                    [=](const Arrays& in) {
                      Array out(to, shape, in[0].values);
                      for (double& value : out.values) value = converted(value, in[0].dtype, to);
                      return out;
                    },
                .call = [=](const Operands& in) { return cast(in.context, in[0], to); },
                .differentiable = {0}};
  });
}

TEST_CASE("transfer", "[transfer]") {
  conform(kAllTypes, [](Trial& trial) {
    return Case{.inputs = {trial.comparable(trial.dtype, trial.any_shape())},
                .expected = [](const Arrays& in) { return in[0]; },
                .call =
                    [](const Operands& in) {
                      const Context host;
                      return transfer(
                          in.context,
                          transpose(host, transfer(host, transpose(in.context, in[0], {})), {}));
                    }};
  });
}

}  // namespace
}  // namespace strewn::tests
