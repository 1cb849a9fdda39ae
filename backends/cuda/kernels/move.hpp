// Moves whole rows as plain bytes: the kernel of gathers, and of scatters that only write.
//
// A *route* says where each row of [outer, count] comes from and goes to. `entry(outer, place)`
// loads its index, and `find(outer, place, entry)` gives the Move. For a bad index `find` gives the
// fill value, and `check(outer, place)` reports it.
#pragma once

#include "cuda/kernels/formats.hpp"

namespace stw::cuda {

struct Move {
  const char* from;  // null for the fill value
  char* to;          // null for no move
};

struct MoveShape {
  int64_t outer, count, width;
  stw_dtype dtype;
  double fill_value;
};

// A thread moves one piece of each of this many rows. A single 16-byte load a thread, after the
// load of its index, cannot hide an H100's memory latency. The rows also share the cost of the
// divisions.
constexpr int kLinesEach = 4;
constexpr int64_t kBeyondCache = 32 << 20;

template <class Piece, class Route>
void move_pieces(Stream& stream, const Route& route, const MoveShape& shape, int64_t from_step) {
  const int64_t count = shape.count;
  if (count == 0 || shape.width == 0) return;
  const Divisor pieces(shape.width * size_of(shape.dtype) / int64_t{sizeof(Piece)});
  // A warp's moves fill one stretch of rows, so its indices share a sector or two.
  const int step_bits = std::countr_zero(std::bit_floor<uint64_t>(
      std::clamp<int64_t>(kWarp / pieces.value(), 1, divide_up(count, kLinesEach))));
  const Divisor lines(divide_up(count, int64_t{kLinesEach} << step_bits) << step_bits);
  const bool streams = shape.outer * count * shape.width * size_of(shape.dtype) > kBeyondCache;
  const Piece fill = piece_of<Piece>(shape.fill_value, shape.dtype);
  for_each<true>(
      stream, shape.outer * lines.value() * pieces.value(), [=] __device__(int64_t item) {
        const Divisor::Result piece = pieces.split(item);
        const Divisor::Result line = lines.split(piece.quotient);
        const int64_t outer = line.quotient;
        const int64_t first =
            line.remainder + (kLinesEach - 1) * (line.remainder >> step_bits << step_bits);
        const auto place = [&](int i) { return first + (int64_t{i} << step_bits); };

        // In stages, so that the loads of each stage are in flight together.
        int64_t entries[kLinesEach];
        Move moves[kLinesEach];
        Piece values[kLinesEach];
        unrolled<kLinesEach>(
            [&](int i) { entries[i] = route.entry(outer, place(i) < count ? place(i) : 0); });
        unrolled<kLinesEach>([&](int i) {
          moves[i] = place(i) < count ? route.find(outer, place(i), entries[i]) : Move{};
        });
        unrolled<kLinesEach>([&](int i) {
          values[i] =
              moves[i].from ? read<Piece>(moves[i].from + piece.remainder * from_step) : fill;
        });
        bool filled = false;
        unrolled<kLinesEach>([&](int i) {
          char* to = moves[i].to + piece.remainder * int64_t{sizeof(Piece)};
          if (moves[i].to) streams ? write_once(to, values[i]) : write(to, values[i]);
          filled |= moves[i].to && !moves[i].from;
        });
        // Reporting only at the end keeps it from taking registers from the moves.
        if constexpr (requires { route.check(0, 0); }) {
          for (int i = 0; filled && i < kLinesEach && place(i) < count; ++i)
            route.check(outer, place(i));
        }
      });
}

// `tables` are all those that the route reads and writes. Only the first may have strided columns.
template <class Route>
void move_rows(Stream& stream, const Route& route, const MoveShape& shape,
               std::initializer_list<Table> tables) {
  const int64_t element = size_of(shape.dtype);
  const int64_t column_bytes = tables.begin()->column_bytes;
  int64_t bytes = widest_access({column_bytes == element ? shape.width * element : element});
  for (const Table& table : tables) bytes = std::min(bytes, table.alignment());
  with_piece(bytes, [&]<class Piece>(Piece) {
    move_pieces<Piece>(stream, route, shape, column_bytes == element ? bytes : column_bytes);
  });
}

}  // namespace stw::cuda
