// The gradients that wait in a context for an optimizer's step.
#pragma once

#include "autograd/walk.hpp"

namespace stw::autograd {

class PendingGradients {
 public:
  // Adds all of them or, after a failure, none.
  void add(Context& context, const Arithmetic& arithmetic, Vector<NodeGradient>&& gradients);

  // Null if the parameter has none.
  const Gradient* find(const Tensor& parameter) const;

  // With the last gradient goes the memory that held them.
  void clear(const Tensor& parameter) {
    entries_.erase(Node::of(parameter));
    if (entries_.empty()) clear();
  }
  void clear() { entries_ = decltype(entries_)(); }

 private:
  HashMap<const Node*, NodeGradient> entries_;
};

}  // namespace stw::autograd
