#include "reference/order.hpp"

#include "conformance/exclusions.hpp"
#include "harness/conform.hpp"

namespace strewn::tests {
namespace {

using reference::Ordering;
using Sorter = Tensor (*)(const Context&, const Tensor&, int64_t, const SortOptions&);
using SortReference = Array (*)(const Array&, int64_t, Ordering);

Array sorted(const Array& data, int64_t axis, Ordering ordering) {
  const Array order = reference::argsort(data, axis, ordering);
  return reference::gather(data, reference::element_addresses(data.shape, order, axis));
}

Array ranks(const Array& data, int64_t axis, Ordering ordering) {
  return reference::invert_permutation(reference::argsort(data, axis, ordering), axis);
}

Case sort_case(Trial& trial, Sorter call, SortReference expected) {
  const ShapeAndAxis data = trial.any_axis();
  const SortOptions options{trial.one_in(2), trial.one_in(2)};
  return {.settings = describe({{"axis", data.axis},
                                {"descending", options.descending},
                                {"nan_last", options.nan_last}}),
          .inputs = {trial.comparable(trial.dtype, data.shape)},
          .expected =
              [=](const Arrays& in) {
                return expected(in[0], data.axis, {options.descending, options.nan_last});
              },
          .call = [=](const Operands& in) { return call(in.context, in[0], data.axis, options); },
          .differentiable = {0}};
}

TEST_CASE("sort", "[sort]") {
  conform(kAllTypes, [](Trial& trial) { return sort_case(trial, sort, sorted); });
}

TEST_CASE("argsort", "[argsort]") {
  conform(kAllTypes, [](Trial& trial) { return sort_case(trial, argsort, reference::argsort); });
}

TEST_CASE("rank", "[rank]") {
  conform(kAllTypes, [](Trial& trial) { return sort_case(trial, rank, ranks); });
}

TEST_CASE("top_k", "[top_k]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    const Lanes lanes(data.shape, data.axis);
    const int64_t k =
        trial.between(0, trial.one_in(2) ? lanes.extent : std::min<int64_t>(lanes.extent, 12));
    const TopKOptions options{trial.one_in(2), trial.one_in(2)};
    const Exclusions excluded = draw_exclusions(trial, lanes);
    return Case{
        .settings = describe({{"k", k},
                              {"axis", data.axis},
                              {"smallest", options.smallest},
                              {"nan_last", options.nan_last}}),
        .inputs = {trial.comparable(trial.dtype, data.shape), excluded.positions, excluded.offsets},
        .expected =
            [=](const Arrays& in) {
              return reference::top_k(in[0], excluded.lists, k, data.axis,
                                      {!options.smallest, options.nan_last});
            },
        .call =
            [=](const Operands& in) {
              const TopKResult best = top_k(in.context, in[0], in[1], in[2], k, data.axis, options);
              return Tensors{best.values, best.positions};
            },
        .differentiable = {0},
        .bound = {1, "excluded", {lanes.extent}}};
  });
}

TEST_CASE("invert_permutation", "[invert_permutation]") {
  conform(kIndexTypes, [](Trial& trial) {
    Shape shape = trial.any_shape(1);
    if (trial.one_in(2)) std::ranges::reverse(shape);
    Array permutation = trial.permutations(shape);
    permutation.dtype = trial.dtype;
    return Case{
        .inputs = {permutation},
        .expected = [](const Arrays& in) { return reference::invert_permutation(in[0], -1); },
        .call = [](const Operands& in) { return invert_permutation(in.context, in[0]); },
        .bound = {0, "permutation", {shape.back()}}};
  });
}

TEST_CASE("unique", "[unique]") {
  conform(kAllTypes, [](Trial& trial) {
    return Case{.inputs = {trial.comparable(trial.dtype, trial.any_shape())},
                .expected = [](const Arrays& in) { return reference::unique(in[0]); },
                .call =
                    [](const Operands& in) {
                      const UniqueResult distinct = unique(in.context, in[0]);
                      return Tensors{distinct.values, distinct.inverse, distinct.counts};
                    },
                .differentiable = {0}};
  });
}

TEST_CASE("bincount", "[bincount]") {
  conform(kNumericTypes, [](Trial& trial) {
    const Array ids =
        trial.ids(trial.rows == 0 ? Shape{0} : trial.index_shape(2), trial.rows, trial.spread());
    const int64_t asked = trial.one_in(3) ? -1 : trial.rows;
    const int64_t needed =
        ids.size() == 0 ? 0 : static_cast<int64_t>(std::ranges::max(ids.values)) + 1;
    const Shape bins{asked < 0 ? needed : asked};
    const reference::Addresses addresses = reference::slice_addresses(bins, ids, 0);
    return Case{
        .settings = describe({{"bins", asked}}),
        .inputs = {ids, trial.one_in(3) ? Array() : trial.values(trial.dtype, ids.shape)},
        .expected =
            [=](const Arrays& in) {
              const Array weights = in[1].missing() ? Array(STW_I64, {}, 1.0) : in[1];
              const Array zeros(is_float(weights.dtype) ? weights.dtype : stw_dtype{STW_I64}, bins);
              return reference::scatter(zeros, addresses, weights, STW_REDUCE_SUM).out;
            },
        .call = [=](const Operands& in) { return bincount(in.context, in[0], in[1], asked); },
        .rounding = sum_of(reference::most_repeats(addresses, bins)),
        .differentiable = {1},
        .bound = asked < 0 ? Bound{} : Bound{0, "ids", bins}};
  });
}

TEST_CASE("cumsum", "[cumsum]") {
  conform(kAllTypes, [](Trial& trial) {
    const ShapeAndAxis data = trial.any_axis();
    const CumsumOptions options{trial.one_in(2), trial.one_in(2)};
    return Case{
        .settings = describe(
            {{"axis", data.axis}, {"exclusive", options.exclusive}, {"reverse", options.reverse}}),
        .inputs = {trial.values(trial.dtype, data.shape)},
        .expected =
            [=](const Arrays& in) {
              return reference::cumsum(in[0], data.axis, options.exclusive, options.reverse);
            },
        .call = [=](const Operands& in) { return cumsum(in.context, in[0], data.axis, options); },
        .rounding = sum_of(trial.dtype == STW_F64 ? data.extent() : 0),
        .differentiable = {0}};
  });
}

TEST_CASE("searchsorted", "[searchsorted]") {
  conform(kAllTypes, [](Trial& trial) {
    const bool batched = trial.one_in(2);
    const Shape shape = batched ? trial.any_shape(1) : Shape{trial.rows};
    const Array haystack = sorted(trial.comparable(trial.dtype, shape), -1, {});
    Array needles = trial.comparable(
        trial.dtype, batched ? with_extent(shape, -1, trial.between(0, 7)) : trial.index_shape(2));
    for (double& needle : needles.values) {
      if (haystack.size() > 0 && trial.one_in(2)) needle = haystack[trial.below(haystack.size())];
    }
    const SearchsortedOptions options{trial.one_in(2)};
    return Case{
        .settings = describe({{"right", options.right}}),
        .inputs = {haystack, needles},
        .expected =
            [=](const Arrays& in) { return reference::searchsorted(in[0], in[1], options.right); },
        .call =
            [=](const Operands& in) { return searchsorted(in.context, in[0], in[1], options); }};
  });
}

}  // namespace
}  // namespace strewn::tests
