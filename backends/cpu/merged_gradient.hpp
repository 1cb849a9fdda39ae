// A parameter's gradient, handed out a tile of rows at a time. Row-sparse terms are summed by row
// on the way, so the merged gradient never exists as a whole.
#pragma once

#include <optional>

#include "cpu/groups.hpp"
#include "cpu/reduce.hpp"
#include "cpu/short_merge.hpp"
#include "cpu/simd/update.hpp"

namespace stw::cpu {

// Whether it is sparse, with rows that fill so little of a vector that they are better updated side
// by side in a copy.
inline bool is_narrow(const stw_update& update) {
  return update.width < 8 && !update.dense && update.column_stride == 1 &&
         !is_half(update.parameter.dtype) && !update.row_steps &&
         update.options.algorithm != STW_ROWWISE_ADAGRAD;
}

class MergedGradient {
 public:
  // Does all that can fail. `alike` is a short one that names the same rows, or null. `is_cached`
  // says that the whole step is small enough for its rows and gradients to be still in cache.
  MergedGradient(const stw_update& update, const MergedGradient* alike, bool is_cached);

  // The parameter as its rows are handed out: a dense one may be cut otherwise than it was given.
  const stw_update& update() const { return update_; }
  // An aligned term is handed out as a dense gradient. These are then its indices, by which the
  // rows that it leaves out must be kept as they are; otherwise null.
  const int32_t* reached() const { return reached_; }
  int64_t work() const { return row_count_ * (16 * update_.width + simd::kRowWork); }
  int64_t batch_count() const { return divide_up(row_count_, batch_rows_); }
  int64_t tile_size() const { return tile_rows_ * update_.width; }

  // Calls `visit(const simd::GradientRows&)` on the rows of one batch. They come with `values`,
  // unless the visitor `takes_addresses`.
  template <class Visit>
  void visit_batch(int64_t index, void* tile, bool takes_addresses, const Visit& visit) const {
    if (short_) {
      const int64_t start = index * batch_rows_, end = std::min(start + batch_rows_, row_count_);
      if (prefetches_ && !is_narrow(update_))
        simd::prepare_rows(update_, &short_->rows()[start], end - start);
      const bool in_place = takes_addresses && !is_narrow(update_) && update_.column_stride == 1;
      return for_each_piece(start, end, in_place ? batch_rows_ : tile_rows_,
                            [&](int64_t first, int64_t count) {
                              visit(short_rows(first, count, end, in_place ? nullptr : tile));
                            });
    }
    Groups::Batch batch;
    read_batch(index, batch);
    if (groups_) simd::prepare_rows(update_, batch.rows, batch.count);
    for_each_piece(0, batch.count, tile_rows_, [&](int64_t first, int64_t count) {
      visit(simd::GradientRows{.rows = batch.rows + first,
                               .count = count,
                               .known_rows = batch.count - first,
                               .width = width_of(batch.rows[first]),
                               .values = values(batch, first, count, tile)});
    });
  }

 private:
  simd::GradientRows short_rows(int64_t first, int64_t count, int64_t end, void* tile) const;
  void find_sources();
  void read_batch(int64_t index, Groups::Batch& batch) const;
  int64_t width_of(int64_t row) const {
    return std::min(update_.width, size_ - row * update_.width);
  }
  const void* values(const Groups::Batch& batch, int64_t first, int64_t count, void* tile) const;
  template <class T>
  void sum_winners(const int64_t* bounds, int64_t count, Compute<T>* tile) const;
  std::pair<const stw_row_gradient*, int64_t> find_term(int64_t position) const;

  stw_update update_;
  stw_dtype dtype_;  // the compute type
  stw_dtype dense_dtype_ = 0;
  const int32_t* reached_ = nullptr;
  int64_t size_;
  Scratch<int64_t> starts_;  // the first position of each term
  int64_t row_count_ = 0;    // with repeats
  int64_t batch_rows_ = Groups::kBatch;
  int64_t tile_rows_ = 1;
  bool prefetches_;  // for a short one
  bool any_winners_ = false;
  bool by_source_ = false;
  std::optional<ShortMerge> short_;
  std::optional<Groups> groups_;
  std::optional<Scratch<double>> scales_;
};

}  // namespace stw::cpu
