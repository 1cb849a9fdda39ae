// The accumulators of a thread that reduces its columns of a run of rows.
#pragma once

#include "contract/combine.hpp"
#include "cuda/kernels/formats.hpp"

namespace stw::cuda {

// For sums and means.
template <class Format>
struct Sum {
  using Real = typename Format::Real;

  __device__ void add(stw_reduce reduce, const Values<Format>& row, int64_t /*position*/) {
    merge(reduce, {row, 1});
  }

  __device__ void merge(stw_reduce /*reduce*/, const Sum& later) {
    unrolled<Format::kColumns>([&](int i) { values[i] = plus(values[i], later.values[i]); });
    size += later.size;
  }

  __device__ Values<Format> result(stw_reduce reduce) const {
    if (reduce != STW_REDUCE_MEAN) return values;
    Values<Format> means;
    unrolled<Format::kColumns>([&](int i) { means[i] = mean_of(values[i], size); });
    return means;
  }

  __device__ void write_winners(int64_t* /*out*/) const {}

  alignas(sizeof(Values<Format>) < kWidestAccess ? 8 : kWidestAccess) Values<Format> values;
  int64_t size;
};

// For products, and for a min or max with the position of each winner. Products of f32 are kept in
// f64: a tree of factors near 1 rounds the same way at each level, and so drifts.
template <class Format>
struct Fold {
  using Real = typename Format::Real;
  using Product = std::conditional_t<std::is_integral_v<Real>, Real, double>;

  __device__ void add(stw_reduce reduce, const Values<Format>& row, int64_t position) {
    Fold one = {row, {}, 1};
    unrolled<Format::kColumns>([&](int i) {
      one.notes[i] = reduce == STW_REDUCE_PROD ? reinterpreted<int64_t>(Product{row[i]}) : position;
    });
    merge(reduce, one);
  }

  __device__ void merge(stw_reduce reduce, const Fold& later) {
    if (later.size == 0) return;
    unrolled<Format::kColumns>([&](int i) {
      if (size > 0 && reduce == STW_REDUCE_PROD) {
        notes[i] = reinterpreted<int64_t>(times(product(i), later.product(i)));
      } else if (size == 0 || beats(reduce, later.values[i], values[i])) {
        values[i] = later.values[i];
        notes[i] = later.notes[i];
      }
    });
    size += later.size;
  }

  __device__ Product product(int column) const { return reinterpreted<Product>(notes[column]); }

  __device__ Values<Format> result(stw_reduce reduce) const {
    if (reduce != STW_REDUCE_PROD) return values;
    Values<Format> products;
    unrolled<Format::kColumns>([&](int i) { products[i] = static_cast<Real>(product(i)); });
    return products;
  }

  __device__ void write_winners(int64_t* out) const {
    unrolled<Format::kColumns>([&](int i) { out[i] = size > 0 ? notes[i] : -1; });
  }

  Values<Format> values;
  Pack<int64_t, Format::kColumns> notes;  // the winners, or the bits of the products
  int64_t size;
};

// Calls `visit(format, total)` with the types for reducing the rows of `table`.
template <class Visit>
void with_total(const Table& table, int64_t columns, stw_reduce reduce, const Visit& visit) {
  const auto summed = [&]<class Format>(Format format) { visit(format, Sum<Format>()); };
  const auto folded = [&]<class Format>(Format format) { visit(format, Fold<Format>()); };
  const bool sums = reduce == STW_REDUCE_SUM || reduce == STW_REDUCE_MEAN;
  if (holds_integers(table))
    return sums ? summed(OneColumn<int64_t>()) : folded(OneColumn<int64_t>());
  sums ? with_floating_format(table, columns, summed) : with_common_format(table, columns, folded);
}

}  // namespace stw::cuda
