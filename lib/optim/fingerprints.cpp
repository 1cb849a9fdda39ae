#include "optim/fingerprints.hpp"

#include <cstring>

#include "ops/internal.hpp"

namespace stw::optim {
namespace {

// Of a grid of evenly spaced elements, so that the cost does not grow with the table.
int64_t fingerprint_of(const Tensor& tensor) {
  constexpr int64_t kMaxAlongAxis = 16;
  constexpr int64_t kMaxSamples = 256;
  if (tensor.size() == 0) return 0;
  Shape shape = tensor.shape();
  Strides strides = tensor.strides();
  int64_t left = kMaxSamples;
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    const int64_t samples = std::min({shape[axis], kMaxAlongAxis, left});
    strides[axis] *= shape[axis] / samples;
    shape[axis] = samples;
    left /= samples;
  }
  const Tensor sample = ops::contiguous_on_host(tensor.with_layout(shape, strides), STW_F64);
  uint64_t hash = 0;
  for (int64_t i = 0; i < sample.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, sample.data<double>() + i, sizeof bits);
    hash = stw_random_bits(hash, bits);
  }
  return static_cast<int64_t>(hash);
}

}  // namespace

Tensor fingerprints_of(std::span<const Group> groups) {
  int64_t count = 0;
  for (const Group& group : groups) count += std::ssize(group.parameters);
  Tensor fingerprints = Tensor::allocate(nullptr, STW_I64, {count});
  auto* next = fingerprints.data<int64_t>();
  for (const Group& group : groups) {
    for (const Parameter& parameter : group.parameters) *next++ = fingerprint_of(parameter.tensor);
  }
  return fingerprints;
}

void require_same_order(std::span<const Group> groups, const Tensor& own, const Tensor& saved,
                        int64_t base) {
  struct Place {
    int64_t group, position;
  };
  std::multimap<int64_t, Place> now, before;  // of the places whose fingerprint has changed
  int64_t i = 0;
  for (int64_t g = 0; g < std::ssize(groups); ++g) {
    for (int64_t p = 0; p < std::ssize(groups[g].parameters); ++p, ++i) {
      if (own.data<int64_t>()[i] == saved.data<int64_t>()[i]) continue;
      now.emplace(own.data<int64_t>()[i], Place{g, p});
      before.emplace(saved.data<int64_t>()[i], Place{g, p});
    }
  }
  const auto same_values = [](const auto& a, const auto& b) { return a.first == b.first; };
  if (!std::equal(now.begin(), now.end(), before.begin(), same_values)) return;
  auto earlier = before.begin();
  for (const auto& entry : now) {
    const Place is = entry.second, was = earlier++->second;
    if (is.group == was.group && state_layout(groups[is.group].options).count() == 0) continue;
    fail(STW_ERROR_FORMAT, "archive", "the parameters are in another order: parameter ",
         is.position + base, " of group ", is.group + base, " was saved as parameter ",
         was.position + base, " of group ", was.group + base);
  }
}

}  // namespace stw::optim
