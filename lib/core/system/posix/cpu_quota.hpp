// The CPU quota of the process's Linux control groups, of version 1 or 2.
#pragma once

#include <cstdint>

namespace stw::system {

// The cores that the tightest quota pays for, rounded up; INT64_MAX if there is none.
int64_t quota_cores();

}  // namespace stw::system
