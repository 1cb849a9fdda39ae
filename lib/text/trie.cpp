#include "text/trie.hpp"

#include <algorithm>
#include <span>

namespace stw::text {

class Trie::Builder {
 public:
  explicit Builder(std::vector<Cell>& cells) : cells_(cells) { cells_.resize(2 * kBytes); }

  void add(std::span<Entry> all) {
    std::vector<Branch> waiting = {{kRoot, 0, all}};
    while (!waiting.empty()) {
      const auto [node, depth, entries] = waiting.back();
      waiting.pop_back();
      const size_t first_child = waiting.size();
      group(entries, depth);
      labels_.clear();
      for (size_t start = 0, end = 0; start < entries.size(); start = end) {
        const int label = label_of(entries[start], depth);
        for (end = start; end < entries.size() && label_of(entries[end], depth) == label; ++end) {
          if (label == kEnded)
            cells_[node].value = std::max(cells_[node].value, entries[end].value);
        }
        if (label == kEnded) continue;
        labels_.push_back(label);
        waiting.push_back({label, depth + 1, entries.subspan(start, end - start)});
      }
      if (labels_.empty()) continue;
      const int32_t base = free_base();
      cells_[node].base = base;
      for (Branch& child : std::span(waiting).subspan(first_child)) {
        child.node += base;
        cells_[child.node].parent = node;
      }
    }
  }

 private:
  static constexpr int kBytes = 256, kEnded = -1;

  // A node, and the entries whose first `depth` bytes lead to it.
  struct Branch {
    Node node;
    size_t depth;
    std::span<Entry> entries;
  };

  static int label_of(const Entry& entry, size_t depth) {
    return depth < entry.key.size() ? static_cast<unsigned char>(entry.key[depth]) : kEnded;
  }

  // Sorts by the byte at `depth`: few entries by comparing, and many by counting.
  void group(std::span<Entry> entries, size_t depth) {
    const auto label = [&](const Entry& entry) { return label_of(entry, depth); };
    if (entries.size() < 32) {
      for (size_t i = 1; i < entries.size(); ++i) {
        for (size_t j = i; j > 0 && label(entries[j]) < label(entries[j - 1]); --j)
          std::swap(entries[j], entries[j - 1]);
      }
      return;
    }
    size_t starts[kBytes + 2] = {};
    for (const Entry& entry : entries) ++starts[label(entry) + 2];
    for (int i = 1; i <= kBytes; ++i) starts[i] += starts[i - 1];
    unsorted_.assign(entries.begin(), entries.end());
    for (const Entry& entry : unsorted_) entries[starts[label(entry) + 1]++] = entry;
  }

  bool is_free(int32_t place) const { return cells_[place].parent == kNowhere; }

  // A base at which every label finds a free cell. Several children are fitted near the end, so
  // that the search is short, and an only child fills the first hole that those have left.
  int32_t free_base() {
    while (!is_free(first_free_)) ++first_free_;
    int32_t first = labels_.size() == 1 ? first_free_ : std::max(first_free_, last_used_ - 64);
    const auto fits = [&](int label) { return is_free(first - labels_.front() + label); };
    while (!std::ranges::all_of(labels_, fits)) ++first;
    last_used_ = std::max(last_used_, first - labels_.front() + labels_.back());
    cells_.resize(static_cast<size_t>(last_used_) + 2 * size_t{kBytes});
    return first - labels_.front();
  }

  std::vector<Cell>& cells_;
  std::vector<int> labels_;  // of the node's children, rising
  std::vector<Entry> unsorted_;
  int32_t first_free_ = kBytes, last_used_ = 0;  // so that no base is negative
};

Trie::Trie(std::vector<Entry> entries) {
  Builder(cells_).add(entries);
  cells_.shrink_to_fit();
}

}  // namespace stw::text
