#include "graph/initializers.hpp"

#include <mutex>

#include "core/spin.hpp"
#include "core/system.hpp"

namespace stw::graph {

namespace {

// One for all models, so that a fork can take it. It is held only to copy or swap references.
constinit SpinLock model_lock;
constinit std::atomic<int64_t> latest_revision{0};

[[gnu::constructor]] void guard_against_fork() {
  const auto unlock = [] { model_lock.unlock(); };
  system::on_fork([] { model_lock.lock(); }, unlock, unlock);
}

}  // namespace

Initializer Initializer::succeeded_by(Tensor successor, Successor kind) const {
  Predecessors earlier = predecessors ? *predecessors : Predecessors();
  if (!dormant) earlier.push_back(Ref<autograd::Leaf>::share(autograd::leaf_of(tensor)));
  std::erase_if(earlier, [own = autograd::leaf_of(successor)](const auto& leaf) {
    return !leaf || leaf->gone || leaf.get() == own;
  });
  Initializer next = {std::move(successor), dormant};
  if (!earlier.empty())
    next.predecessors = std::make_shared<const Predecessors>(std::move(earlier));
  if (keys::TableKeys::of(next.tensor)) return next;
  if (const auto* own = keys::TableKeys::of(tensor)) {
    next.keys = keys::InheritedKeys::from(own->moment, kind == Successor::kCopy);
  } else if (keys) {
    next.keys = kind == Successor::kCopy ? keys : keys::InheritedKeys::from(keys->moment, false);
  }
  return next;
}

int64_t Initializers::revision() { return latest_revision.load(); }

bool Initializers::changed_since(int64_t revision) const {
  const std::lock_guard guard(model_lock);
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return entry.cell->revision > revision; });
}

void Initializers::add(Initializer initializer) {
  entries_.push_back({std::make_shared<Cell>(Cell{std::move(initializer)})});
}

void Initializers::follow(size_t place, std::shared_ptr<Cell> cell) {
  entries_[place] = {std::move(cell), true};
}

Initializer Initializers::at(size_t place) const {
  const std::lock_guard guard(model_lock);
  return entries_[place].cell->initializer;
}

std::vector<Initializer> Initializers::all() const {
  std::vector<Initializer> initializers;
  initializers.reserve(entries_.size());
  const std::lock_guard guard(model_lock);
  for (const Entry& entry : entries_) initializers.push_back(entry.cell->initializer);
  return initializers;
}

std::shared_ptr<Initializers::Cell> Initializers::cell(size_t place) const {
  const std::lock_guard guard(model_lock);
  return entries_[place].cell;
}

Tensor Initializers::wake(size_t place) const {
  const std::lock_guard guard(model_lock);
  Cell& cell = *entries_[place].cell;
  if (std::exchange(cell.initializer.dormant, false)) cell.revision = ++latest_revision;
  return cell.initializer.tensor;
}

// What it replaces is released after the lock.
void Initializers::set(size_t place, Initializer initializer, IfFollowed if_followed) {
  Entry own = {std::make_shared<Cell>()};
  const std::lock_guard guard(model_lock);
  Entry& entry = entries_[place];
  if (entry.followed && if_followed == IfFollowed::kStopFollowing) std::swap(entry, own);
  std::swap(entry.cell->initializer, initializer);
  entry.cell->revision = ++latest_revision;
}

}  // namespace stw::graph
