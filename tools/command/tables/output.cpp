#include "tables/output.hpp"

#include <charconv>
#include <filesystem>

#include "ids.hpp"
#include "spreadsheet.hpp"
#include "tables/guard.hpp"
#include "tables/json_lines.hpp"
#include "text.hpp"
#include "unicode.hpp"

namespace command {
namespace {

constexpr size_t kPendingBytes = 1 << 16;

std::string shortest(float value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

std::string in_quotes(std::string_view cell) {
  std::string quoted = "\"";
  for (const char byte : cell) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::string join(const auto& values, const auto& write, const std::string& separator) {
  std::string text;
  for (const auto& value : values)
    text += (&value == values.data() ? "" : separator) + write(value);
  return text;
}

}  // namespace

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string().erase(0, 1);
  for (char& letter : extension) letter = static_cast<char>(std::tolower(letter & 0xff));
  return extension;
}

Output::Output(const std::string& path, const std::string& format)
    : file_(path), is_terminal_(file_.is_terminal()) {
  const std::string name = format.empty() ? extension_of(path) : format;
  if (name == "csv") {
    format_ = Format::kCsv;
  } else if (name == "jsonl" || name == "ndjson" || name == "json") {
    format_ = Format::kJson;
  } else if (name == "tsv" || (name != "plain" && file_.is_regular())) {
    format_ = Format::kTsv;
  }
  // Without a byte-order mark, Excel takes the file to be in the computer's old code page.
  if (!path.empty() && (format_ == Format::kCsv || format_ == Format::kTsv)) {
    pending_ = "\xEF\xBB\xBF";
  }
}

void Output::set_columns(const tools::Names& names) {
  for (const std::string& name : names) {
    keys_.push_back(json_string(name) + ": ");
    if (!is_json()) label(name);
  }
  if (!is_json()) end_row();
}

Output& Output::id(std::string_view value) {
  return add_string(value, !tools::reads_as_itself(std::string(value)));
}

Output& Output::label(std::string_view value) { return add_string(value, false); }
Output& Output::text(std::string_view value) {
  return label(is_json() ? value : tools::tidy(value));
}
Output& Output::integer(int64_t value) { return add(std::to_string(value)); }
Output& Output::number(float value) { return add(shortest(value)); }
Output& Output::blank() { return add(is_json() ? "null" : ""); }

Output& Output::labels(const tools::Names& values, const std::string& separator) {
  return is_json() ? add("[" + join(values, json_string, ", ") + "]")
                   : label(join(values, std::identity(), separator));
}

Output& Output::numbers(std::span<const float> values, const std::string& separator) {
  if (is_json()) return add("[" + join(values, shortest, ", ") + "]");
  return values.size() == 1 ? number(values[0]) : label(join(values, shortest, separator));
}

Output& Output::add_string(std::string_view value, bool guard_in_plain) {
  if (is_json()) return add(json_string(value));
  const bool is_plain = format_ == Format::kPlain;
  // What goes through a pipe may yet end in a spreadsheet, so no format has a formula.
  const bool guard =
      (!is_plain || guard_in_plain || tools::is_formula(value) || value.starts_with('\'')) &&
      needs_guard(value);
  std::string cell = (guard ? "'" : "") + std::string(value);
  if (is_terminal_) cell = printable(cell);
  // A spreadsheet may split at any of the usual separators.
  const bool quote = cell.find_first_of(is_plain ? "\t\r\n" : ",;\t\r\n\"") != cell.npos ||
                     cell.starts_with('"') || cell.ends_with(' ');
  return add(quote ? in_quotes(cell) : cell);
}

Output& Output::add(std::string_view cell) {
  if (is_json()) {
    pending_ += column_ == 0 ? "{" : ", ";
    pending_ += keys_[column_];
  } else if (column_ > 0) {
    pending_ += format_ == Format::kCsv ? ',' : '\t';
  }
  pending_ += cell;
  ++column_;
  return *this;
}

void Output::end_row() {
  pending_ += is_json() ? "}\n" : "\n";
  column_ = 0;
  if (pending_.size() < kPendingBytes) return;
  file_.write(pending_);
  pending_.clear();
}

void Output::finish() {
  file_.write(pending_);
  file_.finish();
}

}  // namespace command
