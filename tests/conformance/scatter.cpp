#include "harness/conform.hpp"
#include "reference/indexing.hpp"

namespace strewn::tests {
namespace {

// Where a scatter writes.
struct Target {
  ShapeAndAxis data;
  Shape limits;
  stw_index_mode mode = STW_INDEX_RAISE;
  Array indices{};
  reference::Addresses addresses{};
  Shape source{};
};

Target slices(Trial& trial) {
  const ShapeAndAxis data = trial.indexed_axis();
  Target target{data, {data.extent()}, trial.mode({data.extent()})};
  target.indices = trial.indices(trial.index_shape(STW_MAX_NDIM + 1 - std::ssize(data.shape)),
                                 target.limits, target.mode);
  target.addresses = reference::slice_addresses(data.shape, target.indices, data.axis, target.mode);
  target.source = target.addresses.shape;
  return target;
}

Target coordinates(Trial& trial) {
  const ShapeAndAxis data = trial.indexed_axis();
  const Shape limits = axes_before(data.shape, Lanes(data.shape, data.axis).axis + 1);
  Target target{data, limits, trial.mode(limits)};
  const Shape points = trial.index_shape(STW_MAX_NDIM + 1 - std::ssize(data.shape));
  target.indices = trial.indices(joined(points, {std::ssize(limits)}), limits, target.mode);
  target.addresses = reference::coordinate_addresses(data.shape, target.indices, target.mode);
  target.source = target.addresses.shape;
  return target;
}

Target elements(Trial& trial) {
  const ShapeAndAxis data = trial.axis_with_lists();
  Target target{data, {data.extent()}, trial.mode({data.extent()})};
  Shape picked = data.shape;
  for (int64_t& extent : picked) extent = trial.one_in(6) ? 1 : extent;
  target.source =
      with_extent(picked, data.axis, trial.between(data.extent() / 2, data.extent() + 4));
  target.indices = trial.indices(target.source, target.limits, target.mode);
  target.addresses =
      reference::element_addresses(data.shape, target.indices, data.axis, target.mode);
  return target;
}

stw_reduce any_reduce(Trial& trial) {
  const stw_reduce reduce = trial.between(STW_REDUCE_NONE, STW_REDUCE_MAX);
  return trial.dtype == STW_BOOL && reduce == STW_REDUCE_MEAN ? stw_reduce{STW_REDUCE_SUM} : reduce;
}

// `call` and `in_place` take the context and the three inputs, then `attributes` and the options.
template <class Call, class InPlace, class... Attributes>
Case scatter_case(Trial& trial, const Target& target, stw_reduce reduce, Call call,
                  InPlace in_place, Attributes... attributes) {
  const ScatterOptions options{target.mode, !trial.one_in(3)};
  const int64_t terms = reference::most_repeats(target.addresses, target.data.shape);
  const bool broadcasts = trial.scale != Scale::kLarge && trial.one_in(4);
  const Shape source = broadcasts ? trial.broadcastable(target.source) : target.source;
  return {.settings = describe({{"axis", target.data.axis},
                                {"reduce", reduce},
                                {"mode", options.mode},
                                {"include_self", options.include_self}}),
          .inputs = {trial.members(target.data.shape, reduce, terms), target.indices,
                     trial.members(source, reduce, broadcasts ? terms * terms : terms)},
          .expected =
              [=](const Arrays& in) {
                return reference::scatter(in[0], target.addresses, in[2], reduce,
                                          options.include_self)
                    .out;
              },
          .call =
              [=](const Operands& in) {
                return call(in.context, in[0], in[1], in[2], attributes..., options);
              },
          .in_place =
              [=](const Operands& in) {
                in_place(in.context, in[0], in[1], in[2], attributes..., options);
              },
          .rounding = sum_of(terms, reduce),
          .differentiable = {0, 2},
          .bound = target.mode == STW_INDEX_RAISE ? Bound{1, "indices", target.limits} : Bound{}};
}

void conform_index_reduce(std::span<const stw_dtype> types, stw_reduce first, stw_reduce second) {
  conform(types, [=](Trial& trial) {
    const Target target = slices(trial);
    const stw_reduce reduce = trial.among({first, second});
    return scatter_case(trial, target, reduce, index_reduce, index_reduce_inplace, target.data.axis,
                        reduce);
  });
}

TEST_CASE("index_copy", "[index_copy]") {
  conform(kAllTypes, [](Trial& trial) {
    const Target target = slices(trial);
    return scatter_case(trial, target, STW_REDUCE_NONE, index_copy, index_copy_inplace,
                        target.data.axis);
  });
}

TEST_CASE("index_add", "[index_add]") {
  conform(kAllTypes, [](Trial& trial) {
    const Target target = slices(trial);
    return scatter_case(trial, target, STW_REDUCE_SUM, index_add, index_add_inplace,
                        target.data.axis);
  });
}

TEST_CASE("index_fill", "[index_fill]") {
  conform(kAllTypes, [](Trial& trial) {
    Target target = slices(trial);
    target.source = Shape(!target.source.empty() && trial.one_in(2) ? 1 : 0, 1);
    return scatter_case(trial, target, STW_REDUCE_NONE, index_fill, index_fill_inplace,
                        target.data.axis);
  });
}

TEST_CASE("index_reduce with a write or a sum", "[index_reduce]") {
  conform_index_reduce(kAllTypes, STW_REDUCE_NONE, STW_REDUCE_SUM);
}

TEST_CASE("index_reduce with a mean", "[index_reduce]") {
  conform_index_reduce(kNumericTypes, STW_REDUCE_MEAN, STW_REDUCE_MEAN);
}

TEST_CASE("index_reduce with a product", "[index_reduce]") {
  conform_index_reduce(kAllTypes, STW_REDUCE_PROD, STW_REDUCE_PROD);
}

TEST_CASE("index_reduce with a min or a max", "[index_reduce]") {
  conform_index_reduce(kAllTypes, STW_REDUCE_MIN, STW_REDUCE_MAX);
}

TEST_CASE("scatter_nd", "[scatter_nd]") {
  conform(kAllTypes, [](Trial& trial) {
    const stw_reduce reduce = any_reduce(trial);
    return scatter_case(trial, coordinates(trial), reduce, scatter_nd, scatter_nd_inplace, reduce);
  });
}

TEST_CASE("scatter_along_axis", "[scatter_along_axis]") {
  conform(kAllTypes, [](Trial& trial) {
    const Target target = elements(trial);
    const stw_reduce reduce = any_reduce(trial);
    return scatter_case(trial, target, reduce, scatter_along_axis, scatter_along_axis_inplace,
                        target.data.axis, reduce);
  });
}

}  // namespace
}  // namespace strewn::tests
