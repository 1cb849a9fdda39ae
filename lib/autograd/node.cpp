#include "autograd/node.hpp"

#include "core/error.hpp"

namespace stw::autograd {

void Node::set_inputs(std::span<const Tensor> inputs) {
  inputs_.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    inputs_.push_back(Ref<Node>::share(of(input)));
    if (inputs_.back()) depth_ = std::max(depth_, inputs_.back()->depth_ + 1);
    if (input && (input.storage().trained() || input.storage().has_versions()))
      weights_.push_back(Ref<Storage>::share(&input.storage()));
  }
}

void Node::make_leaf() { leaf_ = Ref<Leaf>::adopt(new Leaf(shape_)); }

// A loop, since recursion down a long history would overflow the host's stack. A node's inputs are
// held until its rule is gone, so the tensors that the rule saved free no node themselves.
void Node::destroy_self() {
  for (Node* pending = this; pending;) {
    Node* node = std::exchange(pending, pending->next_to_destroy_);
    Vector<Ref<Node>> inputs = std::move(node->inputs_);
    if (node->leaf_) node->leaf_->gone = true;
    delete node;
    for (Ref<Node>& reference : inputs) {
      Node* input = reference.leak();
      if (input && input->drop()) input->next_to_destroy_ = std::exchange(pending, input);
    }
  }
}

void Node::fail_replaced() const {
  fail(STW_ERROR_AUTOGRAD, "", "the table of shape ", shape_,
       " was replaced when rows were added or dropped: train the new one");
}

void Node::require_not_bypassed(bool has_gradient) const {
  if (!leaf_ || !leaf_->bypassed.load(std::memory_order_relaxed)) return;
  if (!has_gradient) {
    fail(STW_ERROR_AUTOGRAD, "optimizer", "the parameter of shape ", shape_,
         " has no gradient, since the loss came from a graph in which it was replaced, moved or "
         "copied: make the optimizer from that graph's present parameters");
  }
  leaf_->bypassed.store(false, std::memory_order_relaxed);
}

void Backward::give(size_t input, Tensor gradient) {
  Saved& sum = sinks_[input]->dense;
  sum = sum ? arithmetic_.add(context, sum.get(), gradient) : std::move(gradient);
}

void Backward::give(size_t input, RowGradient gradient) {
  if (RowGradient* sum = gradient.aligned ? sinks_[input]->aligned_term() : nullptr) {
    *sum = arithmetic_.add_aligned(context, *sum, gradient);
    return;
  }
  sinks_[input]->terms.push_back(std::move(gradient));
}

Tensor Backward::output(const Saved& detached) const {
  if (!context.recording) return detached.get();
  Tensor output = detached.get().detached();
  output.set_history(Ref<History>::share(&node_));
  return output;
}

void require_no_rule(const Tensor& tensor, const char* argument) {
  if (tensor.requires_grad() && !Node::of(tensor)->is_parameter()) {
    fail(STW_ERROR_AUTOGRAD, argument, argument,
         " is the result of a recorded operator: detach it");
  }
}

void set_requires_grad(const Tensor& tensor, bool requires_grad) {
  require_no_rule(tensor, "tensor");
  if (requires_grad == tensor.requires_grad()) return;
  if (const stw_dtype dtype = tensor.stored().dtype(); !is_floating(dtype)) {
    fail(STW_ERROR_DTYPE, "tensor", "tensor is ", name_of(dtype),
         ", and only floating-point tensors have gradients");
  }
  if (!requires_grad) return tensor.set_history({});
  auto node = Ref<Node>::adopt(new Node(tensor));
  node->make_leaf();
  tensor.storage().mark_trained();
  tensor.set_history(Ref<History>::adopt(node.leak()));
}

}  // namespace stw::autograd
