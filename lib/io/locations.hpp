// Finds the files that a model or an index names, and lets it reach no others.
#pragma once

#include <string>

namespace stw::io {

// The file at `location`, with no links left in its path. It lies in the folder of `owner` or below
// it. If `owner` is a link, the folder of its real file is searched first, and a link may also lead
// to a file right beside that one, as in the Hugging Face cache. `role` starts a refusal.
std::string locate(const char* owner, const std::string& location, const char* role);

}  // namespace stw::io
