// The formulas of contract/update_rules.inc, for one thread's columns of a parameter and its state.
#pragma once

#include "contract/step_rules.hpp"
#include "cuda/kernels/formats.hpp"

namespace stw::cuda {

// What Adam's rate and the root of its second moment are multiplied by, at some step.
struct Corrections {
  double first, second;
};

__device__ __noinline__ inline Corrections correct(double beta1, double beta2, int64_t step) {
  const auto steps = static_cast<double>(step);
  return {1 / (1 - std::pow(beta1, steps)), 1 / std::sqrt(1 - std::pow(beta2, steps))};
}

// What a formula works with: one element's state.
template <class Real>
struct StateElement {
  __device__ Real first() const { return first_state; }
  __device__ Real second() const { return second_state; }
  __device__ void set_first(Real value) const { first_state = value; }
  __device__ void set_second(Real value) const { second_state = value; }

  __device__ Real all(Real value) const { return value; }
  __device__ Real mul_add(Real a, Real b, Real c) const { return std::fma(a, b, c); }
  __device__ Real neg_mul_add(Real a, Real b, Real c) const { return std::fma(-a, b, c); }
  __device__ Real sqrt(Real x) const { return std::sqrt(x); }

  Real &first_state, &second_state;
};

#define STW_RULE __device__
#include "contract/update_rules.inc"

template <class Format>
class Update {
  using Real = typename Format::Real;
  using Row = Values<Format>;
  static constexpr int kColumns = Format::kColumns;

 public:
  // `scale` and `corrections` are on the device, and each may be null.
  Update(const stw_update& update, const double* scale, const Corrections* corrections)
      : options_(update.options),
        parameter_(update.parameter, update.column_stride),
        width_(update.width),
        first_(static_cast<Real*>(update.first)),
        second_(static_cast<Real*>(update.second)),
        steps_(update.steps),
        row_steps_(update.row_steps),
        group_(update.group),
        position_(update.position),
        scale_(scale),
        corrections_(corrections),
        clip_(real(options_.clip_value)),
        decay_(real(options_.algorithm == STW_ADAMW ? 0 : options_.weight_decay)),
        rules_(update) {}

  __device__ Row parameter(int64_t row, int64_t column) const {
    return load<Real, kColumns>(parameter_.at(0, row, column), parameter_.dtype);
  }

  // Clipping and weight decay.
  __device__ Row adjusted(Row gradient, const Row& parameter) const {
    const Real scale = scale_ ? real(*scale_) : 1;
    unrolled<kColumns>([&](int i) {
      gradient[i] *= scale;
      if (clip_ > 0 && std::abs(gradient[i]) > clip_)
        gradient[i] = std::copysign(clip_, gradient[i]);
      if (decay_ != 0) gradient[i] = std::fma(decay_, parameter[i], gradient[i]);
    });
    return gradient;
  }

  // Starts the row on its way from memory, while its gradient is being summed.
  __device__ void prefetch(int64_t row, int64_t column) const {
    cuda::prefetch(parameter_.at(0, row, column));
    if (first_) cuda::prefetch(first_ + row * width_ + column);
    if (second_ && !is_rowwise()) cuda::prefetch(second_ + row * width_ + column);
  }

  // The counts of steps, and state that is kept by row, must already be those of this step.
  __device__ void apply(int64_t row, int64_t column, const Row& given) const {
    const int64_t place = row * width_ + column;
    State state = read_state(row, column);
    const auto corrections = [&] {
      return row_steps_ ? correct(options_.beta1, options_.beta2, row_steps_[row]) : *corrections_;
    };
    update(state, adjusted(given, state.weights), corrections);
    if constexpr (std::is_same_v<Real, float>) {
      if (parameter_.dtype != STW_F32) round(state.weights, place, given);
    }
    store(parameter_.at(0, row, column), parameter_.dtype, state.weights);
    if (first_) write(first_ + place, state.first);
    if (second_ && !is_rowwise()) write(second_ + place, state.second);
  }

  // Whether the coming step would make one finite weight, or its state, infinite. A row's
  // accumulator is taken to gain the most for its own sake, and the least for the weight's.
  __device__ __noinline__ bool would_overflow(int64_t row, int64_t column, Real given) const {
    const State before = read_state(row, column);
    State after = before;
    const Row gradient = adjusted({given}, before.weights);
    const Real square = gradient[0] * gradient[0];
    if (is_rowwise()) after.second[0] += square / static_cast<Real>(width_);
    update(after, gradient, [&] {
      return correct(options_.beta1, options_.beta2, (row_steps_ ? row_steps_[row] : *steps_) + 1);
    });
    if (is_rowwise()) after.second[0] = before.second[0] + square;
    const bool fits = std::abs(after.weights[0]) < overflow_threshold(parameter_.dtype);
    return (!fits && std::isfinite(before.weights[0])) ||
           (!std::isfinite(after.first[0]) && std::isfinite(before.first[0])) ||
           (!std::isfinite(after.second[0]) && std::isfinite(before.second[0]));
  }

 private:
  // A row-wise accumulator stands in the first column of `second`.
  struct State {
    Row weights, first, second;
  };

  STW_PORTABLE static Real real(double value) { return static_cast<Real>(value); }

  __device__ bool is_rowwise() const { return options_.algorithm == STW_ROWWISE_ADAGRAD; }

  __device__ State read_state(int64_t row, int64_t column) const {
    const int64_t place = row * width_ + column;
    return {parameter(row, column), first_ ? read<Row>(first_ + place) : Row{},
            is_rowwise() ? Row{second_[row]}
            : second_    ? read<Row>(second_ + place)
                         : Row{}};
  }

  template <class Correct>
  __device__ void update(State& state, const Row& gradient, const Correct& find_corrections) const {
    Row& weights = state.weights;
    const auto element = [&](int i) { return StateElement<Real>{state.first[i], state.second[i]}; };
    if (is_rowwise()) {
      const Real rate = rules_.rate / (std::sqrt(state.second[0]) + rules_.epsilon);
      unrolled<kColumns>([&](int i) { weights[i] = std::fma(-rate, gradient[i], weights[i]); });
    } else if (options_.algorithm == STW_ADAM || options_.algorithm == STW_ADAMW) {
      const Corrections corrections = find_corrections();
      const Real rate = real(options_.learning_rate * corrections.first);
      unrolled<kColumns>([&](int i) {
        weights[i] =
            rules_.adam(element(i), weights[i], gradient[i], rate, real(corrections.second));
      });
    } else {
      unrolled<kColumns>(
          [&](int i) { weights[i] = rules_.descend(element(i), weights[i], gradient[i]); });
    }
  }

  // To numbers that the 16-bit parameter holds exactly.
  __device__ void round(Row& weights, int64_t place, const Row& given) const {
    const uint32_t key = rounding_key(group_, position_, *steps_);
    unrolled<kColumns>([&](int i) {
      const uint32_t draw = rounding_draw(key, place + i, given[i]);
      weights[i] = parameter_.dtype == STW_F16 ? round_stochastically<Half>(weights[i], draw)
                                               : round_stochastically<Bfloat>(weights[i], draw);
    });
  }

  stw_optimizer_options options_;
  Table parameter_;
  int64_t width_;
  Real *first_, *second_;
  const int64_t *steps_, *row_steps_;
  int64_t group_, position_;
  const double* scale_;
  const Corrections* corrections_;
  Real clip_, decay_;
  UpdateRules<Real> rules_;
};

}  // namespace stw::cuda
