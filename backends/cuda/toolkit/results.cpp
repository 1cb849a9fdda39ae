#include "cuda/toolkit/results.hpp"

#include <algorithm>

namespace stw::cuda {
namespace {

bool holds(const Block& block, uintptr_t address) {
  return address - reinterpret_cast<uintptr_t>(block.data) < static_cast<uintptr_t>(block.bytes);
}

}  // namespace

void Results::forget(const void* inside) {
  std::erase_if(unwritten_, [&](const Block& block) {
    return holds(block, reinterpret_cast<uintptr_t>(inside));
  });
}

// From the end, where the launch that writes a result usually is.
void Results::claim(std::span<const uintptr_t> words) {
  claimed_.reserve(claimed_.size() + unwritten_.size());
  std::erase_if(unwritten_, [&](const Block& block) {
    const bool is_named = std::any_of(words.rbegin(), words.rend(),
                                      [&](uintptr_t word) { return holds(block, word); });
    if (is_named) claimed_.push_back(block);
    return is_named;
  });
}

}  // namespace stw::cuda
