#pragma once

#include <cstdint>
#include <string>

namespace tools {

// A UTF-8 file without its byte-order mark, in which every line, the last too, ends with "\n".
std::string read_text_file(const std::string& path);

// A message that starts "PATH, line N: ".
std::string at_line(const std::string& path, int64_t line, const std::string& message);

}  // namespace tools
