#include "image.hpp"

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
