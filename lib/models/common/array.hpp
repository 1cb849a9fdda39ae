// A growable array for a model's state. Copies, saves and mapped files share its memory, and it is
// copied only when it is about to change while it is shared.
//
// A change has two parts, so that a failure leaves a model as it was: `reserve` may throw, and the
// writes that follow cannot.
#pragma once

#include "core/error.hpp"
#include "core/tensor.hpp"

namespace stw::models {

// What an Array does with no regard to its type.
class Bytes {
 public:
  Bytes() = default;
  // It shares a tensor that nobody can write, such as a mapped one, and copies any other.
  explicit Bytes(const Tensor& tensor);

  char* data() const { return data_; }
  int64_t size() const { return size_; }

  bool has_room(int64_t bytes) const;
  void reserve(int64_t bytes);
  void resize(int64_t bytes) noexcept;
  Tensor view(stw_dtype dtype, const Shape& shape) const;
  Tensor snapshot(stw_dtype dtype, const Shape& shape) const;

 private:
  Tensor memory_;
  char* data_ = nullptr;
  int64_t size_ = 0;
};

// A tensor over memory that it does not own, for an operator to read now.
Tensor read_only_view(const void* values, stw_dtype dtype, const Shape& shape);
// A read-only tensor that keeps `owned` alive. An Array or a Table takes it with no copy.
Tensor frozen(const Tensor& owned);

// For a place or a number in a mapped file that turns out to be wrong when it is used.
[[noreturn, gnu::cold]] void fail_damaged();

template <class T>
constexpr stw_dtype kDtypeOf = std::is_same_v<T, float>      ? STW_F32
                               : std::is_same_v<T, double>   ? STW_F64
                               : std::is_same_v<T, int64_t>  ? STW_I64
                               : std::is_same_v<T, int32_t>  ? STW_I32
                               : std::is_same_v<T, uint32_t> ? STW_U32
                                                             : STW_U8;

template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(const Tensor& tensor) : bytes_(tensor) {}
  // Of zeros, and ready to be written.
  explicit Array(int64_t count) {
    reserve(count);
    resize(count);
  }

  int64_t size() const { return bytes_.size() / kSize; }
  const T* data() const { return reinterpret_cast<const T*>(bytes_.data()); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  const T& operator[](int64_t place) const { return data()[place]; }

  // A part whose bounds come from a file, which is too large to check when it is opened.
  std::span<const T> checked_part(int64_t first, int64_t last) const {
    if (first < 0 || first > last || last > size()) fail_damaged();
    return {data() + first, static_cast<size_t>(last - first)};
  }

  // Whether `reserve` would do nothing.
  bool has_room(int64_t more = 0) const { return bytes_.has_room(bytes_.size() + more * kSize); }
  // Makes the memory its own, with room for `more` elements. Call it before the three below.
  void reserve(int64_t more = 0) { bytes_.reserve(bytes_.size() + more * kSize); }
  T* writable() { return reinterpret_cast<T*>(bytes_.data()); }
  // New elements are zeros.
  void resize(int64_t count) noexcept { bytes_.resize(count * kSize); }
  void append(std::span<const T> values) noexcept {
    resize(size() + std::ssize(values));
    std::ranges::copy(values, writable() + size() - values.size());
  }
  void push_back(T value) noexcept { append({&value, 1}); }

  // For an operator to read now. It must not outlive the next change.
  Tensor view() const { return bytes_.view(kDtypeOf<T>, {size()}); }
  // A read-only tensor that keeps the present values.
  Tensor snapshot() const { return bytes_.snapshot(kDtypeOf<T>, {size()}); }

 private:
  static constexpr int64_t kSize = sizeof(T);

  Bytes bytes_;
};

}  // namespace stw::models
