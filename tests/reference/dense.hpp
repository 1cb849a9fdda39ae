// Dense arithmetic.
#pragma once

#include "reference/indexing.hpp"

namespace strewn::tests::reference {

using Arithmetic = double (*)(double, double);

Array combine(const Array& a, const Array& b, Arithmetic arithmetic);
Array relu(const Array& data);
// A sum or a mean over `axes`, or over all if there are none.
Array reduce_axes(const Array& data, const Shape& axes, bool keep_axes, stw_reduce reduce);
Array matmul(const Array& a, const Array& b);
Array linear(const Array& data, const Array& weight, const Array& bias);
Array softmax(const Array& data, int64_t axis);
Array cross_entropy(const Array& logits, const Array& labels, stw_reduce reduce);
Array transpose(const Array& data, const Shape& axes);
Array concat(const Arrays& parts, int64_t axis);

}  // namespace strewn::tests::reference
