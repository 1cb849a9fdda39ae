// The growing arrays that a text passes through on its way to ids.
#pragma once

#include <cstring>
#include <memory>
#include <string_view>

#include "core/error.hpp"

namespace stw::text {

// Unlike std::vector it can be filled through a pointer, and may be read and written a little past
// its end, so that short runs move as whole vectors.
//
//   char* end = buffer.room(most);
//   while (...) *end++ = ...;
//   buffer.end_at(end);
template <class T>
class Buffer {
 public:
  static constexpr size_t kSlack = 64;  // elements

  T* begin() const { return data_.get(); }
  T* end() const { return end_; }
  size_t size() const { return static_cast<size_t>(end_ - begin()); }
  size_t capacity_bytes() const { return static_cast<size_t>(limit_ - begin()) * sizeof(T); }
  T& operator[](size_t place) const { return begin()[place]; }

  void clear() { end_ = begin(); }
  void end_at(T* end) { end_ = end; }

  // The end, after which there is then room for `count` elements.
  T* room(size_t count) {
    if (static_cast<size_t>(limit_ - end_) <= count) [[unlikely]]
      grow(count);
    return end_;
  }

  void push(T value) {
    *room(1) = value;
    ++end_;
  }

  void append(const T* values, size_t count) {
    if (count > 0) std::memcpy(room(count), values, count * sizeof(T));
    end_ += count;
  }

 private:
  [[gnu::noinline]] void grow(size_t count) {
    const size_t used = size();
    // Places in a buffer are kept in 32 bits.
    const uint64_t wanted = uint64_t{used} + std::max(count, used / 2) + 64;
    if (wanted > std::min<uint64_t>(INT32_MAX, PTRDIFF_MAX / sizeof(T) - kSlack))
      fail(STW_ERROR_MEMORY, "texts", "a text is too long once it is normalised");
    std::unique_ptr<T[]> larger(new T[wanted + kSlack]);
    std::copy(begin(), end_, larger.get());
    data_ = std::move(larger);
    end_ = begin() + used;
    limit_ = begin() + wanted;
  }

  std::unique_ptr<T[]> data_;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

struct Chars : Buffer<char> {
  using Buffer::append;
  void append(std::string_view text) { append(text.data(), text.size()); }
  std::string_view view() const { return {begin(), size()}; }
};

// A range of a text's bytes.
struct Span {
  uint32_t start, end;
};
using Spans = Buffer<Span>;

inline Span span_of(size_t start, size_t end) {
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(end)};
}

using TokenId = int32_t;
constexpr TokenId kNoToken = -1;
constexpr TokenId kMaxTokenId = (1 << 24) - 1;
using Ids = Buffer<TokenId>;

}  // namespace stw::text
