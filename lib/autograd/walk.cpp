#include "autograd/walk.hpp"

namespace stw::autograd {
namespace {

struct Visit {
  Node* node = nullptr;
  bool target = false;
  bool wanted = false;  // it is a target, or leads to one
  Gradient gradient;
};

class Walk {
 public:
  Walk(Node* root, std::span<const Tensor> targets) : for_step_(targets.empty()) {
    discover(root);
    // The list grows while it is read.
    for (size_t next = 0; next < order_.size();) {
      for (const Ref<Node>& input : order_[next++]->node->inputs()) discover(input.get());
    }
    for (const Tensor& target : targets) discover(Node::of(target))->target = true;
    sort_inputs_first();
    for (Visit* visit : order_) {
      visit->target |= targets.empty() && visit->node->is_parameter();
      visit->wanted = visit->target || leads_to_target(*visit->node);
    }
  }

  void run(Context& context, const Arithmetic& arithmetic) {
    Vector<Gradient*> sinks;
    for (size_t left = order_.size(); left > 0; --left) {
      Visit& visit = *order_[left - 1];
      Node& node = *visit.node;
      if (visit.gradient.empty() || !leads_to_target(node)) continue;
      sinks.clear();
      for (const Ref<Node>& input : node.inputs()) {
        sinks.push_back(input && at(*input).wanted ? &at(*input).gradient : nullptr);
      }
      if (for_step_ && node.is_table()) {
        Backward back(context, arithmetic, node, {}, sinks, for_step_);
        for (const RowGradient& term : std::exchange(visit.gradient.terms, {}))
          node.pass(back, term);
        if (visit.gradient.empty()) continue;
      }
      Tensor incoming = arithmetic.densify(context, visit.gradient, node.dtype(), node.shape());
      visit.gradient = {visit.target ? incoming : Tensor(), {}};
      Backward back(context, arithmetic, node, std::move(incoming), sinks, for_step_);
      node.backward(back);
    }
  }

  Visit& at(const Node& node) { return visits_.find(&node)->second; }
  std::span<Visit* const> visits() const { return order_; }

 private:
  Visit* discover(Node* node) {
    if (!node) return nullptr;
    Visit& visit = visits_[node];
    if (!std::exchange(visit.node, node)) order_.push_back(&visit);
    return &visit;
  }

  // Ties keep their order of discovery, so that gradients are always summed in the same order.
  void sort_inputs_first() {
    Vector<std::pair<int64_t, size_t>> keys(order_.size());
    for (size_t i = 0; i < order_.size(); ++i) keys[i] = {order_[i]->node->depth(), i};
    std::sort(keys.begin(), keys.end());
    const Vector<Visit*> discovered = order_;
    for (size_t i = 0; i < order_.size(); ++i) order_[i] = discovered[keys[i].second];
  }

  bool leads_to_target(const Node& node) {
    return std::ranges::any_of(node.inputs(),
                               [&](const Ref<Node>& input) { return input && at(*input).wanted; });
  }

  bool for_step_;
  HashMap<const Node*, Visit> visits_;
  Vector<Visit*> order_;
};

}  // namespace

Vector<NodeGradient> walk(Context& context, Access& access, const Arithmetic& arithmetic,
                          const Tensor& output, const Tensor& seed,
                          std::span<const Tensor> targets) {
  Walk walk(Node::of(output), targets);
  if (output.requires_grad()) walk.at(*Node::of(output)).gradient.dense = seed;
  for (const Visit* visit : walk.visits()) {
    for (const Ref<Storage>& weight : visit->node->weights()) access.read(*weight);
  }
  access.read(seed).lock();
  walk.run(context, arithmetic);

  Vector<NodeGradient> results;
  for (const Tensor& target : targets) {
    results.push_back({Ref<Node>::share(Node::of(target)), walk.at(*Node::of(target)).gradient});
  }
  if (!targets.empty()) return results;
  for (Visit* visit : walk.visits()) {
    if (visit->target && !visit->gradient.empty()) {
      results.push_back({Ref<Node>::share(visit->node), std::move(visit->gradient)});
    }
  }
  return results;
}

}  // namespace stw::autograd
