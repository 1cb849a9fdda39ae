#include "cpu/moves.hpp"

#include <cstring>

#include "cpu/indices.hpp"
#include "cpu/reduce.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

template <class T, stw_reduce kReduce>
int64_t combine_integers(const simd::RowMoves& moves) {
  const int64_t width = moves.row_bytes / int64_t{sizeof(T)};
  const auto merge = [](T& total, T value) {
    total = cast<T>(combine<kReduce>(widen(total), widen(value)));
  };
  const simd::RowMoves local = moves;
  for (int64_t i = 0; i < local.count; ++i) {
    if (static_cast<uint64_t>(local.to_rows[i]) >= local.limit) return i;
    T* to = reinterpret_cast<T*>(local.to.row(local.to_rows[i]));
    const T* from =
        reinterpret_cast<const T*>(local.from.row(local.from_rows ? local.from_rows[i] : i));
    if (width == 1) {
      merge(*to, *from);
    } else {
      for (int64_t column = 0; column < width; ++column) merge(to[column], from[column]);
    }
  }
  return local.count;
}

using TwoFloats = float __attribute__((vector_size(8)));

// The loops for words of type T, which are added or else copied.
template <class T, bool kAdd>
struct Narrow {
  using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

  static T load(const void* at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
  }
  static T with(T total, const void* word) { return kAdd ? total + load(word) : load(word); }
  static char* row_of(void* to, int64_t row) { return static_cast<char*>(to) + row * sizeof(T); }
  static void store(T total, char* at) { std::memcpy(at, &total, sizeof total); }
  static void move(char* at, const void* word) { store(with(load(at), word), at); }

  // Both loops read four rows ahead of the stores, which those would otherwise wait for, and sum a
  // run of one row in a register.
  template <class Stride>
  static int64_t move_strided(void* to, const int64_t* rows, const char* words, Stride stride,
                              int64_t count, uint64_t limit) {
    const auto is_valid = [limit](int64_t row) { return static_cast<uint64_t>(row) < limit; };
    int64_t i = 0;
    while (i + 4 <= count) {
      const char* word = words + i * stride;
      __builtin_prefetch(rows + i + simd::kStreamAhead);
      __builtin_prefetch(word + simd::kStreamAhead * stride);
      const int64_t a = rows[i], b = rows[i + 1], c = rows[i + 2], d = rows[i + 3];
      if (!is_valid(a) || !is_valid(b) || !is_valid(c) || !is_valid(d)) break;
      if (((a ^ b) | (a ^ c) | (a ^ d)) == 0) [[unlikely]] {
        T total = load(row_of(to, a));
        for (; i < count && rows[i] == a; ++i) total = with(total, words + i * stride);
        store(total, row_of(to, a));
        continue;
      }
      move(row_of(to, a), word);
      move(row_of(to, b), word + stride);
      move(row_of(to, c), word + 2 * stride);
      move(row_of(to, d), word + 3 * stride);
      i += 4;
    }
    for (; i < count && is_valid(rows[i]); ++i) move(row_of(to, rows[i]), words + i * stride);
    return i;
  }

  static void move_entries(void* to, const Entry<Word>* entry, const Entry<Word>* end) {
    const auto word = [](const Entry<Word>* of) { return &of->row + 1; };
    while (end - entry >= 4) {
      const int64_t a = entry[0].row, b = entry[1].row, c = entry[2].row, d = entry[3].row;
      if (a == d) [[unlikely]] {
        T total = load(row_of(to, a));
        for (; entry != end && entry->row == a; ++entry) total = with(total, word(entry));
        store(total, row_of(to, a));
        continue;
      }
      move(row_of(to, a), word(entry));
      move(row_of(to, b), word(entry + 1));
      move(row_of(to, c), word(entry + 2));
      move(row_of(to, d), word(entry + 3));
      entry += 4;
    }
    for (; entry != end; ++entry) move(row_of(to, entry->row), word(entry));
  }

  static int64_t move_list(void* to, const int64_t* rows, simd::Table words, int64_t count,
                           int64_t limit) {
    constexpr std::integral_constant<int64_t, sizeof(T)> kAdjacent;
    return words.stride == kAdjacent
               ? move_strided(to, rows, words.row(0), kAdjacent, count, limit)
               : move_strided(to, rows, words.row(0), words.stride, count, limit);
  }

  static void move_bucket(const Partition& partition, int64_t bucket, void* to,
                          std::optional<HotRows::Share>& hot) {
    partition.for_each_span<Word>(
        bucket,
        [to](std::span<const Entry<Word>> span, int64_t) {
          move_entries(to, span.data(), span.data() + span.size());
        },
        [&](int64_t row) { hot->sample(row); });
  }

  static constexpr WordLoops kLoops = {move_list, move_bucket};
};

}  // namespace

int64_t move_members(const stw_scatter_args& args, int64_t outer, const Members& members) {
  const stw_dtype dtype = args.out.dtype;
  const int64_t size = size_of(dtype), count = members.count;
  int64_t* positions = members.positions;
  const simd::Table source = simd::table_of(args.source, outer);
  double gathered[kIndexBlock];
  const void* scales = args.scales ? advance(args.scales, dtype, members.first) : nullptr;
  if (scales && positions) {
    scales = gathered;
    simd::gather_rows({.from = {args.scales, size},
                       .rows = positions,
                       .count = count,
                       .row_bytes = size,
                       .out = gathered,
                       .is_cached = true});
  }
  for (int64_t i = 0; args.sources && i < count; ++i) positions[i] = args.sources[positions[i]];
  const simd::RowMoves moves = {.to = members.to,
                                .to_rows = members.rows,
                                .from = {source.row(members.first), source.stride},
                                .from_rows = positions,
                                .count = count,
                                .row_bytes = args.width * size,
                                .to_bytes = members.to_bytes,
                                .from_bytes = args.indices.count * args.width * size,
                                .limit = static_cast<uint64_t>(args.indices.limit)};
  if (args.reduce == STW_REDUCE_NONE) return simd::place_rows(moves);
  if (is_floating(dtype)) return simd::combine_rows(moves, dtype, args.reduce, scales);
  int64_t done = 0;
  with_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<Compute<T>>) {
      with_reduction(args.reduce,
                     [&](auto reduce) { done = combine_integers<T, reduce()>(moves); });
    }
  });
  return done;
}

const WordLoops* word_loops(const stw_scatter_args& args) {
  const stw_dtype dtype = args.out.dtype;
  const int64_t bytes = args.width * size_of(dtype);
  if (args.out.row_stride != args.width) return nullptr;
  if (args.reduce == STW_REDUCE_NONE) {
    if (bytes == 4) return &Narrow<uint32_t, false>::kLoops;
    if (bytes == 8) return &Narrow<uint64_t, false>::kLoops;
  } else if (args.reduce == STW_REDUCE_SUM && !args.sources && !args.scales) {
    if (dtype == STW_F32 && bytes == 4) return &Narrow<float, true>::kLoops;
    if (dtype == STW_F32 && bytes == 8) return &Narrow<TwoFloats, true>::kLoops;
    if (dtype == STW_F64 && bytes == 8) return &Narrow<double, true>::kLoops;
    if (dtype == STW_I64 && bytes == 8) return &Narrow<uint64_t, true>::kLoops;
  }
  return nullptr;
}

}  // namespace stw::cpu
