// The transforms.json layout of NeRF, instant-ngp and Nerfstudio.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "scene.hpp"
#include "text_file.hpp"
#include "unicode.hpp"

namespace nerf {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr size_t kMaxPixels = size_t{1} << 30;
constexpr float kDefaultScale = 1.F / 3;

// COLMAP's names, in lower case, for the lenses that `Distortion` describes.
constexpr std::string_view kCameraModels[] = {"simple_pinhole", "pinhole", "simple_radial",
                                              "radial",         "opencv",  "full_opencv"};
// These keys belong to other lenses.
constexpr const char* kUnsupportedKeys[] = {
    "is_fisheye", "latlong",   "equirectangular",   "orthographic",
    "ftheta_p0",  "ftheta_p1", "distortion_params", "k4",
    "k5",         "k6"};

// A frame's own settings come before those of the whole file.
struct Frame {
  const Json* find(const char* name) const {
    return own.contains(name) ? &own[name] : shared.contains(name) ? &shared[name] : nullptr;
  }

  float number(const char* name, float otherwise) const {
    const Json* value = find(name);
    if (!value) return otherwise;
    if (!value->is_number()) throw std::runtime_error(name + std::string(" must be a number"));
    return *value;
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

Distortion distortion_of(const Frame& frame) {
  const auto refuse = [](const std::string& what) {
    throw std::runtime_error(what + " is not supported: undistort the pictures first");
  };
  if (const Json* model = frame.find("camera_model")) {
    if (!model->is_string()) throw std::runtime_error("camera_model must be a name");
    const std::string name = *model;
    if (std::ranges::count(kCameraModels, tools::name_key(name)) == 0)
      refuse("camera_model " + tools::excerpt(name));
  }
  for (const char* key : kUnsupportedKeys) {
    if (const Json* value = frame.find(key); value && *value != 0 && *value != false)
      refuse("a lens with " + std::string(key));
  }
  return {frame.number("k1", 0), frame.number("k2", 0), frame.number("k3", 0),
          frame.number("p1", 0), frame.number("p2", 0)};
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
                         scale * frame.number("cy", height / 2),
                         distortion_of(frame)};
  if (!(camera.focal_x > 0 && camera.focal_y > 0 &&
        std::isfinite(camera.focal_x + camera.focal_y))) {
    throw std::runtime_error("there is no positive fl_x, or camera_angle_x in radians");
  }
  if (frame.number("camera_angle_x", 0) >= 3.14F)
    throw std::runtime_error("camera_angle_x must be in radians");
  // A lens distorts most in the corners, so `ray_through` refuses a bad one here, before training.
  for (const int64_t x : {int64_t{1}, image.width}) {
    for (const int64_t y : {int64_t{1}, image.height}) {
      const Ray ray =
          camera.ray_through(static_cast<float>(x) - 0.5F, static_cast<float>(y) - 0.5F);
      if (!std::isfinite(dot(ray.direction, ray.origin)) || !(length(camera.back) > 0))
        throw std::runtime_error("transform_matrix is no pose of a camera");
    }
  }
  return camera;
}

// instant-ngp moves a point p to `p * scale + offset`. There the cube's side is `aabb_scale`, and
// its center is 0.5 on each axis.
Cube cube_of(const Frame& file) {
  const float stretch = 1 / file.number("scale", kDefaultScale);
  const float half_side = stretch * file.number("aabb_scale", 1) / 2;
  if (!(stretch > 0 && half_side > 0 && half_side < 1e6))
    throw std::runtime_error("aabb_scale and scale must be positive");
  const auto center = [&](size_t axis) {
    const Json* offset = file.find("offset");
    if (!offset) return 0.F;
    const Json& part = offset->is_array() && offset->size() == 3 ? (*offset)[axis] : *offset;
    if (!part.is_number()) throw std::runtime_error("offset must be one number or three");
    return stretch * (0.5F - part.get<float>());
  };
  return {{center(0), center(1), center(2)}, half_side};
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

std::string describe_missing(const std::vector<std::string>& paths, size_t frames) {
  constexpr size_t kMaxNamed = 3;
  std::string text = std::to_string(paths.size()) + " of " + std::to_string(frames) +
                     " frames, which have no file";
  for (size_t i = 0; i < std::min(paths.size(), kMaxNamed); ++i)
    text += (i == 0 ? ": " : ", ") + paths[i];
  return paths.size() > kMaxNamed ? text + " and others" : text;
}

}  // namespace

Scene read_scene(const std::string& path) {
  const fs::path file = find_transforms(path);
  const std::string text = tools::read_text_file(file);
  std::string place = file;
  try {
    const Json root = Json::parse(text, nullptr, true, true);
    if (!root.contains("frames") || !root["frames"].is_array() || root["frames"].size() < 2) {
      throw std::runtime_error("there must be a list of at least two frames");
    }
    Scene scene{.cube = cube_of({root, root}), .files = {file}};
    std::vector<std::string> missing;
    size_t pixels = 0;
    for (const Json& frame : root["frames"]) {
      place = file.string() + ", frame " + std::to_string(scene.views.size() + missing.size() + 1);
      const std::string& picture = scene.files.emplace_back(picture_of(frame, file.parent_path()));
      if (!fs::exists(picture)) {
        missing.push_back(picture);
        continue;
      }
      examples::Image image = examples::read_image(picture);
      pixels += image.pixels.size();
      if (pixels > kMaxPixels)
        throw std::runtime_error("the pictures are over the limit of 2^30 pixels in all");
      const Camera camera = camera_of({frame, root}, image);
      scene.views.push_back({camera, std::move(image)});
    }
    if (missing.empty()) return scene;
    place = file;
    const std::string note = describe_missing(missing, root["frames"].size());
    if (scene.views.size() < 2)
      throw std::runtime_error("fewer than two are left after skipping " + note);
    std::cerr << "note: skipped " << tools::printable(note) << '\n';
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
    const auto [k1, k2, k3, p1, p2] = camera.distortion;
    frames.push_back({{"file_path", name},
                      {"transform_matrix", matrix},
                      {"fl_x", camera.focal_x},
                      {"fl_y", camera.focal_y},
                      {"cx", camera.center_x},
                      {"cy", camera.center_y},
                      {"k1", k1},
                      {"k2", k2},
                      {"k3", k3},
                      {"p1", p1},
                      {"p2", p2}});
  }
  const Vector offset = Vector{0.5F, 0.5F, 0.5F} - scene.cube.center * kDefaultScale;
  const Json root = {{"aabb_scale", scene.cube.half_side / Cube().half_side},
                     {"offset", {offset.x, offset.y, offset.z}},
                     {"frames", frames}};
  std::ofstream file(fs::path(folder) / "transforms.json");
  if (!(file << root.dump(1) << '\n' << std::flush))
    throw std::runtime_error("cannot write in " + folder);
}

}  // namespace nerf
