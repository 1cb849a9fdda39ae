// Text files, as UTF-8 without a byte-order mark, in which every line, the last too, ends with
// "\n".
#pragma once

#include <iconv.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace tools {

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

// A file of any size, a block of whole lines at a time.
//
//   for (TextStream stream(path); stream.refill();)
//     while (!stream.cursor.rest.empty()) use(stream.cursor.take_line());
class TextStream {
 public:
  // The path "-" is standard input. `encoding` is a name that iconv knows, from a program's
  // --encoding; a program without that option leaves it out.
  explicit TextStream(const std::string& path, const std::string& encoding = "");
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;

  // Forgets the text before the cursor, and adds lines after it. False at the end of the file.
  bool refill();
  // Refills until the cursor has that many lines, or all, or some megabytes.
  void read_ahead(int64_t lines);

  // For messages.
  const std::string& name() const { return name_; }
  // About how far the cursor is, from 0 to 1. It stays 0 for a pipe, whose size is not known.
  double share_read() const;

  Cursor cursor;

 private:
  bool read_block();
  bool decode();
  void unify_line_ends(size_t from);
  [[noreturn]] void fail(size_t at, const std::string& message) const;

  std::string name_, encoding_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> decoder_{nullptr, iconv_close};
  std::string undecoded_;  // the start of a character that the last block cut
  std::string text_;       // the cursor's lines, and then the start of the next
  size_t checked_ = 0;     // how much of it is whole lines of valid text
  uintmax_t size_ = 0, bytes_read_ = 0;
  bool after_return_ = false;
};

std::string read_text_file(const std::string& path);

// A message that starts "PATH, line N: ".
std::string at_line(const std::string& path, int64_t line, const std::string& message);

}  // namespace tools
