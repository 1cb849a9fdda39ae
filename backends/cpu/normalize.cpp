// Softmaxes, norms and the cross-entropy.

#include <numeric>

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/normalize.hpp"

namespace stw::cpu {
namespace {

template <class Routine, class Job>
void for_all_rows(Routine routine, const Job& job, int64_t rows, int64_t width) {
  parallel_ranges(rows, workers_for(rows * (16 * width + 256)),
                  [&](int64_t first, int64_t last, int64_t) { routine(job, first, last); });
}

// Writes each label from 0, or -1 if it is ignored. Returns the sum of their weights.
template <class T>
double resolve_labels(const stw_cross_entropy_args& args, int64_t* labels) {
  const stw_indices& given = args.labels;
  const auto* weights = static_cast<const T*>(args.class_weights);
  convert(given.data, given.dtype, labels, STW_I64, given.count);
  double total = 0;
  for (int64_t i = 0; i < given.count; ++i) {
    if (labels[i] == args.ignored_label) {
      labels[i] = -1;
      continue;
    }
    if (labels[i] < given.rule.base || labels[i] - given.rule.base >= given.limit) {
      fail_index(given, i);
    }
    labels[i] -= given.rule.base;
    total += weights ? weights[labels[i]] : 1;
  }
  return total;
}

template <class T>
void cross_entropy(const stw_cross_entropy_args& args) {
  const int64_t rows = args.labels.count;
  const Scratch<int64_t> labels(rows);
  const double weight = resolve_labels<T>(args, labels.data());
  const double factor = args.reduce != STW_REDUCE_MEAN ? 1 : weight == 0 ? 0 : 1 / weight;
  const bool reduced = args.reduce != STW_REDUCE_NONE;
  const Scratch<T> losses(reduced ? rows : 0);
  const simd::CrossEntropy job = {&args, labels.data(), factor,
                                  reduced ? losses.data() : args.loss};
  for_all_rows(simd::cross_entropy, job, rows, args.width);
  if (!reduced) return;
  const double total = std::accumulate(losses.data(), losses.data() + rows, 0.0);
  *static_cast<T*>(args.loss) = static_cast<T>(factor * total);
}

}  // namespace

void run(const stw_normalize_args& args) {
  if (args.width > 0) for_all_rows(simd::normalize, args, args.rows, args.width);
}

void run(const stw_normalize_gradient_args& args) {
  const stw_normalize_args& forward = args.forward;
  if (forward.width > 0) for_all_rows(simd::normalize_gradient, args, forward.rows, forward.width);
}

void run(const stw_cross_entropy_args& args) {
  args.dtype == STW_F32 ? cross_entropy<float>(args) : cross_entropy<double>(args);
}

}  // namespace stw::cpu
