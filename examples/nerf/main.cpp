// Learns a 3-D scene from posed views, and renders a view that it has not seen.
#include <algorithm>
#include <cstdio>
#include <random>

#include "command_line.hpp"
#include "field.hpp"
#include "progress_bar.hpp"

namespace nerf {
namespace {

using strewn::Context, strewn::Tensor;

constexpr int64_t kRaysPerBatch = 2048;
constexpr int64_t kTrainingSamples = 16;  // for each ray
constexpr int64_t kRenderingSamples = 32;

struct Batch {
  std::vector<Arc> arcs;
  std::vector<Vector> backgrounds, colors;
};

// Behind each ray is a random colour, so that only empty space explains a clear pixel, and only
// solid matter an opaque one.
Batch draw_batch(const Scene& scene, const Space& space, int64_t rays, std::mt19937_64& random) {
  std::uniform_real_distribution<float> share;
  Batch batch;
  while (std::ssize(batch.arcs) < rays) {
    const View& view = scene.views[random() % scene.views.size()];
    const size_t place = random() % view.image.pixels.size();
    batch.arcs.push_back(space.arc_of(view.ray_of(static_cast<int64_t>(place))));
    const auto channel = [&](int i) {
      return static_cast<float>(view.image.pixels[place][i]) / 255;
    };
    const Vector background =
        batch.backgrounds.emplace_back(Vector{share(random), share(random), share(random)});
    batch.colors.push_back(background +
                           (Vector{channel(0), channel(1), channel(2)} - background) * channel(3));
  }
  if (std::ranges::all_of(batch.arcs, [](const Arc& arc) { return arc.span == 0; }))
    throw std::runtime_error("the cameras see nothing within the cube: try another --bound");
  return batch;
}

void train(const Context& context, const Field& field, const Scene& scene, const Space& space,
           int64_t steps) {
  auto options = strewn::optimizer_options(STW_ADAM);
  options.beta2 = 0.99;
  options.epsilon = 1e-15;
  const strewn::Optimizer optimizer(context, {field.proposal}, options);
  optimizer.add_group(context, {field.table}, options);
  optimizer.add_group(context, field.shape.parameters, options);
  optimizer.add_group(context, field.paint.parameters, options);
  constexpr double kLearningRates[] = {0.2, 0.06, 0.02, 0.02};  // they fall evenly to 0

  const int64_t rays = std::min(kRaysPerBatch, scene.pixel_count());
  strewn::TrainingStep train_on(
      context, optimizer, [&](const Tensor& arcs, const Tensor& backgrounds, const Tensor& wanted) {
        const Tensor shifts = random_uniform(context, STW_F32, {rays, 1}, 0, 1);
        const auto [colors, penalty] =
            field.render(context, Rays(context, arcs), kTrainingSamples, shifts, backgrounds);
        // The penalty adds only its gradient, so that the loss shown is the error of the colours.
        return add(context, squared_loss(context, colors, wanted),
                   subtract(context, penalty, detach(context, penalty)));
      });

  std::mt19937_64 random(context.seed());
  tools::ProgressBar bar("learning", steps);
  for (int64_t step = 1; step <= steps; ++step) {
    const double left = static_cast<double>(steps + 1 - step) / static_cast<double>(steps);
    for (int64_t group = 0; group < optimizer.group_count(); ++group)
      optimizer.set_learning_rate(context, group, kLearningRates[group] * left);
    const Batch batch = draw_batch(scene, space, rays, random);
    const Tensor loss = train_on(rows_of(context, batch.arcs), rows_of(context, batch.backgrounds),
                                 rows_of(context, batch.colors));
    if (bar.is_due(step)) bar.draw(step, strewn::item<double>(context, loss));
  }
}

// In front of white.
std::vector<float> render(const Context& context, const Field& field, const Space& space,
                          const View& view) {
  const strewn::NoGrad no_grad(context);
  std::vector<float> colors;
  for (int64_t pixel = 0, pixels = std::ssize(view.image.pixels); pixel < pixels;) {
    std::vector<Arc> arcs;
    while (pixel < pixels && std::ssize(arcs) < kRaysPerBatch)
      arcs.push_back(space.arc_of(view.ray_of(pixel++)));
    const Rendering batch =
        field.render(context, Rays(context, rows_of(context, arcs)), kRenderingSamples,
                     scalar(context, 0.5), scalar(context, 1));
    std::ranges::copy(strewn::read<float>(context, batch.colors), std::back_inserter(colors));
  }
  return colors;
}

}  // namespace
}  // namespace nerf

int main(int argc, char** argv) {
  std::string input;
  std::string output = "nerf.png";
  std::string scene_folder;
  int64_t steps = 0;
  double bound = 0;
  examples::CommandLine command(
      "Learns a 3-D scene, and writes a held-out view beside its rendering.");
  command.path("scene", input, "A transforms.json file or its folder; by default a built-in scene");
  command.path("--output", output, "The PNG file to write");
  command.path("--save-scene", scene_folder,
               "A new folder to write the views and their transforms.json to");
  command.count("--steps", steps,
                "Training steps; by default 1000 to 5000, by the number of pixels");
  command.length("--bound", bound, "Half the side of a cube about the origin that holds the scene");

  return command.run(argc, argv, [&](const strewn::Context& context) {
    nerf::Scene scene = input.empty() ? nerf::trace_toy_scene() : nerf::read_scene(input);
    if (bound > 0) scene.cube = {.half_side = static_cast<float>(bound)};
    if (!scene_folder.empty()) nerf::write_scene(scene_folder, scene);
    examples::check_output(output, scene.files);
    const auto middle = scene.views.begin() + std::ssize(scene.views) / 2;
    const nerf::View held_out = std::move(*middle);
    scene.views.erase(middle);

    if (steps == 0) steps = std::clamp<int64_t>(scene.pixel_count() / 1250, 1000, 5000);
    const bool bounded = bound > 0 || scene.is_cut_out();
    const nerf::Space space(scene.views, bounded ? std::optional(scene.cube) : std::nullopt);
    const nerf::Field field(context, space.resolution());
    const auto training = [&] { nerf::train(context, field, scene, space, steps); };
    std::printf("training steps: %.3f s\n", tools::seconds_of(context, training));
    const double psnr = examples::write_comparison(output, held_out.image,
                                                   nerf::render(context, field, space, held_out));
    std::printf("%.2f dB PSNR; the held-out view and its rendering are in %s\n", psnr,
                output.c_str());
  });
}
