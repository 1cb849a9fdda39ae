#include "image.hpp"

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>

namespace examples {
namespace {

constexpr int64_t kMostPixels = int64_t{1} << 26;

[[noreturn]] void fail_for_errno(const char* verb, const std::string& path) {
  throw std::runtime_error(verb + (" " + path) + ": " + std::strerror(errno));
}

}  // namespace

std::vector<float> Image::colors() const {
  std::vector<float> values;
  values.reserve(3 * pixels.size());
  for (const Pixel& pixel : pixels) {
    for (int i = 0; i < 3; ++i)
      values.push_back(1 - static_cast<float>((255 - pixel[i]) * pixel[3]) / (255 * 255));
  }
  return values;
}

Image read_image(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) fail_for_errno("cannot read", path);
  int width = 0;
  int height = 0;
  if (stbi_info(path.c_str(), &width, &height, nullptr) && int64_t{width} * height > kMostPixels) {
    throw std::runtime_error(path + " is " + std::to_string(width) + " by " +
                             std::to_string(height) + ", over the limit of " +
                             std::to_string(kMostPixels) + " pixels");
  }
  const std::unique_ptr<uint8_t, decltype(&stbi_image_free)> bytes(
      stbi_load(path.c_str(), &width, &height, nullptr, 4), stbi_image_free);
  if (!bytes || width <= 0 || height <= 0) {
    throw std::runtime_error(path + " is damaged, or is no PNG, JPEG, BMP, GIF or TGA picture");
  }
  const auto* first = reinterpret_cast<const Pixel*>(bytes.get());
  return {width, height, {first, first + int64_t{width} * height}};
}

Image read_photograph(const std::string& path) {
  const Image stored = read_image(path);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> tags(
      exif_data_new_from_file(path.c_str()), exif_data_unref);
  const ExifEntry* tag =
      tags ? exif_content_get_entry(tags->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  const int turn =
      tag && tag->size >= 2 ? exif_get_short(tag->data, exif_data_get_byte_order(tags.get())) : 1;
  const bool transposed = turn >= 5 && turn <= 8;
  const bool from_right = turn == 2 || turn == 3 || turn == 7 || turn == 8;
  const bool from_bottom = turn == 3 || turn == 4 || turn == 6 || turn == 7;
  Image image = {
      transposed ? stored.height : stored.width, transposed ? stored.width : stored.height, {}};
  for (int64_t i = 0; i < std::ssize(stored.pixels); ++i) {
    int64_t x = i % image.width;
    int64_t y = i / image.width;
    if (transposed) std::swap(x, y);
    image.pixels.push_back(stored.pixels[(from_bottom ? stored.height - 1 - y : y) * stored.width +
                                         (from_right ? stored.width - 1 - x : x)]);
  }
  return image;
}

void write_png(const std::string& path, const Image& image) {
  // stb's own file writer ignores a full disk.
  std::ofstream file(path, std::ios::binary);
  const auto append = [](void* stream, void* bytes, int size) {
    static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), size);
  };
  const int encoded =
      stbi_write_png_to_func(append, &file, static_cast<int>(image.width),
                             static_cast<int>(image.height), 4, image.pixels.data(), 0);
  file.close();
  if (!encoded || !file) fail_for_errno("cannot write", path);
}

uint8_t to_byte(float value) {
  return static_cast<uint8_t>(std::lround(255 * std::fmin(std::fmax(value, 0), 1)));
}

void check_output(const std::string& path, std::span<const std::string> inputs) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, ignored)) {
      throw std::runtime_error(path + " is an input: name another file with --output");
    }
  }
  const std::string suffix = fs::path(path).extension();
  if (!suffix.empty() && strcasecmp(suffix.c_str(), ".png") != 0) {
    throw std::runtime_error("cannot write " + path + ": the picture is a PNG");
  }
  if (fs::is_directory(path, ignored))
    throw std::runtime_error("cannot write " + path + ": it is a folder");
  const fs::path checked =
      fs::exists(path, ignored) ? fs::path(path) : fs::absolute(path).parent_path();
  if (access(checked.c_str(), W_OK) != 0) fail_for_errno("cannot write", path);
}

double write_comparison(const std::string& path, const Image& target,
                        std::span<const float> colors) {
  const std::vector<float> wanted = target.colors();
  Image both{2 * target.width, target.height,
             std::vector<Pixel>(2 * target.pixels.size(), {0, 0, 0, 255})};
  double squares = 0;
  for (int64_t i = 0; i < std::ssize(wanted); ++i) {
    const int64_t left = i / 3 + i / 3 / target.width * target.width;
    both.pixels[left][i % 3] = to_byte(wanted[i]);
    both.pixels[left + target.width][i % 3] = to_byte(colors[i]);
    squares += std::pow(std::fmin(std::fmax(colors[i], 0), 1) - wanted[i], 2);
  }
  write_png(path, both);
  return -10 * std::log10(squares / static_cast<double>(wanted.size()));
}

}  // namespace examples
