// Moves values between the tests' arrays and the library's tensors.
#pragma once

#include <strewn/strewn.hpp>

#include "support/array.hpp"

namespace strewn::tests {

using Tensors = std::vector<Tensor>;

// A packed tensor on the context's device. Positions gain the context's index base.
Tensor upload(const Context& context, const Array& array);

// The packed elements, and their values, as they are.
Bytes read_bytes(const Context& context, const Tensor& source);
Array download(const Context& context, const Tensor& source);

}  // namespace strewn::tests
