// The initializers of a model, which can be replaced while other threads run it. A graph that was
// captured around another shares that one's cells, and so sees its replacements.
#pragma once

#include <memory>
#include <vector>

#include "autograd/node.hpp"
#include "keys/kept_map.hpp"

namespace stw::graph {

// The parameters whose place an initializer has taken. An optimizer may still hold them.
using Predecessors = std::vector<Ref<autograd::Leaf>>;

struct Initializer {
  // As a run uses it.
  Tensor in_use() const { return dormant ? tensor.detached() : tensor; }
  // What takes its place, here or in a copy of the graph.
  enum class Successor : uint8_t { kCopy, kAnyTensor };
  Initializer succeeded_by(Tensor successor, Successor kind = Successor::kCopy) const;

  Tensor tensor;
  // Trainable according to its file, but frozen until someone asks for it.
  bool dormant = false;
  std::shared_ptr<const Predecessors> predecessors;  // or null
  std::shared_ptr<const keys::InheritedKeys> keys;   // or null
};

class Initializers {
 public:
  struct Cell {
    Initializer initializer;
    int64_t revision = 0;
  };

  // What a change does to a cell that belongs to another graph.
  enum class IfFollowed : uint8_t { kChangeBoth, kStopFollowing };

  // Rises with every change to any graph's initializers.
  static int64_t revision();
  bool changed_since(int64_t revision) const;

  // These two are for a model that no other thread has yet.
  void add(Initializer initializer);
  void follow(size_t place, std::shared_ptr<Cell> cell);

  Initializer at(size_t place) const;
  std::vector<Initializer> all() const;
  std::shared_ptr<Cell> cell(size_t place) const;

  // Gives the tensor, which is no longer dormant.
  Tensor wake(size_t place) const;
  void set(size_t place, Initializer initializer, IfFollowed if_followed);

 private:
  struct Entry {
    std::shared_ptr<Cell> cell;
    bool followed = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace stw::graph
