// Exporters spell some of PyTorch's functions with nodes that overflow, or whose gradients are NaN,
// where the function itself is finite. These rules put stable forms in their place.

#include <cmath>

#include "onnx/lowering/lowering.hpp"

namespace stw::graph::onnx {
namespace {

// A softmax that gives zeros, and no gradient, to a row that is all minus infinity. With "any_nan",
// it does so to every row that would be NaN.
Tensor masked_softmax(const Call& call) {
  Context& context = call.context;
  const int64_t axis = call.axis(call[0], -1);
  Tensor out = ops::softmax(context, call[0], axis);
  if (out.size() == 0) return out;
  // A row is NaN throughout or nowhere. Looking would make a device wait.
  const Tensor firsts = ops::slice(context, out.detached(), axis, 0, 1, 1);
  if (!context.stream && !std::isnan(number_in(ops::sum(context, firsts, {}), ""))) return out;
  const Tensor open =
      call.integer("any_nan")
          ? ops::equal(context, firsts, firsts)
          : ops::differs(context, ops::max(context, call[0].detached(), {axis}, {true}), -INFINITY);
  if (out.requires_grad())
    out = ops::softmax(context, ops::choose(context, open, call[0], 0), axis);
  return ops::choose(context, open, out, 0);
}

Tensor log_add_exp(const Call& call) {
  Context& context = call.context;
  const Tensor top = ops::maximum(context, call[0].detached(), call[1].detached());
  const Tensor finite = ops::less(context, ops::abs(context, top), call.like(top, INFINITY));
  const Tensor shift = ops::choose(context, finite, top, 0);
  const auto share = [&](size_t input) {
    return ops::exp(context, ops::subtract(context, call[input], shift));
  };
  return ops::add(context, ops::log(context, ops::add(context, share(0), share(1))), shift);
}

// Its first input, whose gradient is kept only where the second is what "taken" says.
Tensor gate_gradient(const Call& call) {
  if (!ops::wants_gradient(call.context, call[0])) return call[0];
  return call.with_gradient_where(
      call.integer("taken") ? call[1] : ops::logical_not(call.context, call[1]), call[0]);
}

template <Tensor (*kRun)(const Call&)>
Runner bind_stable(const Node& node, int64_t opset) {
  return bind_call({node.attributes, opset}, kRun);
}

constexpr Operator kMaskedSoftmax = {Domain::kFused, "masked_softmax", bind_stable<masked_softmax>};
constexpr Operator kLogAddExp = {Domain::kFused, "log_add_exp", bind_stable<log_add_exp>};
constexpr Operator kGateGradient = {.domain = Domain::kFused,
                                    .name = "gate_gradient",
                                    .bind = bind_stable<gate_gradient>,
                                    .view = true};

// log(sigmoid(x)) is -softplus(-x), and log(1 - sigmoid(x)) is -softplus(x).
bool stabilize_log_sigmoid(Lowering& lowering, const Node& node) {
  const Node* rest = lowering.made_by(node.inputs[0], "subtract");
  const Node* sigmoid = lowering.made_by(rest ? rest->inputs[1] : node.inputs[0], "sigmoid");
  if (!sigmoid || (rest && !lowering.is_scalar(rest->inputs[0], 1, sigmoid->inputs[0])))
    return false;
  const ValueId logit = rest ? sigmoid->inputs[0] : lowering.add_value();
  if (!rest) lowering.emit("negate", {sigmoid->inputs[0]}, logit);
  const ValueId loss = lowering.add_value();
  lowering.emit("softplus", {logit}, loss);
  lowering.emit("negate", {loss}, node.outputs[0]);
  return true;
}

bool stabilize_log(Lowering& lowering, const Node& node) {
  if (const Node* softmax = lowering.made_by(node.inputs[0], "softmax")) {
    lowering.emit("log_softmax", {softmax->inputs[0]}, node.outputs[0]).attributes =
        softmax->attributes;
    return true;
  }
  const Node* sum = lowering.made_by(node.inputs[0], "add");
  const Node* a = sum ? lowering.made_by(sum->inputs[0], "exp") : nullptr;
  const Node* b = a ? lowering.made_by(sum->inputs[1], "exp") : nullptr;
  if (!b) return stabilize_log_sigmoid(lowering, node);
  const ValueId inputs[] = {a->inputs[0], b->inputs[0]};
  lowering.emit(&kLogAddExp, inputs, node.outputs[0]);
  return true;
}

// Where(IsNaN(p), 0, p) of a softmax, as attention with a mask of bools is exported.
bool stabilize_cleaned_softmax(Lowering& lowering, const Node& node) {
  const Node* test = lowering.made_by(node.inputs[0], "is_nan");
  const Node* softmax = lowering.made_by(node.inputs[2], "softmax");
  if (!test || !softmax || test->inputs[0] != node.inputs[2] ||
      !lowering.is_scalar(node.inputs[1], 0, node.inputs[2])) {
    return false;
  }
  Node& masked = lowering.emit(&kMaskedSoftmax, softmax->inputs, node.outputs[0]);
  masked.attributes = softmax->attributes;
  masked.attributes.set("any_nan", int64_t{1});
  return true;
}

// One branch of a Where. Where it is not taken its gradient is 0, and 0 times an infinite
// derivative is NaN. So a branch that can have one is worked out from operands whose gradients are
// dropped at those places.
class Branch {
 public:
  Branch(Lowering& lowering, ValueId condition, bool taken)
      : lowering_(lowering), condition_(condition), taken_(taken) {}

  // The value itself if it needs no guard.
  ValueId guarded(ValueId value, int64_t depth = kMaxDepth) {
    if (!has_pole(value, depth)) return value;
    Node copy = *lowering_[value].producer;
    for (ValueId& input : copy.inputs)
      input = has_pole(input, depth - 1) ? guarded(input, depth - 1) : gated(input);
    const ValueId output = lowering_.add_value();
    lowering_.emit(copy.op, copy.inputs, output).attributes = copy.attributes;
    return output;
  }

 private:
  // Bounds the search. The longest of PyTorch's functions takes four nodes.
  static constexpr int64_t kMaxDepth = 6;

  bool has_pole(ValueId value, int64_t depth) {
    const Facts& facts = lowering_[value];
    const Node* node = facts.producer;
    if (!node || node->unrecorded || facts.reads > 1 || depth == 0) return false;
    if (is(*node, "divide") && !lowering_[node->inputs[1]].constant) return true;
    if (is_among(*node, "exp log reciprocal Pow Sqrt")) return true;
    return is_among(*node, "abs add cos divide multiply negate sigmoid sin square subtract tanh") &&
           std::ranges::any_of(node->inputs,
                               [&](ValueId input) { return has_pole(input, depth - 1); });
  }

  ValueId gated(ValueId value) {
    if (lowering_[value].constant) return value;
    const ValueId inputs[] = {value, condition_};
    const ValueId output = lowering_.add_value();
    lowering_.emit(&kGateGradient, inputs, output).attributes.set("taken", int64_t{taken_});
    return output;
  }

  Lowering& lowering_;
  ValueId condition_;
  bool taken_;
};

bool stabilize_where(Lowering& lowering, const Node& node) {
  const ValueId condition = node.inputs[0];
  const ValueId a = Branch(lowering, condition, true).guarded(node.inputs[1]);
  const ValueId b = Branch(lowering, condition, false).guarded(node.inputs[2]);
  if (a == node.inputs[1] && b == node.inputs[2]) return false;
  lowering.emit("where", {condition, a, b}, node.outputs[0]);
  return true;
}

}  // namespace

void find_attention(Lowering& lowering) {
  const std::vector<Node>& nodes = lowering.graph().nodes;
  for (size_t left = nodes.size(); left > 0; --left) {
    const Node& node = nodes[left - 1];
    if (is(node, "MatMul") ||
        (is_among(node, "Cast Dropout Identity") && lowering[node.outputs[0]].weighs_rows)) {
      Facts& weights = lowering[node.inputs[0]];
      weights.weighs_rows = weights.reads == 1;
    }
  }
}

const Operator* softmax_for(const Facts& result) {
  return result.weighs_rows ? &kMaskedSoftmax : find_strewn_operator("softmax");
}

bool stabilize(Lowering& lowering, const Node& node) {
  // A stable form reads its operands later than the first of its parts did.
  if (lowering[node.outputs[0]].changed) return false;
  if (is(node, "Log")) return stabilize_log(lowering, node);
  return is(node, "Where") &&
         (stabilize_cleaned_softmax(lowering, node) || stabilize_where(lowering, node));
}

}  // namespace stw::graph::onnx
