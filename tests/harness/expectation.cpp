#include "harness/expectation.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

namespace strewn::tests {
namespace {

bool matches(stw_dtype dtype, double actual, double expected, const Tolerance& tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (tolerance.absolute == 0 && tolerance.relative == 0) {
    const double rounded = round_to(dtype, expected);
    return actual == rounded && std::signbit(actual) == std::signbit(rounded);
  }
  const double allowed = tolerance.absolute + tolerance.relative * std::abs(expected);
  return (std::isfinite(expected) && std::abs(actual - expected) <= allowed) ||
         actual == round_to(dtype, expected);
}

}  // namespace

Tolerance tolerance_for(stw_dtype dtype, const Rounding& rounding) {
  if (!is_float(dtype) || rounding.terms == 0) return {};
  // The errors of a sum's steps, each relative to a partial sum near sqrt(terms), add like noise.
  const double step = 4 * epsilon(is_half(dtype) ? stw_dtype{STW_F32} : dtype);
  const double subnormal = dtype == STW_F16 ? 0x1p-24 : 0;
  return {step * rounding.terms * rounding.size + subnormal,
          step * (4 + std::sqrt(rounding.terms)) + epsilon(dtype) / 2};
}

void Expectation::check(const Array& actual) const {
  if (actual.dtype != array.dtype || actual.shape != array.shape) {
    throw Mismatch(name + " is " + describe(actual) + ", not " + describe(array));
  }
  for (int64_t i = 0; i < array.size(); ++i) {
    if (matches(array.dtype, actual[i], array[i], tolerance)) continue;
    std::ostringstream text;
    text << std::setprecision(17) << name << ": element " << i << " is " << actual[i] << ", not "
         << array[i] << "\nactual   " << describe(actual) << "\nexpected " << describe(array);
    throw Mismatch(text.str());
  }
}

}  // namespace strewn::tests
