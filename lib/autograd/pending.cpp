#include "autograd/pending.hpp"

#include <functional>

namespace stw::autograd {
namespace {

// A gradient that outlives its call holds neither borrowed memory nor history. Nor does it share a
// parameter's memory, which another optimizer may change first.
void make_lasting(Context& context, const Arithmetic& arithmetic, Saved& saved) {
  if (!saved) return;
  if (saved.get().storage().borrowed() || saved.get().requires_grad()) {
    saved = arithmetic.copy(context, saved.get());
  }
}

}  // namespace

void PendingGradients::add(Context& context, const Arithmetic& arithmetic,
                           Vector<NodeGradient>&& gradients) {
  // Nobody can ask for the gradient of a parameter that is gone.
  std::erase_if(entries_, [](const auto& entry) { return entry.second.node->is_unique(); });

  for (const NodeGradient& given : gradients) given.node->require_current();

  // All that can fail comes first: copies, sums, and room for the new terms and entries.
  for (auto& [node, gradient] : gradients) {
    make_lasting(context, arithmetic, gradient.dense);
    for (RowGradient& term : gradient.terms) {
      make_lasting(context, arithmetic, term.indices);
      make_lasting(context, arithmetic, term.values);
      make_lasting(context, arithmetic, term.scales);
    }
    NodeGradient& entry = entries_[node.get()];
    entry.node = node;
    Gradient& sum = entry.gradient;
    const size_t term_count = sum.terms.size() + gradient.terms.size();
    if (term_count > sum.terms.capacity()) sum.terms.reserve(2 * term_count);
    if (sum.dense && gradient.dense) {
      gradient.dense = arithmetic.add(context, sum.dense.get(), gradient.dense.get());
    }
    if (RowGradient* term = gradient.aligned_term(); term && sum.aligned_term()) {
      *term = arithmetic.add_aligned(context, *sum.aligned_term(), *term);
    }
  }
  for (auto& [node, gradient] : gradients) {
    Gradient& sum = entries_.find(node.get())->second.gradient;
    if (gradient.dense) sum.dense = std::move(gradient.dense);
    if (gradient.aligned_term()) std::erase_if(sum.terms, std::mem_fn(&RowGradient::aligned));
    std::ranges::move(gradient.terms, std::back_inserter(sum.terms));
  }
}

const Gradient* PendingGradients::find(const Tensor& parameter) const {
  const auto entry = entries_.find(Node::of(parameter));
  if (entry == entries_.end() || entry->second.gradient.empty()) return nullptr;
  return &entry->second.gradient;
}

}  // namespace stw::autograd
