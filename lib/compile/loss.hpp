// Which of a graph's outputs a step minimises. docs/graphs.md gives the rule.
#pragma once

#include "graph/graph.hpp"

namespace stw::compile {

using namespace graph;

class LossChoice {
 public:
  // The graph must outlive it.
  explicit LossChoice(const Graph& graph);

  // The place of the loss among the outputs of a recorded run. Fails if it is in doubt.
  size_t choose(std::span<const Tensor> outputs) const;

 private:
  struct Output {
    std::string_view name;
    bool is_named_loss;
    bool mentions_loss;
    bool is_total;         // by its name
    bool looks_like_loss;  // by another name for one, or by the operators that it comes from
    bool feeds_first;      // the first output is computed from it, or is it
  };

  [[noreturn]] void fail_ambiguous(std::span<const size_t> candidates) const;

  std::vector<Output> outputs_;
};

}  // namespace stw::compile
