#include "io/widening.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "io/contents.hpp"
#include "io/source.hpp"

namespace stw::io {
namespace {

template <class Element>
std::span<const Element> elements_of(const Tensor& tensor) {
  return {tensor.data<Element>(), static_cast<size_t>(tensor.bytes()) / sizeof(Element)};
}

// Returns whether every value was converted exactly.
template <class From, class To>
bool convert(const Tensor& from, const Tensor& to) {
  bool exact = true;
  To* next = to.data<To>();
  for (const From value : elements_of<From>(from)) {
    *next = static_cast<To>(value);
    exact &= std::cmp_equal(*next++, value);
  }
  return exact;
}

}  // namespace

Tensor widen(const Tensor& bits, Widened type) {
  if (type == Widened::kU64) {
    if (std::ranges::any_of(elements_of<int64_t>(bits), [](int64_t value) { return value < 0; }))
      refuse("it holds a u64 of 2^63 or more, which no type of Strewn's can; view it as i64");
    return bits;
  }
  Tensor values = Tensor::allocate(nullptr, STW_I32, bits.shape());
  (type == Widened::kI16 ? convert<int16_t, int32_t> : convert<uint16_t, int32_t>)(bits, values);
  return values;
}

Tensor narrow(const Tensor& values, Widened type) {
  if (values.dtype() != wide_dtype(type)) return {};
  Contents contents;
  contents.append("", values);
  const Tensor bits = Tensor::allocate(nullptr, bits_dtype(type), values.shape());
  auto* const conversion = type == Widened::kI16   ? convert<int32_t, int16_t>
                           : type == Widened::kU16 ? convert<int32_t, uint16_t>
                                                   : convert<int64_t, uint64_t>;
  return conversion(contents.as_tensor(), bits) ? bits : Tensor();
}

}  // namespace stw::io
