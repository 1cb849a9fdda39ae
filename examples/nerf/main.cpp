// Learns a 3-D scene from posed views, and renders a view that it has not seen.
#include <algorithm>
#include <cstdio>

#include "command_line.hpp"
#include "field.hpp"
#include "progress_bar.hpp"

namespace nerf {
namespace {

using strewn::Context, strewn::Tensor;

constexpr int64_t kSamplesPerBatch = 1 << 15;
constexpr int64_t kMostRaysPerBatch = 1 << 13;
constexpr int64_t kStepsPerProbe = 16;

struct Batch {
  Samples samples;
  std::vector<Vector> backgrounds, colors;
};

// Behind each ray is a random colour, so that only empty space explains a clear pixel.
Batch draw_batch(const Scene& scene, const Marcher& marcher, std::mt19937_64& random) {
  std::uniform_real_distribution<float> share;
  Batch batch;
  while (batch.samples.count() < kSamplesPerBatch && batch.samples.rays() < kMostRaysPerBatch) {
    const View& view = scene.views[random() % scene.views.size()];
    const size_t place = random() % view.image.pixels.size();
    marcher.march(view.ray_of(static_cast<int64_t>(place)), share(random), batch.samples);
    const auto channel = [&](int i) {
      return static_cast<float>(view.image.pixels[place][i]) / 255;
    };
    const Vector background =
        batch.backgrounds.emplace_back(Vector{share(random), share(random), share(random)});
    batch.colors.push_back(background +
                           (Vector{channel(0), channel(1), channel(2)} - background) * channel(3));
  }
  if (batch.samples.count() == 0)
    throw std::runtime_error("the cameras see nothing within the cube: try another --bound");
  return batch;
}

void train(const Context& context, const Field& field, Marcher& marcher, const Scene& scene,
           int64_t steps) {
  auto options = strewn::optimizer_options(STW_ADAM);
  options.beta2 = 0.99;
  options.epsilon = 1e-15;
  const strewn::Optimizer optimizer(context, field.parameters(), options);
  std::mt19937_64 random(context.seed());

  examples::ProgressBar bar("learning", steps);
  for (int64_t step = 1; step <= steps; ++step) {
    optimizer.set_learning_rate(
        context, 0, 0.02 * std::pow(0.1, static_cast<double>(step) / static_cast<double>(steps)));
    const Batch batch = draw_batch(scene, marcher, random);
    const Tensor colors = field.render(context, batch.samples, rows_of(context, batch.backgrounds));
    const Tensor loss = strewn::squared_loss(context, colors, rows_of(context, batch.colors));
    strewn::backward(context, loss);
    optimizer.step(context);
    if (step % kStepsPerProbe == 0)
      marcher.observe(field.densities_at(context, marcher.probes(random)));
    if (bar.is_due(step)) bar.draw(step, strewn::item<double>(context, loss));
  }
}

std::vector<float> render(const Context& context, const Field& field, const Marcher& marcher,
                          const View& view) {
  const strewn::NoGrad no_grad(context);
  const Tensor white = strewn::full(context, STW_F32, {}, 1);
  std::vector<float> colors;
  for (int64_t pixel = 0, pixels = std::ssize(view.image.pixels); pixel < pixels;) {
    Samples samples;
    while (pixel < pixels && samples.count() < kSamplesPerBatch)
      marcher.march(view.ray_of(pixel++), 0.5F, samples);
    std::ranges::copy(strewn::read<float>(context, field.render(context, samples, white)),
                      std::back_inserter(colors));
  }
  return colors;
}

}  // namespace
}  // namespace nerf

int main(int argc, char** argv) {
  std::string input;
  std::string output = "nerf.png";
  std::string scene_folder;
  int64_t steps = 1000;
  double bound = 0;
  examples::CommandLine command(
      "Learns a 3-D scene, and writes a held-out view beside its rendering.");
  command.path("scene", input, "A transforms.json file or its folder; by default a built-in scene");
  command.path("--output", output, "The PNG file to write");
  command.path("--save-scene", scene_folder,
               "A new folder to write the views and their transforms.json to");
  command.count("--steps", steps, "Training steps");
  command.length("--bound", bound,
                 "Half the side of the cube that holds the scene; by default 1.5 times aabb_scale");

  return command.run(argc, argv, [&](const strewn::Context& context) {
    nerf::Scene scene = input.empty() ? nerf::trace_toy_scene() : nerf::read_scene(input);
    if (bound > 0) scene.bound = bound;
    if (!scene_folder.empty()) nerf::write_scene(scene_folder, scene);
    examples::check_output(output, scene.files);
    const auto middle = scene.views.begin() + std::ssize(scene.views) / 2;
    const nerf::View held_out = std::move(*middle);
    scene.views.erase(middle);

    const nerf::Field field(context);
    nerf::Marcher marcher(scene.bound);
    const auto training = [&] { nerf::train(context, field, marcher, scene, steps); };
    std::printf("training steps: %.3f s\n", examples::seconds_of(context, training));
    const double psnr = examples::write_comparison(output, held_out.image,
                                                   nerf::render(context, field, marcher, held_out));
    std::printf("%.2f dB PSNR; the held-out view and its rendering are in %s\n", psnr,
                output.c_str());
  });
}
