// Pictures in files, through stb.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace examples {

using Pixel = std::array<uint8_t, 4>;  // red, green, blue and opacity

struct Image {
  int64_t width = 0, height = 0;
  std::vector<Pixel> pixels;  // row by row from the top

  // Three values in [0, 1] for each pixel, as it looks in front of white.
  std::vector<float> colors() const;
};

// A PNG, JPEG, BMP, GIF or TGA file of at most 2^26 pixels.
Image read_image(const std::string& path);
// The same, turned upright as its camera noted.
Image read_photograph(const std::string& path);
void write_png(const std::string& path, const Image& image);

uint8_t to_byte(float value);

// Refuses, before any training, an output that cannot be written or that is one of the inputs.
void check_output(const std::string& path, std::span<const std::string> inputs);

// Writes `target` with `colors` to its right, and returns their peak signal-to-noise ratio in dB.
double write_comparison(const std::string& path, const Image& target,
                        std::span<const float> colors);

}  // namespace examples
