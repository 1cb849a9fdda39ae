// Finds the places of values in a sorted row. Searches go step by step side by side, without
// branches, so that their cache misses overlap.

#include "contract/order_keys.hpp"
#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/indices.hpp"

namespace stw::cpu {
namespace {

constexpr int64_t kSideBySide = 64;

// Out of line, so that the searches are compiled for the two sizes of key and not for every type.
template <class Key>
[[gnu::noinline]] void make_keys(const stw_ordering& ordering, const void* data,
                                 const int64_t* places, int64_t count, Key* keys) {
  with_type(ordering.dtype, [&]<class T>(T) {
    if constexpr (std::is_same_v<OrderKey<T>, Key>) {
      const KeyMaker<T> key_of(ordering);
      const T* elements = static_cast<const T*>(data);
      if (!places) return void(std::transform(elements, elements + count, keys, key_of));
      for (int64_t i = 0; i < count; ++i) keys[i] = key_of(elements[places[i]]);
    }
  });
}

// Each place becomes the number of elements whose keys are below its own key.
template <class Key>
void bisect(const stw_ordering& ordering, const void* row, const Key* keys, int64_t count,
            int64_t* places) {
  for (int64_t length = ordering.length; length > 0; length /= 2) {
    const int64_t step = length - length / 2;
    Key probes[kSideBySide];
    make_keys(ordering, advance(row, ordering.dtype, step - 1), places, count, probes);
    for (int64_t i = 0; i < count; ++i) places[i] += -int64_t{probes[i] < keys[i]} & step;
  }
}

// The layout of a B+ tree whose nodes are cache lines, so that one comparison of vectors takes the
// place of three or four steps. The leaves are the keys of a sorted row, and each level above them
// holds the last key of every node below. Every level is padded with at least one greatest key.
template <class Key>
class KeyTree {
 public:
  explicit KeyTree(int64_t length) {
    for (int64_t keys = length + 1;; keys = divide_up(keys, kNodeKeys)) {
      starts_[levels_ + 1] = starts_[levels_] + round_up(keys, kNodeKeys);
      ++levels_;
      if (keys <= kNodeKeys) break;
    }
  }

  int64_t size() const { return starts_[levels_]; }

  // Once the first `length` keys are there.
  void complete(Key* tree, int64_t length) const {
    std::fill(tree + length, tree + size(), ~Key{0});
    for (int64_t level = 1; level < levels_; ++level) {
      Key* parent = tree + starts_[level];
      for (int64_t end = starts_[level - 1] + kNodeKeys; end <= starts_[level]; end += kNodeKeys)
        *parent++ = tree[end - 1];
    }
  }

  // As `bisect`.
  void search(const Key* tree, const Key* keys, int64_t count, int64_t* places) const {
    for (int64_t level = levels_ - 1; level >= 0; --level)
      simd::descend(tree + starts_[level], keys, count, places);
  }

 private:
  static constexpr int64_t kNodeKeys = simd::kNodeBytes / sizeof(Key);
  static constexpr int64_t kMaxLevels = 21;  // for 2^63 keys

  int64_t levels_ = 0;
  int64_t starts_[kMaxLevels + 1] = {};
};

template <class Key>
void search_rows(const stw_searchsorted_args& args) {
  const stw_ordering& sorted = args.sorted;
  const int64_t length = sorted.length, total = sorted.rows * args.count;
  const auto element = [&](int64_t place) { return advance(sorted.data, sorted.dtype, place); };
  // A search in a tree saves as much time as building this many of its keys takes.
  constexpr int64_t kKeysPerSearch = 4;
  const KeyTree<Key> layout(length);
  const int64_t tree_count = args.count * kKeysPerSearch >= layout.size() ? sorted.rows : 0;
  const Scratch<Key> trees(layout.size(), tree_count);
  const int64_t builders = workers_for(tree_count * layout.size() * 16);
  parallel_ranges(tree_count * length, builders, [&](int64_t first, int64_t last, int64_t) {
    for_each_row_piece(first, last, length, length,
                       [&](int64_t row, int64_t column, int64_t count) {
                         make_keys(sorted, element(row * length + column), nullptr, count,
                                   trees.data(row) + column);
                       });
  });
  parallel_ranges(tree_count, builders, [&](int64_t row, int64_t last, int64_t) {
    for (; row < last; ++row) layout.complete(trees.data(row), length);
  });

  const auto search_piece = [&](int64_t row, int64_t column, int64_t count) {
    const int64_t first = row * args.count + column;
    int64_t* places = args.out + first;
    Key keys[kSideBySide];
    make_keys(sorted, advance(args.values, sorted.dtype, first), nullptr, count, keys);
    // The place to the right of a key is that to the left of the next. The greatest wraps to 0.
    for (int64_t i = 0; args.right && i < count; ++i) ++keys[i];
    std::fill_n(places, count, 0);
    if (tree_count > 0) {
      layout.search(trees.data(row), keys, count, places);
    } else {
      bisect(sorted, element(row * length), keys, count, places);
    }
    for (int64_t i = 0; args.right && i < count; ++i) places[i] = keys[i] == 0 ? length : places[i];
    for (int64_t i = 0, base = args.base; base != 0 && i < count; ++i) places[i] += base;
  };
  parallel_ranges(total, workers_for(total * 128), [&](int64_t first, int64_t last, int64_t) {
    for_each_row_piece(first, last, args.count, kSideBySide, search_piece);
  });
}

}  // namespace

void run(const stw_searchsorted_args& args) {
  (size_of(args.sorted.dtype) == 8 ? search_rows<uint64_t> : search_rows<uint32_t>)(args);
}

}  // namespace stw::cpu
