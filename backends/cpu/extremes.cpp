// The least or greatest element along an axis, and its position.

#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/reduce.hpp"
#include "cpu/simd/reductions.hpp"
#include "cpu/strided.hpp"

namespace stw::cpu {
namespace {

// Below this length, looking at each element in turn beats two passes with vectors.
constexpr int64_t kMinForVectors = 24;
constexpr int64_t kElementsPerPart = 1 << 15;
constexpr int64_t kMinRowsPerPart = 256;

template <class T, stw_reduce kReduce>
class Search {
 public:
  explicit Search(const stw_extremes_args& args)
      : args_(args),
        size_(args.outer * args.inner),
        part_length_(std::max(kElementsPerPart / args.inner, kMinRowsPerPart)),
        parts_(divide_up(args.length, part_length_)),
        best_(parts_ * size_),
        positions_(parts_ * size_) {}

  void run() const {
    const int64_t workers = workers_for(size_ * (args_.length + 8) * int64_t{sizeof(T)});
    const int64_t pieces = divide_up(args_.inner, kPiece);
    parallel_ranges(parts_ * args_.outer, workers > 1 && pieces > 1 ? 1 : workers,
                    [&](int64_t task, int64_t last, int64_t) {
                      for (; task < last; ++task) search_part(task, workers);
                    });
    for (int64_t part = 1; part < parts_; ++part) {
      for (int64_t i = 0; i < size_; ++i) {
        offer(i, best_[part * size_ + i], positions_[part * size_ + i]);
      }
    }
    if (args_.out) convert(best_.data(), compute_type(args_.dtype), args_.out, args_.dtype, size_);
    for (int64_t i = 0; args_.positions && i < size_; ++i) {
      args_.positions[i] = positions_[i] + args_.base;
    }
  }

 private:
  void offer(int64_t place, T value, int64_t position) const {
    if (!beats<kReduce>(value, best_[place])) return;
    best_[place] = value;
    positions_[place] = position;
  }

  const T* read(int64_t first, int64_t count, Piece& buffer) const {
    return static_cast<const T*>(as_compute_type(args_.data, args_.dtype, first, count, buffer));
  }

  // A task is one part of the axis, for one outer place.
  void search_part(int64_t task, int64_t workers) const {
    const int64_t outer = parts_ == 1 ? task : task % args_.outer;
    const int64_t first = parts_ == 1 ? 0 : task / args_.outer * part_length_;
    const int64_t last = std::min(first + part_length_, args_.length);
    if (args_.inner == 1) return search_run(task, outer * args_.length, first, last);
    parallel(divide_up(args_.inner, kPiece), workers, [&](int64_t piece, int64_t) {
      const int64_t column = piece * kPiece;
      search_columns(task * args_.inner + column, outer * args_.length * args_.inner + column,
                     std::min(kPiece, args_.inner - column), first, last);
    });
  }

  void search_run(int64_t place, int64_t start, int64_t first, int64_t last) const {
    for_each_piece(first, last, kPiece, [&](int64_t position, int64_t count) {
      Piece buffer;
      const T* values = read(start + position, count, buffer);
      int64_t winner = 0;
      if (count < kMinForVectors) {
        for (int64_t i = 1; i < count; ++i) {
          winner = beats<kReduce>(values[i], values[winner]) ? i : winner;
        }
      } else {
        winner = simd::find_extreme(values, compute_type(args_.dtype), kReduce, count);
      }
      if (position == first) {
        best_[place] = values[winner];
        positions_[place] = position + winner;
      } else {
        offer(place, values[winner], position + winner);
      }
    });
  }

  void search_columns(int64_t place, int64_t start, int64_t width, int64_t first,
                      int64_t last) const {
    Piece buffer;
    std::copy_n(read(start + first * args_.inner, width, buffer), width, &best_[place]);
    std::fill_n(&positions_[place], width, first);
    for (int64_t row = first + 1; row < last; ++row) {
      const T* values = read(start + row * args_.inner, width, buffer);
      if (std::is_integral_v<T> || width < kMinForVectors) {
        for (int64_t i = 0; i < width; ++i) offer(place + i, values[i], row);
      } else {
        simd::keep_extremes({values, compute_type(args_.dtype), kReduce, width, row, &best_[place],
                             &positions_[place]});
      }
    }
  }

  const stw_extremes_args& args_;
  int64_t size_, part_length_, parts_;
  Scratch<T> best_;
  Scratch<int64_t> positions_;
};

}  // namespace

void run(const stw_extremes_args& args) {
  if (args.outer * args.inner == 0) return;
  with_compute_type(args.dtype, [&]<class T>(T) {
    if (args.reduce == STW_REDUCE_MIN) return Search<T, STW_REDUCE_MIN>(args).run();
    Search<T, STW_REDUCE_MAX>(args).run();
  });
}

}  // namespace stw::cpu
