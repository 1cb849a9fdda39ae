// Fused nodes. Ranks and types may be unknown until a run, so a fused node keeps the calls that it
// replaced. It runs those whenever its shortcut does not suit the operands, or fails, and so has
// their results at the edges and their errors.
#pragma once

#include "graph/uses.hpp"

namespace stw::compile {

using namespace graph;

// Gives the result, or null to leave it to the replaced calls. Operands are on the context's
// device, and only the first `tables` of them may be quantised.
using Shortcut = std::function<Tensor(Context&, std::span<const Tensor> operands)>;

Runner bind_shortcut(const Node& fused, Shortcut shortcut, size_t tables = 0);

// Likewise for a node with several outputs. It says whether it has given them.
using SeveralShortcut =
    std::function<bool(Context&, std::span<const Tensor> operands, std::span<Tensor> outputs)>;

Runner bind_shortcut_to_several(const Node& fused, SeveralShortcut shortcut, size_t tables);

// In their order.
std::span<const Node> replaced_calls(const Node& fused);

// The attributes of a node that has been checked.
int64_t integer_attribute(const Node& node, std::string_view name, int64_t otherwise = 0);
double real_attribute(const Node& node, std::string_view name);

// kAbsent past its last.
ValueId input_of(const Node& node, size_t place);

// Fusing may change how sums round, which shows in 16 bits.
inline bool is_full_precision(stw_dtype dtype) { return dtype == STW_F32 || dtype == STW_F64; }

// Looks back from one node for calls to fuse with it.
class Pattern {
 public:
  Pattern(Graph& graph, const Uses& uses, int32_t last);

  const Node& last() const { return graph_.nodes[places_[0]]; }
  const Uses& uses() const { return uses_; }
  // Null for an input or an initializer.
  const Node* producer(ValueId value) const;
  // -1 if it is not known.
  int64_t ndim(ValueId value) const;

  // The node that makes `value`, if it calls one of `names`, nothing else reads the value, and
  // it may run as late as the last node. It is then part of the pattern.
  const Node* absorb(ValueId value, std::initializer_list<std::string_view> names);
  // Gives back the node that was absorbed last.
  void retreat() { places_.pop_back(); }

  // Replaces the nodes by one, whose inputs are all that they read from outside. Its outputs are
  // those of the last
  // node's first `outputs` that are not absent.
  Node& fuse(const Operator& op, std::vector<ValueId> operands, size_t outputs = 1);

 private:
  Graph& graph_;
  const Uses& uses_;
  std::vector<int32_t> places_;
};

// Each says whether it fused the pattern's last node.
bool fuse_bag(Pattern& pattern);
bool fuse_bags_side_by_side(Pattern& pattern);
bool fuse_linear(Pattern& pattern);
bool fuse_search(Pattern& pattern);
bool fuse_inverse_order(Pattern& pattern);
bool fuse_row_scatter(Pattern& pattern);

}  // namespace stw::compile
