// Finds and loads backends that are shared libraries. Both functions throw an Error on failure,
// which in a build without modules is always.
#pragma once

#include <string>
#include <string_view>

#include "contract/backend.h"

namespace stw::modules {

// The path of a backend's module beside the library.
std::string find(std::string_view name);

const stw_backend* load(const char* path);

}  // namespace stw::modules
