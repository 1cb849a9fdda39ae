// How a thread reads its columns of a row. Threads are mapped to (row, piece of the row), so narrow
// and wide rows both fill a warp. A "format" separates `fetch`, which loads, from `widen`, which
// converts, so that the loads of several rows can overlap.
#pragma once

#include "cuda/kernels/packs.hpp"

namespace stw::cuda {

// `stw_rows`, with strides in bytes.
struct Table {
  Table() = default;
  explicit Table(const stw_rows& rows, int64_t column_stride = 1)
      : data(static_cast<char*>(rows.data)),
        dtype(rows.dtype),
        outer_bytes(rows.outer_stride * size_of(dtype)),
        row_bytes(rows.row_stride * size_of(dtype)),
        column_bytes(column_stride * size_of(dtype)) {}

  static Table contiguous(const void* data, stw_dtype dtype, int64_t width) {
    return Table({const_cast<void*>(data), dtype, 0, width});
  }

  // The same table as quantised rows. Zero bits leaves it plain.
  Table quantized(int64_t code_bits, int64_t width) const {
    Table table = *this;
    table.bits = code_bits;
    table.code_bytes = quantized_code_bytes(code_bits, width);
    return table;
  }

  __device__ char* row(int64_t outer, int64_t number) const {
    return data + outer * outer_bytes + number * row_bytes;
  }
  __device__ char* at(int64_t outer, int64_t number, int64_t column) const {
    return row(outer, number) + column * column_bytes;
  }

  int64_t alignment() const { return widest_access({address_of(data), outer_bytes, row_bytes}); }

  // Whether a thread can take this many adjacent columns at once.
  bool allows(int64_t columns) const {
    return column_bytes == size_of(dtype) &&
           alignment() >= std::min(columns * column_bytes, kWidestAccess);
  }

  char* data = nullptr;
  stw_dtype dtype = STW_F32;
  int64_t outer_bytes = 0, row_bytes = 0, column_bytes = 0;
  int64_t bits = 0, code_bytes = 0;
};

template <class T, int kCount>
struct Adjacent {
  using Real = Compute<T>;
  using Fetched = Pack<T, kCount>;
  static constexpr int kColumns = kCount;

  __device__ static Fetched fetch(const Table& /*table*/, const char* row, int64_t column) {
    return read<Fetched>(row + column * int64_t{sizeof(T)});
  }
  __device__ static Pack<Real, kCount> widen(const Table& /*table*/, const Fetched& fetched) {
    return cast_each<Real>(fetched);
  }
};

// Four columns of quantised rows that start at multiples of four bytes.
struct FourCodes {
  using Real = float;
  struct Fetched {
    uint32_t codes;
    Pack<uint32_t, 2> trailer;
  };
  static constexpr int kColumns = 4;

  __device__ static Fetched fetch(const Table& table, const char* row, int64_t column) {
    const char* trailer = row + table.code_bytes;
    if (table.bits == 4) return {read<uint16_t>(row + column / 2), {{read<uint32_t>(trailer)}}};
    return {read<uint32_t>(row + column), {{read<uint32_t>(trailer), read<uint32_t>(trailer + 4)}}};
  }

  __device__ static Pack<float, 4> widen(const Table& table, const Fetched& fetched) {
    const auto bits = static_cast<int>(table.bits);
    const auto trailer = bits == 8
                             ? reinterpreted<Pack<float, 2>>(fetched.trailer)
                             : cast_each<float>(reinterpreted<Pack<Half, 2>>(fetched.trailer[0]));
    Pack<float, 4> values;
    unrolled<4>([&](int i) {
      const uint32_t code = fetched.codes >> (i * bits) & ((1U << bits) - 1);
      values[i] = std::fma(static_cast<float>(code), trailer[0], trailer[1]);
    });
    return values;
  }
};

// One column of a quantised row at any address.
__device__ __noinline__ inline float decode(const Table& table, const char* row, int64_t column) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(row);
  FourCodes::Fetched fetched = {};
  fetched.codes = table.bits == 8 ? bytes[column] : bytes[column / 2] >> (column % 2 * 4);
  uint64_t trailer = 0;
  for (int64_t i = 0; i < table.bits; ++i)
    trailer |= uint64_t{bytes[table.code_bytes + i]} << (8 * i);
  fetched.trailer[0] = static_cast<uint32_t>(trailer);
  fetched.trailer[1] = static_cast<uint32_t>(trailer >> 32);
  return FourCodes::widen(table, fetched)[0];
}

// One column of any table.
template <class R>
struct OneColumn {
  using Real = R;
  using Fetched = Pack<Real, 1>;
  static constexpr int kColumns = 1;

  __device__ static Fetched fetch(const Table& table, const char* row, int64_t column) {
    if constexpr (std::is_same_v<Real, float>) {
      if (table.bits != 0) return {decode(table, row, column)};
    }
    return load<Real>(row + column * table.column_bytes, table.dtype);
  }
  __device__ static Fetched widen(const Table& /*table*/, const Fetched& fetched) {
    return fetched;
  }
};

template <class Format>
using Values = Pack<typename Format::Real, Format::kColumns>;

template <class Format>
__device__ Values<Format> read_columns(const Table& table, const char* row, int64_t column) {
  return Format::widen(table, Format::fetch(table, row, column));
}

// The most adjacent columns, up to 8, that a thread can access at once in every table. Null tables
// are ignored.
inline int64_t widest_columns(int64_t width, std::initializer_list<Table> tables) {
  int64_t columns = std::min<int64_t>(widest_access({width}), 8);
  for (const Table& table : tables) {
    if (!table.data) continue;
    if (table.bits != 0) {
      if (widest_access({table.alignment(), table.code_bytes}) < 4) return 1;
    } else {
      while (columns > 1 && !table.allows(columns)) columns /= 2;
    }
  }
  return columns;
}

// Each of these calls `visit` with the widest of its formats that has at most `columns`. Each
// format instantiates the kernels again, so less common operations choose among fewer.
template <class Visit>
void with_common_format(const Table& table, int64_t columns, const Visit& visit) {
  if (table.dtype == STW_F32 && columns >= 4) return visit(Adjacent<float, 4>());
  table.dtype == STW_F64 ? visit(OneColumn<double>()) : visit(OneColumn<float>());
}

template <class Visit>
void with_floating_format(const Table& table, int64_t columns, const Visit& visit) {
  if (table.dtype == STW_F32 && columns == 2) return visit(Adjacent<float, 2>());
  if (table.dtype == STW_F16 && columns == 8) return visit(Adjacent<Half, 8>());
  if (table.dtype == STW_BF16 && columns == 8) return visit(Adjacent<Bfloat, 8>());
  with_common_format(table, columns, visit);
}

inline bool holds_integers(const Table& table) {
  return table.bits == 0 && !is_floating(table.dtype);
}

// The outer position and first column that a thread handles in each row of [outer, rows, width].
struct Lane {
  int64_t number, outer, column;
};

template <class Format>
class Lanes {
 public:
  struct Item {
    int64_t row;
    Lane lane;
  };

  Lanes(int64_t outer, int64_t width)
      : all_(outer * width / Format::kColumns), pieces_(width / Format::kColumns) {}

  STW_PORTABLE int64_t count() const { return all_.value(); }

  __device__ Lane operator[](int64_t number) const {
    const auto [outer, piece] = pieces_.split(number);
    return {number, outer, piece * Format::kColumns};
  }

  __device__ Item split(int64_t item) const {
    const auto [row, number] = all_.split(item);
    return {row, (*this)[number]};
  }

 private:
  Divisor all_, pieces_;
};

}  // namespace stw::cuda
