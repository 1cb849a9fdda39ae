// Running sums, in f64 or i64.

#include "cpu/simd/scan.hpp"

#include <cstring>

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/strided.hpp"

namespace stw::cpu {
namespace {

// As `simd::scan` from a total of 0, for one column of any type. It does `repeats` such columns,
// which lie `distance` apart.
template <class T>
void scan_elements(const simd::RunningSums job, int64_t repeats, int64_t distance) {
  using Total = std::conditional_t<std::is_integral_v<Compute<T>>, int64_t, double>;
  using Out = std::conditional_t<std::is_integral_v<Total>, int64_t, T>;
  const T* values = static_cast<const T*>(job.values);
  Out* out = static_cast<Out*>(job.out);
  Total total = 0, offset = 0;
  if (out) std::memcpy(&offset, job.offsets, sizeof offset);
  for (int64_t start = 0; repeats > 0; --repeats, start += distance) {
    total = 0;
    for (int64_t at = start, left = job.rows; left > 0; --left, at += job.step) {
      total = plus<Total>(total, widen(values[at]));
      if (out) out[at] = cast<Out>(plus(offset, total));
    }
  }
  std::memcpy(job.totals, &total, sizeof total);
}

// A long axis is cut into blocks by its shape alone. A result is the sum of the blocks before its
// own, plus the running sum within that. So threads can share an axis, and give the same bits.
class Scan {
 public:
  explicit Scan(const stw_scan_args& args)
      : args_(args),
        total_type_(is_floating(args.dtype) ? STW_F64 : STW_I64),
        length_(args.length - (args.exclusive ? 1 : 0)),
        block_length_(std::max(kElementsPerBlock / args.inner, kMinRowsPerBlock)),
        blocks_(std::max<int64_t>(divide_up(length_, block_length_), 1)) {}

  void run() const {
    // Threads that shared a row's cache lines would take them from each other.
    constexpr int64_t kMinColumns = 256;
    const int64_t columns = args_.outer * args_.inner;
    const int64_t workers = workers_for(columns * args_.length * 8);
    const int64_t unit = std::min(args_.inner, kMinColumns);
    const int64_t units = divide_up(columns, unit);
    // Sharing an axis takes two passes, and by elements the first is no quicker than the second.
    const int64_t cost_of_sharing = goes_by_elements() ? 2 : 1;
    if (cost_of_sharing * units < std::min(workers, blocks_))
      return share_blocks(std::min(workers, blocks_));
    parallel_ranges(units, workers, [&](int64_t first, int64_t last, int64_t) {
      if (goes_by_elements() && blocks_ == 1) {
        int64_t before = 0, total = 0;
        return scan_block({first * args_.length, first, 1, last - first}, 0, &before, &total);
      }
      for_each_strip(first * unit, std::min(last * unit, columns), [&](const Strip& strip) {
        Totals before;
        std::fill_n(before, strip.width, 0);
        scan_blocks(strip, 0, blocks_, before);
      });
    });
  }

 private:
  static constexpr int64_t kElementsPerBlock = 1 << 14;
  static constexpr int64_t kMinRowsPerBlock = 128;

  // Room for f64 or i64. The zeros of both have the same bits.
  using Totals = int64_t[kPiece];

  // Some adjacent columns. `column` counts those of all outer places.
  struct Strip {
    int64_t first_element, column, width;
    int64_t repeats = 1;  // in the outer places that follow, if it goes by elements
  };

  bool goes_by_elements() const {
    constexpr int64_t kMinForVectors = 48;
    return args_.inner == 1 && (args_.dtype != STW_F32 || length_ < kMinForVectors);
  }

  template <class Visit>
  void for_each_strip(int64_t first, int64_t last, const Visit& visit) const {
    for_each_row_piece(
        first, last, args_.inner, kPiece, [&](int64_t outer, int64_t column, int64_t width) {
          visit({outer * args_.length * args_.inner + column, outer * args_.inner + column, width});
        });
  }

  void add(const int64_t* from, int64_t* to, int64_t count) const {
    simd::scan({.dtype = total_type_, .values = from, .rows = 1, .width = count, .totals = to});
  }

  // Writes the results of blocks [first, last). `before` has the totals of the earlier ones.
  void scan_blocks(const Strip& strip, int64_t first, int64_t last, int64_t* before) const {
    Totals totals;
    for (int64_t block = first; block < last; ++block) {
      if (block > first) add(totals, before, strip.width);
      scan_block(strip, block, before, totals);
    }
  }

  // Each worker takes a stretch of blocks, once all have summed those before the last stretch.
  void share_blocks(int64_t workers) const {
    const int64_t columns = args_.outer * args_.inner;
    const auto start_of = [&](int64_t stretch) { return stretch * blocks_ / workers; };
    const int64_t summed = start_of(workers - 1);
    const Scratch<int64_t> before(columns, summed + 1);
    parallel_ranges(summed, workers, [&](int64_t block, int64_t last, int64_t) {
      for (; block < last; ++block) {
        for_each_strip(0, columns, [&](const Strip& strip) {
          scan_block(strip, block, nullptr, before.data(block + 1) + strip.column);
        });
      }
    });
    std::fill_n(before.data(), columns, 0);
    for (int64_t block = 1; block <= summed; ++block)
      add(before.data(block - 1), before.data(block), columns);
    parallel(workers, workers, [&](int64_t stretch, int64_t) {
      const int64_t first = start_of(stretch);
      for_each_strip(0, columns, [&](const Strip& strip) {
        scan_blocks(strip, first, start_of(stretch + 1), before.data(first) + strip.column);
      });
    });
  }

  // Gives the block's own `totals`. With those of the blocks `before` it, it writes the results
  // too.
  [[gnu::noinline]] void scan_block(const Strip& strip, int64_t block, const int64_t* before,
                                    int64_t* totals) const {
    const stw_dtype dtype = args_.dtype, out_type = sum_type(dtype);
    const int64_t width = strip.width, direction = args_.reverse ? -1 : 1;
    const int64_t step = direction * args_.inner;
    const int64_t origin =
        strip.first_element + (args_.reverse ? (args_.length - 1) * args_.inner : 0);
    // An exclusive sum is a row of zeros, and then the inclusive sum of all rows but the last.
    const int64_t lag = args_.exclusive ? step : 0;
    for (int64_t i = 0; args_.exclusive && before && block == 0 && i < strip.repeats; ++i) {
      std::memset(advance(args_.out, out_type, origin + i * args_.length), 0,
                  static_cast<size_t>(width * size_of(out_type)));
    }
    const int64_t start = block * block_length_, end = std::min(start + block_length_, length_);
    const int64_t first_row = origin + start * step;
    const simd::RunningSums job = {
        .dtype = dtype,
        .values = advance(args_.data, dtype, first_row),
        .rows = end - start,
        .width = width,
        .step = step,
        .totals = totals,
        .offsets = before,
        .out = before ? advance(args_.out, out_type, first_row + lag) : nullptr};
    if (goes_by_elements())
      return with_type(dtype,
                       [&]<class T>(T) { scan_elements<T>(job, strip.repeats, args_.length); });
    std::fill_n(totals, width, 0);
    if (dtype == compute_type(dtype)) return simd::scan(job);
    const int64_t rows_at_once = width == args_.inner ? kPiece / width : 1;
    for_each_piece(start, end, rows_at_once, [&](int64_t row, int64_t rows) {
      Totals staged;
      const int64_t lowest = origin + (args_.reverse ? row + rows - 1 : row) * step;
      int64_t* first = staged + (args_.reverse ? (rows - 1) * width : 0);
      convert(advance(args_.data, dtype, lowest), dtype, staged, total_type_, rows * width);
      simd::scan({total_type_, first, rows, width, direction * width, totals, before,
                  before ? first : nullptr});
      if (before)
        convert(staged, total_type_, advance(args_.out, out_type, lowest + lag), out_type,
                rows * width);
    });
  }

  const stw_scan_args& args_;
  stw_dtype total_type_;
  int64_t length_;  // of the rows that are added
  int64_t block_length_, blocks_;
};

}  // namespace

void run(const stw_scan_args& args) {
  if (args.outer * args.length * args.inner > 0) Scan(args).run();
}

void run(const stw_segment_scan_args& args) {
  const stw_segments& segments = args.segments;
  const Scratch<int64_t> bounds(segments.count + 1);
  resolve(segments, bounds.data());
  const auto scan = [&]<class T>(const T* data, T* out, int64_t first, int64_t last) {
    const int64_t step = args.reverse ? -1 : 1;
    double total = 0;
    for (int64_t i = args.reverse ? last - 1 : first; first < last; ++first, i += step) {
      out[i] = static_cast<T>(std::exchange(total, total + data[i]));
    }
  };
  const int64_t workers = workers_for(segments.members * 24);
  parallel_ranges(segments.count, workers, [&](int64_t segment, int64_t end, int64_t) {
    for (; segment < end; ++segment) {
      if (args.dtype == STW_F32) {
        scan(static_cast<const float*>(args.data), static_cast<float*>(args.out), bounds[segment],
             bounds[segment + 1]);
      } else {
        scan(static_cast<const double*>(args.data), static_cast<double*>(args.out), bounds[segment],
             bounds[segment + 1]);
      }
    }
  });
}

}  // namespace stw::cpu
