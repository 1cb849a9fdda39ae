// The two-layer graph convolutional network of Kipf and Welling (2017).
#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "command_line.hpp"
#include "graph_folder.hpp"
#include "perceptron.hpp"
#include "progress_bar.hpp"

namespace {

using strewn::Context, strewn::Tensor;

constexpr int64_t kHidden = 16;
constexpr double kDropout = 0.5;

Tensor list(const Context& context, const std::vector<int64_t>& values) {
  return strewn::tensor(context, {std::ssize(values)}, values);
}

// A sparse matrix, in the form that `aggregate` multiplies by.
struct Sparse {
  // Each row sums to 1. If `symmetric`, a one is divided by the roots of its row's and its column's
  // sums.
  Sparse(const Context& context, const gcn::Ones& ones, int64_t nodes, bool symmetric) {
    const Tensor rows = list(context, ones.rows);
    const auto csr = strewn::edges_to_csr(context, list(context, ones.columns), rows, nodes);
    offsets = csr.offsets;
    columns = csr.neighbors;
    const Tensor sums = strewn::cast(context, strewn::bincount(context, rows, {}, nodes), STW_F32);
    Tensor divisors = strewn::take(context, sums, rows, 0);
    if (symmetric) {
      divisors = strewn::sqrt(
          context, strewn::multiply(context, divisors, strewn::take(context, sums, columns, 0)));
    }
    values = strewn::reciprocal(context, divisors);
  }

  Tensor offsets, columns, values;
};

struct Model {
  Tensor logits(const Context& context, bool training) const {
    const auto thinned = [&](const Tensor& data) {
      return training ? strewn::dropout(context, data, kDropout) : data;
    };
    const auto spread = [&](const Tensor& rows) {
      return strewn::aggregate(context, rows, links.offsets, links.columns, links.values,
                               STW_REDUCE_SUM);
    };
    const Tensor projected = strewn::aggregate(context, first, features.offsets, features.columns,
                                               thinned(features.values), STW_REDUCE_SUM);
    const Tensor hidden = strewn::relu(context, spread(projected));
    return spread(strewn::matmul(context, thinned(hidden), second));
  }

  const Sparse& features;
  const Sparse& links;
  Tensor first, second;
};

Tensor glorot(const Context& context, int64_t inputs, int64_t outputs) {
  return examples::uniform_parameter(context, {inputs, outputs},
                                     std::sqrt(6 / static_cast<double>(inputs + outputs)));
}

void train(const Context& context, const Model& model, const Tensor& nodes, const Tensor& labels,
           int64_t epochs, const std::string& title) {
  auto options = strewn::optimizer_options(STW_ADAM);
  options.learning_rate = 0.01;
  const strewn::Optimizer optimizer(context, {model.second}, options);
  options.weight_decay = 5e-4;
  options.sparse_rule = STW_SPARSE_DENSE;
  optimizer.add_group(context, {model.first}, options);

  const Tensor wanted = strewn::take(context, labels, nodes, 0);
  strewn::TrainingStep step(context, optimizer, [&] {
    const Tensor logits = strewn::take(context, model.logits(context, true), nodes, 0);
    return strewn::cross_entropy(context, logits, wanted, {});
  });

  tools::ProgressBar bar(title, epochs);
  for (int64_t epoch = 1; epoch <= epochs; ++epoch) {
    const Tensor loss = step();
    if (bar.is_due(epoch)) bar.draw(epoch, strewn::item<double>(context, loss));
  }
}

double accuracy(const Context& context, const Model& model, const Tensor& nodes,
                const Tensor& labels) {
  const strewn::NoGrad no_grad(context);
  const Tensor right =
      strewn::equal(context, strewn::argmax(context, model.logits(context, false), 1), labels);
  const Tensor count = strewn::sum(context, strewn::take(context, right, nodes, 0), {});
  return 100 * strewn::item<double>(context, count) / static_cast<double>(nodes.size());
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder;
  int64_t epochs = 200;
  int64_t seeds = 10;
  examples::CommandLine command("Trains a graph network to classify nodes, from several seeds.");
  command.path("folder", folder,
               "The folder with edges.txt, features.txt, labels.txt and split.txt", true);
  command.count("--epochs", epochs, "Training steps for each seed");
  command.count("--seeds", seeds, "How many seeds, from --seed on");

  return command.run(argc, argv, [&](const Context& context) {
    const gcn::Graph graph = gcn::read_graph(folder);
    const Sparse features(context, graph.features, std::ssize(graph.labels), false);
    const Sparse links(context, graph.links, std::ssize(graph.labels), true);
    const Tensor labels = list(context, graph.labels);
    const auto first_seed = static_cast<uint64_t>(context.seed());
    double seconds = 0;
    double total = 0;
    for (int64_t run = 0; run < seeds; ++run) {
      context.set_seed(static_cast<int64_t>(first_seed + run));
      const std::string title = "seed " + std::to_string(context.seed());
      const Model model = {features, links,
                           glorot(context, 1 + std::ranges::max(graph.features.columns), kHidden),
                           glorot(context, kHidden, 1 + std::ranges::max(graph.labels))};
      seconds += tools::seconds_of(context, [&] {
        train(context, model, list(context, graph.training_nodes), labels, epochs, title);
      });
      const double percent = accuracy(context, model, list(context, graph.test_nodes), labels);
      std::printf("%s: %.2f%%\n", title.c_str(), percent);
      total += percent;
    }
    std::printf("training steps: %.4f s\n", seconds);
    std::printf("%.2f%% mean test accuracy over %" PRId64 " seeds\n",
                total / static_cast<double>(seeds), seeds);
  });
}
