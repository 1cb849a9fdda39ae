#include "harness/conform.hpp"
#include "reference/segments.hpp"

namespace strewn::tests {
namespace {

using reference::Segments;

// `count` rows, to be shared among the trial's `rows` segments.
Shape data_shape(Trial& trial, int64_t count) {
  return joined({count}, trial.small() ? trial.shape(trial.below(3)) : Shape{trial.width});
}

int64_t longest(const Segments& segments) {
  int64_t most = 1;
  for (const auto& rows : segments) most = std::max<int64_t>(most, std::ssize(rows));
  return most;
}

// The data is the first input; the caller adds the others, and the call.
Case reduce_case(Trial& trial, int64_t count, const Segments& segments, stw_reduce reduce,
                 const SegmentOptions& options) {
  return {.settings = describe(
              {{"segments", segments.size()}, {"reduce", reduce}, {"fill", options.fill_value}}),
          .inputs = {trial.members(data_shape(trial, count), reduce, longest(segments))},
          .expected =
              [=](const Arrays& in) {
                return reference::segment_reduce(in[0], segments, reduce, options.fill_value);
              },
          .rounding = sum_of(longest(segments), reduce),
          .differentiable = {0}};
}

Case softmax_case(Trial& trial, const Segments& segments) {
  const double centre = is_half(trial.dtype) || trial.one_in(2) ? 0 : 95;
  return {
      .settings = describe({{"segments", segments.size()}}),
      .inputs = {trial.reals(trial.dtype, data_shape(trial, trial.count), centre - 3, centre + 3)},
      .expected = [=](const Arrays& in) { return reference::segment_softmax(in[0], segments); },
      .rounding = {.terms = static_cast<double>(longest(segments)), .size = 0},
      .differentiable = {0}};
}

SegmentOptions draw_options(Trial& trial) {
  return {trial.one_in(2) ? 0 : trial.values(trial.dtype, {})[0]};
}

Tensors with_positions(const Tensor& out, const Tensor& positions, stw_reduce reduce) {
  return reduce == STW_REDUCE_MIN || reduce == STW_REDUCE_MAX ? Tensors{out, positions}
                                                              : Tensors{out};
}

TEST_CASE("group_by_id", "[group_by_id]") {
  conform(kIndexTypes, [](Trial& trial) {
    const int64_t count = trial.rows;
    Array ids = trial.ids({trial.count}, count, trial.spread());
    ids.dtype = trial.dtype;
    return Case{.settings = describe({{"segments", count}}),
                .inputs = {ids},
                .expected =
                    [=](const Arrays& in) {
                      return reference::grouping(reference::segments_by_ids(in[0], count));
                    },
                .call =
                    [=](const Operands& in) {
                      const GroupByIdResult groups = group_by_id(in.context, in[0], count);
                      return Tensors{groups.offsets, groups.order};
                    },
                .bound = {0, "ids", {count}}};
  });
}

TEST_CASE("segment_reduce", "[segment_reduce]") {
  conform(kNumericTypes, [](Trial& trial) {
    const stw_reduce reduce = trial.between(STW_REDUCE_SUM, STW_REDUCE_MAX);
    const SegmentOptions options = draw_options(trial);
    // An order may name a row twice, or never.
    const bool ordered = trial.one_in(2);
    const int64_t rows = ordered ? trial.count / 2 + 1 : trial.count;
    const Array order = ordered ? trial.ids({trial.count}, rows) : Array();
    const Array offsets = trial.offsets(trial.rows, trial.count);
    Case example =
        reduce_case(trial, rows, reference::segments_by_offsets(offsets, order), reduce, options);
    example.inputs.insert(example.inputs.end(), {offsets, order});
    example.call = [=](const Operands& in) {
      const auto result = segment_reduce(in.context, in[0], in[1], in[2], reduce, options);
      return with_positions(result.out, result.positions, reduce);
    };
    if (ordered) example.bound = {2, "order", {rows}};
    return example;
  });
}

TEST_CASE("unsorted_segment_reduce", "[unsorted_segment_reduce]") {
  conform(kNumericTypes, [](Trial& trial) {
    const stw_reduce reduce = trial.between(STW_REDUCE_SUM, STW_REDUCE_MAX);
    const SegmentOptions options = draw_options(trial);
    const int64_t count = trial.rows;
    const Array ids = trial.ids({trial.count}, count, trial.spread());
    Case example =
        reduce_case(trial, trial.count, reference::segments_by_ids(ids, count), reduce, options);
    example.inputs.push_back(ids);
    example.call = [=](const Operands& in) {
      const auto result = unsorted_segment_reduce(in.context, in[0], in[1], count, reduce, options);
      return with_positions(result.out, result.positions, reduce);
    };
    example.bound = {1, "ids", {count}};
    return example;
  });
}

TEST_CASE("segment_softmax", "[segment_softmax]") {
  conform(kFloatTypes, [](Trial& trial) {
    const Array order = trial.one_in(2) ? trial.permutations({trial.count}) : Array();
    const Array offsets = trial.offsets(trial.rows, trial.count);
    Case example = softmax_case(trial, reference::segments_by_offsets(offsets, order));
    example.inputs.insert(example.inputs.end(), {offsets, order});
    example.call = [](const Operands& in) {
      return segment_softmax(in.context, in[0], in[1], in[2]);
    };
    example.bound = {2, "order", {trial.count}};
    return example;
  });
}

TEST_CASE("unsorted_segment_softmax", "[unsorted_segment_softmax]") {
  conform(kFloatTypes, [](Trial& trial) {
    const int64_t count = trial.rows;
    const Array ids = trial.ids({trial.count}, count, trial.spread());
    Case example = softmax_case(trial, reference::segments_by_ids(ids, count));
    example.inputs.push_back(ids);
    example.call = [=](const Operands& in) {
      return unsorted_segment_softmax(in.context, in[0], in[1], count);
    };
    example.bound = {1, "ids", {count}};
    return example;
  });
}

}  // namespace
}  // namespace strewn::tests
