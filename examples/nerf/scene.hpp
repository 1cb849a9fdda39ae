// Pictures, and the cameras that took them.
#pragma once

#include <algorithm>

#include "camera.hpp"
#include "image.hpp"

namespace nerf {

struct View {
  Ray ray_of(int64_t pixel) const {
    const int64_t row = pixel / image.width;
    return camera.ray_through(static_cast<float>(pixel % image.width) + 0.5F,
                              static_cast<float>(row) + 0.5F);
  }

  Camera camera;
  examples::Image image;
};

struct Cube {
  Vector center{};
  float half_side = 1.5F;
};

struct Scene {
  int64_t pixel_count() const {
    int64_t count = 0;
    for (const View& view : views) count += std::ssize(view.image.pixels);
    return count;
  }

  // Whether the pictures show an object without its background: a tenth of their pixels are clear.
  bool is_cut_out() const {
    int64_t clear = 0;
    for (const View& view : views)
      clear += std::ranges::count_if(view.image.pixels, [](auto pixel) { return pixel[3] < 128; });
    return 10 * clear >= pixel_count();
  }

  std::vector<View> views;
  Cube cube{};                       // holds the object, if it is cut out
  std::vector<std::string> files{};  // that it was read from
};

// toy_scene.cpp: a few balls on a chequered plate, ray-traced from all around.
Scene trace_toy_scene();

// transforms.cpp: `path` is a transforms.json file, or a folder that holds one.
Scene read_scene(const std::string& path);
void write_scene(const std::string& folder, const Scene& scene);

}  // namespace nerf
