// What every backend's step agrees on: which gradients need a close look, and how 16-bit
// parameters round.
#pragma once

#include <algorithm>
#include <span>

#include "backend.h"
#include "numbers.hpp"
#include "random.h"

namespace stw {

STW_PORTABLE inline stw_fault gradient_fault(stw_fault_kind kind, int64_t group, int64_t position,
                                             int64_t base) {
  return {
      .kind = kind, .argument = "parameters", .position = position, .base = base, .value = group};
}

// An epsilon of at least this keeps 0 / 0 out, and the quotient of a gradient whose square
// underflows. It is the root of the least normal number.
template <class Real>
constexpr double kMinEpsilon = std::is_same_v<Real, double> ? 0x1p-511 : 0x1p-63;

// Gradients whose squares overflow even f64 are multiplied by this to find their norm.
constexpr double kHugeNormUnit = 0x1p-600;

// The least magnitude that rounds to infinity.
STW_PORTABLE inline double overflow_threshold(stw_dtype dtype) {
  return dtype == STW_F16    ? 65520
         : dtype == STW_BF16 ? 0x1.ffp127
                             : std::numeric_limits<double>::infinity();
}

// The options with which a step is tried for overflow. Momentum moves a weight again in later
// steps, so the trial takes the whole way at once.
inline stw_optimizer_options trial_options(stw_optimizer_options options) {
  if (options.momentum < 1) options.learning_rate /= 1 - options.momentum;
  return options;
}

// A sum of `count` numbers of at most this magnitude is a gradient that needs no trial. It and its
// square are then too small to carry any f32 past the largest.
inline double safe_magnitude(const stw_update& update, int64_t count) {
  constexpr double kSafe = 0x1p40;
  // Half the last gap of f16, and half its range for all the terms together.
  const bool narrow = update.parameter.dtype == STW_F16;
  const double safe_move = narrow ? 16 : kSafe;
  const double safe_total_move = narrow ? 0x1p15 : kSafe * kSafe;
  const double rate = trial_options(update.options).learning_rate;
  const auto terms = static_cast<double>(std::max<int64_t>(count, 1));
  // The adaptive rules move a weight by about the rate, whatever the gradient. RMSprop's move can
  // be 1 / sqrt(1 - alpha) times that.
  if (update.options.algorithm != STW_SGD || rate == 0)
    return rate <= safe_move * std::sqrt(1 - update.options.alpha) ? kSafe / terms : 0;
  return std::min({kSafe / terms, safe_move / rate, safe_total_move / (rate * terms)});
}

// Numbers that a gradient is made from: a matrix with adjacent columns.
struct GradientBlock {
  const void* data;
  stw_dtype dtype;
  int64_t rows, width, row_stride;
  double limit;
};

// Calls `visit(GradientBlock)` on all that the gradients are made from. If every magnitude is
// within its block's limit, the step is safe. Otherwise only the merged gradients can tell: no row
// may get the number in question, or clipping may tame it.
template <class Visit>
void for_each_gradient_block(const stw_step_args& args, const Visit& visit) {
  const auto offer = [&](const GradientBlock& block) {
    if (block.rows * block.width == 0) return;
    if (block.row_stride != 0 && block.row_stride != block.width) return visit(block);
    const int64_t size = block.row_stride == 0 ? block.width : block.rows * block.width;
    visit(GradientBlock{block.data, block.dtype, 1, size, size, block.limit});
  };
  for (const stw_update& update : std::span(args.updates, static_cast<size_t>(args.count))) {
    const stw_dtype dtype = update.parameter.dtype;
    const std::span terms(update.terms, static_cast<size_t>(update.term_count));
    int64_t count = 0;
    for (const stw_row_gradient& term : terms) count += term.aligned ? 1 : term.indices.count;
    const double limit = safe_magnitude(update, count);
    if (update.dense) offer({update.dense, dtype, update.rows, update.width, update.width, limit});
    for (const stw_row_gradient& term : terms) {
      const double scale_limit = term.scales ? std::max(std::sqrt(limit), 1.0) : 1;
      offer({term.values.data, term.values.dtype, term.value_rows, update.width,
             term.values.row_stride, limit / scale_limit});
      if (term.scales)
        offer({term.scales, compute_type(dtype), 1, term.indices.count, 0, scale_limit});
    }
  }
}

// Stochastic rounding. An element's draw hashes the key of the step, the element's place in the
// contiguous parameter, and the leading bits of its merged gradient. The key makes it uniform, and
// independent from step to step. The gradient sets apart the shards of a table, and steps whose
// count starts afresh; its low bits are left out since backends may differ in them.
constexpr uint32_t kDrawStride = 0x9e3779b9;
constexpr uint32_t kDrawMultiplier = 0x846ca68b;

// `step` counts from 1.
STW_PORTABLE inline uint32_t rounding_key(int64_t group, int64_t position, int64_t step) {
  const auto parameter = static_cast<uint64_t>(group) << 32 ^ static_cast<uint64_t>(position);
  return static_cast<uint32_t>(
      stw_random_bits(stw_random_bits(parameter, 0), static_cast<uint64_t>(step)));
}

// Its leading bits are the best mixed.
STW_PORTABLE inline uint32_t rounding_draw(uint32_t key, int64_t element, float gradient) {
  const uint32_t bits = key + static_cast<uint32_t>(element) * kDrawStride;
  return (bits ^ (bits ^ std::bit_cast<uint32_t>(gradient)) >> 16) * kDrawMultiplier;
}

// Of an f32, for f16 or bf16.
template <class T>
constexpr int kDroppedBits = std::is_same_v<T, Half> ? 13 : 16;
template <class T>
constexpr uint32_t kMaxFiniteBits = std::is_same_v<T, Half> ? 0x477fe000 : 0x7f7f0000;
constexpr uint32_t kInfinityBits = 0x7f800000;
// The subnormals of f16 are spaced like the numbers just above this one, its least normal.
constexpr float kMinNormalHalf = 0x1p-14F;

// One of the two neighbours of `value` in T, the nearer the likelier. What is finite stays so.
template <class T>
STW_PORTABLE float round_stochastically(float value, uint32_t draw) {
  const float magnitude = std::abs(value);
  const float offset = std::is_same_v<T, Half> && magnitude < kMinNormalHalf ? kMinNormalHalf : 0;
  const auto bits = std::bit_cast<uint32_t>(magnitude + offset);
  const uint32_t raised = bits + (draw >> (32 - kDroppedBits<T>));
  const uint32_t limit = bits < kInfinityBits ? kMaxFiniteBits<T> : bits;
  const uint32_t kept = (raised < limit ? raised : limit) >> kDroppedBits<T> << kDroppedBits<T>;
  return std::copysign(std::bit_cast<float>(kept) - offset, value);
}

}  // namespace stw
