// Converts and fills runs of adjacent elements.
#pragma once

#include "contract/numbers.hpp"

namespace stw::cpu {

void convert(const void* from, stw_dtype from_dtype, void* to, stw_dtype to_dtype, int64_t count);
void fill_elements(void* to, stw_dtype dtype, int64_t count, double value);

}  // namespace stw::cpu
