// The header of an npy file, which is a Python dict as text.
#pragma once

#include <string>

#include "io/widening.hpp"

namespace stw::io {

struct NpyHeader {
  stw_dtype dtype = 0;  // of the bits, if the type is widened
  Widened widened = Widened::kNo;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
};

// An Error gives the cause alone.
NpyHeader parse_npy_header(std::string_view text);
// For little-endian values in C order, of any type but bf16.
std::string format_npy_header(stw_dtype dtype, Widened widened, const Shape& shape);

}  // namespace stw::io
