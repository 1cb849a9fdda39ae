#include "cuda/toolkit/scratch.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "contract/rounding.hpp"

namespace stw::cuda {
namespace {

constexpr int64_t kAlignment = 256;
constexpr int64_t kSmallestPart = 4 << 20;

}  // namespace

// In reverse, so that the same call gets the same blocks next time.
Scratch::~Scratch() {
  try {
    for (; !parts_.empty(); parts_.pop_back()) memory_.free(parts_.back().block, stream_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a broken device fails the next call too
  }
}

void* Scratch::take(int64_t bytes) {
  const bool shares = memory_.caches();
  bytes = round_up(std::max<int64_t>(bytes, 1), shares ? kAlignment : 1);
  for (Part& part : parts_) {
    if (part.block.bytes - part.used >= bytes)
      return static_cast<char*>(part.block.data) + std::exchange(part.used, part.used + bytes);
  }
  parts_.reserve(std::bit_ceil(parts_.size() + 1));
  parts_.push_back({memory_.allocate(std::max(bytes, shares ? kSmallestPart : 0), stream_), bytes});
  return parts_.back().block.data;
}

void Scratch::rewind() {
  if (!memory_.caches()) return;
  for (Part& part : parts_) part.used = 0;
}

}  // namespace stw::cuda
