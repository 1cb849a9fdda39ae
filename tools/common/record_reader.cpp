#include "record_reader.hpp"

#include <algorithm>
#include <new>

namespace tools {

// libcsv grows a field's buffer by this much at a time.
constexpr size_t kBufferStep = 1 << 16;

RecordReader::RecordReader(char separator, char quote) : quote_(quote) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, kBufferStep);
}

RecordReader::~RecordReader() { csv_free(&parser_); }

bool RecordReader::read(Cursor& cursor, size_t width) {
  if (parse(cursor, true, quote_)) return true;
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

bool RecordReader::parse(Cursor& cursor, bool strict, char quote) {
  const auto on_field = [](void* bytes, size_t size, void* reader) {
    auto& self = *static_cast<RecordReader*>(reader);
    if (self.count_ == self.fields_.size()) self.fields_.emplace_back();
    self.fields_[self.count_++].assign(static_cast<const char*>(bytes), size);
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
  }
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  return false;
}

}  // namespace tools
