// Recording. A tensor that requires gradients has a node as its history: a bare one for a
// parameter, or one with a gradient rule and the nodes of its inputs.
//
//   if (wants_gradient(context, a)) {
//     record(out, {a}, [a = Saved(a)](Backward& back) { back.give(0, ...); });
//   }
#pragma once

#include <span>

#include "autograd/gradient.hpp"

namespace stw::autograd {

class Backward;

class Node : public History, public Cached {
 public:
  explicit Node(const Tensor& output) : shape_(output.shape()), dtype_(output.dtype()) {}

  static Node* of(const Tensor& tensor) { return static_cast<Node*>(tensor.history()); }

  const Shape& shape() const { return shape_; }
  stw_dtype dtype() const { return dtype_; }
  // Greater than that of every input, which is all the order that the walk needs.
  int64_t depth() const { return depth_; }
  bool is_parameter() const { return inputs_.empty(); }

  // For a parameter whose place a table with other rows has taken. Nothing may train it any more.
  void retire() { retired_.store(true, std::memory_order_relaxed); }
  void require_current() const {
    if (retired_.load(std::memory_order_relaxed)) fail_retired();
  }

  // Null for an input that requires no gradient.
  std::span<const Ref<Node>> inputs() const { return inputs_; }
  void set_inputs(std::span<const Tensor> inputs);

  virtual void backward(Backward& /*back*/) const {}

 private:
  void destroy_self() final;
  [[noreturn]] void fail_retired() const;

  Shape shape_;
  stw_dtype dtype_;
  int64_t depth_ = 0;
  Vector<Ref<Node>> inputs_;
  Node* next_to_destroy_ = nullptr;
  std::atomic<bool> retired_{false};
};

// What a gradient rule sees. Rules are written with operators, so they run on any backend and are
// themselves recorded when second derivatives are wanted.
class Backward {
 public:
  // `sinks` has the sum for each input, or null where none is wanted.
  Backward(Context& context, const Arithmetic& arithmetic, Node& node, Tensor incoming,
           std::span<Gradient* const> sinks)
      : context(context),
        incoming(std::move(incoming)),
        arithmetic_(arithmetic),
        node_(node),
        sinks_(sinks) {}

  Context& context;
  const Tensor incoming;

  bool wants(size_t input) const { return sinks_[input] != nullptr; }
  const Shape& input_shape(size_t input) const { return node_.inputs()[input]->shape(); }
  stw_dtype input_dtype(size_t input) const { return node_.inputs()[input]->dtype(); }

  // Adds to the gradient of a wanted input.
  void give(size_t input, Tensor gradient);
  void give(size_t input, RowGradient gradient);

  // The operator's own result, which is saved detached since it would otherwise keep itself alive.
  Tensor output(const Saved& detached) const;

 private:
  const Arithmetic& arithmetic_;
  Node& node_;
  std::span<Gradient* const> sinks_;
};

template <class... Tensors>
bool wants_gradient(const Context& context, const Tensors&... inputs) {
  return context.recording && (inputs.requires_grad() || ...);
}

template <class Rule>
void record(const Tensor& output, std::span<const Tensor> inputs, Rule rule) {
  struct RuleNode final : Node {
    RuleNode(const Tensor& output, Rule rule) : Node(output), rule(std::move(rule)) {}
    void backward(Backward& back) const override { rule(back); }
    Rule rule;
  };
  auto node = Ref<Node>::adopt(new RuleNode(output, std::move(rule)));
  node->set_inputs(inputs);
  output.set_history(Ref<History>::adopt(node.leak()));
}

template <class Rule>
void record(const Tensor& output, std::initializer_list<Tensor> inputs, Rule rule) {
  record(output, std::span(inputs.begin(), inputs.size()), std::move(rule));
}

// Refuses the result of a recorded operator.
void require_no_rule(const Tensor& tensor, const char* argument);

void set_requires_grad(const Tensor& tensor, bool requires_grad);

}  // namespace stw::autograd
