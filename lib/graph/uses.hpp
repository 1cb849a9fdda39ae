// Which node makes each value of a graph, how often it is read, and what is changed in place.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph {

// Whether it is that one of Strewn's operators.
bool is_call_of(const Node& node, std::string_view name);
// Whether it advances the seed, or a node in one of its subgraphs does.
bool is_random(const Node& node);
// The value that it changes in place, or kAbsent.
ValueId mutated_value(const Node& node);

// For each value, whether `result` is computed from it, or is it.
std::vector<uint8_t> find_sources(const Graph& graph, ValueId result);

// Refuses initializers that share memory which the graph changes, as their copies would not.
void require_separable(const Graph& graph);

class Uses {
 public:
  explicit Uses(const Graph& graph);

  // The node's place, or -1 for an input or an initializer.
  int32_t producer(ValueId value) const { return values_[value].producer; }
  // Being an output of the graph counts as one.
  int32_t reads(ValueId value) const { return values_[value].reads; }

  // The same for all values that may share their storage.
  ValueId storage(ValueId value) const { return values_[value].storage; }
  // Whether a node may change that storage.
  bool is_changed(ValueId value) const { return values_[storage(value)].changed; }
  // Whether that storage may be an input's or an initializer's, and so outlive the run.
  bool is_outside(ValueId value) const { return values_[storage(value)].outside; }
  // Whether a node at one of the places [first, last) changes anything in place.
  bool has_change_among(int32_t first, int32_t last) const {
    return std::ranges::lower_bound(changes_, first) != std::ranges::lower_bound(changes_, last);
  }

 private:
  struct Facts {
    int32_t producer = -1;
    int32_t reads = 0;
    ValueId storage = kAbsent;
    bool changed = false;
    bool outside = false;
  };

  ValueId root(ValueId value);
  void unite(ValueId a, ValueId b);
  void find_storages(const Graph& graph);

  std::vector<Facts> values_;
  std::vector<int32_t> changes_;  // places of nodes
};

}  // namespace stw::graph
