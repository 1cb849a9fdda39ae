#include "cpu/step_checks.hpp"

#include <atomic>

#include "cpu/host.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/update.hpp"

namespace stw::cpu {
namespace {

// A task takes about a microsecond, against a few dozen nanoseconds to hand it out.
constexpr int64_t kScannedPerTask = 16 << 10;

// The gradients of bags that lie side by side are columns of one matrix. They are joined again,
// with the strictest of their limits, so that it is read in order.
template <class Visit>
void for_each_joined_block(const stw_step_args& args, const Visit& visit) {
  GradientBlock open = {};
  for_each_gradient_block(args, [&](const GradientBlock& block) {
    if (open.rows > 1 && block.rows == open.rows && block.row_stride == open.row_stride &&
        block.dtype == open.dtype && block.data == advance(open.data, open.dtype, open.width)) {
      open.width += block.width;
      open.limit = std::min(open.limit, block.limit);
      return;
    }
    if (open.rows > 0) visit(open);
    open = block;
  });
  if (open.rows > 0) visit(open);
}

// Calls `visit(GradientBlock)` on parts of the blocks that have at most a task's elements.
template <class Visit>
void for_each_part(const stw_step_args& args, const Visit& visit) {
  for_each_joined_block(args, [&](const GradientBlock& block) {
    const int64_t rows_at_once = std::max<int64_t>(kScannedPerTask / block.width, 1);
    for_each_piece(0, block.rows, rows_at_once, [&](int64_t row, int64_t rows) {
      for_each_piece(0, block.width, kScannedPerTask, [&](int64_t column, int64_t width) {
        visit(GradientBlock{advance(block.data, block.dtype, row * block.row_stride + column),
                            block.dtype, rows, width, block.row_stride, block.limit});
      });
    });
  });
}

bool is_within_limit(const GradientBlock& block) {
  return simd::largest_magnitude(block.data, block.dtype, block.rows, block.width,
                                 block.row_stride) <= block.limit;
}

template <class T>
bool would_overflow_as(const stw_update& update, const simd::GradientRows& rows, double scale) {
  using Real = Compute<T>;
  enum : uint8_t { kWeights, kFirst, kSecond, kArrays };
  const int64_t width = rows.width;
  const int64_t second_stride = update.options.algorithm == STW_ROWWISE_ADAGRAD ? 1 : update.width;
  const int64_t counts[kArrays] = {width, update.first ? width : 0,
                                   update.second ? std::min(width, second_stride) : 0};
  const double thresholds[kArrays] = {overflow_threshold(update.parameter.dtype), INFINITY,
                                      INFINITY};
  const Scratch<Real> copies(width, kArrays);
  const int64_t only_row = 0;
  int64_t row_steps = 0;
  stw_update trial = update;
  trial.options = trial_options(update.options);
  trial.parameter = {copies.data(kWeights), compute_type(update.parameter.dtype), 0, 0};
  if (update.first) trial.first = copies.data(kFirst);
  if (update.second) trial.second = copies.data(kSecond);
  if (update.row_steps) trial.row_steps = &row_steps;

  for (int64_t i = 0; i < rows.count; ++i) {
    const int64_t row = rows.rows[i];
    const auto stored = [&](int array, int64_t j) -> Real {
      if (array == kFirst) return static_cast<const Real*>(update.first)[row * update.width + j];
      if (array == kSecond) return static_cast<const Real*>(update.second)[row * second_stride + j];
      const int64_t place = row * update.parameter.row_stride + j * update.column_stride;
      return widen(static_cast<const T*>(update.parameter.data)[place]);
    };
    for (int array = 0; array < kArrays; ++array) {
      for (int64_t j = 0; j < counts[array]; ++j) copies.data(array)[j] = stored(array, j);
    }
    if (update.row_steps) row_steps = update.row_steps[row];
    const Real* gradient = static_cast<const Real*>(rows.values) + i * width;
    simd::update_rows(trial, {&only_row, 1, 1, width, gradient}, scale);
    for (int array = 0; array < kArrays; ++array) {
      for (int64_t j = 0; j < counts[array]; ++j) {
        const bool fits = std::abs(copies.data(array)[j]) < thresholds[array];
        if (!fits && std::isfinite(stored(array, j))) return true;
      }
    }
  }
  return false;
}

}  // namespace

bool is_surely_safe(const stw_step_args& args) {
  int64_t bytes = 0;
  for_each_gradient_block(args, [&](const GradientBlock& block) {
    bytes += block.rows * block.width * size_of(block.dtype);
  });
  const int64_t workers = workers_for_step(bytes);
  if (workers == 1) {
    bool safe = true;
    for_each_gradient_block(args,
                            [&](const GradientBlock& block) { safe &= is_within_limit(block); });
    return safe;
  }
  int64_t count = 0;
  for_each_part(args, [&](const GradientBlock&) { ++count; });
  const Scratch<GradientBlock> parts(count);
  GradientBlock* next = parts.data();
  for_each_part(args, [&](const GradientBlock& part) { *next++ = part; });
  std::atomic<bool> safe = true;
  parallel_ranges(count, workers, [&](int64_t first, int64_t last, int64_t) {
    if (!std::all_of(parts.data() + first, parts.data() + last, is_within_limit)) safe = false;
  });
  return safe;
}

double largest_magnitude(const stw_update& update, const simd::GradientRows& rows) {
  return simd::largest_magnitude(rows.values, compute_type(update.parameter.dtype), 1,
                                 rows.count * rows.width, 0);
}

bool would_overflow(const stw_update& update, const simd::GradientRows& rows, double scale) {
  return with_floating_type(update.parameter.dtype,
                            [&]<class T>(T) { return would_overflow_as<T>(update, rows, scale); });
}

}  // namespace stw::cpu
