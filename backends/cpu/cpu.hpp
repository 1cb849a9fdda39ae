// What the core sees of the built-in backend.
#pragma once

#include <string_view>

#include "contract/backend.h"

namespace stw::cpu {

extern const stw_backend kBackend;

// The instruction sets that this build and this CPU share, best first; null past the last.
const char* target_name(int64_t index);
const char* current_target();
bool set_target(std::string_view name);

}  // namespace stw::cpu
