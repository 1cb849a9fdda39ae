// A map from byte strings to numbers that also finds the keys which start a text. It is a double
// array: a node's child for a byte lies at the node's base plus that byte.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace stw::text {

class Trie {
 public:
  struct Entry {
    std::string_view key;
    int32_t value;  // not negative
  };
  struct Match {
    int32_t value = -1;
    size_t size = 0;
  };
  using Node = int32_t;
  static constexpr Node kRoot = 0, kNowhere = -1;

  // Of equal keys, the one with the highest value counts.
  explicit Trie(std::vector<Entry> entries = {});

  // The node that `text` leads to.
  Node walk(std::string_view text, Node from = kRoot) const {
    for (size_t i = 0; i < text.size() && from != kNowhere; ++i) from = child(from, text[i]);
    return from;
  }

  // -1 if it is no key.
  int32_t find(std::string_view key, Node from = kRoot) const {
    const Node node = walk(key, from);
    return node == kNowhere ? -1 : cells_[node].value;
  }

  // Calls `use(match)` for each key that starts `text` and is not empty, the shortest first.
  template <class Use>
  void for_each_prefix(std::string_view text, Node from, const Use& use) const {
    for (size_t i = 0; i < text.size() && from != kNowhere; ++i) {
      from = child(from, text[i]);
      if (from != kNowhere && cells_[from].value >= 0) use(Match{cells_[from].value, i + 1});
    }
  }

  Match longest_prefix(std::string_view text, Node from = kRoot) const {
    Match longest;
    for_each_prefix(text, from, [&](Match match) { longest = match; });
    return longest;
  }

 private:
  class Builder;
  struct Cell {
    int32_t base = 0;
    Node parent = kNowhere;
    int32_t value = -1;
  };

  Node child(Node node, char byte) const {
    const Node place = cells_[node].base + static_cast<unsigned char>(byte);
    return cells_[place].parent == node ? place : kNowhere;
  }

  std::vector<Cell> cells_;  // with 256 after the highest base
};

}  // namespace stw::text
