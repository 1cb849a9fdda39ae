// The header of an npy file, which is a Python dict as text.
#pragma once

#include <string>

#include "io/widening.hpp"

namespace stw::io {

struct NpyHeader {
  stw_dtype dtype = 0;  // if the type is widened, a type of the same size
  Widened widened = Widened::kNo;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
};

// An Error's message is only the cause. The caller adds the file's name.
NpyHeader parse_npy_header(std::string_view text);
// For little-endian values in C order, of any type but bf16.
std::string format_npy_header(stw_dtype dtype, Widened widened, const Shape& shape);

}  // namespace stw::io
