// The levels of a hash grid, as tiny-cuda-nn lays them out.
#pragma once

#include "ops/operators.hpp"

namespace stw::ops {

struct GridLayout {
  // Checks its arguments.
  GridLayout(int64_t dimensions, int64_t features, const HashGridOptions& options);

  int64_t dimensions, features;
  stw_interpolation interpolation;
  stw_outside outside;
  Vector<stw_grid_level> levels;
  int64_t entries = 0;
};

}  // namespace stw::ops
