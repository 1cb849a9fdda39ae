// A small text classifier: a mean bag, a linear layer and a cross-entropy.
#pragma once

#include "support/exchange.hpp"

namespace strewn::tests {

struct Batch {
  Batch(const Context& context, int64_t rows, int64_t bags, int64_t bag_size)
      : ids(random_integers(context, STW_I32, {bags, bag_size}, 0, rows)),
        labels(random_integers(context, STW_I32, {bags}, 0, kClasses)) {}

  static constexpr int64_t kClasses = 5;
  Tensor ids;
  Tensor labels;
};

struct Model {
  Model(const Context& context, stw_dtype dtype, int64_t rows, int64_t width) {
    for (const Shape& shape :
         {Shape{rows, width}, Shape{Batch::kClasses, width}, Shape{Batch::kClasses}}) {
      parameters.push_back(parameter(context, random_uniform(context, dtype, shape, -1, 1)));
    }
  }

  Tensor loss(const Context& context, const Batch& batch) const {
    const Tensor pooled = embedding_bag(context, parameters[0], batch.ids, {}, {}, STW_REDUCE_MEAN);
    return cross_entropy(context, linear(context, pooled, parameters[1], parameters[2]),
                         batch.labels, {});
  }

  void train(const Context& context, const Optimizer& optimizer, const Batch& batch) const {
    backward(context, loss(context, batch));
    optimizer.step(context);
  }

  Bytes bits(const Context& context) const {
    Bytes all;
    for (const Tensor& part : parameters) {
      const Bytes own = read_bytes(context, part);
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  Tensors parameters;
};

// Large enough for every stage to use the pool.
inline Bytes train_from_seed(int64_t seed) {
  const Context context;
  context.set_seed(seed);
  const Model model(context, STW_F32, 3000, 24);
  const Optimizer optimizer(context, model.parameters, optimizer_options(STW_ADAM));
  for (int step = 0; step < 4; ++step)
    model.train(context, optimizer, Batch(context, 3000, 1500, 10));
  return model.bits(context);
}

}  // namespace strewn::tests
