// The transforms.json layout of NeRF, instant-ngp and Nerfstudio.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "scene.hpp"
#include "text_file.hpp"

namespace nerf {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr size_t kMostPixels = size_t{1} << 30;

// A frame's own settings come before those of the whole file.
struct Frame {
  float number(const char* name, float otherwise) const {
    const Json& holder = own.contains(name) ? own : shared;
    if (!holder.contains(name)) return otherwise;
    if (!holder[name].is_number())
      throw std::runtime_error(name + std::string(" must be a number"));
    return holder[name];
  }

  const Json& own;
  const Json& shared;
};

Vector column_of(const Json& frame, size_t column) {
  try {
    const Json& matrix = frame.at("transform_matrix");
    return {matrix.at(0).at(column), matrix.at(1).at(column), matrix.at(2).at(column)};
  } catch (const Json::exception&) {
    throw std::runtime_error("transform_matrix must be 4 rows of 4 numbers");
  }
}

Camera camera_of(const Frame& frame, const examples::Image& image) {
  // The pictures may have been made smaller since the cameras were measured.
  const float width = frame.number("w", static_cast<float>(image.width));
  const float scale = static_cast<float>(image.width) / width;
  const float height = frame.number("h", static_cast<float>(image.height) / scale);
  const float focal =
      frame.number("fl_x", width / 2 / std::tan(frame.number("camera_angle_x", NAN) / 2));
  const float angle_y = frame.number("camera_angle_y", NAN);
  const float focal_y =
      frame.number("fl_y", std::isnan(angle_y) ? focal : height / 2 / std::tan(angle_y / 2));
  const Camera camera = {column_of(frame.own, 0),
                         column_of(frame.own, 1),
                         column_of(frame.own, 2),
                         column_of(frame.own, 3),
                         scale * focal,
                         scale * focal_y,
                         scale * frame.number("cx", width / 2),
                         scale * frame.number("cy", height / 2)};
  if (!(camera.focal_x > 0 && camera.focal_y > 0 &&
        std::isfinite(camera.focal_x + camera.focal_y))) {
    throw std::runtime_error("there is no positive fl_x, or camera_angle_x in radians");
  }
  if (frame.number("camera_angle_x", 0) >= 3.14F)
    throw std::runtime_error("camera_angle_x must be in radians");
  const Ray ray = camera.ray_through(0, 0);
  if (!std::isfinite(dot(ray.direction, ray.origin)) || !(dot(camera.back, camera.back) > 0)) {
    throw std::runtime_error("transform_matrix is no pose of a camera");
  }
  return camera;
}

std::string picture_of(const Json& frame, const fs::path& folder) {
  if (!frame.contains("file_path") || !frame["file_path"].is_string())
    throw std::runtime_error("there is no file_path");
  std::string name = frame["file_path"];
  std::ranges::replace(name, '\\', '/');
  const std::string path = (folder / name).lexically_normal();
  return !fs::is_regular_file(path) && fs::exists(path + ".png") ? path + ".png" : path;
}

fs::path find_transforms(const fs::path& path) {
  if (!fs::is_directory(path)) return path;
  const fs::path training = path / "transforms_train.json";
  return fs::exists(training) && !fs::exists(path / "transforms.json") ? training
                                                                       : path / "transforms.json";
}

}  // namespace

Scene read_scene(const std::string& path) {
  const fs::path file = find_transforms(path);
  const std::string text = examples::read_text_file(file);
  std::string place = file;
  try {
    const Json root = Json::parse(text, nullptr, true, true);
    if (!root.contains("frames") || !root["frames"].is_array() || root["frames"].size() < 2) {
      throw std::runtime_error("there must be a list of at least two frames");
    }
    Scene scene{.files = {file}};
    scene.bound *= Frame{root, root}.number("aabb_scale", 1);
    if (!(scene.bound > 0 && scene.bound < 1e6))
      throw std::runtime_error("aabb_scale must be positive");
    size_t pixels = 0;
    for (const Json& frame : root["frames"]) {
      place = file.string() + ", frame " + std::to_string(scene.views.size() + 1);
      examples::Image image =
          examples::read_image(scene.files.emplace_back(picture_of(frame, file.parent_path())));
      pixels += image.pixels.size();
      if (pixels > kMostPixels)
        throw std::runtime_error("the pictures are over the limit of 2^30 pixels in all");
      const Camera camera = camera_of({frame, root}, image);
      scene.views.push_back({camera, std::move(image)});
    }
    return scene;
  } catch (const std::exception& error) {
    throw std::runtime_error(place + ": " + error.what());
  }
}

void write_scene(const std::string& folder, const Scene& scene) {
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw std::runtime_error(folder + " is not empty");
  fs::create_directories(folder);
  Json frames;
  for (const auto& [camera, image] : scene.views) {
    const std::string name = "view-" + std::to_string(frames.size()) + ".png";
    examples::write_png(fs::path(folder) / name, image);
    Json matrix;
    for (int axis = 0; axis < 3; ++axis) {
      matrix.push_back(
          {camera.right[axis], camera.up[axis], camera.back[axis], camera.position[axis]});
    }
    matrix.push_back({0, 0, 0, 1});
    frames.push_back({{"file_path", name},
                      {"transform_matrix", matrix},
                      {"fl_x", camera.focal_x},
                      {"fl_y", camera.focal_y},
                      {"cx", camera.center_x},
                      {"cy", camera.center_y}});
  }
  std::ofstream file(fs::path(folder) / "transforms.json");
  if (!(file << Json{{"aabb_scale", scene.bound / Scene().bound}, {"frames", frames}}.dump(1)
             << '\n'
             << std::flush))
    throw std::runtime_error("cannot write in " + folder);
}

}  // namespace nerf
