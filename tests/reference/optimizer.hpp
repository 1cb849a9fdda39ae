// PyTorch's update formulas, for one parameter.
#pragma once

#include <strewn/optimizer.h>

#include "support/array.hpp"

namespace strewn::tests::reference {

class Learner {
 public:
  Learner(const Array& start, const stw_optimizer_options& options);

  // `touched` marks the rows of a row-sparse gradient, and is empty for a dense one.
  void step(const Values& gradient, const std::vector<bool>& touched);
  const Values& values() const { return parameter_.values; }

 private:
  void update_row(int64_t row, const Values& gradient);

  stw_optimizer_options options_;
  Array parameter_;
  int64_t rows_;
  int64_t width_;
  Values first_moment_;
  Values second_moment_;
  Values row_steps_;
  double steps_ = 0;
};

}  // namespace strewn::tests::reference
