// The hash grid, and compositing along rays.
#pragma once

#include <strewn/strewn.hpp>

#include "support/array.hpp"

namespace strewn::tests::reference {

struct GridLevel {
  double scale, resolution;
  int64_t first, entries;
};
std::vector<GridLevel> grid_levels(int64_t dimensions, const HashGridOptions& options);
Array hash_grid(const Array& table, const Array& coordinates, const HashGridOptions& options);

// The values, the opacities and the weights.
Arrays composite_rays(const Array& densities, const Array& lengths, const Array& values,
                      const Array& offsets);

}  // namespace strewn::tests::reference
