// Fits a photograph with a hash grid and a small perceptron.
#include <algorithm>
#include <bit>
#include <cstdio>

#include "command_line.hpp"
#include "image.hpp"
#include "perceptron.hpp"
#include "progress_bar.hpp"

namespace {

using strewn::Context, strewn::Tensor;

constexpr int64_t kLevels = 16;
constexpr int64_t kFeatures = 2;
constexpr int64_t kBaseResolution = 16;
constexpr int64_t kBatch = 16'384;

// The finest level has a cell for each pixel, and a level has an entry for about eight pixels.
strewn::HashGridOptions grid_for(const examples::Image& image) {
  const auto side = static_cast<double>(std::max({image.width, image.height, kBaseResolution}));
  const double growth = std::pow(side / kBaseResolution, 1.0 / (kLevels - 1));
  return {
      .levels = kLevels,
      .base_resolution = kBaseResolution,
      .growth = std::ceil(100 * growth) / 100,
      .level_size = std::clamp<int64_t>(std::bit_floor(image.pixels.size() / 8), 1 << 15, 1 << 19)};
}

struct Model {
  Model(const Context& context, const strewn::HashGridOptions& options)
      : grid(options),
        table(strewn::parameter(context,
                                strewn::hash_grid_table(context, STW_F32, 2, kFeatures, grid))),
        layers(context, {kLevels * kFeatures, 64, 64, 3}) {}

  Tensor colors_at(const Context& context, const Tensor& points) const {
    return layers(context, strewn::hash_grid(context, table, points, grid));
  }

  strewn::HashGridOptions grid;
  Tensor table;
  examples::Perceptron layers;
};

void train(const Context& context, const Model& model, const Tensor& points, const Tensor& colors,
           int64_t steps) {
  auto options = strewn::optimizer_options(STW_ADAM);
  options.learning_rate = 0.01;
  options.beta2 = 0.99;
  options.epsilon = 1e-15;
  options.sparse_rule = STW_SPARSE_DENSE;
  const strewn::Optimizer optimizer(context, model.layers.parameters, options);
  optimizer.add_group(context, {model.table}, options);

  strewn::TrainingStep train_on(context, optimizer, [&](const Tensor& batch) {
    const Tensor guesses = model.colors_at(context, strewn::take(context, points, batch, 0));
    return strewn::squared_loss(context, guesses, strewn::take(context, colors, batch, 0));
  });

  tools::ProgressBar bar("fitting", steps);
  for (int64_t step = 1; step <= steps; ++step) {
    const Tensor loss =
        train_on(strewn::random_integers(context, STW_I64, {kBatch}, 0, points.shape()[0]));
    if (bar.is_due(step)) bar.draw(step, strewn::item<double>(context, loss));
  }
}

std::vector<float> render(const Context& context, const Model& model, const Tensor& points) {
  const strewn::NoGrad no_grad(context);
  std::vector<float> colors;
  for (int64_t first = 0; first < points.shape()[0]; first += kBatch) {
    const Tensor batch = strewn::slice(context, points, 0, first, first + kBatch, 1);
    std::ranges::copy(strewn::read<float>(context, model.colors_at(context, batch)),
                      std::back_inserter(colors));
  }
  return colors;
}

// The middle of each pixel, with the longer side scaled to [0, 1].
std::vector<float> pixel_centers(const examples::Image& image) {
  const auto side = static_cast<float>(std::max(image.width, image.height));
  std::vector<float> centers;
  for (int64_t i = 0; i < std::ssize(image.pixels); ++i) {
    for (const int64_t place : {i % image.width, i / image.width}) {
      centers.push_back((static_cast<float>(place) + 0.5F) / side);
    }
  }
  return centers;
}

}  // namespace

int main(int argc, char** argv) {
  std::string input = "/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png";
  std::string output = "neural-image.png";
  int64_t steps = 300;
  examples::CommandLine command("Fits a photograph, and writes it beside the fit.");
  command.path("file", input, "The photograph");
  command.path("--output", output, "The PNG file to write");
  command.count("--steps", steps, "Training steps");

  return command.run(argc, argv, [&](const Context& context) {
    const examples::Image image = examples::read_photograph(input);
    examples::check_output(output, {&input, 1});
    const int64_t pixels = std::ssize(image.pixels);
    const Tensor points = strewn::tensor(context, {pixels, 2}, pixel_centers(image));
    const Tensor colors = strewn::tensor(context, {pixels, 3}, image.colors());
    const Model model(context, grid_for(image));

    const auto training = [&] { train(context, model, points, colors, steps); };
    std::printf("training steps: %.3f s\n", tools::seconds_of(context, training));
    const double psnr = examples::write_comparison(output, image, render(context, model, points));
    std::printf("%.2f dB PSNR; the photograph and its fit are in %s\n", psnr, output.c_str());
  });
}
