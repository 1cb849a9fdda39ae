#include <numeric>
#include "harness/conform.hpp"
#include "reference/dense.hpp"

namespace strewn::tests {
namespace {

// Python's rule for `start:stop:step`.
Array sliced_positions(int64_t extent, int64_t start, int64_t stop, int64_t step) {
  const auto clamped = [&](int64_t bound) {
    const int64_t low = step > 0 ? 0 : -1;
    return std::clamp(bound < 0 ? bound + extent : bound, low, low + extent);
  };
  Values positions;
  for (int64_t i = clamped(start); step > 0 ? i < clamped(stop) : i > clamped(stop); i += step) {
    positions.push_back(static_cast<double>(i));
  }
  return {STW_I64, {std::ssize(positions)}, positions};
}

TEST_CASE("reshape", "[reshape]") {
  conform(kAllTypes, [](Trial& trial) {
    const Shape from = trial.any_shape();
    Shape shape(trial.between(from.empty() ? 0 : 1, 4), 1);
    // The extents keep their order half of the time, which a view can often follow.
    const Array homes = trial.ids({std::ssize(from)}, std::ssize(shape),
                                  trial.one_in(2) ? Spread::kSorted : Spread::kUniform);
    for (int64_t i = 0; i < homes.size(); ++i) shape[homes.index(i)] *= from[i];
    Shape asked = shape;
    if (!shape.empty() && size_of(shape) > 0 && trial.one_in(2))
      asked[trial.below(std::ssize(shape))] = -1;
    return Case{
        .settings = "to " + shape_text(asked),
        .inputs = {trial.comparable(trial.dtype, from)},
        .expected = [=](const Arrays& in) { return Array(in[0].dtype, shape, in[0].values); },
        .call = [=](const Operands& in) { return reshape(in.context, in[0], asked); },
        .differentiable = {0}};
  });
}

TEST_CASE("transpose", "[transpose]") {
  conform(kAllTypes, [](Trial& trial) {
    const Shape shape = trial.any_shape();
    const Array order = trial.permutations({trial.one_in(4) ? 0 : std::ssize(shape)});
    Axes axes;
    for (int64_t i = 0; i < order.size(); ++i) {
      axes.push_back(order.index(i) - (trial.one_in(2) ? order.size() : 0));
    }
    return Case{.settings = "axes " + shape_text(axes),
                .inputs = {trial.comparable(trial.dtype, shape)},
                .expected = [=](const Arrays& in) { return reference::transpose(in[0], axes); },
                .call = [=](const Operands& in) { return transpose(in.context, in[0], axes); },
                .differentiable = {0}};
  });
}

TEST_CASE("slice", "[slice]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    const int64_t step = trial.among({1, 1, 2, 3, -1, -2, 1000, -1000});
    const auto bound = [&](bool low) {
      if (trial.one_in(2)) return low ? INT64_MIN : INT64_MAX;
      return trial.between(-data.extent() - 2, data.extent() + 2);
    };
    const int64_t start = bound(step > 0);
    const int64_t stop = bound(step < 0);
    const reference::Addresses addresses = reference::slice_addresses(
        data.shape, sliced_positions(data.extent(), start, stop, step), data.axis);
    return Case{.settings = describe(
                    {{"axis", data.axis}, {"start", start}, {"stop", stop}, {"step", step}}),
                .inputs = {trial.comparable(trial.dtype, data.shape)},
                .expected = [=](const Arrays& in) { return reference::gather(in[0], addresses); },
                .call =
                    [=](const Operands& in) {
                      return slice(in.context, in[0], data.axis, start, stop, step);
                    },
                .differentiable = {0}};
  });
}

TEST_CASE("expand", "[expand]") {
  conform(kAllTypes, [](Trial& trial) {
    const Shape shape = trial.any_shape();
    return Case{.settings = "to " + shape_text(shape),
                .inputs = {trial.comparable(trial.dtype, trial.broadcastable(shape))},
                .expected = [=](const Arrays& in) { return reference::broadcast(in[0], shape); },
                .call = [=](const Operands& in) { return expand(in.context, in[0], shape); },
                .differentiable = {0}};
  });
}

TEST_CASE("concat", "[concat]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    Case example{
        .settings = describe({{"axis", data.axis}}),
        .expected = [=](const Arrays& in) { return reference::concat(in, data.axis); },
        .call = [=](const Operands& in) { return concat(in.context, in.tensors, data.axis); }};
    const int64_t parts = trial.between(1, trial.small() ? 5 : 2);
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t extent = part == 0 ? data.extent() : trial.between(0, data.extent());
      example.inputs.push_back(
          trial.values(trial.dtype, with_extent(data.shape, data.axis, extent)));
      example.differentiable.push_back(part);
    }
    return example;
  });
}

TEST_CASE("stack", "[stack]") {
  conform(kAllTypes, [](Trial& trial) {
    Shape shape = trial.any_shape();
    if (shape.size() == STW_MAX_NDIM) shape.pop_back();
    const int64_t axis = trial.axis(std::ssize(shape) + 1);
    const int64_t place = axis < 0 ? axis + std::ssize(shape) + 1 : axis;
    Case example{.settings = describe({{"axis", axis}}),
                 .expected =
                     [=](Arrays in) {
                       for (Array& part : in) part.shape.insert(part.shape.begin() + place, 1);
                       return reference::concat(in, axis);
                     },
                 .call = [=](const Operands& in) { return stack(in.context, in.tensors, axis); }};
    for (int64_t part = 0, parts = trial.between(1, trial.small() ? 5 : 2); part < parts; ++part) {
      example.inputs.push_back(trial.values(trial.dtype, shape));
      example.differentiable.push_back(part);
    }
    return example;
  });
}

// The first result joins the parts in reverse, so that each has a gradient.
TEST_CASE("split", "[split]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    const Array cuts = trial.offsets(trial.between(1, 11), data.extent());
    Shape sizes;
    for (int64_t i = 1; i < cuts.size(); ++i) sizes.push_back(cuts.index(i) - cuts.index(i - 1));
    return Case{.settings = describe({{"axis", data.axis}}) + ", sizes " + shape_text(sizes),
                .inputs = {trial.values(trial.dtype, data.shape)},
                .expected =
                    [=](const Arrays& in) {
                      Arrays parts;
                      for (int64_t i = 0; i < std::ssize(sizes); ++i) {
                        Array places(STW_I64, {sizes[i]});
                        std::iota(places.values.begin(), places.values.end(), cuts[i]);
                        parts.push_back(reference::gather(
                            in[0], reference::slice_addresses(data.shape, places, data.axis)));
                      }
                      parts.insert(parts.begin(),
                                   reference::concat({parts.rbegin(), parts.rend()}, data.axis));
                      return parts;
                    },
                .call =
                    [=](const Operands& in) {
                      Tensors parts = split(in.context, in[0], data.axis, sizes);
                      parts.insert(parts.begin(),
                                   concat(in.context, {parts.rbegin(), parts.rend()}, data.axis));
                      return parts;
                    },
                .differentiable = {0}};
  });
}

// In `x * detach(x)`, only the first factor has a gradient.
TEST_CASE("detach", "[detach]") {
  conform(kFloatTypes, [](Trial& trial) {
    return Case{.inputs = {trial.values(trial.dtype, trial.any_shape())},
                .expected =
                    [](const Arrays& in) {
                      Array out = in[0];
                      for (int64_t i = 0; i < out.size(); ++i) out[i] *= in[0].steady(i);
                      return out;
                    },
                .call =
                    [](const Operands& in) {
                      return multiply(in.context, in[0], detach(in.context, in[0]));
                    },
                .rounding = {.terms = 1, .size = 0},
                .differentiable = {0}};
  });
}

}  // namespace
}  // namespace strewn::tests
