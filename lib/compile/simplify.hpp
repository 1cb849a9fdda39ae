// Takes out the launches that a run need not make.
#pragma once

#include <map>

#include "compile/trace.hpp"

namespace stw::compile {

// The results of launches that read only constants, such as packed weights, by a description of the
// launch. All traces of a stretch share them.
using Constants = std::map<std::vector<int64_t>, Tensor>;

// Drops launches that repeat an earlier one or whose results nobody reads, and makes those now that
// are the same in every run, though not for a device, where a pending fault would spoil them.
// `addresses` has an entry for each buffer: the address of a constant source, or else null. It gets
// those of the new constants. Returns the bytes of those, but for packed weights, of which there is
// only ever one set.
int64_t simplify(Trace& trace, Constants& constants, std::span<void*> addresses);

}  // namespace stw::compile
