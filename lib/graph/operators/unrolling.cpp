#include "graph/operators/unrolling.hpp"

#include "ops/row_gradient.hpp"

namespace stw::graph {
namespace {

// Up to this many rows, a matmul takes dot products with the weight as it lies. For more, it would
// transpose the weight anew at each step.
constexpr int64_t kMaxBatchForDots = 4;

// Adds `values` to one place along the first axis of an input's gradient.
void give_step(ops::Backward& back, size_t input, const Tensor& step, const Tensor& values) {
  back.give(input, ops::RowGradient{.indices = step,
                                    .rule = kPositions,
                                    .rows = back.input_shape(input)[0],
                                    .values = ops::gradient_rows(back.context, values, 0),
                                    .sliced = true});
}

void multiply_tape(ops::Backward& back) {
  Context& context = back.context;
  const Shape& shape = back.incoming.shape();
  const int64_t rows = shape.count(0, 2) / 2;
  const Tensor tape = ops::reshape(context, back.incoming, {2 * rows, shape[2]});
  const Tensor gradients = ops::slice(context, tape, 0, 0, rows, 1);
  const Tensor inputs = ops::slice(context, tape, 0, rows, 2 * rows, 1);
  back.give(0, ops::matmul(context, ops::transpose(context, gradients, {}), inputs));
}

}  // namespace

Tensor Steps::at(const Tensor& data, int64_t step) const {
  const Shape shape = data.shape().part(1, 3);
  Tensor out = data.with_layout(shape, {shape[1], 1}, step * shape.count());
  if (ops::wants_gradient(context_, data)) {
    ops::record(out, {data}, [step = number(step)](ops::Backward& back) {
      give_step(back, 0, step, back.incoming);
    });
  }
  return out;
}

SharedWeight Steps::share(const Tensor& weight, int64_t batch) const {
  SharedWeight shared = {weight, context_.recording ? ops::keep(context_, weight) : ops::Saved(),
                         weight.detached()};
  if (batch > kMaxBatchForDots) {
    const Tensor columns = ops::contiguous(context_, ops::transpose(context_, shared.packed, {}));
    shared.packed = ops::transpose(context_, columns, {});
  }
  if (ops::wants_gradient(context_, weight)) {
    shared.tape = weight.with_layout({2 * count_, batch, weight.shape()[0]}, {0, 0, 0});
    ops::record(shared.tape, {weight}, multiply_tape);
  }
  return shared;
}

Tensor Steps::linear(const Tensor& data, const SharedWeight& weight, int64_t step) const {
  if (!ops::wants_gradient(context_, data, weight.given))
    return ops::linear(context_, data, weight.packed, {});
  Tensor out = ops::linear(context_, data.detached(), weight.packed, {});
  // The weight is listed so that the backward pass locks it.
  ops::record(out, {data, weight.tape, weight.given},
              [input = ops::keep(context_, weight.tape ? data : Tensor()), matrix = weight.saved,
               of_gradient = number(step), of_input = number(count_ + step)](ops::Backward& back) {
                if (back.wants(0))
                  back.give(0, ops::matmul(back.context, back.incoming, matrix.get()));
                if (!back.wants(1)) return;
                give_step(back, 1, of_gradient, back.incoming);
                give_step(back, 1, of_input, input.get());
              });
  return out;
}

}  // namespace stw::graph
