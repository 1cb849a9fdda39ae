#include "network.hpp"

#include <algorithm>
#include <cmath>

#include "progress_bar.hpp"
#include "stopwatch.hpp"

namespace classifier {
namespace {

using strewn::Context, strewn::Tensor;

// The loss on show is the mean of a sample of the steps, which spares a device a launch in the
// rest.
constexpr int64_t kStepsPerLossSample = 16;

struct Network {
  Tensor table;   // [buckets, width], or this process's share of the rows
  Tensor weight;  // [labels, width]
  Tensor bias;    // [labels]
};

Network new_network(const Context& context, Team& team, const Recipe& recipe, int64_t labels) {
  const double scale = 1 / static_cast<double>(recipe.width), bound = std::sqrt(scale);
  const auto uniform = [&](const strewn::Shape& shape) {
    return strewn::parameter(context,
                             strewn::random_uniform(context, STW_F32, shape, -bound, bound));
  };
  const Tensor table = team.new_table(context, recipe.hashing.buckets, recipe.width, scale);
  return {strewn::parameter(context, table), uniform({labels, recipe.width}), uniform({labels})};
}

void train(const Context& context, Team& team, const Network& network, const Bags& texts,
           const Recipe& recipe) {
  auto options = strewn::optimizer_options(STW_ADAGRAD);
  options.learning_rate = recipe.learning_rate;
  const std::vector parameters = {network.table, network.weight, network.bias};
  const strewn::Optimizer optimizer(context, parameters, options);
  const auto loss_of = [&](const Tensor& ids, const Tensor& offsets, const Tensor& labels) {
    const Tensor means = team.means(context, network.table, ids, offsets);
    const Tensor logits = strewn::linear(context, means, network.weight, network.bias);
    return strewn::cross_entropy(context, logits, labels, {});
  };
  const Team::Step train_on = team.make_step(context, optimizer, loss_of);
  // An operator uploads indices itself when it runs on a device.
  const auto view = [&](const auto& values) {
    return strewn::borrow(context, {std::ssize(values)}, values);
  };

  Bags batch;
  for (int64_t epoch = team.resume(context, parameters, optimizer) + 1; epoch <= recipe.epochs;
       ++epoch) {
    tools::ProgressBar bar("epoch " + std::to_string(epoch) + "/" + std::to_string(recipe.epochs),
                           texts.count());
    const auto order =
        strewn::read<int64_t>(context, strewn::random_permutation(context, STW_I64, texts.count()));
    Tensor loss_sum = strewn::full(context, STW_F32, {}, 0);
    double loss_samples = 0;
    for (int64_t step = 0, done = 0; done < texts.count(); ++step) {
      const int64_t end = std::min(done + recipe.batch_size, texts.count());
      batch.clear();
      for (int64_t own = done + team.rank(); own < end; own += team.size())
        batch.copy_text(texts, order[own]);

      const double share = static_cast<double>(batch.count()) / static_cast<double>(end - done);
      const Tensor loss = train_on(view(batch.ids), view(batch.offsets), view(batch.labels), share);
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

}  // namespace

double train_network(const Context& context, Team& team, const Bags& texts,
                     const std::vector<std::string>& labels, const Recipe& recipe,
                     const std::string& path) {
  const Network network = new_network(context, team, recipe, std::ssize(labels));
  const double seconds =
      tools::seconds_of(context, [&] { train(context, team, network, texts, recipe); });

  const strewn::Archive archive(context);
  archive.set_tensor(context, "table", network.table);
  archive.set_tensor(context, "weight", network.weight);
  archive.set_tensor(context, "bias", network.bias);
  archive.set_metadata(context, "format", "strewn text classifier 1");
  archive.set_metadata(context, "buckets", std::to_string(recipe.hashing.buckets));
  archive.set_metadata(context, "char_grams", recipe.hashing.char_grams ? "true" : "false");
  for (size_t label = 0; label < labels.size(); ++label)
    archive.set_metadata(context, "label." + std::to_string(label), labels[label]);
  team.save(context, archive, path);
  return seconds;
}

}  // namespace classifier
