// A few steps of each algorithm against its formula, with every kind of gradient.
#include <cmath>

#include "harness/conform.hpp"
#include "harness/expectation.hpp"
#include "harness/layout.hpp"
#include "reference/optimizer.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kSteps = 3;

enum class Use : uint8_t { kTake, kWeightedBag, kMaxBag, kDense };

// One use of the table in a step. Gradients are in sixteenths and weights in halves, so that their
// sums are exact, and a sum that cancels is 0 in every type.
struct Term {
  Term(Trial& trial, Use how)
      : use(how),
        ids(trial.ids({trial.count, how == Use::kWeightedBag ? 2 : 1}, trial.rows, trial.spread())),
        weights(trial.integers(trial.dtype, ids.shape, 1, 2)),
        output_grad(trial.integers(
            trial.dtype, {how == Use::kDense ? trial.rows : trial.count, trial.width}, -4, 4)) {
    for (double& weight : weights.values) weight = use == Use::kWeightedBag ? weight / 2 : 1;
    for (double& value : output_grad.values) value /= 16;
  }

  void add_to(Values& gradient, std::vector<bool>& touched) const {
    const int64_t width = output_grad.shape[1];
    const bool dense = use == Use::kDense;
    for (int64_t i = 0; i < (dense ? output_grad.shape[0] : ids.size()); ++i) {
      const int64_t row = dense ? i : ids.index(i);
      const double* from = output_grad.values.data() + (dense ? i : i / ids.shape[1]) * width;
      double* to = gradient.data() + row * width;
      const double weight = dense ? 1 : weights[i];
      for (int64_t column = 0; column < width; ++column) to[column] += weight * from[column];
      touched[row] = true;
    }
  }

  Use use;
  Array ids;
  Array weights;
  Array output_grad;
};

struct PlacedTerm {
  void run_backward(const Context& context, const Tensor& table) const {
    backward(context, output(context, table), output_grad);
  }

  Tensor output(const Context& context, const Tensor& table) const {
    switch (use) {
      case Use::kTake:
        return take(context, table, reshape(context, ids, {ids.size()}), 0);
      case Use::kWeightedBag:
        return embedding_bag(context, table, ids, {}, weights, STW_REDUCE_SUM);
      case Use::kMaxBag:
        return embedding_bag(context, table, ids, {}, {}, STW_REDUCE_MAX);
      default:
        return copy(context, table);
    }
  }

  Use use;
  Tensor ids;
  Tensor weights;
  Tensor output_grad;
};

stw_optimizer_options draw_options(Trial& trial, stw_algorithm algorithm) {
  const auto sometimes = [&](double value, double otherwise) {
    return trial.one_in(2) ? value : otherwise;
  };
  stw_optimizer_options options = optimizer_options(algorithm);
  options.learning_rate = trial.real(0.1, 0.3);
  options.weight_decay = sometimes(0.05, 0);
  options.clip_value = sometimes(0.2, 0);
  options.sparse_rule = trial.between(STW_SPARSE_LAZY, STW_SPARSE_DENSE);
  options.momentum = sometimes(0.8, 0);
  options.nesterov = options.momentum > 0 && trial.one_in(2);
  options.initial_accumulator = sometimes(0.1, 0);
  options.beta1 = sometimes(0.7, options.beta1);
  options.beta2 = sometimes(0.9, options.beta2);
  // Weight decay can all but cancel a gradient, and a tiny epsilon would then magnify the rounding.
  options.epsilon = options.weight_decay > 0 ? 0.01 : sometimes(0.01, options.epsilon);
  if (algorithm == STW_RMSPROP) {
    options.alpha = sometimes(0.9, options.alpha);
    options.learning_rate /= 10;  // its first move is up to ten times the rate
  }
  return options;
}

class Training {
 public:
  Training(const Context& context, Trial& trial, stw_algorithm algorithm)
      : context_(context),
        options_(draw_options(trial, algorithm)),
        clip_norm_(trial.one_in(3) ? trial.real(0.1, 2) : 0),
        start_(trial.values(trial.dtype, {trial.rows, trial.width})),
        layout_(trial, start_, false),
        initial_(upload(context, layout_.buffer(start_))) {
    reference::Learner learner(start_, options_);
    for (auto& terms : steps_) {
      Values gradient(start_.size());
      std::vector<bool> touched(trial.rows);
      for (int64_t left = trial.between(1, 2); left > 0; --left) {
        const Term term(trial, trial.one_in(6) ? Use::kDense : static_cast<Use>(trial.below(3)));
        term.add_to(gradient, touched);
        terms.push_back({term.use, upload(context, term.ids), upload(context, term.weights),
                         Layout(trial, term.output_grad, true).place(context, term.output_grad)});
      }
      clip(gradient);
      learner.step(gradient, touched);
    }
    // In each step, stochastic rounding errs by up to a whole last place, and the reference by
    // half.
    const double error = (is_half(trial.dtype) ? 1.5 * kSteps : 200) * epsilon(trial.dtype);
    expected_ = {"the parameter",
                 layout_.buffer({trial.dtype, start_.shape, learner.values()}),
                 {error, error}};
  }

  Bytes run() {
    const Tensor buffer = copy(context_, initial_);
    const Tensor table = parameter(context_, layout_.view(context_, buffer));
    const Optimizer optimizer(context_, {table}, options_);
    optimizer.set_clip_norm(context_, clip_norm_);
    for (const auto& terms : steps_) {
      for (const PlacedTerm& term : terms) term.run_backward(context_, table);
      optimizer.step(context_);
    }
    if (Bytes bytes = read_bytes(context_, detach(context_, buffer)); bytes != accepted_) {
      expected_.check({start_.dtype, buffer.shape(), decode(start_.dtype, bytes)});
      accepted_ = std::move(bytes);
    }
    return accepted_;
  }

  std::string settings() const {
    return describe({{"decay", options_.weight_decay},
                     {"clip_value", options_.clip_value},
                     {"clip_norm", clip_norm_},
                     {"rule", options_.sparse_rule},
                     {"momentum", options_.momentum},
                     {"nesterov", options_.nesterov},
                     {"epsilon", options_.epsilon}}) +
           "\n" + describe(start_);
  }

 private:
  void clip(Values& gradient) const {
    if (clip_norm_ == 0) return;
    double squares = 0;
    for (const double slope : gradient) squares += slope * slope;
    const double scale = std::min(1.0, clip_norm_ / (std::sqrt(squares) + 1e-6));
    for (double& slope : gradient) slope *= scale;
  }

  Context context_;
  stw_optimizer_options options_;
  double clip_norm_;
  Array start_;
  Layout layout_;
  Tensor initial_;
  std::array<std::vector<PlacedTerm>, kSteps> steps_;
  Expectation expected_;
  Bytes accepted_;
};

void check_trial(Trial trial, stw_algorithm algorithm) {
  const Context context = device_context();
  context.set_index_base(trial.base);
  Training training(context, trial, algorithm);
  INFO(training.settings());
  for (const Implementation& implementation : implementations()) {
    INFO(implementation.name());
    implementation.select(context);
    context.check(stw_set_num_threads(context.get(), 1));
    const Bytes alone = training.run();
    context.check(stw_set_num_threads(context.get(), trial.among({2, 3, 8})));
    REQUIRE((training.run() == alone));
  }
}

void check_algorithm(stw_algorithm algorithm) {
  const CleanProcess clean;
  Draw seeds(Catch::rngSeed() * 8 + algorithm);
  for (const int64_t width : kWidths) {
    for (const stw_dtype dtype : kFloatTypes) {
      const uint64_t seed = seeds.bits();
      if (is_sampled(seed)) check_trial({seed, dtype, Scale::kWide, {.width = width}}, algorithm);
    }
  }
  for (const Sizes& sizes :
       {Sizes{40'009, 30'011, 2}, Sizes{7, 20'011, 3}, Sizes{1'009, 1'501, 67}}) {
    check_trial({seeds.bits(), seeds.among({STW_F32, STW_F32, STW_F64}), Scale::kLarge, sizes},
                algorithm);
  }
}

TEST_CASE("SGD follows its formula") { check_algorithm(STW_SGD); }
TEST_CASE("Adagrad follows its formula") { check_algorithm(STW_ADAGRAD); }
TEST_CASE("row-wise Adagrad follows its formula") { check_algorithm(STW_ROWWISE_ADAGRAD); }
TEST_CASE("Adam follows its formula") { check_algorithm(STW_ADAM); }
TEST_CASE("AdamW follows its formula") { check_algorithm(STW_ADAMW); }
TEST_CASE("RMSprop follows its formula") { check_algorithm(STW_RMSPROP); }

}  // namespace
}  // namespace strewn::tests
