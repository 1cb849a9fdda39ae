// Checks for aliasing between tensors, and within one.
#pragma once

#include "core/tensor.hpp"

namespace stw {

// The bytes [begin, end) within which a tensor's elements lie. With no elements, both are 0.
struct Addresses {
  uintptr_t begin = 0;
  uintptr_t end = 0;
};
Addresses addresses_of(const Tensor& given);

// Whether the address ranges meet. Interleaved views count as overlapping. Null overlaps nothing.
bool overlaps(const Tensor& a, const Tensor& b);

// Whether two elements may share an address, as in a broadcast.
bool overlaps_itself(const Tensor& tensor);

// Refuses read-only storage, and a layout in which two elements may share an address.
void require_writable(const Tensor& tensor, const char* argument);

}  // namespace stw
