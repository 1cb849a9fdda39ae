// The IDX files of the MNIST family.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fashion {

struct Bytes {
  std::vector<int64_t> shape;
  std::vector<uint8_t> values;
};

// An array of at most 2^28 bytes with `ndim` axes, from `path` or from `path` with ".gz" added.
Bytes read_idx(std::string path, int ndim);

}  // namespace fashion
