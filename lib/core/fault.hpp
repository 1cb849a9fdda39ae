// Turns what a backend reports into an Error.
#pragma once

#include "contract/backend.h"
#include "core/shape.hpp"

namespace stw {

// What a launch was indexing, for a fuller message. Every field may be left out.
struct Subject {
  const Shape* indices = nullptr;
  const Shape* data = nullptr;
  int64_t axis = 0;
  int64_t depth = 1;  // with coordinates, position p addresses axis `axis + p % depth`
};

[[noreturn, gnu::cold]] void fail_for(stw_status status, const stw_fault& fault,
                                      const Subject& subject = {});

}  // namespace stw
