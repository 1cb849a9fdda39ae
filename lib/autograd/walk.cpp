#include "autograd/walk.hpp"

#include "contract/hashing.hpp"

namespace stw::autograd {
namespace {

struct Visit {
  Node* node = nullptr;
  bool target = false;
  bool wanted = false;  // it is a target, or leads to one
  Gradient gradient;
};

// A Visit for each node, in the order of discovery. Adding one may move them all.
class Visits {
 public:
  Visits() : places_(kMinPlaces, kNone) { all.reserve(kMinPlaces / 4); }

  Visit& operator[](const Node& node) { return all[place_of(&node)]; }

  void discover(Node* node) {
    if (!node || place_of(node) != kNone) return;
    all.push_back({node});
    place_of(node) = all.size() - 1;
    if (2 * all.size() <= places_.size()) return;
    places_.assign(4 * places_.size(), kNone);
    for (size_t i = 0; i < all.size(); ++i) place_of(all[i].node) = i;
  }

  Vector<Visit> all;

 private:
  static constexpr size_t kMinPlaces = 64, kNone = SIZE_MAX;

  size_t& place_of(const Node* node) {
    for (auto slot = static_cast<size_t>(fibonacci_hash(reinterpret_cast<uintptr_t>(node)) >> 32);;
         ++slot) {
      size_t& place = places_[slot & (places_.size() - 1)];
      if (place == kNone || all[place].node == node) return place;
    }
  }

  Vector<size_t> places_;  // a hash table
};

class Walk {
 public:
  Walk(Node* root, std::span<const Tensor> targets) : for_step_(targets.empty()) {
    visits_.discover(root);
    // The list grows while it is read.
    for (size_t next = 0; next < visits_.all.size();) {
      for (const Ref<Node>& input : visits_.all[next++].node->inputs())
        visits_.discover(input.get());
    }
    for (const Tensor& target : targets) {
      visits_.discover(Node::of(target));
      at(*Node::of(target)).target = true;
    }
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

  Visit& at(const Node& node) { return visits_[node]; }
  std::span<Visit* const> visits() const { return order_; }

 private:
  // Ties keep their order of discovery, so that gradients are always summed in the same order.
  void sort_inputs_first() {
    order_.reserve(visits_.all.size());
    for (Visit& visit : visits_.all) order_.push_back(&visit);
    std::ranges::sort(order_, {},
                      [](Visit* visit) { return std::pair(visit->node->depth(), visit); });
  }

  bool leads_to_target(const Node& node) {
    return std::ranges::any_of(node.inputs(),
                               [&](const Ref<Node>& input) { return input && at(*input).wanted; });
  }

  bool for_step_;
  Visits visits_;
  Vector<Visit*> order_;
};

}  // namespace

Vector<NodeGradient> walk(Context& context, Access& access, const Arithmetic& arithmetic,
                          const Tensor& output, const Tensor& seed,
                          std::span<const Tensor> targets) {
  Walk walk(Node::of(output), targets);
  if (output.requires_grad()) walk.at(*Node::of(output)).gradient.dense = seed;
  if (!context.tracer) {
    for (const Visit* visit : walk.visits()) {
      for (const Ref<Storage>& weight : visit->node->weights()) access.read(*weight);
    }
    access.read(seed).lock();
  }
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
