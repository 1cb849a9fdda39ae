// Copies a launch's arguments into a trace, with all that they point to.
#pragma once

#include <functional>

#include "compile/trace.hpp"

namespace stw::compile {

// Where a traced address points.
struct Place {
  BufferId buffer;
  int64_t offset;  // in bytes
};

// Appends their words, links and random keys. `place_of(address, writes)` finds the operands, and
// `draw_of(key)` the random operator that a key belongs to.
struct ArgumentWriter {
  void write(stw_kernel kernel, const void* arguments);

  Trace& trace;
  std::function<Place(const void*, bool)> place_of;
  std::function<int32_t(uint64_t)> draw_of;
};

}  // namespace stw::compile
