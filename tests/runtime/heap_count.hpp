// Counts the calls of `operator new` in the whole process, the library's included.
#pragma once

#include <cstdint>

namespace strewn::tests {

int64_t heap_allocations();

}  // namespace strewn::tests
