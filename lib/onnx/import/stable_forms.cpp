// Exporters spell some of PyTorch's functions with nodes that overflow, or whose gradients are NaN,
// where the function itself is finite. These rules put stable forms in their place.

#include "onnx/import/idioms.hpp"
#include "onnx/import/pattern.hpp"

namespace stw::onnx {
namespace {

ValueId log_add_exp(Builder& builder, ValueId a, ValueId b) {
  const ValueId top = builder.emit("detach", {builder.emit("maximum", {a, b})});
  const ValueId shift = finite_or_zero(builder, top);
  const auto share = [&](ValueId value) {
    return builder.emit("exp", {builder.emit("subtract", {value, shift})});
  };
  const ValueId total = builder.emit("add", {share(a), share(b)});
  return builder.emit("add", {builder.emit("log", {total}), shift});
}

// One branch of a `where`. Where it is not taken its gradient is 0, and 0 times an infinite
// derivative is NaN. So a branch that can have one is worked out from operands whose gradients are
// dropped at those places.
class Branch {
 public:
  Branch(Importer& builder, ValueId condition, bool taken)
      : builder_(builder), condition_(condition), taken_(taken) {}

  // The value itself if it needs no guard.
  ValueId guarded(ValueId value, int64_t depth = kMaxDepth) {
    if (!has_pole(value, depth)) return value;
    Node copy = *builder_.producer(value);
    for (ValueId& input : copy.inputs)
      input = has_pole(input, depth - 1) ? guarded(input, depth - 1) : gated(input);
    return builder_.emit(std::move(copy));
  }

 private:
  // Bounds the search. The longest of PyTorch's functions takes four nodes.
  static constexpr int64_t kMaxDepth = 6;

  bool has_pole(ValueId value, int64_t depth) {
    const Node* node = builder_.producer(value);
    if (!node || node->unrecorded || builder_.shared.contains(value) || depth == 0) return false;
    if (is(*node, "divide") && !builder_.constant(node->inputs[1])) return true;
    if (is_among(*node, " exp log reciprocal safe_power safe_sqrt ")) return true;
    return is_among(*node,
                    " abs add cos divide multiply negate sigmoid sin square subtract tanh ") &&
           std::ranges::any_of(node->inputs,
                               [&](ValueId input) { return has_pole(input, depth - 1); });
  }

  ValueId gated(ValueId value) {
    if (builder_.constant(value)) return value;
    return builder_.emit("gate_gradient", {value, condition_}, {taken_});
  }

  Importer& builder_;
  ValueId condition_;
  bool taken_;
};

int64_t softmax_axis(const Match& match) {
  return integer_of(match.node("shares").attributes, "axis", 0);
}

}  // namespace

ValueId stabilize_log(Builder& builder, ValueId logarithm) {
  Match match(builder);
  const auto minus_softplus = [&](ValueId value) {
    return builder.emit("negate", {builder.emit("softplus", {value})});
  };
  if (match(logarithm, "log(shares=softmax(x))"))
    return builder.emit("log_softmax", {match["x"]}, {softmax_axis(match)});
  if (match(logarithm, "log(add(exp(a),exp(b)))"))
    return log_add_exp(builder, match["a"], match["b"]);
  if (match(logarithm, "log(sigmoid(x))"))
    return minus_softplus(builder.emit("negate", {match["x"]}));
  if (match(logarithm, "log(subtract(1,sigmoid(x)))")) return minus_softplus(match["x"]);
  return logarithm;
}

ValueId stabilize_where(Importer& builder, ValueId choice) {
  Match match(builder);
  // This is how attention with a mask of bools is exported.
  if (match(choice, "where(is_nan(shares),0,shares=softmax(x))"))
    return builder.emit("masked_softmax", {match["x"]}, {softmax_axis(match), true});
  if (!match(choice, "where(condition,a,b)")) return choice;
  const ValueId condition = match["condition"];
  const ValueId a = Branch(builder, condition, true).guarded(match["a"]);
  const ValueId b = Branch(builder, condition, false).guarded(match["b"]);
  return a == match["a"] && b == match["b"] ? choice : builder.emit("where", {condition, a, b});
}

}  // namespace stw::onnx
