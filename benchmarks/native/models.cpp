// Small models as a user writes them from Strewn's operators, trained eagerly or through a capture.
#include <map>
#include <optional>

#include "training.hpp"
#include "version_0_1.hpp"

namespace {

using strewn::Context, strewn::Tensor;
using Tensors = std::vector<Tensor>;
using Loss = Tensor (*)(const Context&, const Tensors& weights, const Tensors& batch);

Tensor ratings_loss(const Context& context, const Tensors& weights, const Tensors& batch) {
  enum : uint8_t { kUserFactors, kFilmFactors, kUserBiases, kFilmBiases, kPenalty };
  const Tensor &users = batch[0], &films = batch[1], &ratings = batch[2];
  const Tensor user = strewn::take(context, weights[kUserFactors], users, 0);
  const Tensor film = strewn::take(context, weights[kFilmFactors], films, 0);
  const Tensor user_bias = strewn::take(context, weights[kUserBiases], users, 0);
  const Tensor film_bias = strewn::take(context, weights[kFilmBiases], films, 0);
  const Tensor guesses = strewn::add(context, strewn::row_dots(context, user, film),
                                     strewn::add(context, user_bias, film_bias));
  const Tensor errors = strewn::squared_loss(context, guesses, ratings, {STW_REDUCE_SUM});
  const auto squares = [&](const Tensor& a, const Tensor& b) {
    return strewn::add(context, strewn::sum(context, strewn::square(context, a), {}),
                       strewn::sum(context, strewn::square(context, b), {}));
  };
  const Tensor sizes = strewn::add(context, squares(user, film), squares(user_bias, film_bias));
  return strewn::add(context, errors, strewn::multiply(context, sizes, weights[kPenalty]));
}

Tensor entities_loss(const Context& context, const Tensors& weights, const Tensors& batch) {
  enum : uint8_t { kTable, kHiddenWeight, kHiddenBias, kWeight, kBias };
  const Tensor &ids = batch[0], &labels = batch[1];
  const Tensor rows = strewn::reshape(context, strewn::embedding(context, weights[kTable], ids),
                                      {-1, weights[kHiddenWeight].shape()[1]});
  const Tensor hidden = strewn::linear(context, rows, weights[kHiddenWeight], weights[kHiddenBias],
                                       {STW_ACTIVATION_RELU});
  return strewn::logistic_loss(
      context, strewn::linear(context, hidden, weights[kWeight], weights[kBias]), labels);
}

// Neural collaborative filtering: a hidden layer over a user's row and a film's.
Tensor neural_filter_loss(const Context& context, const Tensors& weights, const Tensors& batch) {
  enum : uint8_t { kUsers, kFilms, kHiddenWeight, kHiddenBias, kWeight, kBias };
  const Tensor rows = strewn::concat(context,
                                     {strewn::embedding(context, weights[kUsers], batch[0]),
                                      strewn::embedding(context, weights[kFilms], batch[1])},
                                     1);
  const Tensor hidden = strewn::linear(context, rows, weights[kHiddenWeight], weights[kHiddenBias],
                                       {STW_ACTIVATION_RELU});
  return strewn::logistic_loss(context,
                               strewn::linear(context, hidden, weights[kWeight], weights[kBias]),
                               batch[2], {STW_REDUCE_SUM});
}

// Bayesian personalised ranking: a film that the user liked should outscore a random one.
Tensor bpr_loss(const Context& context, const Tensors& weights, const Tensors& batch) {
  enum : uint8_t { kUserFactors, kFilmFactors, kFilmBiases };
  const Tensor user = strewn::embedding(context, weights[kUserFactors], batch[0]);
  const auto scores = [&](const Tensor& films) {
    const Tensor film = strewn::embedding(context, weights[kFilmFactors], films);
    return strewn::add(context, strewn::row_dots(context, user, film),
                       strewn::take(context, weights[kFilmBiases], films, 0));
  };
  const Tensor liked = scores(batch[1]);
  return strewn::ranking_loss(context, liked, scores(batch[2]), {STW_REDUCE_SUM});
}

// A factorisation machine. The dot products of all pairs of a sample's rows add up to half of the
// square of the rows' sum, less their own squares.
Tensor fm_loss(const Context& context, const Tensors& weights, const Tensors& batch) {
  enum : uint8_t { kFactors, kLinear, kBias, kHalf };
  const Tensor &ids = batch[0], &labels = batch[1];
  const Tensor rows = strewn::embedding(context, weights[kFactors], ids);
  const Tensor sums = strewn::sum(context, rows, {1});
  const Tensor squares = strewn::sum(context, strewn::square(context, rows), {1});
  const Tensor pairs =
      strewn::sum(context, strewn::subtract(context, strewn::square(context, sums), squares), {1});
  const Tensor linear = strewn::sum(context, strewn::take(context, weights[kLinear], ids, 0), {1});
  const Tensor logits = strewn::add(context, strewn::multiply(context, pairs, weights[kHalf]),
                                    strewn::add(context, linear, weights[kBias]));
  return strewn::logistic_loss(context, logits, labels, {STW_REDUCE_SUM});
}

class InStrewn : public Training {
 public:
  InStrewn(Loss loss, std::span<const Array> weights, const Recipe& recipe, bool captured)
      : loss_(loss),
        captured_(captured),
        weights_(copied(context, weights)),
        optimizer_(make_optimizer(recipe)) {}

  void epoch(const Tensors& columns, std::span<const int64_t> ends) override {
    Tensors batch(columns.size());
    int64_t first = 0;
    for (const int64_t end : ends) {
      for (size_t i = 0; i < columns.size(); ++i) {
        batch[i] = strewn::slice(context, columns[i], 0, first, end, 1);
      }
      step(batch);
      first = end;
    }
  }

  void read_weights(std::span<const Array> weights) const override {
    for (size_t i = 0; i < weights.size(); ++i) read_into(context, weights_[i], weights[i]);
  }

 private:
  strewn::Optimizer make_optimizer(const Recipe& recipe) {
    auto options = strewn::optimizer_options(recipe.algorithm);
    options.struct_size = kOptionsOfVersion01;
    options.sparse_rule = recipe.sparse_rule;
    options.learning_rate = recipe.learning_rate;
    options.weight_decay = recipe.weight_decay;
    options.initial_accumulator = recipe.initial_accumulator;
    Tensors parameters;
    for (const Tensor& weight : weights_) {
      if (weight.ndim() > 0) parameters.push_back(strewn::parameter(context, weight));
    }
    return {context, parameters, options};
  }

  void step(const Tensors& batch) {
    if (captured_) {
      if (!graph_) graph_ = capture(batch);
      graph_->step(context, optimizer_, batch);
    } else {
      strewn::backward(context, loss_(context, weights_, batch));
      optimizer_.step(context);
    }
  }

  strewn::Graph capture(const Tensors& batch) const {
    strewn::Capture capture(context);
    for (size_t i = 0; i < batch.size(); ++i) capture.input("input" + std::to_string(i), batch[i]);
    capture.output("loss", loss_(context, weights_, batch));
    return capture.end();
  }

  Loss loss_;
  bool captured_;
  Tensors weights_;
  strewn::Optimizer optimizer_;
  std::optional<strewn::Graph> graph_;
};

}  // namespace

std::unique_ptr<Training> in_strewn(std::string_view model, std::span<const Array> weights,
                                    const Recipe& recipe, bool captured) {
  const std::map<std::string_view, Loss> losses = {{"ratings", ratings_loss},
                                                   {"entities", entities_loss},
                                                   {"bpr", bpr_loss},
                                                   {"fm", fm_loss},
                                                   {"ncf", neural_filter_loss}};
  return std::make_unique<InStrewn>(losses.at(model), weights, recipe, captured);
}
