#include "model.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "progress_bar.hpp"

namespace classifier {
namespace {

// The loss on show is the mean of a sample of the steps, which spares a device a launch in the
// rest.
constexpr int64_t kStepsPerLossSample = 16;
// Bounds the memory for the scores of a long file.
constexpr int64_t kTextsPerRanking = 256;

// For indices, which an operator uploads itself when it runs on a device.
template <class T>
strewn::Tensor view(const strewn::Context& context, const std::vector<T>& values) {
  return strewn::borrow(context, {std::ssize(values)}, values);
}

strewn::Tensor logits(const strewn::Context& context, const Model& model, const strewn::Tensor& ids,
                      const strewn::Tensor& offsets) {
  const auto means = model.team->means(context, model.table, ids, offsets);
  return strewn::linear(context, means, model.weight, model.bias);
}

}  // namespace

Model new_model(const strewn::Context& context, Team& team, int64_t buckets, int64_t width,
                int64_t labels) {
  const auto uniform = [&](const strewn::Shape& shape, double bound) {
    return strewn::parameter(context,
                             strewn::random_uniform(context, STW_F32, shape, -bound, bound));
  };
  const double scale = 1 / static_cast<double>(width);
  return {.team = &team,
          .table = strewn::parameter(context, team.new_table(context, buckets, width, scale)),
          .weight = uniform({labels, width}, std::sqrt(scale)),
          .bias = uniform({labels}, std::sqrt(scale))};
}

void train(const strewn::Context& context, const Model& model, const Bags& texts,
           const Schedule& schedule) {
  auto options = strewn::optimizer_options(STW_ADAGRAD);
  options.learning_rate = schedule.learning_rate;
  const std::vector parameters = {model.table, model.weight, model.bias};
  const strewn::Optimizer optimizer(context, parameters, options);
  Team& team = *model.team;
  const auto loss_of = [&](const auto& ids, const auto& offsets, const auto& labels) {
    return strewn::cross_entropy(context, logits(context, model, ids, offsets), labels, {});
  };
  const Team::Step train_on = team.make_step(context, optimizer, loss_of);

  Bags batch;
  for (int64_t epoch = team.resume(context, parameters, optimizer) + 1; epoch <= schedule.epochs;
       ++epoch) {
    tools::ProgressBar bar("epoch " + std::to_string(epoch) + "/" + std::to_string(schedule.epochs),
                           texts.count());
    const auto order =
        strewn::read<int64_t>(context, strewn::random_permutation(context, STW_I64, texts.count()));
    auto loss_sum = strewn::full(context, STW_F32, {}, 0);
    double loss_samples = 0;
    for (int64_t step = 0, done = 0; done < texts.count(); ++step) {
      const int64_t end = std::min(done + schedule.batch_size, texts.count());
      batch.clear();
      for (int64_t own = done + team.rank(); own < end; own += team.size())
        batch.copy_text(texts, order[own]);

      const double share = static_cast<double>(batch.count()) / static_cast<double>(end - done);
      const auto loss = train_on(view(context, batch.ids), view(context, batch.offsets),
                                 view(context, batch.labels), share);
      done = end;

      if (step % kStepsPerLossSample == 0) {
        loss_sum = strewn::add(context, loss_sum, loss);
        ++loss_samples;
      }
      if (team.rank() == 0 && bar.is_due(done))
        bar.draw(done, strewn::item<double>(context, loss_sum) / loss_samples);
    }
    team.end_epoch(context, parameters, optimizer, epoch);
  }
}

Ranking rank_labels(const strewn::Context& context, const Model& model, const Bags& texts,
                    int64_t top) {
  const strewn::NoGrad no_grad(context);
  Ranking ranking;
  Bags batch;
  for (int64_t done = 0; done < texts.count();) {
    const int64_t end = std::min(done + kTextsPerRanking, texts.count());
    for (batch.clear(); done < end; ++done) batch.copy_text(texts, done);

    const auto scores =
        logits(context, model, view(context, batch.ids), view(context, batch.offsets));
    const auto probabilities = strewn::softmax(context, scores, 1);
    const auto best = strewn::top_k(context, probabilities, {}, {}, top, 1);

    std::ranges::copy(strewn::read<int64_t>(context, best.positions),
                      std::back_inserter(ranking.labels));
    for (const float probability : strewn::read<float>(context, best.values)) {
      if (std::isnan(probability)) throw std::runtime_error("the model's weights are not finite");
      ranking.probabilities.push_back(probability);
    }
  }
  return ranking;
}

}  // namespace classifier
