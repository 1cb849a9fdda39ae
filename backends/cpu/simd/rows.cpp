// Loops that copy, add and multiply whole rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/rows.cpp"
#include <hwy/foreach_target.h>

#include <span>

#include "cpu/simd/pool.hpp"
#include "cpu/simd/rows.hpp"
#include "cpu/simd/vectors-inl.hpp"

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Calls `visit(i)` for each i until it returns false, and `fetch(i)` some way ahead of it.
template <class Fetch, class Visit>
HWY_INLINE bool pipeline(int64_t count, int64_t ahead, const Fetch& fetch, const Visit& visit) {
  int64_t i = 0;

  if (count > ahead) {
    for (int64_t first = 0; first < ahead; ++first) fetch(first);
    for (; i < count - ahead; ++i) {
      fetch(i + ahead);
      if (HWY_UNLIKELY(!visit(i))) return false;
    }
  }
  for (; i < count; ++i) {
    if (HWY_UNLIKELY(!visit(i))) return false;
  }
  return true;
}

template <int64_t kBytes>
HWY_INLINE void copy_bytes(char* to, const char* from) {
  if constexpr (kBytes < 16 || kLanes<uint8_t> < 16) {
    std::memcpy(to, from, kBytes);
  } else {
    const hn::CappedTag<uint8_t, kBytes> d;
    STW_UNROLL
    for (int64_t i = 0; i < kBytes; i += lanes_of(d)) {
      hn::StoreU(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + i)), d,
                 reinterpret_cast<uint8_t*>(to + i));
    }
  }
}

// Calls `visit(size, copy)` with a function that copies one row, fitted to rows of that size.
template <class Visit>
HWY_INLINE void with_row_copy(int64_t bytes, const Visit& visit) {
  if (bytes > 2 * kLine) {
    return visit(bytes, [bytes](char* to, const char* from) STW_INLINE {
      for (int64_t i = 0; i < bytes - kLine; i += kLine) copy_bytes<kLine>(to + i, from + i);
      copy_bytes<kLine>(to + bytes - kLine, from + bytes - kLine);
    });
  }
  with_half_size<kLine>(bytes, [&]<int64_t kHalf>(Constant<kHalf>) STW_INLINE {
    if (bytes == 2 * kHalf) {
      visit(Constant<2 * kHalf>(),
            [](char* to, const char* from) STW_INLINE { copy_bytes<2 * kHalf>(to, from); });
    } else {
      visit(bytes, [last = bytes - kHalf](char* to, const char* from) STW_INLINE {
        copy_bytes<kHalf>(to, from);
        copy_bytes<kHalf>(to + last, from + last);
      });
    }
  });
}

// Rows are prefetched only so far, since the hardware takes over within a long one.
constexpr int64_t kLongestPrefetch = 1024;

// Single elements of a table that fits in the nearer caches are not worth a prefetch each.
constexpr int64_t kLargestNearTable = 256 << 10;

template <int64_t kBytes>
bool gather_near(const RowGather job) {
  const auto* from = static_cast<const char*>(job.from.data);
  char* out = static_cast<char*>(job.out);
  _Pragma("GCC unroll 8") for (int64_t i = 0; i < job.count; ++i) {
    const int64_t row = job.rows[i];
    if (HWY_UNLIKELY(static_cast<uint64_t>(row) >= job.limit)) return false;
    std::memcpy(out + i * kBytes, from + row * kBytes, kBytes);
  }
  return true;
}

bool gather_rows(const RowGather& job) {
  const Table from = job.from;
  if (from.stride == job.row_bytes && (from.stride == 4 || from.stride == 8) &&
      job.limit <= static_cast<uint64_t>(kLargestNearTable / from.stride)) {
    const int64_t bytes = static_cast<int64_t>(job.limit) * from.stride;
    // With as many rows as the table has cache lines, most of the lines will be read.
    if (bytes <= job.count * kLine) prefetch(from.row(0), bytes);
    return from.stride == 4 ? gather_near<4>(job) : gather_near<8>(job);
  }
  const int64_t* rows = job.rows;
  char* out = static_cast<char*>(job.out);
  bool whole = false;
  const auto gather = [&, count = job.count, limit = job.limit](auto bytes,
                                                                const auto& copy) STW_INLINE {
    const int64_t fetched = std::min<int64_t>(bytes, kLongestPrefetch);
    whole = pipeline(
        count, job.is_cached ? count : rows_ahead(bytes),
        [&](int64_t i) STW_INLINE {
          prefetch(from.row(rows[i]), fetched);
          if (bytes <= kLine) __builtin_prefetch(Table{rows, sizeof *rows}.row(i + kStreamAhead));
        },
        [&](int64_t i) STW_INLINE {
          const int64_t row = rows[i];
          if (static_cast<uint64_t>(row) >= limit) return false;
          copy(out + i * bytes, from.row(row));
          return true;
        });
  };
  const int64_t bytes = job.row_bytes;
  if (!job.streaming || (bytes | reinterpret_cast<intptr_t>(out)) % kLine != 0) {
    with_row_copy(bytes, gather);
    return whole;
  }
  const auto stream = [](auto size) STW_INLINE {
    return [size](char* to, const char* row) STW_INLINE {
      const hn::ScalableTag<uint32_t> d;
      for (int64_t i = 0; i < size; i += 4 * lanes_of(d)) {
        hn::Stream(hn::LoadU(d, reinterpret_cast<const uint32_t*>(row + i)), d,
                   reinterpret_cast<uint32_t*>(to + i));
      }
    };
  };
  if constexpr (kLanes<uint32_t> == 1) {
    with_row_copy(bytes, gather);
  } else if (bytes == kLine) {
    gather(Constant<kLine>(), stream(Constant<kLine>()));
  } else {
    gather(bytes, stream(bytes));
  }
  hwy::FlushStream();
  return whole;
}

// Each row is one element, over and over.
template <class T>
void repeat_elements(const BlockCopy job) {
  const hn::ScalableTag<T> d;
  const T* from = static_cast<const T*>(job.from);
  T* to = static_cast<T*>(job.to);
  for (int64_t row = 0; row < job.rows;
       ++row, from += job.from_row_stride, to += job.to_row_stride) {
    T element;
    std::memcpy(&element, from, sizeof element);
    const auto value = hn::Set(d, element);
    int64_t i = 0;
    for (; i + kLanes<T> <= job.columns; i += kLanes<T>) store(value, d, to + i);
    if (i < job.columns) store_first(value, d, to + i, job.columns - i);
  }
}

// Transposes squares of 4 by 4 words, and returns how many rows and columns that covered.
std::pair<int64_t, int64_t> transpose_words([[maybe_unused]] const BlockCopy job) {
#if HWY_TARGET == HWY_SCALAR
  return {0, 0};
#else
  const hn::CappedTag<float, 4> d;
  const int64_t rows = job.rows / 4 * 4, columns = job.columns / 4 * 4;
  const int64_t down = job.from_column_stride, across = job.to_row_stride;
  // A band of rows at a time, which reads and writes whole cache lines.
  constexpr int64_t kBand = 16;
  for (int64_t first = 0; first < rows; first += kBand) {
    for (int64_t column = 0; column < columns; column += 4) {
      const float* from = static_cast<const float*>(job.from) + column * down + first;
      float* to = static_cast<float*>(job.to) + first * across + column;
      for (int64_t left = std::min(kBand, rows - first); left > 0;
           left -= 4, from += 4, to += 4 * across) {
        const auto a = load(d, from), b = load(d, from + down), c = load(d, from + 2 * down),
                   e = load(d, from + 3 * down);
        const auto ab = hn::InterleaveLower(d, a, b), ce = hn::InterleaveLower(d, c, e);
        const auto upper_ab = hn::InterleaveUpper(d, a, b), upper_ce = hn::InterleaveUpper(d, c, e);
        store(hn::ConcatLowerLower(d, ce, ab), d, to);
        store(hn::ConcatUpperUpper(d, ce, ab), d, to + across);
        store(hn::ConcatLowerLower(d, upper_ce, upper_ab), d, to + 2 * across);
        store(hn::ConcatUpperUpper(d, upper_ce, upper_ab), d, to + 3 * across);
      }
    }
  }
  return {rows, columns};
#endif
}

void copy_plane(const BlockCopy& job) {
  if (job.from_column_stride == 0 && job.size == 4) return repeat_elements<float>(job);
  if (job.from_column_stride == 0 && job.size == 8) return repeat_elements<double>(job);
  const auto done = job.from_row_stride == 1 && job.size == 4 ? transpose_words(job)
                                                              : std::pair<int64_t, int64_t>();
  with_size(job.size, [&]<class T>(T) {
    for (int64_t row = done.second == job.columns ? done.first : 0; row < job.rows; ++row) {
      const T* from = static_cast<const T*>(job.from) + row * job.from_row_stride;
      T* to = static_cast<T*>(job.to) + row * job.to_row_stride;
      for (int64_t i = row < done.first ? done.second : 0; i < job.columns; ++i)
        to[i] = from[i * job.from_column_stride];
    }
  });
}

void copy_block(const BlockCopy& block) {
  BlockCopy job = block;
  const Table from_planes = {job.from, job.from_plane_stride * job.size},
              to_planes = {job.to, job.to_plane_stride * job.size};
  if (job.from_column_stride != 1) {
    for (int64_t plane = 0; plane < job.planes; ++plane) {
      job.from = from_planes.row(plane);
      job.to = to_planes.row(plane);
      copy_plane(job);
    }
    return;
  }
  with_row_copy(job.columns * job.size, [&, job](auto /*bytes*/, const auto& copy) STW_INLINE {
    for (int64_t plane = 0; plane < job.planes; ++plane) {
      const Table from = {from_planes.row(plane), job.from_row_stride * job.size};
      const Table to = {to_planes.row(plane), job.to_row_stride * job.size};
      for (int64_t row = 0; row < job.rows; ++row) copy(to.row(row), from.row(row));
    }
  });
}

void zero_bytes(void* out, int64_t bytes, bool streaming) {
  char* at = static_cast<char*>(out);
  char* end = at + bytes;
  if (streaming && bytes > 2 * kLine) {
    const hn::ScalableTag<uint32_t> d;
    std::memset(at, 0, kLine);
    for (at += -reinterpret_cast<uintptr_t>(at) % kLine; at + kLine <= end; at += 4 * lanes_of(d)) {
      hn::Stream(hn::Zero(d), d, reinterpret_cast<uint32_t*>(at));
    }
    hwy::FlushStream();
  }
  std::memset(at, 0, static_cast<size_t>(end - at));
}

template <class Move>
HWY_INLINE void for_each_move(const RowMoves moves, int64_t bytes, const Move& move) {
  const int64_t fetched = std::min(bytes, kLongestPrefetch);
  pipeline(
      moves.count, moves.is_cached ? moves.count : rows_ahead(2 * bytes),
      [&](int64_t i) STW_INLINE {
        prefetch(moves.to.row(moves.to_rows[i]), fetched);
        if (bytes >= kLine) prefetch(moves.from.row(moves.from_rows[i]), fetched);
      },
      [&](int64_t i) STW_INLINE {
        move(moves.to.row(moves.to_rows[i]), moves.from.row(moves.from_rows[i]), i);
        return true;
      });
}

void place_rows(const RowMoves& moves) {
  with_row_copy(moves.row_bytes, [&](auto bytes, const auto& copy) STW_INLINE {
    for_each_move(moves, bytes,
                  [&](char* to, const char* from, int64_t) STW_INLINE { copy(to, from); });
  });
}

// `formula(d, total, value, i)` gives the new total for move i.
template <class T, class Width, class Formula>
HWY_INLINE void combine_each(const RowMoves& moves, Width width, const Formula& formula) {
  for_each_move(moves, width * sizeof(T), [&](char* to, const char* from, int64_t i) STW_INLINE {
    T* total = reinterpret_cast<T*>(to);
    const T* row = reinterpret_cast<const T*>(from);
    for_each_vector<T>(width, [&](auto d, int64_t at) STW_INLINE {
      store(formula(d, load(d, total + at), load(d, row + at), i), d, total + at);
    });
  });
}

template <class T>
void combine_rows_as(const RowMoves& moves, stw_reduce reduce, const T* scales) {
  const int64_t width = moves.row_bytes / int64_t{sizeof(T)};
  constexpr int64_t kLineWidth = kLine / sizeof(T);
  const auto add_scaled = [&](auto fitted) STW_INLINE {
    combine_each<T>(moves, fitted, [=](auto d, auto total, auto value, int64_t i) STW_INLINE {
      return hn::MulAdd(hn::Set(d, scales[i]), value, total);
    });
  };
  if (scales) return width == kLineWidth ? add_scaled(Constant<kLineWidth>()) : add_scaled(width);
  if (reduce == STW_REDUCE_PROD) {
    return combine_each<T>(moves, width, [](auto, auto total, auto value, int64_t) STW_INLINE {
      return hn::Mul(total, value);
    });
  }
  if (reduce != STW_REDUCE_SUM) {
    const T sign = reduce == STW_REDUCE_MIN ? -1 : 1;
    return combine_each<T>(moves, width, [=](auto d, auto total, auto value, int64_t) STW_INLINE {
      const auto flip = hn::Set(d, sign);
      return hn::Mul(flip, greater_of(hn::Mul(flip, total), hn::Mul(flip, value)));
    });
  }
  const auto add = [&](auto fitted) STW_INLINE {
    combine_each<T>(moves, fitted, [](auto, auto total, auto value, int64_t) STW_INLINE {
      return hn::Add(total, value);
    });
  };
  switch (width) {
    case 1:
      return add(Constant<1>());
    case 2:
      return add(Constant<2>());
    case 4:
      return add(Constant<4>());
    case 8:
      return add(Constant<8>());
    default:
      return add(width);
  }
}

// Moves that all go to one row would each wait for the store before. Pooling keeps the sum in
// registers, and gives the same bits.
void combine_rows(const RowMoves& moves, stw_dtype dtype, stw_reduce reduce, const void* scales) {
  const int64_t* rows = moves.to_rows;
  const int64_t bounds[] = {0, moves.count};
  if (reduce != STW_REDUCE_PROD && moves.count > 8 && rows[0] == rows[moves.count - 1] &&
      std::memcmp(rows, rows + 1, static_cast<size_t>(moves.count - 1) * sizeof *rows) == 0) {
    simd::pool_runs({.from = moves.from,
                     .dtype = dtype,
                     .width = moves.row_bytes / size_of(dtype),
                     .rows = moves.from_rows,
                     .weights = scales,
                     .member_count = moves.count,
                     .bounds = bounds,
                     .count = 1,
                     .reduce = reduce,
                     .from_out = true,
                     .out = moves.to.row(rows[0]),
                     .out_stride = 0});
    return;
  }
  if (dtype == STW_F32) return combine_rows_as(moves, reduce, static_cast<const float*>(scales));
  combine_rows_as(moves, reduce, static_cast<const double*>(scales));
}

void scale_rows(const float* values, const float* factors, int64_t rows, int64_t width,
                float* out) {
  for (int64_t row = 0; row < rows; ++row, values += width, out += width) {
    for_each_vector<float>(width, [&, factor = factors[row]](auto d, int64_t i) STW_INLINE {
      store(hn::Mul(load(d, values + i), hn::Set(d, factor)), d, out + i);
    });
  }
}

template <class T>
void add_repeats_as(const RepeatSums job) {
  const auto add = [&](auto width) STW_INLINE {
    const auto add_member = [&](const Repeat& repeat, const char* total, char* sum) STW_INLINE {
      const char* value = kAllMemory.row(job.member_addresses[repeat.member]);
      for_each_vector<T>(width, [&](auto d, int64_t i) STW_INLINE {
        store(hn::Add(load(d, reinterpret_cast<const T*>(total) + i),
                      load(d, reinterpret_cast<const T*>(value) + i)),
              d, reinterpret_cast<T*>(sum) + i);
      });
    };
    char* const sums = static_cast<char*>(job.sums);
    const uint64_t row_bytes = width * sizeof(T);
    if (!job.addresses) {
      for (const Repeat repeat : std::span(job.repeats, job.count))
        add_member(repeat, sums + repeat.row * row_bytes, sums + repeat.row * row_bytes);
      return;
    }
    const auto first = static_cast<uint64_t>(reinterpret_cast<intptr_t>(sums));
    uint64_t used = 0;
    for (const Repeat repeat : std::span(job.repeats, job.count)) {
      // A row's first repeat takes the next free sum. Without a branch, which would often miss.
      const int64_t address = job.addresses[repeat.row];
      const uint64_t offset = static_cast<uint64_t>(address) - first,
                     place = std::min(offset, used);
      used += row_bytes & -static_cast<uint64_t>(offset >= used);
      job.addresses[repeat.row] = static_cast<int64_t>(first + place);
      add_member(repeat, kAllMemory.row(address), sums + place);
    }
  };
  job.width == 1 ? add(Constant<1>()) : add(job.width);
}

void add_repeats(const RepeatSums& job) {
  job.dtype == STW_F32 ? add_repeats_as<float>(job) : add_repeats_as<double>(job);
}

template <class T>
void dot_rows_as(const RowDots job) {
  const int64_t bytes = std::min(job.width * int64_t{sizeof(T)}, kLongestPrefetch);
  pipeline(
      job.count, rows_ahead(bytes),
      [&](int64_t i) STW_INLINE { prefetch(job.a.row(job.a_rows[i]), bytes); },
      [&](int64_t i) STW_INLINE {
        static_cast<T*>(job.out)[i] =
            (job.a_rows[i] | job.b_rows[i]) < 0
                ? 0
                : dot(reinterpret_cast<const T*>(job.a.row(job.a_rows[i])),
                      reinterpret_cast<const T*>(job.b.row(job.b_rows[i])), job.width);
        return true;
      });
}

void dot_rows(const RowDots& job) {
  job.dtype == STW_F32 ? dot_rows_as<float>(job) : dot_rows_as<double>(job);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

bool gather_rows(const RowGather& job) { return STW_DISPATCH(gather_rows)(job); }
void copy_block(const BlockCopy& job) { STW_DISPATCH(copy_block)(job); }
void add_repeats(const RepeatSums& job) { STW_DISPATCH(add_repeats)(job); }
void scale_rows(const float* values, const float* factors, int64_t rows, int64_t width,
                float* out) {
  STW_DISPATCH(scale_rows)(values, factors, rows, width, out);
}
void place_rows(const RowMoves& moves) { STW_DISPATCH(place_rows)(moves); }
void dot_rows(const RowDots& job) { STW_DISPATCH(dot_rows)(job); }

void zero_bytes(void* out, int64_t bytes, bool streaming) {
  STW_DISPATCH(zero_bytes)(out, bytes, streaming);
}

void combine_rows(const RowMoves& moves, stw_dtype dtype, stw_reduce reduce, const void* scales) {
  STW_DISPATCH(combine_rows)(moves, dtype, reduce, scales);
}

}  // namespace stw::cpu::simd
#endif
