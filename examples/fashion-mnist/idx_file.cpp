#include "idx_file.hpp"

#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace fashion {

constexpr int64_t kMostBytes = int64_t{1} << 28;
constexpr int kUnsignedBytes = 0x800;

Bytes read_idx(std::string path, int ndim) {
  if (!std::filesystem::exists(path)) path += ".gz";
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
  const auto fail = [&](const std::string& problem) {
    throw std::runtime_error(path + " " + problem);
  };
  const auto read = [&](void* to, int64_t count) {
    if (gzread(file.get(), to, static_cast<unsigned>(count)) != count)
      fail("is damaged or cut short");
  };
  const auto read_number = [&] {
    std::array<uint8_t, 4> bytes{};
    read(bytes.data(), 4);
    return int64_t{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
  };

  if (read_number() != kUnsignedBytes + ndim) {
    fail("is no IDX file of bytes with " + std::to_string(ndim) + " axes");
  }
  Bytes array;
  int64_t size = 1;
  while (std::ssize(array.shape) < ndim) {
    size *= array.shape.emplace_back(read_number());
    if (size == 0) fail("is empty");
    if (size > kMostBytes) fail("is over the limit of " + std::to_string(kMostBytes) + " bytes");
  }
  array.values.resize(static_cast<size_t>(size));
  read(array.values.data(), size);
  // Reading on to the end checks the checksum too.
  if (uint8_t extra = 0; gzread(file.get(), &extra, 1) != 0)
    fail("is damaged, or longer than its header says");
  return array;
}

}  // namespace fashion
