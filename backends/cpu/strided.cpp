#include "cpu/strided.hpp"

#include "cpu/simd/rows.hpp"

namespace stw::cpu {

const void* Strided::read(int64_t first, int64_t count, stw_dtype dtype, void* buffer) const {
  if (is_contiguous()) {
    if (dtype == dtype_) return advance(data_, dtype_, first);
    convert(advance(data_, dtype_, first), dtype_, buffer, dtype, count);
    return buffer;
  }
  Piece unconverted;
  void* to = dtype == dtype_ ? buffer : unconverted.bytes;
  for_each_block(first, count, [&](const Block& block) {
    simd::copy_block({advance(data_, dtype_, block.offset), block.row_stride, block.column_stride,
                      advance(to, dtype_, block.done), block.columns, block.rows, block.columns,
                      size_of(dtype_), block.planes, block.plane_stride,
                      block.rows * block.columns});
  });
  if (dtype != dtype_) convert(to, dtype_, buffer, dtype, count);
  return buffer;
}

void Strided::write(int64_t first, int64_t count, const void* values) const {
  const int64_t size = size_of(dtype_);
  for_each_block(first, count, [&](const Block& block) {
    const int64_t rows = block.rows, columns = block.columns;
    const char* from = advance(values, dtype_, block.done);
    char* to = advance(data_, dtype_, block.offset);
    if (block.column_stride == 1) {
      return simd::copy_block({from, columns, 1, to, block.row_stride, rows, columns, size,
                               block.planes, rows * columns, block.plane_stride});
    }
    // Each element then counts as a row, and each row as a plane.
    for (int64_t plane = 0; plane < block.planes; ++plane) {
      simd::copy_block({from + plane * rows * columns * size, 1, 1,
                        to + plane * block.plane_stride * size, block.column_stride, columns, 1,
                        size, rows, columns, block.row_stride});
    }
  });
}

}  // namespace stw::cpu
