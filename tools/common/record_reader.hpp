// Splits CSV text into records with libcsv, and keeps count of lines.
#pragma once

#include <csv.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text_file.hpp"

namespace tools {

// As a separator or a quotation mark: there is none, since no text holds this byte.
constexpr char kNoCharacter = '\0';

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

  // Whether the text ended inside quotation marks, so that more of it might change that result.
  bool ran_out() const { return ran_out_; }

  // The fields of that record, unquoted.
  std::span<const std::string> fields() const { return {fields_.data(), count_}; }

 private:
  bool split(Cursor& cursor);
  bool take_quoted(std::string_view& rest, std::string& field) const;
  std::string& new_field();
  bool parse(Cursor& cursor, bool strict, char quote);

  csv_parser parser_{};
  char separator_, quote_;
  std::vector<std::string> fields_;  // outlives each record, so that their memory is reused
  size_t count_ = 0;
  bool ended_ = false;
  bool ran_out_ = false;
};

}  // namespace tools
