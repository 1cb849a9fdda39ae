// The losses of pairs of numbers.

#include <cmath>

#include "harness/conform.hpp"
#include "reference/dense.hpp"

namespace strewn::tests {
namespace {

using Loss = std::function<Tensor(const Context&, const Tensor&, const Tensor&, stw_reduce)>;
// It also gets the difference before any nudge, which picks the piece.
using Formula = std::function<double(double a, double b, double steady_difference)>;

Case loss_case(Trial& trial, const Loss& call, const Formula& formula, bool broadcasts = false) {
  const Shape shape = trial.any_shape();
  // A sum of many losses is too large for f16.
  const bool summed = trial.dtype != STW_F16 || trial.small();
  const stw_reduce reduce =
      trial.among({STW_REDUCE_NONE, summed ? STW_REDUCE_SUM : STW_REDUCE_MEAN, STW_REDUCE_MEAN});
  // Multiples of 1/64 subtract exactly, so that every type picks the same piece.
  const auto operand = [&](const Shape& own, int64_t first, int64_t last) {
    Array array = trial.integers(trial.dtype, own, first, last);
    for (double& value : array.values) value /= 64;
    return array;
  };
  return {.settings = describe({{"reduce", reduce}}),
          .inputs = {operand(broadcasts ? trial.broadcastable(shape) : shape, -96, 96),
                     operand(shape, 0, 64)},
          .expected =
              [=](const Arrays& in) {
                const auto places = reference::broadcast_addresses(in[0].shape, shape).places;
                Array losses(in[0].dtype, shape);
                for (int64_t i = 0; i < losses.size(); ++i) {
                  losses[i] = formula(in[0][places[i]], in[1][i],
                                      in[0].steady(places[i]) - in[1].steady(i));
                }
                return reduce == STW_REDUCE_NONE
                           ? losses
                           : reference::reduce_axes(losses, {}, false, reduce);
              },
          .call = [=](const Operands& in) { return call(in.context, in[0], in[1], reduce); },
          .rounding = reduce == STW_REDUCE_NONE ? sum_of(1) : sum_of(size_of(shape), reduce),
          .differentiable = {0, 1}};
}

void conform_plain(decltype(&squared_loss) loss, const Formula& formula) {
  const Loss call = [=](const Context& context, const Tensor& a, const Tensor& b,
                        stw_reduce reduce) { return loss(context, a, b, {reduce}); };
  conform(kFloatTypes, [&](Trial& trial) { return loss_case(trial, call, formula); });
}

TEST_CASE("squared_loss", "[squared_loss]") {
  conform_plain(squared_loss, [](double a, double b, double) { return (a - b) * (a - b); });
}

TEST_CASE("absolute_loss", "[absolute_loss]") {
  conform_plain(absolute_loss, [](double a, double b, double steady) {
    return steady == 0 ? 0 : std::abs(a - b);
  });
}

TEST_CASE("logistic_loss", "[logistic_loss]") {
  conform_plain(logistic_loss, [](double a, double b, double) {
    const double chance = 1 / (1 + std::exp(-a));
    return -b * std::log(chance) - (1 - b) * std::log(1 - chance);
  });
}

TEST_CASE("poisson_loss", "[poisson_loss]") {
  conform_plain(poisson_loss, [](double a, double b, double) { return std::exp(a) - a * b; });
}

TEST_CASE("huber_loss", "[huber_loss]") {
  conform(kFloatTypes, [](Trial& trial) {
    const double delta = static_cast<double>(trial.between(1, 6)) / 4;
    return loss_case(
        trial,
        [=](const Context& context, const Tensor& a, const Tensor& b, stw_reduce reduce) {
          return huber_loss(context, a, b, {reduce, delta});
        },
        [=](double a, double b, double steady) {
          return std::abs(steady) <= delta ? (a - b) * (a - b) / 2
                                           : delta * (std::abs(a - b) - delta / 2);
        });
  });
}

TEST_CASE("ranking_loss", "[ranking_loss]") {
  conform(kFloatTypes, [](Trial& trial) {
    const double margin = static_cast<double>(trial.between(-2, 4)) / 4;
    const bool hinge = trial.one_in(2);
    return loss_case(
        trial,
        [=](const Context& context, const Tensor& a, const Tensor& b, stw_reduce reduce) {
          return ranking_loss(context, a, b, {reduce, margin, hinge});
        },
        [=](double a, double b, double steady) {
          if (!hinge) return std::log1p(std::exp(margin - (a - b)));
          return steady < margin ? margin - (a - b) : 0;
        },
        true);
  });
}

}  // namespace
}  // namespace strewn::tests
