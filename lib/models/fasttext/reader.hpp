// Takes the fields of a fastText file one after another. They are not aligned.
#pragma once

#include <cstring>

#include "io/source.hpp"

namespace stw::models::fasttext {

template <class T>
T load_unaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  int64_t bytes_left() const { return std::ssize(rest_); }

  // Passes `count` items of `size` bytes. `what` is for messages.
  const char* take(int64_t count, int64_t size, const char* what) {
    if (count < 0 || (size > 0 && count > bytes_left() / size))
      io::refuse("it ends within its ", what);
    const char* start = rest_.data();
    rest_.remove_prefix(static_cast<size_t>(count * size));
    return start;
  }

  template <class T>
  T number(const char* what, int64_t low = 0, int64_t high = std::numeric_limits<T>::max()) {
    const T value = load_unaligned<T>(take(1, sizeof(T), what));
    if (value < low || value > high)
      io::refuse("its ", what, " is ", value, ", outside [", low, ", ", high, "]");
    return value;
  }

  bool flag(const char* what) { return number<uint8_t>(what, 0, 1) != 0; }

  // Up to a zero byte.
  std::string_view word() {
    const std::string_view found = rest_.substr(0, rest_.find('\0'));
    take(std::ssize(found) + 1, 1, "dictionary");
    return found;
  }

 private:
  std::string_view rest_;
};

}  // namespace stw::models::fasttext
