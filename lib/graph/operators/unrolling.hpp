// What the steps of an unrolled loop share. With plain slices and `linear`, each step's backward
// pass would write a gradient as large as the whole sequence, and another as large as the weight.
// Here a step only lists its own rows, and they are put together once.
//
//   const Steps steps(context, count);
//   const SharedWeight weight = steps.share(r, batch);
//   for (int64_t t = 0; t < count; ++t)
//     h = ops::add(context, steps.at(x, t), steps.linear(h, weight, t));
#pragma once

#include "ops/internal.hpp"

namespace stw::graph {

// A square weight that each step multiplies by, at most once.
struct SharedWeight {
  Tensor given;
  ops::Saved saved;  // for the backward pass
  Tensor packed;     // the same with no history, in the layout that is quickest to multiply by
  // [2 * steps, batch, width], with no memory. Its "gradient" collects the gradient of each step's
  // result and then each step's input, and its rule multiplies the two. Null if `given` is frozen.
  Tensor tape;
};

class Steps {
 public:
  Steps(Context& context, int64_t count)
      : context_(context), count_(count), numbers_(ops::positions(context, 2 * count)) {}

  // A view of one step of contiguous [steps, batch, width] data.
  Tensor at(const Tensor& data, int64_t step) const;

  SharedWeight share(const Tensor& weight, int64_t batch) const;
  // As `ops::linear`, of [batch, width] data.
  Tensor linear(const Tensor& data, const SharedWeight& weight, int64_t step) const;

 private:
  Tensor number(int64_t step) const { return numbers_.with_layout({1}, {1}, step); }

  Context& context_;
  int64_t count_;
  Tensor numbers_;
};

}  // namespace stw::graph
