// Splits CSV text into records with libcsv, and keeps count of lines.
#pragma once

#include <csv.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tools {

// As a separator or a quotation mark: there is none, since no text holds this byte.
constexpr char kNoCharacter = '\0';

// The text still to be read, whose lines all end with "\n", and the number of its first line.
struct Cursor {
  std::string_view rest;
  int64_t line = 1;

  std::string_view take_line() {
    const std::string_view first = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(first.size());
    ++line;
    return first;
  }
};

class RecordReader {
 public:
  RecordReader(char separator, char quote);
  ~RecordReader();
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;

  // Reads one record and moves the cursor past it. If its quoting is not RFC 4180's, as in
  // `5" disk` or `"Stop" he said`, it must be one line that comes to `width` fields (to any number
  // if that is 0). Otherwise the result is false, and the cursor stays.
  bool read(Cursor& cursor, size_t width);

  // The fields of that record, unquoted.
  std::span<const std::string> fields() const { return {fields_.data(), count_}; }

 private:
  bool parse(Cursor& cursor, bool strict, char quote);

  csv_parser parser_{};
  char quote_;
  std::vector<std::string> fields_;  // outlives each record, so that their memory is reused
  size_t count_ = 0;
  bool ended_ = false;
};

}  // namespace tools
