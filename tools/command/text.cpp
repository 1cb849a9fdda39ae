#include "text.hpp"

#include <algorithm>
#include <cstdio>
#include <iostream>

namespace command {
namespace {

std::string formatted(const char* format, auto value) {
  char text[32];
  std::snprintf(text, sizeof text, format, value);
  return text;
}

// `units` are a thousand times apart, and the first is that of `value`.
std::string scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return number_text(value) + " " + *unit;
}

size_t characters_in(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string printable(const std::string& text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool wide_control = byte == 0xc2 && (text[at + 1] & 0xe0) == 0x80;  // U+0080 to U+009F
    if (wide_control) ++at;
    const bool control = wide_control || byte < ' ' || byte == 0x7f;
    result += control ? formatted("\\x%02x", text[at] & 0xff) : text.substr(at, 1);
  }
  return result;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (&word == words.data() ? "" : ", ") + word;
  return text;
}

std::string counted(int64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string shape_text(const strewn::Shape& shape) {
  std::vector<std::string> dims;
  dims.reserve(shape.size());
  for (const int64_t dim : shape) dims.push_back(std::to_string(dim));
  return "[" + joined(dims) + "]";
}

std::string bytes_text(int64_t bytes) {
  return scaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string seconds_text(double seconds) { return scaled(seconds * 1e9, {"ns", "µs", "ms", "s"}); }

std::string number_text(double number) { return formatted("%.3g", number); }

void print_rows(const Rows& rows, const char* indent) {
  constexpr size_t kGap = 2;
  constexpr size_t kWidestColumn = 60;  // a longer cell shifts only its own row
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      const size_t width = characters_in(printable(row[column]));
      if (width <= kWidestColumn) widths[column] = std::max(widths[column], width);
    }
  }
  for (const auto& row : rows) {
    std::string line = indent;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      line += cell;
      line.append(widths[column] - std::min(widths[column], characters_in(cell)) + kGap, ' ');
    }
    std::cout << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

void print_section(const std::string& title, const Rows& rows) {
  if (rows.empty()) return;
  std::cout << '\n' << title << '\n';
  print_rows(rows, "  ");
}

}  // namespace command
