#include "record_reader.hpp"

#include <algorithm>
#include <new>

namespace tools {
namespace {

// libcsv grows a field's buffer by this much at a time.
constexpr size_t kBufferStep = 1 << 16;

std::string_view trimmed(std::string_view field) {
  while (field.starts_with(' ') || field.starts_with('\t')) field.remove_prefix(1);
  while (field.ends_with(' ') || field.ends_with('\t')) field.remove_suffix(1);
  return field;
}

}  // namespace

RecordReader::RecordReader(char separator, char quote) : separator_(separator), quote_(quote) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, kBufferStep);
}

RecordReader::~RecordReader() { csv_free(&parser_); }

bool RecordReader::read(Cursor& cursor, size_t width) {
  ran_out_ = false;
  if (split(cursor) || parse(cursor, true, quote_)) return true;
  // A mark without a partner may open a field that goes on below, so it cannot be taken as text.
  const bool paired = std::ranges::count(Cursor(cursor).take_line(), quote_) % 2 == 0;
  for (const char quote : {quote_, paired ? kNoCharacter : quote_}) {
    Cursor after = cursor;
    if (parse(after, false, quote) && (width == 0 || count_ == width)) {
      cursor = after;
      return true;
    }
  }
  return false;
}

// Nearly every record is one well-formed line. libcsv looks at a byte at a time, and a search is
// several times faster, so it gets only the others.
bool RecordReader::split(Cursor& cursor) {
  Cursor after = cursor;
  std::string_view rest = after.take_line();
  if (rest.size() < 2) return false;
  const bool has_quotes = rest.find(quote_) != rest.npos;
  count_ = 0;
  while (!rest.empty()) {
    std::string& field = new_field();
    if (has_quotes && rest[0] == quote_) {
      if (!take_quoted(rest, field) || (rest[0] != separator_ && rest[0] != '\n')) return false;
    } else {
      const std::string_view plain =
          rest.substr(0, std::min(rest.find(separator_), rest.size() - 1));
      if (has_quotes && plain.find(quote_) != plain.npos) return false;
      field = trimmed(plain);
      rest.remove_prefix(plain.size());
    }
    rest.remove_prefix(1);
  }
  cursor = after;
  return true;
}

// Moves `rest` past its closing mark. False if the line has none.
bool RecordReader::take_quoted(std::string_view& rest, std::string& field) const {
  field.clear();
  for (size_t end = rest.find(quote_, 1); end != rest.npos; end = rest.find(quote_, 1)) {
    field += rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    if (rest[0] != quote_) return true;
    field += quote_;
  }
  return false;
}

std::string& RecordReader::new_field() {
  if (count_ == fields_.size()) fields_.emplace_back();
  return fields_[count_++];
}

bool RecordReader::parse(Cursor& cursor, bool strict, char quote) {
  const auto on_field = [](void* bytes, size_t size, void* reader) {
    static_cast<RecordReader*>(reader)->new_field().assign(static_cast<const char*>(bytes), size);
  };
  const auto on_end = [](int, void* reader) { static_cast<RecordReader*>(reader)->ended_ = true; };

  csv_set_opts(&parser_, CSV_REPALL_NL | (strict ? CSV_STRICT : 0));
  csv_set_quote(&parser_, quote);
  count_ = 0;
  ended_ = false;
  for (Cursor after = cursor; !after.rest.empty();) {
    const std::string_view line = after.take_line();
    const size_t parsed = csv_parse(&parser_, line.data(), line.size(), on_field, on_end, this);
    if (csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
    if (ended_) {
      cursor = after;
      return true;
    }
    if (!strict || parsed < line.size()) break;
    ran_out_ = after.rest.empty();
  }
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  return false;
}

}  // namespace tools
