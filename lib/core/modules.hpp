// Backends in files of their own. Both calls throw an Error, and always do in a build without
// modules.
#pragma once

#include <string>
#include <string_view>

#include "contract/backend.h"

namespace stw::modules {

// The path of a backend's module beside the library.
std::string find(std::string_view name);

const stw_backend* load(const char* path);

}  // namespace stw::modules
