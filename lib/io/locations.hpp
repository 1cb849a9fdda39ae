// Resolves the paths that a model or an index refers to, and refuses any outside its folder.
#pragma once

#include <string>

namespace stw::io {

// The canonical path of `location`, which must be in the folder of the file `owner` or below it. If
// `owner` is a link, the folder of its real file is searched first, and a link may also lead to a
// file right beside that one, as in the Hugging Face cache. Error messages begin with `role`.
std::string locate(const char* owner, const std::string& location, const char* role);

}  // namespace stw::io
