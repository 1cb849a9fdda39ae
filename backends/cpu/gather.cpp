#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/prefetch.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

// Says whether all the rows were valid.
bool copy_rows(const stw_gather_args& args, const char* table, const int64_t* rows, int64_t count,
               char* out) {
  const int64_t element = size_of(args.data.dtype);
  const int64_t row_bytes = args.width * element;
  if (args.column_stride == 1) {
    const int64_t out_bytes = args.outer * args.indices.count * row_bytes;
    return simd::gather_rows({
        .from = {table, args.data.row_stride * element},
        .rows = rows,
        .count = count,
        .row_bytes = row_bytes,
        .out = out,
        .streaming = out_bytes >= simd::kStreamingBytes,
        .limit = static_cast<uint64_t>(args.indices.limit),
        .out_is_far = out_bytes > simd::kSecondLevelBytes,
    });
  }
  with_size(element, [&]<class T>(T) {
    for (int64_t column = 0; column < args.width; ++column) {
      const T* from = reinterpret_cast<const T*>(table) + column * args.column_stride;
      T* to = reinterpret_cast<T*>(out) + column;
      for (int64_t i = 0; i < count; ++i) to[i * args.width] = from[rows[i] * args.data.row_stride];
    }
  });
  return true;
}

[[gnu::noinline]] void gather_block(const stw_gather_args& args, const char* table, int64_t first,
                                    int64_t count, char* out) {
  int64_t buffer[kIndexBlock];
  const Resolved resolved = resolve(args.indices, first, count, buffer);
  const int64_t* rows = resolved.rows;
  if (!resolved.any_dropped) {
    copy_rows(args, table, rows, count, out);
    return;
  }
  // Dropped indices fetch row 0, and are then written over.
  int64_t kept[kIndexBlock];
  std::transform(rows, rows + count, kept, [](int64_t row) { return std::max<int64_t>(row, 0); });
  if (args.indices.limit > 0) copy_rows(args, table, kept, count, out);
  with_type(args.data.dtype, [&]<class T>(T) {
    const T fill = cast<T>(args.fill_value);
    if (args.width == 1) {  // without a branch for each
      for (int64_t i = 0; i < count; ++i) {
        const T choices[] = {reinterpret_cast<T*>(out)[i], fill};
        reinterpret_cast<T*>(out)[i] = choices[rows[i] < 0];
      }
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      if (rows[i] < 0) std::fill_n(reinterpret_cast<T*>(out) + i * args.width, args.width, fill);
    }
  });
}

// The most that is gathered twice when an index turns out to need its rule.
constexpr int64_t kLongestAttempt = 16 * kIndexBlock;

void gather_piece(const stw_gather_args& args, int64_t outer, int64_t first, int64_t count) {
  const stw_dtype dtype = args.data.dtype;
  const char* table = advance(args.data.data, dtype, outer * args.data.outer_stride);
  const auto out_at = [&](int64_t position) {
    return advance(args.out, dtype, (outer * args.indices.count + position) * args.width);
  };
  const int64_t* rows = args.column_stride == 1 ? unchecked_rows(args.indices) : nullptr;
  if (rows && copy_rows(args, table, rows + first, count, out_at(first))) return;
  for_each_piece(first, first + count, kIndexBlock, [&](int64_t start, int64_t length) {
    gather_block(args, table, start, length, out_at(start));
  });
}

void gather_own_lists(const stw_gather_args& args, int64_t work) {
  const stw_dtype dtype = args.data.dtype;
  for_each_list(args.indices, args.outer, workers_for(work),
                [&](int64_t outer, const stw_indices& list, int64_t) {
                  stw_gather_args one = args;
                  one.indices = list;
                  one.outer = 1;
                  one.data.data = advance(args.data.data, dtype, outer * args.data.outer_stride);
                  one.out = advance(args.out, dtype, outer * list.count * args.width);
                  gather_piece(one, 0, 0, list.count);
                });
}

}  // namespace

void run(const stw_gather_args& args) {
  const int64_t count = args.indices.count;
  const bool empty = args.outer * args.width * count == 0;
  if (args.check_first || empty) check(args.indices, count);
  if (empty) return;
  const int64_t row_work = 2 * args.width * size_of(args.data.dtype) + simd::kRowWork;
  if (args.own_lists) return gather_own_lists(args, count * row_work);
  const int64_t workers = workers_for(args.outer * count * row_work);
  if (workers == 1 && args.outer == 1 && count <= kLongestAttempt)
    return gather_piece(args, 0, 0, count);
  parallel_ranges(args.outer * count, workers, [&](int64_t first, int64_t last, int64_t) {
    for_each_row_piece(first, last, count, kLongestAttempt,
                       [&](int64_t outer, int64_t position, int64_t length) {
                         gather_piece(args, outer, position, length);
                       });
  });
}

}  // namespace stw::cpu
