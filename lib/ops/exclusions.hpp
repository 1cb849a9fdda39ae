// The lists of positions that `top_k` and `search` pass over.
#pragma once

#include "ops/pooling.hpp"

namespace stw::ops {

// Cuts `excluded` into one list for each of `rows`, or one for all.
inline Segments exclusion_lists(Context& context, const Tensor& excluded, const Tensor& offsets,
                                int64_t rows) {
  if (offsets) {
    require_ndim(excluded, 1, "excluded");
    require_shape(offsets, {rows}, "excluded_offsets");
  } else if (excluded.ndim() != 1) {
    require_ndim(excluded, 2, "excluded");
    require_shape(excluded, {rows, excluded.shape()[1]}, "excluded");
  }
  return {contiguous(context, offsets),
          {.count = offsets || excluded.ndim() == 2 ? rows : 1,
           .members = excluded.size(),
           .base = context.index_base,
           .name = "excluded_offsets"}};
}

}  // namespace stw::ops
