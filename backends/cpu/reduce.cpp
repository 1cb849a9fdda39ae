#include "cpu/reduce.hpp"

#include <algorithm>

#include "cpu/long_sums.hpp"
#include "cpu/simd/pool.hpp"

namespace stw::cpu {
namespace {

template <class T, stw_reduce kReduce>
void reduce_run(const simd::Runs& runs, int64_t run) {
  using Total = Compute<T>;
  const int64_t width = runs.width;
  Total* out = static_cast<Total*>(runs.out) + run * runs.out_stride;
  int64_t* winners = runs.winners ? runs.winners + run * width : nullptr;
  if (winners) std::fill_n(winners, width, -1);
  int64_t size = runs.from_out ? 1 : 0;
  for (int64_t member = runs.bounds[run]; member < runs.bounds[run + 1]; ++member) {
    const int64_t row = runs.rows[member - runs.first_member];
    if (row < 0) continue;
    const T* values = reinterpret_cast<const T*>(runs.from.row(row));
    const auto* weights = static_cast<const Total*>(runs.weights);
    const Total weight = weights ? weights[member - runs.first_member] : 1;
    const auto value = [&](int64_t i) { return times(weight, widen(values[i])); };
    if (size++ == 0) {
      for (int64_t i = 0; i < width; ++i) out[i] = value(i);
      if (winners) std::fill_n(winners, width, member);
      continue;
    }
    for (int64_t i = 0; winners && i < width; ++i) {
      if (beats<kReduce>(value(i), out[i])) winners[i] = member;
    }
    for (int64_t i = 0; i < width; ++i) out[i] = combine<kReduce>(out[i], value(i));
  }
  if (size == 0) {
    std::fill_n(out, width, cast<Total>(runs.fill_value));
  } else if (runs.reduce == STW_REDUCE_MEAN) {
    for (int64_t i = 0; i < width; ++i) out[i] = mean_of(out[i], size);
  }
}

// Each column is a table of its own, one element wide.
void reduce_by_columns(const simd::Runs& runs) {
  const stw_dtype dtype = compute_type(runs.dtype);
  simd::Runs one = runs;
  one.column_stride = one.width = one.count = 1;
  for (int64_t run = 0; run < runs.count; ++run) {
    one.bounds = runs.bounds + run;
    one.sizes = runs.sizes ? advance(runs.sizes, dtype, run) : nullptr;
    for (int64_t column = 0; column < runs.width; ++column) {
      one.from.data = advance(runs.from.data, runs.dtype, column * runs.column_stride);
      one.out = advance(runs.out, dtype, run * runs.out_stride + column);
      one.winners = runs.winners ? runs.winners + run * runs.width + column : nullptr;
      reduce_runs(one);
    }
  }
}

}  // namespace

void reduce_runs(const simd::Runs& runs) {
  if (runs.column_stride != 1) return reduce_by_columns(runs);
  if (has_vector_routine(runs)) {
    pool_without_drift(runs);
    return;
  }
  with_type(runs.dtype, [&]<class T>(T) {
    with_reduction(runs.reduce, [&](auto reduce) {
      // Floating-point sums always have a vector routine.
      if constexpr (std::is_integral_v<Compute<T>> || reduce() != STW_REDUCE_SUM) {
        for (int64_t run = 0; run < runs.count; ++run) reduce_run<T, reduce()>(runs, run);
      }
    });
  });
}

}  // namespace stw::cpu
