// Lays buffers out in one block, so that those which are never alive together share their bytes.
#pragma once

#include <span>

#include "core/memory.hpp"

namespace stw::compile {

// A buffer's life begins or ends.
struct LifeEvent {
  int32_t buffer;
  bool begins;
};

// Takes the buffers that each of a list of steps uses, in order.
class Lifetimes {
 public:
  explicit Lifetimes(size_t buffers) : last_steps_(buffers, -1) {}

  void use(int32_t buffer, int32_t step);
  // All buffers of a step are alive together.
  std::vector<LifeEvent> events() const;

 private:
  std::vector<int32_t> last_steps_;
  std::vector<std::pair<int32_t, int32_t>> first_uses_;  // step and buffer
};

// `places` comes with each buffer's bytes, and gets its offset. Returns the size of the block.
int64_t lay_out(std::span<const LifeEvent> events, std::span<int64_t> places, int64_t alignment);

}  // namespace stw::compile
