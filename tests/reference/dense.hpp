// Dense arithmetic.
#pragma once

#include <functional>

#include "reference/indexing.hpp"

namespace strewn::tests::reference {

using Arithmetic = double (*)(double, double);
// A function of a value, and of that value before any nudge.
using Piecewise = std::function<double(double, double)>;

Array combine(const Array& a, const Array& b, Arithmetic arithmetic);
Array each(const Array& data, const Piecewise& formula);
Array extreme(const Array& a, const Array& b, stw_reduce reduce);
Array where(const Array& condition, const Array& a, const Array& b);
Array extreme_positions(const Array& data, int64_t axis, bool keep_axis, stw_reduce reduce);
// Over `axes`, or over all if there are none.
Array reduce_axes(const Array& data, const Shape& axes, bool keep_axes, stw_reduce reduce);
Array matmul(const Array& a, const Array& b);
Array linear(const Array& data, const Array& weight, const Array& bias, stw_activation activation);
Array pairwise_dots(const Array& data, bool include_self);
// `mask` and `bias` may be missing.
Array attention(const Array& query, const Array& key, const Array& value, const Array& mask,
                const Array& bias, double scale, bool causal);
Array transpose(const Array& data, const Shape& axes);
Array concat(const Arrays& parts, int64_t axis);

}  // namespace strewn::tests::reference
