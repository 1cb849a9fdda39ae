// A batch of texts, as the C API is given it, and how the pool's threads share one.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/context.hpp"

namespace stw::text {

constexpr int64_t kMaxTextBytes = int64_t{256} << 20;

class Texts {
 public:
  // With null `lengths`, each text ends with a zero byte. The names are for messages, and `base`
  // for their positions.
  Texts(const Tensor& bytes, const Tensor& lengths, const char* name, const char* lengths_name,
        int64_t base);

  int64_t count() const { return offsets_.size() - 1; }
  // Those that come before the text at `position`.
  int64_t bytes_before(int64_t position) const { return offsets_.data<int64_t>()[position]; }

  // Unchecked.
  std::string_view operator[](int64_t position) const {
    const int64_t start = bytes_before(position);
    return {bytes_.data<char>() + start,
            static_cast<size_t>(bytes_before(position + 1) - start - gap_)};
  }
  Vector<std::string_view> views(int64_t first, int64_t last) const;

  // Refuses the first of these texts that is not UTF-8, or is too long.
  void check(int64_t first, int64_t last) const;

  // Each text with `prefix` before it. It checks them.
  Texts after(std::string_view prefix) const;

 private:
  Tensor bytes_, offsets_;
  int64_t gap_;  // between one text and the next
  const char* name_;
  int64_t base_;
};

// The reverse: the bytes and the lengths.
std::array<Tensor, 2> to_tensors(std::span<const std::string_view> texts);

// The texts from `first` up to `last`.
struct Share {
  int64_t first, last;
};

// Cuts a batch into shares of about equal work. `text_cost` is that of a text beside its bytes.
std::vector<Share> shares_of(const Texts& texts, const Texts* pairs = nullptr,
                             int64_t text_cost = 16);

// Calls `task(place, worker)` for each place below `count`, on the pool. If some throw, the first
// one's exception is thrown again.
void in_parallel(size_t count, const std::function<void(size_t place, int64_t worker)>& task);

}  // namespace stw::text
