// Epochs of the two models whose steps are too short to drive from Python. Each returns its
// seconds, or prints why a call failed and returns -1. workloads/models has the order of the
// tensors.
#include <chrono>
#include <cstdio>
#include <strewn/strewn.hpp>

namespace {

using strewn::Context, strewn::Tensor;

constexpr int64_t kBatch = 256;

std::vector<Tensor> shared(stw_tensor* const* handles, int64_t count) {
  std::vector<Tensor> tensors;
  for (int64_t i = 0; i < count; ++i) {
    stw_tensor_retain(handles[i]);
    tensors.push_back(Tensor::adopt(handles[i]));
  }
  return tensors;
}

// `loss_of` gets a function that cuts the batch from a column.
template <class Loss>
double run_epoch(stw_optimizer* optimizer, int64_t rows, const Loss& loss_of) try {
  const Context context;
  const auto start = std::chrono::steady_clock::now();
  for (int64_t first = 0; first < rows; first += kBatch) {
    const auto batch = [&](const Tensor& column) {
      return strewn::slice(context, column, 0, first, first + kBatch, 1);
    };
    strewn::backward(context, loss_of(context, batch));
    context.check(stw_optimizer_step(context.get(), optimizer));
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
} catch (const strewn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return -1;
}

}  // namespace

STW_API double bench_ratings_epoch(stw_optimizer* optimizer, stw_tensor* const* handles) {
  enum : uint8_t {
    kUsers,
    kFilms,
    kRatings,
    kUserFactors,
    kFilmFactors,
    kUserBiases,
    kFilmBiases,
    kPenalty,
    kCount
  };
  const std::vector<Tensor> in = shared(handles, kCount);
  return run_epoch(optimizer, in[kRatings].size(), [&](const Context& context, const auto& batch) {
    const Tensor users = batch(in[kUsers]);
    const Tensor films = batch(in[kFilms]);
    const Tensor user = strewn::take(context, in[kUserFactors], users, 0);
    const Tensor film = strewn::take(context, in[kFilmFactors], films, 0);
    const Tensor user_bias = strewn::take(context, in[kUserBiases], users, 0);
    const Tensor film_bias = strewn::take(context, in[kFilmBiases], films, 0);
    const Tensor guesses = strewn::add(context, strewn::row_dots(context, user, film),
                                       strewn::add(context, user_bias, film_bias));
    const Tensor errors =
        strewn::squared_loss(context, guesses, batch(in[kRatings]), {STW_REDUCE_SUM});
    const auto squares = [&](const Tensor& a, const Tensor& b) {
      return strewn::add(context, strewn::sum(context, strewn::square(context, a), {}),
                         strewn::sum(context, strewn::square(context, b), {}));
    };
    const Tensor sizes = strewn::add(context, squares(user, film), squares(user_bias, film_bias));
    return strewn::add(context, errors, strewn::multiply(context, sizes, in[kPenalty]));
  });
}

STW_API double bench_entities_epoch(stw_optimizer* optimizer, stw_tensor* const* handles) {
  enum : uint8_t { kIds, kLabels, kTable, kHiddenWeight, kHiddenBias, kWeight, kBias, kCount };
  const std::vector<Tensor> in = shared(handles, kCount);
  const int64_t inputs = in[kHiddenWeight].shape()[1];
  return run_epoch(optimizer, in[kLabels].size(), [&](const Context& context, const auto& batch) {
    const Tensor rows = strewn::reshape(
        context, strewn::embedding(context, in[kTable], batch(in[kIds])), {-1, inputs});
    const Tensor hidden =
        strewn::linear(context, rows, in[kHiddenWeight], in[kHiddenBias], {STW_ACTIVATION_RELU});
    return strewn::logistic_loss(context, strewn::linear(context, hidden, in[kWeight], in[kBias]),
                                 batch(in[kLabels]));
  });
}
