// Strings in one buffer, as the library takes them.
#pragma once

#include <strewn/strewn.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace command {

struct Strings {
  std::string bytes;
  std::vector<int64_t> lengths;

  int64_t count() const { return std::ssize(lengths); }
  void add(std::string_view text) {
    bytes += text;
    lengths.push_back(std::ssize(text));
  }
  void clear() {
    bytes.clear();
    lengths.clear();
  }

  // Without a copy, so they last until the next change.
  strewn::Keys keys(const strewn::Context& context) const {
    return {strewn::borrow(context, STW_U8, {std::ssize(bytes)}, {}, bytes.data(), true),
            strewn::borrow(context, {count()}, lengths)};
  }
};

// A batch of rows is full at this many, or at kBatchRowBytes for each of them.
constexpr int64_t kBatchRows = 1 << 14;
constexpr int64_t kBatchRowBytes = 256;
// A model that learns mixes only the rows of one call, and files are often sorted by their labels.
constexpr int64_t kLearningBatchRows = 1 << 20;

inline bool is_full(const Strings& strings, int64_t rows = kBatchRows) {
  return strings.count() >= rows || std::ssize(strings.bytes) >= rows * kBatchRowBytes;
}

}  // namespace command
