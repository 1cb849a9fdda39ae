// Finds attention among the nodes that exporters spell it with:
//
//   softmax(query @ transposed keys * scale + mask) @ value
//
// The scale may be a divisor, and may be on the query and the keys. The mask may be a `where`.

#include <cmath>

#include "onnx/import/idioms.hpp"
#include "onnx/import/pattern.hpp"

namespace stw::onnx {
namespace {

// Takes up to `count` constant factors and divisors off a value, and multiplies `scale` by them.
ValueId unscaled(Builder& builder, ValueId value, double& scale, int count = 3) {
  const Node* node = builder.producer(value);
  if (count == 0 || !node || !is_among(*node, " multiply divide ")) return value;
  const bool divides = is(*node, "divide");
  for (size_t side = divides ? 1 : 0; side < 2; ++side) {
    const ValueId rest = node->inputs[1 - side];
    const auto number = builder.number(node->inputs[side]);
    if (!number || builder.type(node->inputs[side]).ndim() > builder.type(rest).ndim()) continue;
    scale = divides ? scale / *number : scale * *number;
    return unscaled(builder, rest, scale, count - 1);
  }
  return value;
}

Axes last_two_swapped(int64_t ndim) {
  Axes axes;
  for (int64_t axis = 0; axis < ndim - 2; ++axis) axes.push_back(axis);
  return axes + Axes{ndim - 1, ndim - 2};
}

// The keys as rows, given them as columns.
ValueId transposed_back(Builder& builder, ValueId columns) {
  const Shape shape = builder.type(columns).shape.value();
  const int64_t ndim = shape.ndim();
  // PyTorch's exporter merges the heads with the batch around its transpose, which takes a copy.
  Match match(builder);
  match.define("merged", "reshape(keys)|reshape_to(keys,merged_sizes)");
  match.define("turned", "turned=transpose(merged=$merged)");
  if (match(columns, "reshape($turned)|reshape_to($turned,sizes)")) {
    const Type keys = builder.type(match["keys"]), merged = builder.type(match["merged"]);
    const auto* axes =
        find_attribute<std::vector<int64_t>>(match.node("turned").attributes, "axes");
    if (axes && std::ranges::equal(*axes, last_two_swapped(3)) &&
        keys.shape == shape.part(0, ndim - 2) + Shape{shape[ndim - 1], shape[ndim - 2]} &&
        merged.size(-2) == keys.size(-2) && merged.size(-1) == keys.size(-1)) {
      return match["keys"];
    }
  }
  return builder.emit("transpose", {columns}, {last_two_swapped(ndim)});
}

// Scores as a scaled product and a mask.
struct Scores {
  // Says whether `dots` is such a product.
  bool find(Builder& builder, ValueId dots) {
    scale = 1;
    const Node* product = builder.producer(unscaled(builder, dots, scale));
    if (!product || !is(*product, "matmul")) return false;
    query = unscaled(builder, product->inputs[0], scale);
    keys = unscaled(builder, product->inputs[1], scale);
    return std::isnormal(scale) && builder.type(query).ndim() >= 2 &&
           builder.type(keys).ndim() >= 2;
  }

  bool find_masked(Builder& builder, ValueId scores) {
    Match match(builder);
    if (match(scores, "add(a,b)")) {
      bias = match["b"];
      if (find(builder, match["a"])) return true;
      bias = match["a"];
      return find(builder, match["b"]);
    }
    if (!match(scores, "where(condition,a,b)")) return find(builder, scores);
    const auto hides = [&](const char* name) {
      return builder.number(match[name]) == -HUGE_VAL &&
             builder.type(match[name]).ndim() <= builder.type(match["condition"]).ndim();
    };
    mask = hides("a") ? builder.emit("logical_not", {match["condition"]}) : match["condition"];
    return (hides("a") || hides("b")) && find(builder, match[hides("a") ? "b" : "a"]);
  }

  ValueId query = kAbsent, keys = kAbsent, mask = kAbsent, bias = kAbsent;
  double scale = 1;
};

}  // namespace

ValueId fuse_attention(Builder& builder, ValueId product) {
  Match match(builder);
  if (!match(product, "matmul(weights=masked_softmax(scores),value)")) return product;
  const Type all = builder.type(match["scores"]);
  const int64_t axis = integer_of(match.node("weights").attributes, "axis", 0);
  Scores scores;
  if ((axis != -1 && axis != all.ndim() - 1) || builder.type(match["value"]).ndim() < 2 ||
      !scores.find_masked(builder, match["scores"])) {
    return product;
  }
  // In the file, a mask may also repeat a single query or key.
  if ((builder.type(scores.query).size(-2) == 1 && all.size(-2) > 1) ||
      (builder.type(scores.keys).size(-1) == 1 && all.size(-1) > 1)) {
    return product;
  }
  return builder.emit("attention",
                      {scores.query, transposed_back(builder, scores.keys), match["value"],
                       scores.mask, scores.bias},
                      {scores.scale, false});
}

}  // namespace stw::onnx
