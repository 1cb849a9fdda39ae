#include "reference/search.hpp"

#include "conformance/exclusions.hpp"
#include "harness/conform.hpp"
#include "reference/embedding.hpp"

namespace strewn::tests {
namespace {

// Eighths in [-1, 1]. Their dot products and distances are exact, so ties are real, and many.
Array eighths(Trial& trial, stw_dtype dtype, const Shape& shape) {
  Array array = trial.integers(dtype, shape, -8, 8);
  for (double& value : array.values) value /= 8;
  return array;
}

// Each row spans all codes, so that its scale is a power of two and its values are exact too.
Array quantized_eighths(Trial& trial, const Shape& shape, int64_t bits) {
  const int64_t top = (1 << bits) - 1;
  Array table = trial.integers(STW_F32, shape, 0, top);
  for (int64_t i = 0; i < table.size(); ++i) {
    const int64_t column = i % shape[1];
    const double code = column == 0              ? 0
                        : column == shape[1] - 1 ? static_cast<double>(top)
                                                 : table[i];
    table[i] = code / (1 << (bits - 1)) - 1;
  }
  return reference::quantize_rows(table, bits);
}

Array draw_candidates(Trial& trial, int64_t rows, int64_t queries) {
  if (rows == 0 || !trial.one_in(3)) return {};
  const int64_t length = trial.between(0, 2 * rows);
  return trial.ids(trial.one_in(2) ? Shape{length} : Shape{queries, length}, rows, trial.spread());
}

Case search_case(Trial& trial, bool quantized) {
  const int64_t width = trial.width;
  const int64_t bits = quantized && width > 0 ? trial.among({4, 8}) : 0;
  const stw_metric metric = trial.below(3);
  const bool is_large = trial.scale == Scale::kLarge;
  // Enough rows for a screen now and then, and few enough in a large trial for the reference.
  const int64_t rows = trial.small()     ? trial.rows
                       : is_large        ? std::min<int64_t>(trial.rows, 400'000 / (width + 16))
                       : trial.one_in(2) ? trial.between(256, 330)
                                         : trial.rows;
  const Shape leading =
      trial.small() ? trial.shape(trial.below(3)) : Shape{trial.among({1, 2, 3, 5, 13})};
  const int64_t k = trial.between(0, trial.small() ? rows + 1 : trial.among({12, 90}));
  const stw_dtype wide = trial.dtype == STW_F64 ? STW_F64 : STW_F32;
  const Shape query_shape = joined(leading, {width});
  Arrays inputs = {
      bits != 0 ? quantized_eighths(trial, {rows, width}, bits)
                : eighths(trial, trial.dtype, {rows, width}),
      eighths(trial, trial.one_in(2) ? wide : trial.dtype, query_shape),
      trial.one_in(2) ? eighths(trial, trial.one_in(2) ? wide : trial.dtype, {rows}) : Array(),
      draw_candidates(trial, rows, size_of(leading))};
  // Cosines round, so a random bias parts their ties. In a large trial some would still be close.
  const bool has_one_order = metric != STW_METRIC_COSINE || !is_large;
  if (metric == STW_METRIC_COSINE) {
    inputs[2] = Array(wide, {rows});
    for (double& value : inputs[2].values) value = static_cast<float>(trial.real(-1, 1));
  }
  const Exclusions excluded = draw_exclusions(trial, Lanes(joined(leading, {rows}), -1));
  inputs.insert(inputs.end(), {excluded.positions, excluded.offsets});

  // The cosine is not smooth at a zero vector, which narrow rows often are.
  std::vector<int64_t> differentiable;
  if (has_one_order && (metric != STW_METRIC_COSINE || (width >= 7 && !trial.small()))) {
    differentiable = bits != 0 ? std::vector<int64_t>{1} : std::vector<int64_t>{0, 1};
  }
  if (has_one_order && !inputs[2].missing()) differentiable.push_back(2);
  const bool checks_candidates = !inputs[3].missing() && trial.one_in(2);
  return {
      .settings = describe({{"k", k}, {"metric", metric}, {"bits", bits}}),
      .inputs = inputs,
      .expected =
          [=](const Arrays& in) {
            const Array table = bits != 0 ? reference::dequantize_rows(in[0], bits, width) : in[0];
            Arrays found = reference::search(table, in[1], in[2], in[3], excluded.lists, k, metric);
            found.resize(has_one_order ? 2 : 1);
            return found;
          },
      .call =
          [=](const Operands& in) {
            const Tensor table = bits != 0 ? as_quantized(in.context, in[0], bits, width) : in[0];
            const SearchResult found =
                search(in.context, table, in[1], in[2], in[3], in[4], in[5], k, {metric});
            return has_one_order ? Tensors{found.values, found.positions} : Tensors{found.values};
          },
      .rounding = metric == STW_METRIC_COSINE ? sum_of(width + 4) : Rounding{},
      .differentiable = differentiable,
      .has_f64_form = bits == 0,
      .bound = checks_candidates ? Bound{3, "candidates", {rows}} : Bound{4, "excluded", {rows}}};
}

TEST_CASE("search", "[search]") {
  conform(kFloatTypes, [](Trial& trial) { return search_case(trial, false); });
}

TEST_CASE("search in a quantised table", "[search]") {
  conform(std::array{stw_dtype{STW_F32}}, [](Trial& trial) { return search_case(trial, true); });
}

}  // namespace
}  // namespace strewn::tests
