#include "text_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "unicode.hpp"

namespace tools {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string read_bytes(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    bytes.append(block.data(), count);
    // No text has a zero byte, so the rest of a large binary file need not be read to refuse it.
    if (std::string_view(block.data(), count).find('\0') != std::string_view::npos) break;
  }
  if (!file || std::ferror(file.get())) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }
  return bytes;
}

void unify_line_ends(std::string& text) {
  size_t kept = std::min(text.find('\r'), text.size());
  for (size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r') {
      text[kept++] = text[at];
    } else if (text[at + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  if (!text.ends_with('\n')) text += '\n';
}

}  // namespace

std::string read_text_file(const std::string& path) {
  std::string text = read_bytes(path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  unify_line_ends(text);
  if (const size_t at = find_invalid_utf8(text); at != std::string::npos) {
    const int64_t line = 1 + std::count(text.data(), text.data() + at, '\n');
    const std::string cause =
        text[at] == '\0' ? "a zero byte is not text" : "this is not UTF-8 text";
    throw std::runtime_error(at_line(path, line, cause + "; save the file as CSV or TSV in UTF-8"));
  }
  return text;
}

std::string at_line(const std::string& path, int64_t line, const std::string& message) {
  return path + ", line " + std::to_string(line) + ": " + message;
}

}  // namespace tools
