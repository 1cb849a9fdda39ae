// Recording. A tensor that requires gradients has a node as its history: a bare one for a
// parameter, or one with a gradient rule and the nodes of its inputs.
//
//   if (wants_gradient(context, a)) {
//     record(out, {a}, [a = Saved(a)](Backward& back) { back.give(0, ...); });
//   }
#pragma once

#include <span>

#include "autograd/leaf.hpp"

namespace stw::autograd {

class Backward;

class Node : public History, public Cached {
 public:
  explicit Node(const Tensor& output) : shape_(output.shape()), dtype_(output.dtype()) {}

  static Node* of(const Tensor& tensor) { return static_cast<Node*>(tensor.history()); }

  const Shape& shape() const { return shape_; }
  stw_dtype dtype() const { return dtype_; }
  // Greater than the depth of every input, so sorting by it gives a topological order.
  int64_t depth() const { return depth_; }
  bool is_parameter() const { return inputs_.empty(); }

  // Whether it is a parameter, or a view or cast of one. A row-sparse gradient stays sparse for
  // these.
  bool is_table() const {
    return (is_parameter() || is_view()) && shape_.ndim() > 0 && shape_.count() > 0;
  }
  virtual bool is_view() const { return false; }  // whether it is a view or cast of a table

  // Null unless it is a parameter's.
  Leaf* leaf() const { return leaf_.get(); }
  void make_leaf();
  // Throws for a parameter that add_rows or drop_rows has replaced.
  void require_current() const {
    if (leaf_ && leaf_->replaced_by.load(std::memory_order_relaxed) >= 0) fail_replaced();
  }

  // For an optimizer's step, which fails if the parameter was bypassed and has no gradient.
  void require_not_bypassed(bool has_gradient) const;

  // Null for an input that requires no gradient.
  std::span<const Ref<Node>> inputs() const { return inputs_; }
  void set_inputs(std::span<const Tensor> inputs);
  // The storages of those inputs that a step could change while the rule reads them.
  std::span<const Ref<Storage>> weights() const { return weights_; }

  virtual void backward(Backward& /*back*/) const {}
  // For a view: the backward rule for one term of a row-sparse gradient.
  virtual void pass(Backward& /*back*/, const RowGradient& /*term*/) const {}

 private:
  void destroy_self() final;
  [[noreturn]] void fail_replaced() const;

  Shape shape_;
  stw_dtype dtype_;
  int64_t depth_ = 0;
  Vector<Ref<Node>> inputs_;
  Node* next_to_destroy_ = nullptr;
  Ref<Leaf> leaf_;
  Vector<Ref<Storage>> weights_;
};

// What a gradient rule sees. Rules are written with operators, so they run on any backend and are
// themselves recorded when second derivatives are wanted.
class Backward {
 public:
  // `sinks` has the gradient accumulator of each input, or null where none is wanted. `for_step`
  // says that the gradients are for an optimizer, so that sparse ones need not be made dense.
  Backward(Context& context, const Arithmetic& arithmetic, Node& node, Tensor incoming,
           std::span<Gradient* const> sinks, bool for_step)
      : context(context),
        incoming(std::move(incoming)),
        arithmetic_(arithmetic),
        node_(node),
        sinks_(sinks),
        for_step_(for_step) {}

  Context& context;
  const Tensor incoming;

  bool wants(size_t input) const { return sinks_[input] != nullptr; }
  // Whether a row-sparse gradient for that input would still be sparse when it reaches an
  // optimizer.
  bool keeps_sparse(size_t input) const { return for_step_ && node_.inputs()[input]->is_table(); }
  const Shape& output_shape() const { return node_.shape(); }
  const Shape& input_shape(size_t input) const { return node_.inputs()[input]->shape(); }
  stw_dtype input_dtype(size_t input) const { return node_.inputs()[input]->dtype(); }

  // Adds to the gradient of a wanted input.
  void give(size_t input, Tensor gradient);
  void give(size_t input, RowGradient gradient);

  // The operator's own output, with its history restored if recording is on. Rules save their
  // output detached, since it would otherwise form a reference cycle with its node.
  Tensor output(const Saved& detached) const;

 private:
  const Arithmetic& arithmetic_;
  Node& node_;
  std::span<Gradient* const> sinks_;
  bool for_step_;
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

// Like `record`, for a view or a cast. `pass(back, term)` is its backward rule for one row-sparse
// term, and may not use `back.incoming`.
template <class Rule, class Pass>
void record_view(const Tensor& output, const Tensor& input, Rule rule, Pass pass) {
  struct ViewNode final : Node {
    ViewNode(const Tensor& output, const Tensor& input, Rule rule, Pass pass)
        : Node(output),
          rule(std::move(rule)),
          term_rule(std::move(pass)),
          of_table(of(input)->is_table()) {}
    bool is_view() const override { return of_table; }
    void backward(Backward& back) const override { rule(back); }
    void pass(Backward& back, const RowGradient& term) const override { term_rule(back, term); }
    Rule rule;
    Pass term_rule;
    bool of_table;
  };
  auto node = Ref<Node>::adopt(new ViewNode(output, input, std::move(rule), std::move(pass)));
  node->set_inputs({&input, 1});
  output.set_history(Ref<History>::adopt(node.leak()));
}

// Null unless the tensor is a parameter.
inline Leaf* leaf_of(const Tensor& tensor) {
  return tensor.requires_grad() ? Node::of(tensor)->leaf() : nullptr;
}

// Refuses the result of a recorded operator.
void require_no_rule(const Tensor& tensor, const char* argument);

void set_requires_grad(const Tensor& tensor, bool requires_grad);

}  // namespace stw::autograd
