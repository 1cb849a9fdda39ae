// The backends that the process knows: the built-in one, and modules.
#pragma once

#include <span>
#include <string_view>

#include "contract/backend.h"

namespace stw::registry {

const stw_backend& cpu();

// By name, loading its module from beside the library if need be. Throws an Error.
const stw_backend& find(std::string_view name);

// Every backend, the CPU first, after one attempt to load the provider modules beside the library.
std::span<const stw_backend* const> all();

void add(const stw_backend* backend);
void load(const char* path);
void trim_devices();

inline bool is_device(const stw_backend& backend) { return backend.open_stream != nullptr; }

}  // namespace stw::registry
