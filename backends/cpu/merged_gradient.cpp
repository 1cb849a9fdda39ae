#include "cpu/merged_gradient.hpp"

#include <numeric>
#include <tuple>

#include "cpu/simd/rows.hpp"
#include "cpu/simd/update.hpp"

namespace stw::cpu {

// Rows of an aligned term must not straddle tiles.
constexpr int64_t kWidestAligned = kTileBytes / 8;

MergedGradient::MergedGradient(const stw_update& update, const MergedGradient* alike,
                               bool is_cached)
    : update_(update),
      dtype_(compute_type(update.parameter.dtype)),
      size_(update.rows * update.width),
      starts_(update.term_count + 1),
      prefetches_(!is_cached || update.first || update.second) {
  if (size_ == 0) return;
  const bool row_state = update.row_steps || update.options.algorithm == STW_ROWWISE_ADAGRAD;
  const bool flat =
      !row_state && update.column_stride == 1 && update.parameter.row_stride == update.width;
  dense_dtype_ = update.parameter.dtype;
  if (flat && update.term_count == 1 && update.terms[0].aligned &&
      std::has_single_bit(static_cast<uint64_t>(update.width)) && update.width <= kWidestAligned) {
    update_.dense = update.terms[0].values.data;
    dense_dtype_ = update.terms[0].values.dtype;
    reached_ = static_cast<const int32_t*>(update.terms[0].indices.data);
  }
  if (update_.dense) {
    // Where rows mean nothing to the rule, long ones keep the vectors full. The last may be short.
    if (flat) {
      update_.width = update_.parameter.row_stride = std::min(size_, kTileBytes / size_of(dtype_));
      update_.rows = divide_up(size_, update_.width);
    } else {
      tile_rows_ = rows_per_tile(update_.width, dtype_);
    }
    row_count_ = update_.rows;
    batch_rows_ = std::min(4 * rows_per_tile(update_.width, dtype_), Groups::kBatch);
    return;
  }
  tile_rows_ = rows_per_tile(update_.width, dtype_);
  if (ShortMerge::members_of(update) > 0) {
    short_.emplace(update, alike && alike->short_ ? &*alike->short_ : nullptr, is_cached);
    row_count_ = std::ssize(short_->rows());
    if (short_->is_done()) return;
    short_.reset();
  }

  const Scratch<GroupInput> inputs(update.term_count);
  for (int64_t i = 0; i < update.term_count; ++i) {
    inputs[i] = {&update.terms[i].indices, update.terms[i].sources};
    any_winners_ |= update.terms[i].winners != nullptr;
  }
  const stw_row_gradient& first = update.terms[0];
  by_source_ = update.term_count == 1 && first.sources && !first.scales && !any_winners_;
  if (by_source_) inputs[0].source_limit = first.value_rows;
  groups_.emplace(std::span(inputs.data(), static_cast<size_t>(update.term_count)));
  row_count_ = groups_->member_count();
  find_sources();
}

// Without a tile, their values stay where they lie.
simd::GradientRows MergedGradient::short_rows(int64_t first, int64_t count, int64_t end,
                                              void* tile) const {
  const int64_t* addresses = short_->addresses() + first;
  const int64_t bytes = update_.width * size_of(dtype_);
  if (tile)
    simd::gather_rows({.from = simd::kAllMemory,
                       .rows = addresses,
                       .count = count,
                       .row_bytes = bytes,
                       .out = tile,
                       .is_cached = true});
  return {&short_->rows()[first], count, prefetches_ ? end - first : 0,
          update_.width,          tile,  tile ? nullptr : addresses};
}

// Notes the address of each member's values, and its scale.
void MergedGradient::find_sources() {
  const stw_row_gradient* terms = update_.terms;
  const int64_t term_count = update_.term_count;
  if (std::any_of(terms, terms + term_count, [](const auto& term) { return term.scales; })) {
    scales_.emplace(row_count_);
  }
  starts_[0] = 0;
  for (int64_t i = 0; i < term_count; ++i) starts_[i + 1] = starts_[i] + terms[i].indices.count;

  const auto find = [&]<class T>(int64_t first, int64_t last, T* scales) {
    const Groups& groups = *groups_;
    int64_t* addresses = groups.spare();
    const stw_row_gradient* term = terms;
    simd::Table values = simd::table_of(term->values);
    if (term_count == 1 && !scales && (by_source_ || !term->sources))
      return groups.note_addresses(values, first, last);
    for (int64_t member = first; member < last; ++member) {
      int64_t position = groups.position(member);
      if (term_count > 1) {
        std::tie(term, position) = find_term(position);
        values = simd::table_of(term->values);
      }
      addresses[member] = values.address(term->sources ? term->sources[position] : position);
      if (scales) scales[member] = term->scales ? static_cast<const T*>(term->scales)[position] : 1;
    }
  };
  double* scales = scales_ ? scales_->data() : nullptr;
  parallel_ranges(row_count_, workers_for(row_count_ * 32),
                  [&](int64_t first, int64_t last, int64_t) {
                    dtype_ == STW_F64 ? find(first, last, scales)
                                      : find(first, last, reinterpret_cast<float*>(scales));
                  });
}

void MergedGradient::read_batch(int64_t index, Groups::Batch& batch) const {
  if (groups_) return groups_->read_batch(index, batch);
  batch.count = std::min(batch_rows_, row_count_ - index * batch_rows_);
  std::iota(batch.rows, batch.rows + batch.count, index * batch_rows_);
}

const void* MergedGradient::values(const Groups::Batch& batch, int64_t first, int64_t count,
                                   void* tile) const {
  if (!groups_) {
    const void* dense = advance(update_.dense, dense_dtype_, batch.rows[first] * update_.width);
    if (dense_dtype_ == dtype_) return dense;
    convert(dense, dense_dtype_, tile, dtype_, count * width_of(batch.rows[first]));
  } else if (any_winners_) {
    with_floating_type(update_.terms[0].values.dtype, [&]<class T>(T) {
      sum_winners<T>(batch.bounds + first, count, static_cast<Compute<T>*>(tile));
    });
  } else {
    reduce_runs({.from = simd::kAllMemory,
                 .dtype = update_.terms[0].values.dtype,
                 .width = update_.width,
                 .rows = groups_->spare(),
                 .weights = scales_ ? scales_->data() : nullptr,
                 .member_count = row_count_,
                 .bounds = batch.bounds + first,
                 .count = count,
                 .reduce = STW_REDUCE_SUM,
                 .out = tile,
                 .out_stride = update_.width});
  }
  return tile;
}

std::pair<const stw_row_gradient*, int64_t> MergedGradient::find_term(int64_t position) const {
  const int64_t* start = std::upper_bound(&starts_[0], &starts_[update_.term_count], position) - 1;
  return {update_.terms + (start - starts_.data()), position - *start};
}

template <class T>
void MergedGradient::sum_winners(const int64_t* bounds, int64_t count, Compute<T>* tile) const {
  using Real = Compute<T>;
  const int64_t width = update_.width;
  std::fill_n(tile, count * width, 0);
  for (int64_t group = 0; group < count; ++group, tile += width) {
    for (int64_t member = bounds[group]; member < bounds[group + 1]; ++member) {
      const auto [term, position] = find_term(groups_->position(member));
      const T* values = reinterpret_cast<const T*>(simd::kAllMemory.row(groups_->spare()[member]));
      const Real scale = scales_ ? reinterpret_cast<const Real*>(scales_->data())[member] : 1;
      const int64_t source = term->sources ? term->sources[position] : position;
      const int64_t* winners = term->winners ? term->winners + source * width : nullptr;
      for (int64_t i = 0; i < width; ++i) {
        if (!winners || winners[i] == position) tile[i] += scale * widen(values[i]);
      }
    }
  }
}

}  // namespace stw::cpu
