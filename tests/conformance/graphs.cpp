#include <algorithm>

#include "harness/conform.hpp"
#include "reference/segments.hpp"

namespace strewn::tests {
namespace {

TEST_CASE("edges_to_csr", "[edges_to_csr]") {
  conform(kIndexTypes, [](Trial& trial) {
    const int64_t nodes = trial.rows;
    return Case{.settings = describe({{"nodes", nodes}}),
                .inputs = {trial.ids({trial.count}, nodes + 3),
                           trial.ids({trial.count}, nodes, trial.spread())},
                .expected =
                    [=](const Arrays& in) {
                      const Arrays groups =
                          reference::grouping(reference::segments_by_ids(in[1], nodes));
                      Array neighbors = groups[1];
                      for (int64_t i = 0; i < neighbors.size(); ++i)
                        neighbors[i] = in[0][groups[1].index(i)];
                      return Arrays{groups[0], neighbors, groups[1]};
                    },
                .call =
                    [=](const Operands& in) {
                      const auto graph = edges_to_csr(in.context, in[0], in[1], nodes);
                      return Tensors{graph.offsets, graph.neighbors, graph.order};
                    },
                .bound = {1, "targets", {nodes}}};
  });
}

// The copy of the features for each edge that `aggregate` does without.
Array messages(const Array& features, const Array& neighbors, const Array& weights) {
  Array out(features.dtype, with_extent(features.shape, 0, neighbors.size()));
  const int64_t width = size_of(axes_from(features.shape, 1));
  out.before_nudge = out.values;
  for (int64_t i = 0; i < out.size(); ++i) {
    const int64_t from = neighbors.index(i / width) * width + i % width;
    const int64_t weight = i / (out.size() / std::max<int64_t>(weights.size(), 1));
    out[i] = features[from] * (weights.missing() ? 1 : weights[weight]);
    out.before_nudge[i] = features.steady(from) * (weights.missing() ? 1 : weights.steady(weight));
  }
  return out;
}

TEST_CASE("aggregate", "[aggregate]") {
  conform(kFloatTypes, [](Trial& trial) {
    const stw_reduce reduce =
        trial.among({STW_REDUCE_SUM, STW_REDUCE_MEAN, STW_REDUCE_MIN, STW_REDUCE_MAX});
    const int64_t edges = trial.count;
    const Shape shape =
        joined({trial.rows}, trial.small() ? trial.shape(trial.below(3)) : Shape{trial.width});
    const bool has_heads = shape.size() > 1 && shape[1] < 5 && trial.one_in(2);
    // Products of sixteenths are exact, so that every type picks the same winner.
    const auto operand = [&](const Shape& own) {
      if (reduce < STW_REDUCE_MIN) return trial.values(trial.dtype, own);
      Array array = trial.integers(trial.dtype, own, 1, 15);
      for (double& value : array.values) value /= trial.one_in(2) ? 16 : -16;
      return array;
    };
    const Array weights =
        trial.one_in(3) ? Array() : operand(has_heads ? Shape{edges, shape[1]} : Shape{edges});
    const Array offsets = trial.offsets(trial.rows / 2 + 1, edges);
    const reference::Segments nodes = reference::segments_by_offsets(offsets, {});
    const int64_t degree = std::ssize(std::ranges::max(nodes, {}, &std::vector<int64_t>::size));
    return Case{.settings = describe({{"reduce", reduce}}),
                .inputs = {operand(shape), offsets, trial.ids({edges}, trial.rows, trial.spread()),
                           weights},
                .expected =
                    [=](const Arrays& in) {
                      return reference::segment_reduce(messages(in[0], in[2], in[3]), nodes, reduce,
                                                       0)[0];
                    },
                .call =
                    [=](const Operands& in) {
                      return aggregate(in.context, in[0], in[1], in[2], in[3], reduce);
                    },
                .rounding = sum_of(degree, reduce),
                .differentiable = weights.missing() ? Shape{0} : Shape{0, 3},
                .bound = {2, "neighbors", {trial.rows}}};
  });
}

}  // namespace
}  // namespace strewn::tests
