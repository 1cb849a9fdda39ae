#include "harness/conform.hpp"
#include "reference/indexing.hpp"

namespace strewn::tests {
namespace {

using reference::Addresses;

GatherOptions draw_options(Trial& trial, const Shape& limits, int64_t batch_dims) {
  return {.mode = trial.mode(limits),
          .fill_value = trial.one_in(2) ? 0 : trial.values(trial.dtype, {})[0],
          .batch_dims = batch_dims};
}

// All of a gather's case but its calls.
Case gather_case(Trial& trial, const Shape& shape, const Array& indices, const Shape& limits,
                 const Addresses& addresses, const GatherOptions& options, int64_t axis) {
  return {
      .settings = describe({{"axis", axis},
                            {"mode", options.mode},
                            {"fill", options.fill_value},
                            {"batch_dims", options.batch_dims}}),
      .inputs = {trial.comparable(trial.dtype, shape), indices},
      .expected =
          [=](const Arrays& in) { return reference::gather(in[0], addresses, options.fill_value); },
      .differentiable = {0},
      .bound = options.mode == STW_INDEX_RAISE ? Bound{1, "indices", limits} : Bound{}};
}

// The row-major places of the elements that are not zero.
Array places_of_nonzero(const Array& array) {
  Values places;
  for (int64_t i = 0; i < array.size(); ++i) {
    if (array[i] != 0) places.push_back(static_cast<double>(i));
  }
  return {STW_I64, {std::ssize(places)}, places};
}

TEST_CASE("take", "[take]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.indexed_axis();
    const int64_t batch_dims =
        trial.one_in(2) ? trial.between(0, Lanes(data.shape, data.axis).axis) : 0;
    const Shape limits{data.extent()};
    const GatherOptions options = draw_options(trial, limits, batch_dims);
    const Shape picked = trial.index_shape(STW_MAX_NDIM + 1 - std::ssize(data.shape));
    const Array indices =
        trial.indices(joined(axes_before(data.shape, batch_dims), picked), limits, options.mode);
    Case example = gather_case(
        trial, data.shape, indices, limits,
        reference::slice_addresses(data.shape, indices, data.axis, options.mode, batch_dims),
        options, data.axis);
    example.call = [=](const Operands& in) {
      return take(in.context, in[0], in[1], data.axis, options);
    };
    example.into = [=](const Operands& in, const Tensor& out) {
      take_into(in.context, in[0], in[1], data.axis, out, options);
    };
    return example;
  });
}

TEST_CASE("gather_nd", "[gather_nd]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.indexed_axis();
    const int64_t last = Lanes(data.shape, data.axis).axis;
    const int64_t batch_dims = trial.one_in(2) ? trial.between(0, std::min<int64_t>(last, 5)) : 0;
    const Shape limits = axes_from(axes_before(data.shape, last + 1), batch_dims);
    const GatherOptions options = draw_options(trial, limits, batch_dims);
    const Shape points = joined(axes_before(data.shape, batch_dims),
                                trial.index_shape(STW_MAX_NDIM + 1 - std::ssize(data.shape)));
    const Array indices = trial.indices(joined(points, {std::ssize(limits)}), limits, options.mode);
    Case example = gather_case(
        trial, data.shape, indices, limits,
        reference::coordinate_addresses(data.shape, indices, options.mode, batch_dims), options, 0);
    example.call = [=](const Operands& in) { return gather_nd(in.context, in[0], in[1], options); };
    example.into = [=](const Operands& in, const Tensor& out) {
      gather_nd_into(in.context, in[0], in[1], out, options);
    };
    return example;
  });
}

TEST_CASE("take_along_axis", "[take_along_axis]") {
  conform(kAllTypes, [](Trial& trial) {
    ShapeAndAxis data = trial.axis_with_lists();
    const Shape limits{data.extent()};
    const GatherOptions options = draw_options(trial, limits, 0);
    Shape picked = data.shape;
    for (size_t axis = 0; axis < picked.size(); ++axis) {
      if (trial.one_in(4)) (trial.one_in(2) ? picked : data.shape)[axis] = 1;
    }
    data.shape = with_extent(data.shape, data.axis, limits[0]);
    picked = with_extent(picked, data.axis, trial.between(limits[0] / 2, limits[0] + 2));
    const Array indices = trial.indices(picked, limits, options.mode);
    Case example =
        gather_case(trial, data.shape, indices, limits,
                    reference::element_addresses(data.shape, indices, data.axis, options.mode),
                    options, data.axis);
    example.call = [=](const Operands& in) {
      return take_along_axis(in.context, in[0], in[1], data.axis, options);
    };
    return example;
  });
}

TEST_CASE("mask_select", "[mask_select]") {
  conform(kAllTypes, [](Trial& trial) {
    const Shape shape = trial.any_shape(1);
    const int64_t masked = trial.between(1, std::ssize(shape));
    const Array mask = trial.values(STW_BOOL, axes_before(shape, masked));
    const Addresses addresses = reference::slice_addresses(
        joined({mask.size()}, axes_from(shape, masked)), places_of_nonzero(mask), 0);
    return Case{.inputs = {trial.comparable(trial.dtype, shape), mask},
                .expected = [=](const Arrays& in) { return reference::gather(in[0], addresses); },
                .call = [](const Operands& in) { return mask_select(in.context, in[0], in[1]); },
                .differentiable = {0}};
  });
}

TEST_CASE("nonzero", "[nonzero]") {
  conform(kAllTypes, [](Trial& trial) {
    return Case{.inputs = {trial.comparable(trial.dtype, trial.any_shape())},
                .expected =
                    [](const Arrays& in) {
                      const Array places = places_of_nonzero(in[0]);
                      const Shape strides = reference::packed_strides(in[0].shape);
                      Array out(STW_I64, {places.size(), in[0].ndim()});
                      for (int64_t i = 0; i < out.size(); ++i) {
                        const int64_t axis = i % in[0].ndim();
                        const int64_t steps = places.index(i / in[0].ndim()) / strides[axis];
                        out[i] = static_cast<double>(steps % in[0].shape[axis]);
                      }
                      return as_positions(out);
                    },
                .call = [](const Operands& in) { return nonzero(in.context, in[0]); }};
  });
}

TEST_CASE("one_hot", "[one_hot]") {
  conform(kAllTypes, [](Trial& trial) {
    const stw_dtype dtype = trial.dtype;
    const int64_t classes = trial.width;
    return Case{
        .settings = describe({{"classes", classes}, {"type", dtype}}),
        .inputs = {trial.ids(classes == 0 ? Shape{0} : trial.index_shape(2), classes)},
        .expected =
            [=](const Arrays& in) {
              Array out(dtype, joined(in[0].shape, {classes}));
              for (int64_t i = 0; i < in[0].size(); ++i) out[i * classes + in[0].index(i)] = 1;
              return out;
            },
        .call = [=](const Operands& in) { return one_hot(in.context, in[0], classes, dtype); },
        .bound = {0, "indices", {classes}}};
  });
}

TEST_CASE("repeat", "[repeat]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.indexed_axis();
    const Shape count_shape = trial.one_in(4) ? Shape(trial.below(2), 1) : Shape{data.extent()};
    const Array counts = trial.integers(trial.index_type(), count_shape, 0, 3);
    Values slices;
    for (int64_t i = 0; i < data.extent(); ++i) {
      slices.insert(slices.end(), counts.index(i % counts.size()), static_cast<double>(i));
    }
    const Addresses addresses =
        reference::slice_addresses(data.shape, {STW_I64, {std::ssize(slices)}, slices}, data.axis);
    return Case{
        .settings = describe({{"axis", data.axis}}),
        .inputs = {trial.comparable(trial.dtype, data.shape), counts},
        .expected = [=](const Arrays& in) { return reference::gather(in[0], addresses); },
        .call = [=](const Operands& in) { return repeat(in.context, in[0], in[1], data.axis); },
        .differentiable = {0}};
  });
}

}  // namespace
}  // namespace strewn::tests
