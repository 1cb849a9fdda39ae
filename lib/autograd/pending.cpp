#include "autograd/pending.hpp"

#include <functional>

#include "core/error.hpp"

namespace stw::autograd {
namespace {

using Share = Leaf::Share;

void make_lasting(Context& context, const Arithmetic& arithmetic, Saved& saved) {
  if (!saved) return;
  if (saved.get().storage().borrowed() || saved.get().requires_grad()) {
    saved = arithmetic.copy(context, saved.get());
  }
}

// The part of `sum += added` that can fail. It leaves the value of `sum` as it is.
void prepare_sum(Context& context, const Arithmetic& arithmetic, Gradient& sum, Gradient& added) {
  const size_t term_count = sum.terms.size() + added.terms.size();
  if (term_count > sum.terms.capacity()) sum.terms.reserve(2 * term_count);
  if (sum.dense && added.dense)
    added.dense = arithmetic.add(context, sum.dense.get(), added.dense.get());
  if (RowGradient* term = added.aligned_term(); term && sum.aligned_term())
    *term = arithmetic.add_aligned(context, *sum.aligned_term(), *term);
}

void commit_sum(Gradient& sum, Gradient& added) noexcept {
  if (added.dense) sum.dense = std::move(added.dense);
  if (added.aligned_term()) std::erase_if(sum.terms, std::mem_fn(&RowGradient::aligned));
  std::ranges::move(added.terms, std::back_inserter(sum.terms));
}

int64_t bytes_of(const RowGradient& term) {
  constexpr int64_t kOverhead = 1024;  // about what its handles take
  return kOverhead + term.indices.get().bytes() + term.values.get().bytes();
}

// Coalesces the terms whenever their size has doubled, so that gradients which no step consumes
// take at most a few times the memory of the rows they touch. A few accumulated batches are left
// alone.
void coalesce_if_large(Context& context, const Arithmetic& arithmetic, const Node& node,
                       Share& share) {
  constexpr size_t kTermsWorthMerging = 32;
  Vector<RowGradient>& terms = share.gradient.terms;
  if (terms.size() < 2) return;
  // An estimate, which assumes that all terms have the same size.
  const int64_t bytes = (std::ssize(terms) - 1) * bytes_of(terms.back());
  const int64_t table_bytes = node.shape().count() * size_of(node.dtype());
  const bool is_large = terms.size() >= kTermsWorthMerging ||
                        bytes > std::max<int64_t>(2 * table_bytes, int64_t{16} << 20);
  if (!is_large || bytes < share.merged_bytes || table_bytes == 0) return;
  RowGradient sum = arithmetic.merge(context, terms, node.dtype(), node.shape());
  share.merged_bytes = bytes_of(sum);
  terms.erase(terms.begin() + 1, terms.end());
  terms[0] = std::move(sum);
}

// Adds `other` to `share`, and empties it.
void take_over(Context& context, const Arithmetic& arithmetic, Share& share, Share& other) {
  if (other.stream.get() != context.stream.get()) {
    if (!context.take_up(other.stream.get())) {
      fail(STW_ERROR_BACKEND, "", "another context has a gradient pending on ",
           device_name(other.stream.get()), ", and this one is on ",
           device_name(context.stream.get()));
    }
    other.stream->synchronize();
  }
  Gradient added = other.gradient;
  prepare_sum(context, arithmetic, share.gradient, added);
  commit_sum(share.gradient, added);
  other.gradient = {};
}

// Merges the shares of destroyed contexts into one, so that they do not pile up either.
void merge_orphans(Context& context, const Arithmetic& arithmetic, const Node& node) {
  Share* first = nullptr;
  for (Share& share : node.leaf()->shares) {
    if (!share.owner->gone || !same_device(share.stream.get(), context.stream.get())) continue;
    if (first) take_over(context, arithmetic, *first, share);
    if (!first) first = &share;
  }
  if (first) coalesce_if_large(context, arithmetic, node, *first);
}

void drop_stale_shares(Leaf& leaf) noexcept {
  std::erase_if(leaf.shares,
                [](const Share& share) { return share.gradient.empty() || share.is_void(); });
}

}  // namespace

void make_lasting(Context& context, const Arithmetic& arithmetic,
                  std::span<NodeGradient> gradients) {
  for (auto& [node, gradient] : gradients) {
    node->require_current();
    make_lasting(context, arithmetic, gradient.dense);
    for (RowGradient& term : gradient.terms) {
      make_lasting(context, arithmetic, term.indices);
      make_lasting(context, arithmetic, term.values);
      make_lasting(context, arithmetic, term.scales);
    }
  }
}

PendingGradients::~PendingGradients() {
  if (owner_) owner_->gone = true;
}

Share& PendingGradients::share_in(const Context& context, Leaf& leaf) {
  if (!owner_) owner_ = Ref<Leaf::Owner>::adopt(new Leaf::Owner(rank_, company_ == kAlone));
  owner_->steps.store(steps_, std::memory_order_relaxed);
  drop_stale_shares(leaf);
  leaves_.try_emplace(&leaf, Ref<Leaf>::share(&leaf));
  auto share = std::ranges::find_if(leaf.shares, [&](const Share& other) {
    return other.owner.get() == owner_.get() || other.owner->rank > rank_;
  });
  if (share == leaf.shares.end() || share->owner.get() != owner_.get())
    share = leaf.shares.insert(share, Share{owner_});
  share->stream = context.stream;
  share->faults = context.stream ? context.stream->reported_faults() : 0;
  return *share;
}

void PendingGradients::add(Context& context, const Arithmetic& arithmetic,
                           Vector<NodeGradient>&& gradients) {
  std::erase_if(leaves_, [](const auto& entry) { return entry.second->gone.load(); });
  Access access(context);
  for (const NodeGradient& given : gradients) access.write(given.node->leaf()->guard);
  access.lock();

  Vector<Gradient*> sums;
  sums.reserve(gradients.size());
  for (auto& [node, gradient] : gradients) {
    node->require_current();
    drop_stale_shares(*node->leaf());
    merge_orphans(context, arithmetic, *node);
    Share& share = share_in(context, *node->leaf());
    coalesce_if_large(context, arithmetic, *node, share);
    prepare_sum(context, arithmetic, share.gradient, gradient);
    sums.push_back(&share.gradient);
  }
  for (size_t i = 0; i < sums.size(); ++i) commit_sum(*sums[i], gradients[i].gradient);
}

const Leaf* PendingGradients::find_stray(int64_t serial, const Shape& shape) const {
  for (const auto& [leaf, reference] : leaves_) {
    if (leaf->has_optimizer || leaf->gone || leaf->serial < serial) continue;
    const Shape& own = leaf->shape;
    if (own.ndim() > 0 && own.ndim() == shape.ndim() && own[0] >= shape[0] &&
        own.with(0, 0) == shape.with(0, 0))
      return leaf;
  }
  return nullptr;
}

void PendingGradients::note_step() {
  steps_ = true;
  if (owner_) owner_->steps.store(true, std::memory_order_relaxed);
}

void PendingGradients::claim(Access& access, const Tensor& parameter) {
  if (const Leaf* leaf = leaf_of(parameter)) access.write(leaf->guard);
}

bool PendingGradients::any_for(const Tensor& parameter) {
  Leaf* leaf = leaf_of(parameter);
  if (leaf) drop_stale_shares(*leaf);
  return leaf && !leaf->shares.empty();
}

const Gradient* PendingGradients::find(const Tensor& parameter) const {
  if (!any_for(parameter)) return nullptr;
  for (const Share& share : leaf_of(parameter)->shares) {
    if (share.owner.get() == owner_.get()) return &share.gradient;
  }
  return nullptr;
}

const Gradient* PendingGradients::collect(Context& context, const Arithmetic& arithmetic,
                                          const Tensor& parameter) {
  if (company_ == kAlone || !any_for(parameter)) return find(parameter);
  Leaf& leaf = *leaf_of(parameter);
  if (leaf.shares.size() > 1 || leaf.shares[0].owner.get() != owner_.get()) {
    Share& own = share_in(context, leaf);
    for (Share& other : leaf.shares) {
      if (&other != &own && !other.owner->alone) take_over(context, arithmetic, own, other);
    }
  }
  return find(parameter);
}

void PendingGradients::drop(Leaf& leaf) noexcept {
  std::erase_if(leaf.shares, [&](const Share& share) { return share.owner.get() == owner_.get(); });
}

// Dropping the last gradient also frees the bookkeeping.
void PendingGradients::drop(const Tensor& parameter) noexcept {
  Leaf* leaf = leaf_of(parameter);
  if (!leaf) return;
  drop(*leaf);
  if (company_ == kWithOthers)
    std::erase_if(leaf->shares, [](const Share& share) { return share.owner->gone.load(); });
  leaves_.erase(leaf);
  if (!leaves_.empty()) return;
  leaves_ = decltype(leaves_)();
  owner_ = {};
}

void PendingGradients::clear(Context& context, const Tensor& parameter) {
  Access access(context);
  claim(access, parameter);
  access.lock();
  if (any_for(parameter) && !find(parameter)) {
    std::erase_if(leaf_of(parameter)->shares,
                  [](const Share& share) { return !share.owner->steps && !share.owner->alone; });
  }
  drop(parameter);
}

void PendingGradients::clear(Context& context) {
  for (const auto& [key, leaf] : leaves_) {
    Access access(context);
    access.write(leaf->guard).lock();
    drop(*leaf);
  }
  leaves_ = decltype(leaves_)();
  owner_ = {};
}

}  // namespace stw::autograd
