#include "cpu/search/tiles.hpp"

#include <bit>
#include <cstring>

#include "cpu/indices.hpp"
#include "cpu/simd/prefetch.hpp"

namespace stw::cpu {
namespace {

using simd::kOverread;
using simd::kTileRows;

int64_t search_row_bytes(const stw_search_args& args) {
  return args.bits != 0 ? quantized_row_bytes(args.bits, args.width)
                        : args.width * size_of(args.table.dtype);
}

bool has_adjacent_columns(const stw_search_args& args) {
  return args.column_stride == 1 || search_row_bytes(args) == 0;
}

}  // namespace

TableEnd::TableEnd(const stw_search_args& args) : copy_(search_row_bytes(args) + 2 * kOverread) {
  if (args.rows == 0 || !has_adjacent_columns(args)) return;
  const simd::Table table = simd::table_of(args.table);
  const int64_t before = std::min(std::abs(table.stride) * (args.rows - 1), kOverread);
  const int64_t bytes = before + search_row_bytes(args);
  const char* first = table.row(table.stride < 0 ? 0 : args.rows - 1) - before;
  first_ = reinterpret_cast<uintptr_t>(first);
  std::fill_n(std::copy_n(first, bytes, copy_.data()), kOverread, 0);
}

void TableEnd::redirect(const char** rows) const {
  for (int64_t i = 0; i < kTileRows; ++i) {
    const auto address = reinterpret_cast<uintptr_t>(rows[i]);
    if (address >= first_) rows[i] = copy_.data() + (address - first_);
  }
}

SearchTile::SearchTile(const stw_search_args& args, const TableEnd& end)
    : args_(args),
      end_(end),
      table_(simd::table_of(args.table)),
      row_bytes_(search_row_bytes(args)),
      copies_(row_bytes_ + kOverread,
              has_adjacent_columns(args) ? 0 : std::min(kTileRows, args.candidate_count)) {
  // Enough to cover the latency of memory, and whole groups of the rows that are scored at once.
  constexpr int64_t kBytesAhead = 4096;
  if (!args.candidates.data && has_adjacent_columns(args)) {
    bytes_ahead_ = round_up(divide_up(kBytesAhead, row_bytes_ + 1), 4) * table_.stride;
  }
}

void SearchTile::load(int64_t first, int64_t count, int64_t more) {
  first_ = first;
  count_ = count;
  if (args_.candidates.data) {
    list_candidates(first, count, more);
  } else {
    for (int64_t i = 0; i < count; ++i) rows_[i] = table_.row(first + i);
  }
  if (!has_adjacent_columns(args_)) {
    for (int64_t i = 0; i < count; ++i) rows_[i] = copies_.data(i);
    uncopied_ = all();
  }
  std::fill(rows_ + count, rows_ + kTileRows, rows_[count - 1]);
  if (has_adjacent_columns(args_) &&
      (listed_ || end_.is_near(rows_[0]) || end_.is_near(rows_[count - 1]))) {
    end_.redirect(rows_);
  }
  if (args_.bias.data) load_bias();
}

// Also asks for the start of the next tile's rows.
void SearchTile::list_candidates(int64_t first, int64_t count, int64_t more) {
  const int64_t known = count + std::min(more, kTileRows);
  listed_ = resolve(args_.candidates, first, known, numbers_).rows;
  for (int64_t i = 0; i < count; ++i) rows_[i] = table_.row(listed_[i]);
  for (int64_t i = count; i < known; ++i) {
    for (int64_t byte = 0; byte < std::min(row_bytes_, 4 * simd::kLine); byte += simd::kLine) {
      __builtin_prefetch(table_.row(listed_[i]) + byte);
    }
  }
}

void SearchTile::load_bias() {
  const stw_rows& bias = args_.bias;
  const stw_dtype dtype = args_.table.dtype == STW_F64 ? STW_F64 : STW_F32;
  if (!listed_ && bias.row_stride == 1) {
    return convert(advance(bias.data, bias.dtype, first_), bias.dtype, bias_, dtype, count_);
  }
  with_floating_type(bias.dtype, [&]<class T>(T) {
    for (int64_t i = 0; i < count_; ++i) {
      const auto value = widen(static_cast<const T*>(bias.data)[row_number(i) * bias.row_stride]);
      std::memcpy(bias_ + i * int64_t{sizeof value}, &value, sizeof value);
    }
  });
}

void SearchTile::copy_rows(simd::RowSet wanted) {
  uncopied_ &= ~wanted;
  const int64_t size = size_of(args_.table.dtype);
  for (; wanted != 0; wanted &= wanted - 1) {
    const int64_t index = std::countr_zero(wanted);
    const simd::Table columns = {table_.row(row_number(index)), args_.column_stride * size};
    char* to = copies_.data(index);
    const auto copy = [&](auto bytes) {
      for (int64_t i = 0; i < row_bytes_ / bytes; ++i)
        std::memcpy(to + i * bytes, columns.row(i), bytes);
    };
    size == 4 ? copy(std::integral_constant<int64_t, 4>()) : copy(size);
  }
}

void SearchTile::describe(simd::Screening& job) {
  const bool is_column_major =
      uncopied_ == ~simd::RowSet{0} && !listed_ && args_.bits == 0 && args_.table.row_stride == 1;
  job.rows = is_column_major ? nullptr : rows(all());
  job.columns = {table_.row(first_), args_.column_stride * size_of(args_.table.dtype)};
  job.bias = static_cast<const float*>(bias());
  if (job.bias && args_.table.dtype == STW_F64) {
    convert(bias_, STW_F64, single_bias_, STW_F32, kTileRows);
    job.bias = single_bias_;
  }
  const bool is_dense = bytes_ahead_ > 0 && table_.stride <= 2 * row_bytes_;
  job.ahead = bytes_ahead_;
  job.next = table_.row(first_ + kTileRows);
  job.next_bytes = is_dense ? kTileRows * table_.stride : 0;
}

}  // namespace stw::cpu
