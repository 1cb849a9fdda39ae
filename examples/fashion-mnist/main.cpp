// Trains a perceptron on Fashion-MNIST, in minibatches drawn with `take`.
#include <cinttypes>
#include <cstdio>
#include <numbers>

#include "command_line.hpp"
#include "idx_file.hpp"
#include "perceptron.hpp"
#include "progress_bar.hpp"

namespace {

using strewn::Context, strewn::Tensor;

constexpr int64_t kBatch = 100;
constexpr double kFirstRate = 0.002;

struct Pictures {
  Tensor pixels;  // [count, width * height], in [0, 1]
  Tensor labels;
};

Pictures read_pictures(const Context& context, const std::string& prefix) {
  const fashion::Bytes images = fashion::read_idx(prefix + "-images-idx3-ubyte", 3);
  const fashion::Bytes labels = fashion::read_idx(prefix + "-labels-idx1-ubyte", 1);
  if (images.shape[0] != labels.shape[0]) {
    throw std::runtime_error(prefix + " has " + std::to_string(images.shape[0]) + " pictures and " +
                             std::to_string(labels.shape[0]) + " labels");
  }
  const Tensor bytes =
      strewn::tensor(context, {images.shape[0], images.shape[1] * images.shape[2]}, images.values);
  return {strewn::divide(context, strewn::cast(context, bytes, STW_F32),
                         strewn::full(context, STW_F32, {}, 255)),
          strewn::cast(context, strewn::tensor(context, labels.shape, labels.values), STW_I64)};
}

void train(const Context& context, const examples::Perceptron& model, const Pictures& pictures,
           int64_t epochs) {
  const strewn::Optimizer optimizer(context, model.parameters, strewn::optimizer_options(STW_ADAM));
  strewn::TrainingStep train_on(context, optimizer, [&](const Tensor& batch) {
    const Tensor logits = model(context, strewn::take(context, pictures.pixels, batch, 0));
    const Tensor labels = strewn::take(context, pictures.labels, batch, 0);
    return strewn::cross_entropy(context, logits, labels, {});
  });

  const int64_t count = pictures.labels.size();
  for (int64_t epoch = 0; epoch < epochs; ++epoch) {
    const double progress = static_cast<double>(epoch) / static_cast<double>(epochs);
    optimizer.set_learning_rate(context, 0,
                                kFirstRate * (1 + std::cos(std::numbers::pi * progress)) / 2);
    tools::ProgressBar bar("epoch " + std::to_string(epoch + 1) + "/" + std::to_string(epochs),
                           count);
    const Tensor order = strewn::random_permutation(context, STW_I64, count);
    Tensor loss_sum = strewn::full(context, STW_F32, {}, 0);
    for (int64_t step = 1, first = 0; first < count; ++step, first += kBatch) {
      const Tensor loss = train_on(strewn::slice(context, order, 0, first, first + kBatch, 1));
      loss_sum = strewn::add(context, loss_sum, loss);
      if (!bar.is_due(first + kBatch)) continue;
      bar.draw(first + kBatch, strewn::item<double>(context, loss_sum) / static_cast<double>(step));
    }
  }
}

int64_t count_right(const Context& context, const examples::Perceptron& model,
                    const Pictures& pictures) {
  const strewn::NoGrad no_grad(context);
  const Tensor guesses = strewn::argmax(context, model(context, pictures.pixels), 1);
  return strewn::item<int64_t>(
      context, strewn::sum(context, strewn::equal(context, guesses, pictures.labels), {}));
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder = "/usr/share/datasets/fashion-mnist";
  int64_t epochs = 10;
  examples::CommandLine command(
      "Trains a perceptron on Fashion-MNIST, or on other pictures in its format.");
  command.path("folder", folder, "The folder with the four IDX files");
  command.count("--epochs", epochs, "Passes over the data");

  return command.run(argc, argv, [&](const Context& context) {
    const Pictures training = read_pictures(context, folder + "/train");
    const Pictures test = read_pictures(context, folder + "/t10k");
    const int64_t inputs = training.pixels.shape()[1];
    if (test.pixels.shape()[1] != inputs)
      throw std::runtime_error("the test pictures have another size");
    const int64_t classes =
        1 + strewn::item<int64_t>(context, strewn::max(context, training.labels, {}));
    const examples::Perceptron model(context, {inputs, 256, 128, 100, classes});

    const auto steps = [&] { train(context, model, training, epochs); };
    std::printf("training steps: %.3f s\n", tools::seconds_of(context, steps));
    const int64_t right = count_right(context, model, test);
    const int64_t count = test.labels.size();
    std::printf("%.2f%% test accuracy (%" PRId64 " of %" PRId64 " pictures)\n",
                100 * static_cast<double>(right) / static_cast<double>(count), right, count);
  });
}
