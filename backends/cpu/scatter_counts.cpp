// Scatters that count how often each row is named: histograms, means, and extremes that leave out
// the initial values.

#include <limits>

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/scatter.hpp"
#include "cpu/simd/prefetch.hpp"
#include "cpu/simd/reductions.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

// `counts[-1]` takes the dropped indices.
void count_rows(const stw_indices& indices, int64_t start, int64_t last, uint32_t* counts) {
  constexpr int64_t kAtOnce = 8;
  const int64_t size = size_of(indices.dtype);
  for_each_piece(start, last, kIndexBlock, [&](int64_t first, int64_t count) {
    int64_t buffer[kIndexBlock];
    const int64_t* rows = resolve(indices, first, count, buffer).rows;
    const simd::Table next_block = {advance(indices.data, indices.dtype, first + count), size};
    int64_t i = 0;
    for (; i + kAtOnce <= count; i += kAtOnce) {
      __builtin_prefetch(next_block.row(i));
      // Each count of a run would wait for the one before.
      if (rows[i] == rows[i + kAtOnce - 1] &&
          std::count(rows + i, rows + i + kAtOnce, rows[i]) == kAtOnce) {
        counts[rows[i]] += kAtOnce;
        continue;
      }
      _Pragma("GCC unroll 8") for (int64_t j = 0; j < kAtOnce; ++j) counts[rows[i + j]] += 1;
    }
    for (; i < count; ++i) ++counts[rows[i]];
  });
}

// Whole numbers add up alike in any order, so each thread counts a chunk of the indices by itself.
class Histogram {
 public:
  explicit Histogram(const stw_indices& indices)
      : rows_(indices.limit),
        chunks_(std::clamp<int64_t>(indices.count / (indices.limit + 1), 1,
                                    workers_for(8 * indices.count))),
        counts_(indices.limit + 1, chunks_) {
    parallel(chunks_, chunks_, [&](int64_t chunk, int64_t) {
      std::fill_n(counts_.data(chunk), indices.limit + 1, 0);
      count_rows(indices, chunk * indices.count / chunks_, (chunk + 1) * indices.count / chunks_,
                 counts_.data(chunk) + 1);
    });
  }

  // Adds up the chunks, which may be done once. Calls `task(first, last, counts)` on ranges of rows
  // whose counts are then complete. The task does `work` for each row.
  template <class Task>
  void merge(int64_t work, const Task& task) const {
    uint32_t* totals = counts_.data() + 1;
    const int64_t workers = workers_for(rows_ * (work + 4 * chunks_));
    parallel_ranges(rows_, workers, [&](int64_t first, int64_t last, int64_t) {
      for (int64_t chunk = 1; chunk < chunks_; ++chunk) {
        const uint32_t* counts = counts_.data(chunk) + 1;
        for (int64_t row = first; row < last; ++row) totals[row] += counts[row];
      }
      task(first, last, totals);
    });
  }

 private:
  int64_t rows_, chunks_;
  Scratch<uint32_t> counts_;
};

// Adds one i64, over and over.
void add_counts(const stw_scatter_args& args) {
  const Histogram histogram(args.indices);
  histogram.merge(8, [&](int64_t first, int64_t last, const uint32_t* counts) {
    const int64_t addend = *static_cast<const int64_t*>(args.source.data);
    auto* out = static_cast<int64_t*>(args.out.data);
    start_rows(args, 0, first, last);
    for (int64_t row = first; row < last; ++row)
      out[row] = plus(out[row], times<int64_t>(counts[row], addend));
  });
}

// Gives their initial values to those of rows [start, last) that have a count of 0.
void restore_unnamed(const stw_scatter_args& args, int64_t outer, const uint32_t* counts,
                     int64_t start, int64_t last) {
  for_each_piece(start, last, kIndexBlock, [&](int64_t first, int64_t count) {
    int64_t rows[kIndexBlock];
    int64_t found = 0;
    for (int64_t row = first; row < first + count; ++row) {
      rows[found] = row;
      found += counts[row] == 0 ? 1 : 0;
    }
    simd::place_rows({simd::table_of(args.out, outer), rows, simd::table_of(args.initial, outer),
                      rows, found, args.width * size_of(args.out.dtype)});
  });
}

void average(const stw_scatter_args& args) {
  const Histogram histogram(args.indices);
  stw_scatter_args sum = args;
  sum.reduce = STW_REDUCE_SUM;
  sum.include_self = 1;
  if (!args.include_self) sum.start = STW_START_FROM_ZERO;
  scatter_directly(sum);
  const int64_t work = args.outer * args.width * 2 * size_of(args.out.dtype);
  histogram.merge(work, [&](int64_t first, int64_t last, const uint32_t* counts) {
    for (int64_t outer = 0; outer < args.outer; ++outer) {
      const simd::Table out = simd::table_of(args.out, outer);
      simd::divide_rows({args.out.dtype,
                         {out.row(first), out.stride},
                         last - first,
                         args.width,
                         counts + first,
                         args.include_self != 0});
      if (!args.include_self && args.start == STW_START_FROM_COPY)
        restore_unnamed(args, outer, counts, first, last);
    }
  });
}

// The named rows start from a value that every member matches or beats, so no member need be first.
template <class T>
void pick_among_members(const stw_scatter_args& args) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  const T weakest = args.reduce == STW_REDUCE_MAX ? -kInfinity : kInfinity;
  const Histogram histogram(args.indices);
  const int64_t work = args.outer * args.width * int64_t{sizeof(T)};
  histogram.merge(work, [&](int64_t first, int64_t last, const uint32_t* counts) {
    for (int64_t outer = 0; outer < args.outer; ++outer) {
      const simd::Table out = simd::table_of(args.out, outer);
      start_rows(args, outer, first, last);
      for (int64_t row = first; row < last; ++row) {
        if (counts[row] > 0) std::fill_n(reinterpret_cast<T*>(out.row(row)), args.width, weakest);
      }
    }
  });
  stw_scatter_args members = args;
  members.include_self = 1;
  members.start = STW_START_IN_PLACE;
  scatter_directly(members);
}

}  // namespace

bool try_scatter_counts(const stw_scatter_args& args) {
  const stw_dtype dtype = args.out.dtype;
  // With many more rows than indices, most of the work would be on rows that nothing names.
  const int64_t count = args.indices.count, rows = args.indices.limit;
  if (count >= UINT32_MAX || count <= (args.reduce == STW_REDUCE_MEAN ? rows / 2 : 2 * rows))
    return false;
  if (args.reduce == STW_REDUCE_MEAN) {
    const bool keeps_initial = args.include_self || args.start != STW_START_IN_PLACE;
    if (!keeps_initial || (dtype != STW_F32 && dtype != STW_F64)) return false;
    return average(args), true;
  }
  if (args.reduce >= STW_REDUCE_MIN && !args.include_self && !args.winners) {
    // Beyond the cache it is better to sort, and to write each row once.
    if (rows * args.width * size_of(dtype) > simd::kLastLevelBytes) return false;
    if (dtype == STW_F32) return pick_among_members<float>(args), true;
    if (dtype == STW_F64) return pick_among_members<double>(args), true;
  }
  if (args.reduce != STW_REDUCE_SUM || !args.include_self || dtype != STW_I64 ||
      args.outer * args.width != 1 || args.source.row_stride != 0 || args.out.row_stride != 1) {
    return false;
  }
  return add_counts(args), true;
}

}  // namespace stw::cpu
