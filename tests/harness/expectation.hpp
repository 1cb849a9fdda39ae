// What one result must be, and how near.
#pragma once

#include <stdexcept>

#include "harness/case.hpp"

namespace strewn::tests {

struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// With neither part, even the sign of a zero must match.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

Tolerance tolerance_for(stw_dtype dtype, const Rounding& rounding);

struct Expectation {
  // Throws a Mismatch that names the first element at fault.
  void check(const Array& actual) const;

  std::string name;
  Array array;
  Tolerance tolerance;
};

}  // namespace strewn::tests
