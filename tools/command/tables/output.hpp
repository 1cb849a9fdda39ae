// A table of results, written a cell at a time.
//
//   Output output(path, format);
//   output.set_columns({"item", "score"});
//   output.id("007").number(0.5).end_row();
//   output.finish();
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "row_reader.hpp"
#include "tables/output_file.hpp"

namespace command {

// In small letters, without the dot.
std::string extension_of(const std::string& path);

class Output {
 public:
  // `format` is "csv" or "tsv" for a spreadsheet, "plain" for a pipe, "jsonl", or "" for the one
  // that suits where the output goes.
  Output(const std::string& path, const std::string& format);
  void set_columns(const tools::Names& names);

  bool is_json() const { return format_ == Format::kJson; }
  bool is_terminal() const { return is_terminal_; }

  // Strewn reads it back as the same id.
  Output& id(std::string_view value);
  Output& label(std::string_view value);
  // On one line.
  Output& text(std::string_view value);
  Output& integer(int64_t value);
  // With the fewest digits that give it back.
  Output& number(float value);
  Output& blank();
  // An array in JSON, and otherwise one cell.
  Output& labels(const tools::Names& values, const std::string& separator);
  Output& numbers(std::span<const float> values, const std::string& separator);

  void end_row();
  void finish();

 private:
  enum class Format { kCsv, kTsv, kPlain, kJson };

  Output& add_string(std::string_view value, bool guard_in_plain);
  Output& add(std::string_view cell);

  OutputFile file_;
  Format format_ = Format::kPlain;
  bool is_terminal_;
  tools::Names keys_;  // for JSON, each with its colon
  size_t column_ = 0;
  std::string pending_;
};

}  // namespace command
