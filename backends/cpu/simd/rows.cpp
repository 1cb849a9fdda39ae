// Loops that copy whole rows.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/pipeline-inl.hpp"

#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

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

// Calls `copy(to, from)` on each row.
template <class Bytes, class Copy>
HWY_INLINE bool gather_each(const RowGather& job, int64_t ahead, Bytes bytes, const Copy& copy) {
  const RowPrefetcher fetch(job.from, std::min<int64_t>(bytes, kLongestPrefetch));
  return job.count == pipeline(
                          job.count, ahead,
                          [&, rows = job.rows](int64_t i) STW_INLINE {
                            fetch(rows[i]);
                            if (bytes <= kLine) __builtin_prefetch(rows + i + kStreamAhead);
                          },
                          [&, job](int64_t i) STW_INLINE {
                            const int64_t row = job.rows[i];
                            if (static_cast<uint64_t>(row) >= job.limit) return false;
                            copy(static_cast<char*>(job.out) + i * bytes, job.from.row(row));
                            return true;
                          });
}

// Rows of several lines, to a large result. Only a row's first and last stores straddle two.
bool gather_wide(const RowGather& job, int64_t ahead) {
  return gather_each(job, ahead, job.row_bytes,
                     [last = job.row_bytes - kLine](char* to, const char* from) STW_INLINE {
                       const auto copy_line = [&](int64_t i) STW_INLINE {
                         __builtin_prefetch(to + i + kInOrderAhead);
                         copy_bytes<kLine>(to + i, from + i);
                       };
                       copy_line(0);
                       int64_t i = kLine - (reinterpret_cast<intptr_t>(to) & (kLine - 1));
                       for (; i < last; i += kLine) copy_line(i);
                       copy_line(last);
                     });
}

bool gather_streaming(const RowGather& job, int64_t ahead) {
  const auto stream = [&](auto bytes) STW_INLINE {
    return gather_each(job, ahead, bytes, [bytes](char* to, const char* from) STW_INLINE {
      const hn::ScalableTag<uint32_t> d;
      for (int64_t i = 0; i < bytes; i += 4 * lanes_of(d)) {
        hn::Stream(hn::LoadU(d, reinterpret_cast<const uint32_t*>(from + i)), d,
                   reinterpret_cast<uint32_t*>(to + i));
      }
    });
  };
  const bool whole = job.row_bytes == kLine ? stream(Constant<kLine>()) : stream(job.row_bytes);
  hwy::FlushStream();
  return whole;
}

bool gather_rows(const RowGather& job) {
  const Table from = job.from;
  int64_t table_bytes = 0;
  if (__builtin_mul_overflow(job.limit, std::abs(from.stride), &table_bytes))
    table_bytes = INT64_MAX;
  if (from.stride == job.row_bytes && (from.stride == 4 || from.stride == 8) &&
      table_bytes <= kLargestNearTable) {
    // With as many rows as the table has cache lines, most of the lines will be read.
    if (table_bytes <= job.count * kLine) prefetch(from.row(0), table_bytes);
    return from.stride == 4 ? gather_near<4>(job) : gather_near<8>(job);
  }
  const int64_t ahead = job.is_cached ? 0 : rows_ahead(job.row_bytes, table_bytes);
  if constexpr (kLanes<uint32_t> != 1) {
    if (job.streaming && (job.row_bytes | reinterpret_cast<intptr_t>(job.out)) % kLine == 0)
      return gather_streaming(job, ahead);
  }
  if (job.row_bytes > 2 * kLine && job.out_is_far) return gather_wide(job, ahead);
  const bool out_is_far = job.out_is_far;
  bool whole = false;
  with_row_copy(job.row_bytes, [&](auto bytes, const auto& copy) STW_INLINE {
    whole = gather_each(job, ahead, bytes, [&](char* to, const char* row) STW_INLINE {
      if (bytes > kLine / 2 && out_is_far) {
        __builtin_prefetch(to + kInOrderAhead);
        if (bytes > kLine) __builtin_prefetch(to + kInOrderAhead + kLine);
      }
      copy(to, row);
    });
  });
  return whole;
}

template <class T>
void gather_won_as(const WonGather job) {
  const int64_t width = job.width;
  const Table from = {job.from, width * job.size}, winners = {job.winners, width * 8};
  const RowPrefetcher fetch_from(from, std::min(from.stride, kLongestPrefetch));
  const RowPrefetcher fetch_winners(winners, std::min(winners.stride, kLongestPrefetch));
  const int64_t row_bytes = from.stride + winners.stride;
  pipeline(
      job.count, rows_ahead(row_bytes, job.limit * row_bytes),
      [&](int64_t i) STW_INLINE {
        fetch_from(job.rows[i]);
        fetch_winners(job.rows[i]);
      },
      [&](int64_t i) STW_INLINE {
        T* HWY_RESTRICT out = static_cast<T*>(job.out) + i * width;
        if (HWY_UNLIKELY(job.rows[i] < 0)) {
          std::fill_n(out, width, 0);
          return true;
        }
        const auto* values = reinterpret_cast<const T*>(from.row(job.rows[i]));
        const auto* winner = reinterpret_cast<const int64_t*>(winners.row(job.rows[i]));
        for (int64_t column = 0; column < width; ++column)
          out[column] = values[column] & static_cast<T>(-T{winner[column] == job.first + i});
        return true;
      });
}

void gather_won(const WonGather& job) {
  if (job.size == 2) return gather_won_as<uint16_t>(job);
  job.size == 4 ? gather_won_as<uint32_t>(job) : gather_won_as<uint64_t>(job);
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

int64_t place_rows(const RowMoves& moves) {
  int64_t done = 0;
  with_row_copy(moves.row_bytes, [&](auto /*bytes*/, const auto& copy) STW_INLINE {
    done = for_each_move<false>(
        moves, [&](char* to, const char* from, int64_t) STW_INLINE { copy(to, from); });
  });
  return done;
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

bool gather_rows(const RowGather& job) { return STW_DISPATCH(gather_rows)(job); }
void gather_won(const WonGather& job) { STW_DISPATCH(gather_won)(job); }
void copy_block(const BlockCopy& job) { STW_DISPATCH(copy_block)(job); }
int64_t place_rows(const RowMoves& moves) { return STW_DISPATCH(place_rows)(moves); }

void zero_bytes(void* out, int64_t bytes, bool streaming) {
  STW_DISPATCH(zero_bytes)(out, bytes, streaming);
}

}  // namespace stw::cpu::simd
#endif
