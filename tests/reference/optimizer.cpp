#include "reference/optimizer.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {

Learner::Learner(const Array& start, const stw_optimizer_options& options)
    : options_(options),
      parameter_(start),
      rows_(start.ndim() == 0 ? 1 : start.shape[0]),
      width_(start.size() / rows_),
      first_moment_(start.size()),
      second_moment_(start.size()),
      row_steps_(rows_) {
  if (options.algorithm == STW_ADAGRAD || options.algorithm == STW_ROWWISE_ADAGRAD) {
    std::ranges::fill(second_moment_, options.initial_accumulator);
  }
}

void Learner::step(const Values& gradient, const std::vector<bool>& touched) {
  ++steps_;
  for (int64_t row = 0; row < rows_; ++row) {
    if (!touched.empty() && !touched[row] && options_.sparse_rule != STW_SPARSE_DENSE) continue;
    ++row_steps_[row];
    Values slopes(gradient.begin() + row * width_, gradient.begin() + (row + 1) * width_);
    for (int64_t column = 0; column < width_; ++column) {
      double& slope = slopes[column];
      double& value = parameter_[row * width_ + column];
      if (options_.clip_value > 0) {
        slope = std::clamp(slope, -options_.clip_value, options_.clip_value);
      }
      if (options_.algorithm == STW_ADAMW) {
        value *= 1 - options_.learning_rate * options_.weight_decay;
      } else {
        slope += options_.weight_decay * value;
      }
    }
    update_row(row, slopes);
  }
}

void Learner::update_row(int64_t row, const Values& gradient) {
  double mean_square = 0;
  for (const double slope : gradient) mean_square += slope * slope / static_cast<double>(width_);
  const double steps = options_.sparse_rule == STW_SPARSE_ROW_STEPS ? row_steps_[row] : steps_;
  const double first_correction = 1 - std::pow(options_.beta1, steps);
  const double second_correction = 1 - std::pow(options_.beta2, steps);

  for (int64_t column = 0; column < width_; ++column) {
    const int64_t place = row * width_ + column;
    const double slope = gradient[column];
    double& first = first_moment_[place];
    double& second = second_moment_[place];
    double direction = 0;
    if (options_.algorithm == STW_SGD) {
      first = options_.momentum * first + slope;
      direction = options_.nesterov != 0 ? slope + options_.momentum * first : first;
    } else if (options_.algorithm == STW_ADAM || options_.algorithm == STW_ADAMW) {
      first = options_.beta1 * first + (1 - options_.beta1) * slope;
      second = options_.beta2 * second + (1 - options_.beta2) * slope * slope;
      direction =
          first / first_correction / (std::sqrt(second / second_correction) + options_.epsilon);
    } else if (options_.algorithm == STW_RMSPROP) {
      second = options_.alpha * second + (1 - options_.alpha) * slope * slope;
      first = options_.momentum * first + slope / (std::sqrt(second) + options_.epsilon);
      direction = first;
    } else {
      second += options_.algorithm == STW_ADAGRAD ? slope * slope : mean_square;
      direction = slope / (std::sqrt(second) + options_.epsilon);
    }
    parameter_[place] =
        round_to(parameter_.dtype, parameter_[place] - options_.learning_rate * direction);
  }
}

}  // namespace strewn::tests::reference
