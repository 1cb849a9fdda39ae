// A product whose only use is a top-k becomes a search, which never builds the scores.

#include "ops/search.hpp"

#include "compile/rewrites/fusion.hpp"

namespace stw::compile {
namespace {

// What the replaced calls were.
struct ScoresThenTopK {
  enum class Product : uint8_t { kMatmul, kLinear, kRowDots };

  Product product;  // a matmul with the transpose of its second operand is a linear
  bool is_bias_added;
  int64_t k, axis;
  bool nan_last;
  bool want_values, want_positions;
};

struct TableAndQueries {
  Tensor table, queries;
};

// Nulls if the product is no table's with queries.
TableAndQueries roles_of(Context& context, ScoresThenTopK::Product product, const Tensor& a,
                         const Tensor& b) {
  using enum ScoresThenTopK::Product;
  if (product == kLinear) return {b, a};
  if (a.ndim() == 2 && b.ndim() == 1) return {a, b};
  if (b.ndim() != 2) return {};
  if (product == kRowDots) return a.ndim() == 1 ? TableAndQueries{b, a} : TableAndQueries{};
  return {b.is_encoded() ? Tensor() : ops::transpose(context, b, {}), a};
}

// A search scores a few times k rows twice, which the scores that it does not store must repay. A
// column-major table is read in short runs, and gains only once the scores would leave the cache.
bool search_pays(const Tensor& table, int64_t queries, int64_t k, const Tensor& excluded) {
  constexpr int64_t kMinQueries = 8, kCachedScores = 1 << 22;
  if (table.is_encoded()) return true;
  const int64_t rows = table.shape()[0];
  if (rows / std::max<int64_t>(k, 8) < 4 * table.shape()[1] + 128) return false;
  // It hashes each exclusion, where top_k only marks it.
  if (excluded && excluded.size() / std::max<int64_t>(queries, 1) > rows / 32) return false;
  return table.strides()[1] == 1 || queries >= std::max(kMinQueries, kCachedScores / rows);
}

bool run_as_search(const ScoresThenTopK& calls, Context& context, std::span<const Tensor> operands,
                   std::span<Tensor> outputs) {
  const auto [table, queries] = roles_of(context, calls.product, operands[0], operands[1]);
  Tensor bias = operands[2];
  if (!table || table.ndim() != 2 || queries.ndim() == 0 || queries.is_encoded() ||
      !is_full_precision(table.dtype())) {
    return false;
  }
  if (calls.is_bias_added && bias.ndim() > 1 && bias.ndim() <= queries.ndim() &&
      bias.size() == bias.shape().back()) {
    bias = ops::reshape(context, bias, {bias.size()});
  }
  if (bias && bias.shape() != Shape{table.shape()[0]}) return false;
  // The gradient of a product's weights is dense, and Adam treats a row-sparse one differently.
  const bool suits =
      !context.device() && !ops::wants_gradient(context, table, bias) &&
      (calls.axis == -1 || calls.axis == queries.ndim() - 1) &&
      search_pays(table, queries.shape().count(0, queries.ndim() - 1), calls.k, operands[3]);
  std::array<Tensor, 2> found;
  if (suits) {
    found = ops::ranked_search(context, table, queries, bias, {}, operands[3], operands[4], calls.k,
                               {STW_METRIC_DOT, calls.nan_last}, calls.want_values,
                               calls.want_positions);
  } else if (calls.is_bias_added && !table.is_encoded()) {
    // The product still takes in its bias, as in a fused_linear.
    found = ops::top_k(context, ops::linear(context, queries, table, bias), operands[3],
                       operands[4], calls.k, calls.axis, {.nan_last = calls.nan_last},
                       calls.want_values, calls.want_positions);
  } else {
    return false;
  }
  std::ranges::copy_if(found, outputs.begin(), &Tensor::operator bool);
  return true;
}

Runner bind_search(const Node& node, int64_t /*opset*/) {
  using enum ScoresThenTopK::Product;
  const std::span<const Node> replaced = replaced_calls(node);
  const Node& first = replaced.front();
  const Node& top = replaced.back();
  const ScoresThenTopK calls = {.product = is_call_of(first, "matmul")     ? kMatmul
                                           : is_call_of(first, "row_dots") ? kRowDots
                                                                           : kLinear,
                                .is_bias_added = is_call_of(replaced[replaced.size() - 2], "add"),
                                .k = integer_attribute(top, "k"),
                                .axis = integer_attribute(top, "axis"),
                                .nan_last = integer_attribute(top, "nan_last") != 0,
                                .want_values = top.outputs[0] != kAbsent,
                                .want_positions = top.outputs[1] != kAbsent};
  return bind_shortcut_to_several(node, std::bind_front(run_as_search, calls), 2);
}

constexpr Operator kFusedSearch = {Domain::kFused, "fused_search", bind_search};

// One with no activation, and with no bias of its own if it must have room for one.
const Node* absorb_scores(Pattern& pattern, ValueId value, bool with_bias) {
  const Node* product = pattern.absorb(value, {"matmul", "linear", "row_dots"});
  if (!product) return nullptr;
  if (integer_attribute(*product, "activation") == 0 &&
      (!with_bias || input_of(*product, 2) == kAbsent)) {
    return product;
  }
  pattern.retreat();
  return nullptr;
}

// The second operand, or for a matmul the matrix that it is the transpose of.
ValueId absorb_transpose(Pattern& pattern, const Node& product) {
  const ValueId operand = product.inputs[1];
  const Node* turn =
      is_call_of(product, "matmul") ? pattern.absorb(operand, {"transpose"}) : nullptr;
  if (!turn) return operand;
  const auto& axes = std::get<std::vector<int64_t>>(*turn->attributes.find("axes"));
  if (axes.empty() || axes == std::vector<int64_t>{1, 0}) return turn->inputs[0];
  pattern.retreat();
  return operand;
}

}  // namespace

bool fuse_search(Pattern& pattern) {
  const Node& top = pattern.last();
  if (!is_call_of(top, "top_k") || integer_attribute(top, "smallest") != 0) return false;
  const Node* product = absorb_scores(pattern, top.inputs[0], false);
  ValueId bias = product ? input_of(*product, 2) : kAbsent;
  const Node* sum = product ? nullptr : pattern.absorb(top.inputs[0], {"add"});
  for (size_t side = 0; sum && !product && side < 2; ++side) {
    product = absorb_scores(pattern, sum->inputs[side], true);
    bias = sum->inputs[1 - side];
  }
  if (!product) return false;
  pattern.fuse(kFusedSearch,
               {product->inputs[0], absorb_transpose(pattern, *product), bias, input_of(top, 1),
                input_of(top, 2)},
               2);
  return true;
}

}  // namespace stw::compile
