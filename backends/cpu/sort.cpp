// Sorts values with no positions, in keys half as large as an argsort's for most types. Equal
// elements have the same bits, but for zeros and NaNs, which are put in their first order at the
// end. So the result is that of a stable sort.

#include <atomic>

#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/shared_sort.hpp"
#include "cpu/simd/sort.hpp"
#include "cpu/simd/sort_keys.hpp"

namespace stw::cpu {
namespace {

// `nans` has room for a row.
template <class T>
void restore_ties(const stw_ordering& ordering, const T* row, T* sorted, T* nans) {
  const bool descending = ordering.descending != 0;
  T* const end = sorted + ordering.length;
  T* zero = std::partition_point(
      sorted, end, [&](T value) { return descending ? widen(value) > 0 : widen(value) < 0; });
  T* nan = nans;
  for (int64_t i = 0; i < ordering.length; ++i) {
    if (widen(row[i]) == 0) *zero++ = row[i];
    if (std::isnan(widen(row[i]))) *nan++ = row[i];
  }
  std::copy(nans, nan, descending && !ordering.nan_last ? sorted : end - (nan - nans));
}

stw_dtype key_type_of(const stw_ordering& ordering) {
  return size_of(ordering.dtype) == 8 ? STW_F64 : STW_I32;
}

// Sorts all the rows of an ordering at once. `keys` and `spare` have room for them.
class ValueSort final : SharedRow {
 public:
  ValueSort(const stw_ordering& ordering, void* out, void* keys, void* spare)
      : ordering_(ordering),
        key_type_(key_type_of(ordering)),
        out_(out),
        keys_(keys),
        spare_(spare) {}

  // Says whether the keys could stand for the values. Several workers take a single row.
  bool run(int64_t workers) const {
    const int64_t length = ordering_.length, size = ordering_.rows * length;
    if (workers > 1) {
      make_keys(0, std::min<int64_t>(size, 256),
                keys_);  // what has no key, such as a hash, usually shows at once
      if ((losses_ & simd::kLosesValues) != 0) return false;
      sort_in_shares(length, workers, key_type_, keys_, spare_);
    } else {
      make_keys(0, size, keys_);
      sort_runs(0, size, length);
    }
    for (int64_t start = 0; losses_ == simd::kLosesTies && start < size; start += length) {
      with_floating_type(ordering_.dtype, [&]<class T>(T) {
        restore_ties(ordering_, static_cast<const T*>(ordering_.data) + start,
                     static_cast<T*>(out_) + start, static_cast<T*>(keys_));
      });
    }
    return (losses_ & simd::kLosesValues) == 0;
  }

 private:
  void make_keys(int64_t first, int64_t count, void* keys) const override {
    const void* data = advance(ordering_.data, ordering_.dtype, first);
    const unsigned losses = simd::make_value_keys(ordering_, data, count, keys);
    if (losses != simd::kNoLoss) losses_ |= losses;
    // What was made in place of a key may be a NaN, which cannot be sorted.
    if ((losses & simd::kLosesValues) != 0) fill_elements(keys, key_type_, count, 0);
  }

  void finish(int64_t start, int64_t end) const override { sort_runs(start, end, end - start); }

  void sort_runs(int64_t start, int64_t end, int64_t length) const {
    if ((losses_ & simd::kLosesValues) != 0) return;
    for (int64_t run = start; run < end; run += length)
      simd::quicksort(key_type_, advance(keys_, key_type_, run), length,
                      advance(spare_, key_type_, run));
    simd::read_value_keys(ordering_, advance(spare_, key_type_, start), end - start,
                          advance(out_, ordering_.dtype, start));
  }

  const stw_ordering& ordering_;
  stw_dtype key_type_;
  void *out_, *keys_, *spare_;
  mutable std::atomic<unsigned> losses_{simd::kNoLoss};
};

// For 64-bit elements that no value key stands for.
void sort_by_positions(const stw_ordering& ordering, void* out) {
  auto* places = static_cast<int64_t*>(out);
  const int64_t size = ordering.rows * ordering.length;
  argsort(ordering, 0, places);
  parallel_ranges(size, workers_for(32 * size), [&](int64_t first, int64_t last, int64_t) {
    for_each_row_piece(first, last, ordering.length, ordering.length,
                       [&](int64_t row, int64_t column, int64_t count) {
                         const int64_t start = row * ordering.length;
                         const int64_t* values = static_cast<const int64_t*>(ordering.data) + start;
                         int64_t* piece = places + start + column;
                         for (int64_t i = 0; i < count; ++i) piece[i] = values[piece[i]];
                       });
  });
}

void sort_values(const stw_ordering& ordering, void* out) {
  const SortPlan plan(ordering);
  const int64_t key_size = size_of(key_type_of(ordering));
  const int64_t bytes = plan.rows_at_once * ordering.length * key_size;
  const bool is_narrow = size_of(ordering.dtype) < key_size;
  const Scratch<char> keys(bytes, plan.across_rows);
  const Scratch<char> spares(is_narrow ? bytes : 0, plan.across_rows);
  plan.for_each_batch(ordering, [&](const stw_ordering& rows, int64_t first, int64_t worker) {
    void* sorted = advance(out, ordering.dtype, first);
    const ValueSort sort(rows, sorted, keys.data(worker), is_narrow ? spares.data(worker) : sorted);
    if (!sort.run(plan.within_row)) sort_by_positions(rows, sorted);
  });
}

}  // namespace

void run(const stw_sort_args& args) {
  const stw_ordering& ordering = args.ordering;
  if (ordering.rows * ordering.length == 0) return;
  if (!args.values) return argsort(ordering, args.base, static_cast<int64_t*>(args.out));
  sort_values(ordering, args.out);
}

}  // namespace stw::cpu
