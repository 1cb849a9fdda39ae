// An archive does not say which of its matrices are looked up in, so their names have to.
#pragma once

#include <string>
#include <vector>

namespace command {

// Whether `name` is that of a lookup table, and not that of a dense layer or an optimizer's state.
// `all` are the archive's names, in order.
bool is_named_as_table(const std::string& name, const std::vector<std::string>& all);

}  // namespace command
