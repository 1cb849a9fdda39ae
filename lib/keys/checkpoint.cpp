#include "keys/checkpoint.hpp"

#include <map>
#include <ranges>
#include <set>

#include "ops/snapshot.hpp"

namespace stw::keys {
namespace {

using autograd::leaf_of;
using SharedOptimizer = std::shared_ptr<const optim::Optimizer>;
using SharedMap = std::shared_ptr<const KeyMap>;

bool is_replaced_by_another(const Context& context, const Tensor& tensor) {
  const autograd::Leaf* leaf = leaf_of(tensor);
  const int64_t replacer = leaf ? leaf->replaced_by.load() : -1;
  return replacer >= 0 && replacer != context.serial;
}

// Only such a tensor is worth remembering. Holding on to any other would just keep its memory
// alive.
bool may_become_parameter(const Tensor& tensor) {
  return is_floating(tensor.stored().dtype()) && tensor.is_contiguous() &&
         !tensor.storage().borrowed();
}

bool are_same_thing(const Checkpoint::Source& a, const Checkpoint::Source& b) {
  if (a.index() != b.index()) return false;
  if (const auto* optimizer = std::get_if<SharedOptimizer>(&a))
    return *optimizer == std::get<SharedOptimizer>(b);
  if (const auto* map = std::get_if<SharedMap>(&a)) return *map == std::get<SharedMap>(b);
  const Tensor &first = std::get<Tensor>(a), &second = std::get<Tensor>(b);
  const autograd::Leaf *one = leaf_of(first), *other = leaf_of(second);
  if (one && other) return one->origin == other->origin;
  return &first.storage() == &second.storage() && first.start() == second.start();
}

}  // namespace

// Snapshots all the parts again, under one set of locks.
class Checkpoint::Retake {
 public:
  Retake(Context& context, std::span<Part> parts) : context_(context), parts_(parts) {}

  // Returns the process's count of changes at the time of the snapshots.
  int64_t into(io::Dictionary<Tensor>& tensors) {
    Access owners(context_);
    for_each<SharedOptimizer>([&](auto&, auto& optimizer) { owners.read(optimizer->guard()); });
    for_each<SharedMap>([&](auto&, auto& map) { owners.read(map->turn()); });
    owners.lock();
    follow_replaced_tables();
    const int64_t changes = take_tensors(tensors);
    for_each<SharedMap>([&](const std::string& prefix, const SharedMap& map) {
      matching_tables(map->now(context_)).save(context_, tensors, prefix);
    });
    return changes;
  }

 private:
  template <class Kind, class Visit>
  void for_each(const Visit& visit) const {
    for (Part& part : parts_) {
      if (auto* source = std::get_if<Kind>(&part.source)) visit(part.name, *source);
    }
  }

  // Another context may have resized a table since the caller got it. Its optimizer has the new
  // one.
  void follow_replaced_tables() {
    std::multimap<int64_t, Tensor*> replaced;
    for_each<Tensor>([&](auto&, Tensor& tensor) {
      if (is_replaced_by_another(context_, tensor))
        replaced.emplace(leaf_of(tensor)->origin, &tensor);
    });
    for_each<SharedOptimizer>([&](auto&, const SharedOptimizer& optimizer) {
      optimizer->for_each_parameter([&](const optim::Parameter& parameter) {
        const autograd::Leaf* leaf = leaf_of(parameter.tensor);
        if (!leaf) return;
        for (auto [at, end] = replaced.equal_range(leaf->origin); at != end; ++at)
          *at->second = parameter.tensor;
      });
    });
  }

  int64_t take_tensors(io::Dictionary<Tensor>& tensors) const {
    Access access(context_);
    for_each<Tensor>([&](auto&, const Tensor& tensor) { access.share(tensor); });
    for_each<SharedOptimizer>([&](auto&, auto& optimizer) { optimizer->share_state(access); });
    access.lock();
    for_each<Tensor>([&](const std::string& name, const Tensor& tensor) {
      tensors.set(name, ops::snapshot(context_, tensor));
    });
    for_each<SharedOptimizer>([&](const std::string& prefix, const SharedOptimizer& optimizer) {
      for (const auto& [name, tensor] : optimizer->state(context_, prefix))
        tensors.set(name, tensor);
    });
    return Context::all_changes;
  }

  // If the archive has only tables from before the map last grew, save only the keys of their rows.
  KeyMap::Moment matching_tables(KeyMap::Moment map) const {
    int64_t rows = -1;
    bool outdated = false;
    for_each<Tensor>([&](auto&, const Tensor& table) {
      const Numbering numbering = table.storage().numbering();
      if (numbering.map != map.numbering().map || !numbering.is_table) return;
      if (numbering.contradicts(map.numbering())) {
        outdated = true;
      } else {
        rows = std::max(rows, numbering.replaced && table.ndim() > 0 ? table.shape()[0] : map.rows);
      }
    });
    if (outdated && rows < 0) {
      fail(STW_ERROR_ARGUMENT, "archive",
           "a table in the archive is from before its key map dropped rows: give it the new table, "
           "or the optimizer before the map");
    }
    if (rows >= map.contents->reserved_rows) map.rows = std::min(map.rows, rows);
    return map;
  }

  Context& context_;
  std::span<Part> parts_;
};

// The fast path, for a tensor when nothing has changed since the last part: snapshots only that
// tensor. Returns false if it does not apply.
bool Checkpoint::add_alone(Context& context, io::Dictionary<Tensor>& tensors, const Part& part) {
  const Tensor* tensor = std::get_if<Tensor>(&part.source);
  if (!tensor || tensors.find(part.name) || is_replaced_by_another(context, *tensor)) return false;
  const auto is_map = [](const Part& other) {
    return std::holds_alternative<SharedMap>(other.source);
  };
  if (tensor->storage().numbering().is_table && std::ranges::any_of(parts_, is_map)) return false;
  Access access(context);
  access.share(*tensor).lock();
  const int64_t changes = Context::all_changes;
  if (!parts_.empty() && changes != all_changes_) return false;
  Part kept = part;
  parts_.reserve(std::bit_ceil(parts_.size() + 1));
  tensors.set(part.name, ops::snapshot(context, *tensor));
  parts_.push_back(std::move(kept));
  all_changes_ = changes;
  return true;
}

void Checkpoint::end_moment() {
  const auto is_state = [](const Part& part) {
    return std::holds_alternative<SharedOptimizer>(part.source);
  };
  if (std::ranges::none_of(parts_, is_state))
    stateless_.insert(stateless_.end(), parts_.begin(), parts_.end());
  parts_.clear();
}

// Adds to `parts` the optimizer's parameters that were given at earlier moments, under their latest
// names, and the key maps of those.
void Checkpoint::recall_parameters(Context& context, const optim::Optimizer& optimizer,
                                   std::vector<Part>& parts) const {
  std::map<int64_t, Tensor> missing;  // by origin
  {
    Access access(context);
    access.read(optimizer.guard()).lock();
    optimizer.for_each_parameter([&](const optim::Parameter& parameter) {
      if (const auto* leaf = leaf_of(parameter.tensor)) missing[leaf->origin] = parameter.tensor;
    });
  }
  const auto take = [&](const Part& part) {
    const Tensor* tensor = std::get_if<Tensor>(&part.source);
    const autograd::Leaf* leaf = tensor ? leaf_of(*tensor) : nullptr;
    const auto found = leaf ? missing.extract(leaf->origin) : decltype(missing)::node_type();
    return found ? found.mapped() : Tensor();
  };
  for (const Part& part : parts) take(part);
  std::set<uint32_t> maps;
  for (const Part& part : std::views::reverse(stateless_)) {
    if (const Tensor current = take(part)) {
      parts.push_back({part.name, current});
      maps.insert(current.storage().numbering().map);
    }
  }
  const auto take_map = [&](const Part& part) {
    const auto* map = std::get_if<SharedMap>(&part.source);
    return map && maps.erase((*map)->now(context).numbering().map) > 0;
  };
  for (const Part& part : parts) take_map(part);
  std::copy_if(stateless_.rbegin(), stateless_.rend(), std::back_inserter(parts), take_map);
}

void Checkpoint::add(Context& context, io::Dictionary<Tensor>& tensors, const std::string& name,
                     const Source& source) {
  if (caller_ != context.serial || caller_changes_ != context.changes) end_moment();
  const auto is_replaced = [&](const Part& part) {
    return part.name == name && part.source.index() == source.index();
  };
  if (!std::holds_alternative<Tensor>(source) || tensors.find(name))
    std::erase_if(stateless_, is_replaced);
  stateless_.reserve(std::bit_ceil(stateless_.size() + 1));
  caller_ = context.serial;
  caller_changes_ = context.changes;
  const Part added = {name, source};
  if (const Tensor* tensor = std::get_if<Tensor>(&source); tensor && !tensor->storage().learns()) {
    // No step changes this tensor, so it need not be from the same moment as anything else.
    const bool replaces = tensors.find(name) != nullptr;
    Part kept = added;
    Access access(context);
    access.share(*tensor).lock();
    tensors.set(name, ops::snapshot(context, *tensor));
    if (may_become_parameter(*tensor)) stateless_.push_back(std::move(kept));
    if (replaces) std::erase_if(parts_, is_replaced);
    return;
  }
  if (add_alone(context, tensors, added)) return;

  std::vector<Part> parts = parts_;
  std::erase_if(parts, is_replaced);
  const auto is_it = [&](const Part& part) { return are_same_thing(part.source, source); };
  if (Context::all_changes != all_changes_ && std::ranges::any_of(parts_, is_it)) parts.clear();
  if (const auto* optimizer = std::get_if<SharedOptimizer>(&source);
      optimizer && !stateless_.empty())
    recall_parameters(context, **optimizer, parts);
  parts.push_back(added);
  io::Dictionary<Tensor> taken = tensors;
  all_changes_ = Retake(context, parts).into(taken);
  tensors = std::move(taken);
  if (std::holds_alternative<SharedOptimizer>(source)) {
    std::erase_if(stateless_, [&](const Part& old) {
      return std::ranges::any_of(
          parts, [&](const Part& part) { return are_same_thing(part.source, old.source); });
    });
  }
  parts_ = std::move(parts);
}

}  // namespace stw::keys
