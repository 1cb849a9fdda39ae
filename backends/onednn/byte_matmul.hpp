// Products of bytes: oneDNN makes the sums, and the zero points and scales are applied to them.
#pragma once

#include "contract/backend.h"

namespace stw::onednn {

// Whether oneDNN has this product, and its sums are exact.
bool can_multiply_bytes(const stw_packed_matmul_args& args);

int64_t count_byte_tiles(const stw_packed_matmul_args& args);
// Returns false if oneDNN refuses.
bool multiply_byte_tile(const stw_packed_matmul_args& args, int64_t index);

}  // namespace stw::onednn
