// Tensors, and the way values get into and out of them; see tensor.h.
//
//   auto table = strewn::tensor(context, {3, 2}, std::vector<float>{1, 2, 3, 4, 5, 6});
//   std::vector<double> values = strewn::read<double>(context, table);
#pragma once

#include <cstdint>
#include <iterator>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

#include "../autograd.h"
#include "../tensor.h"
#include "context.hpp"
#include "error.hpp"
#include "handle.hpp"

namespace strewn {

using Shape = std::vector<int64_t>;
using Axes = std::vector<int64_t>;
using Strides = std::vector<int64_t>;

// The element type of a C++ type, or 0 if there is none.
template <class T>
inline constexpr stw_dtype dtype_of = 0;
template <>
inline constexpr stw_dtype dtype_of<float> = STW_F32;
template <>
inline constexpr stw_dtype dtype_of<double> = STW_F64;
template <>
inline constexpr stw_dtype dtype_of<int8_t> = STW_I8;
template <>
inline constexpr stw_dtype dtype_of<uint8_t> = STW_U8;
template <>
inline constexpr stw_dtype dtype_of<int32_t> = STW_I32;
template <>
inline constexpr stw_dtype dtype_of<uint32_t> = STW_U32;
template <>
inline constexpr stw_dtype dtype_of<int64_t> = STW_I64;

template <class T>
concept Element = dtype_of<T>
!= 0;

template <class Range>
concept Elements =
    std::ranges::contiguous_range<Range> && Element<std::ranges::range_value_t<Range>>;

// Null by default, which stands for a missing argument.
class Tensor {
 public:
  // Takes over a reference, such as the output of a C call.
  static Tensor adopt(stw_tensor* owned) noexcept {
    Tensor tensor;
    *tensor.handle_.output() = owned;
    return tensor;
  }

  Tensor() = default;
  stw_tensor* get() const noexcept { return handle_.get(); }
  explicit operator bool() const noexcept { return get() != nullptr; }

  stw_dtype dtype() const { return stw_tensor_dtype(get()); }
  int64_t ndim() const { return stw_tensor_ndim(get()); }
  Shape shape() const { return per_axis(stw_tensor_shape(get())); }
  int64_t extent(int64_t axis) const { return stw_tensor_extent(get(), axis); }
  Shape peek_shape() const { return per_axis(stw_tensor_peek_shape(get())); }
  Strides strides() const { return per_axis(stw_tensor_strides(get())); }
  int64_t size() const { return stw_tensor_size(get()); }
  const void* data() const { return stw_tensor_data(get()); }
  std::string device() const { return *this ? stw_tensor_device(get()) : ""; }
  bool requires_grad() const { return stw_tensor_requires_grad(get()) != 0; }
  bool is_read_only() const { return stw_tensor_is_read_only(get()) != 0; }
  int64_t quantized_bits() const { return stw_tensor_quantized_bits(get()); }
  int64_t quantized_width() const { return stw_tensor_quantized_width(get()); }

 private:
  std::vector<int64_t> per_axis(const int64_t* values) const { return {values, values + ndim()}; }

  detail::Handle<stw_tensor, stw_tensor_retain, stw_tensor_release> handle_;
};

namespace detail {

// A list of tensors as C takes it: null if it is empty.
class Handles {
 public:
  explicit Handles(const std::vector<Tensor>& tensors) {
    handles_.reserve(tensors.size());
    for (const Tensor& tensor : tensors) handles_.push_back(tensor.get());
  }
  stw_tensor* const* get() const { return handles_.empty() ? nullptr : handles_.data(); }

 private:
  std::vector<stw_tensor*> handles_;
};

// C cannot see how long an array is, so the wrappers check it.
void check_count(const char* function, const char* argument, const auto& range, int64_t expected) {
  const int64_t count = std::ranges::ssize(range);
  if (count == expected) return;
  throw Error(
      STW_ERROR_SHAPE, function, argument,
      argument + (" has " + std::to_string(count)) + " entries, not " + std::to_string(expected));
}

}  // namespace detail

// A copy of the packed array `values`, which has as many elements as `shape`.
inline Tensor tensor(const Context& context, stw_dtype dtype, const Shape& shape,
                     const void* values) {
  stw_tensor* out = nullptr;
  context.check(
      stw_tensor_create(context.get(), dtype, shape.data(), std::ssize(shape), values, &out));
  return Tensor::adopt(out);
}

// A tensor over the caller's memory, which must outlive it. No strides mean a packed array.
inline Tensor borrow(const Context& context, stw_dtype dtype, const Shape& shape,
                     const Strides& strides, const void* values, bool read_only = false) {
  if (!strides.empty()) detail::check_count("tensor_borrow", "strides", strides, std::ssize(shape));
  const stw_borrow_options options{sizeof options, read_only};
  stw_tensor* out = nullptr;
  context.check(stw_tensor_borrow(context.get(), dtype, shape.data(), std::ssize(shape),
                                  strides.empty() ? nullptr : strides.data(), values, &options,
                                  &out));
  return Tensor::adopt(out);
}

// A tensor over `values`, which must outlive it. It is read-only if they are const.
template <Elements Range>
requires std::ranges::borrowed_range<Range> Tensor borrow(const Context& context,
                                                          const Shape& shape, Range&& values) {
  constexpr bool kReadOnly =
      std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<Range>>>;
  Tensor view = borrow(context, dtype_of<std::ranges::range_value_t<Range>>, shape, {},
                       std::ranges::data(values), kReadOnly);
  detail::check_count("tensor_borrow", "values", values, view.size());
  return view;
}

// A copy of `values`.
template <Elements Range>
Tensor tensor(const Context& context, const Shape& shape, const Range& values) {
  uint64_t size = 1;  // If this wraps, the library refuses the shape before it reads a value.
  for (const int64_t extent : shape) size *= static_cast<uint64_t>(extent);
  if (static_cast<int64_t>(size) >= 0) {
    detail::check_count("tensor_create", "values", values, static_cast<int64_t>(size));
  }
  return tensor(context, dtype_of<std::ranges::range_value_t<Range>>, shape,
                std::ranges::data(values));
}

// The elements in row-major order, converted as by `cast`.
template <Element T>
std::vector<T> read(const Context& context, const Tensor& tensor) {
  std::vector<T> values(static_cast<size_t>(tensor.size()));
  context.check(
      stw_tensor_read(context.get(), tensor.get(), dtype_of<T>, values.data(), tensor.size()));
  return values;
}

// The value of a tensor with one element.
template <Element T>
T item(const Context& context, const Tensor& tensor) {
  T value{};
  context.check(stw_tensor_read(context.get(), tensor.get(), dtype_of<T>, &value, 1));
  return value;
}

}  // namespace strewn
