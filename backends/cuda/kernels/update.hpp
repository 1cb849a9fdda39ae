// The optimizers' formulas, for one thread's columns of a parameter and its state.
#pragma once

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
        row_steps_(update.row_steps),
        scale_(scale),
        corrections_(corrections),
        clip_(real(options_.clip_value)),
        decay_(real(options_.algorithm == STW_ADAMW ? 0 : options_.weight_decay)),
        kept_(real(options_.algorithm == STW_ADAMW
                       ? 1 - options_.learning_rate * options_.weight_decay
                       : 1)),
        rate_(real(options_.learning_rate)),
        epsilon_(real(options_.epsilon)),
        momentum_(real(options_.momentum)),
        rest1_(real(1 - options_.beta1)),
        beta2_(real(options_.beta2)),
        rest2_(real(1 - options_.beta2)) {}

  __device__ Row parameter(int64_t row, int64_t column) const {
    return load<Real, kColumns>(parameter_.at(0, row, column), parameter_.dtype);
  }

  // Clipping and weight decay. A NaN passes through the clamp.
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

  // State that is kept by row must already be that of this step.
  __device__ void apply(int64_t row, int64_t column, const Row& given) const {
    const int64_t place = row * width_ + column;
    const bool rowwise = options_.algorithm == STW_ROWWISE_ADAGRAD;
    Row weights = parameter(row, column);
    Row first = first_ ? read<Row>(first_ + place) : Row{};
    Row second = second_ && !rowwise ? read<Row>(second_ + place) : Row{};
    const Row gradient = adjusted(given, weights);
    if (options_.algorithm == STW_SGD) {
      unrolled<kColumns>([&](int i) {
        first[i] = first_ ? std::fma(momentum_, first[i], gradient[i]) : gradient[i];
        const Real move =
            first_ && options_.nesterov ? std::fma(momentum_, first[i], gradient[i]) : first[i];
        weights[i] = std::fma(-rate_, move, weights[i]);
      });
    } else if (options_.algorithm == STW_ADAGRAD) {
      unrolled<kColumns>([&](int i) {
        second[i] = std::fma(gradient[i], gradient[i], second[i]);
        weights[i] = std::fma(-rate_, gradient[i] / (std::sqrt(second[i]) + epsilon_), weights[i]);
      });
    } else if (rowwise) {
      const Real rate = rate_ / (std::sqrt(second_[row]) + epsilon_);
      unrolled<kColumns>([&](int i) { weights[i] = std::fma(-rate, gradient[i], weights[i]); });
    } else {
      const Corrections corrections =
          row_steps_ ? correct(options_.beta1, options_.beta2, row_steps_[row]) : *corrections_;
      const Real rate = real(options_.learning_rate * corrections.first);
      unrolled<kColumns>([&](int i) {
        first[i] = std::fma(rest1_, gradient[i] - first[i], first[i]);
        second[i] = std::fma(rest2_ * gradient[i], gradient[i], beta2_ * second[i]);
        const Real divisor = std::fma(std::sqrt(second[i]), real(corrections.second), epsilon_);
        weights[i] = std::fma(-rate, first[i] / divisor, weights[i] * kept_);
      });
    }
    store(parameter_.at(0, row, column), parameter_.dtype, weights);
    if (first_) write(first_ + place, first);
    if (second_ && !rowwise) write(second_ + place, second);
  }

 private:
  STW_PORTABLE static Real real(double value) { return static_cast<Real>(value); }

  stw_optimizer_options options_;
  Table parameter_;
  int64_t width_;
  Real *first_, *second_;
  const int64_t* row_steps_;
  const double* scale_;
  const Corrections* corrections_;
  Real clip_, decay_, kept_, rate_, epsilon_, momentum_, rest1_, beta2_, rest2_;
};

}  // namespace stw::cuda
