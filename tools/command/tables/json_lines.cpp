#include "tables/json_lines.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "table_header.hpp"
#include "unicode.hpp"

namespace command {
namespace {

using Json = nlohmann::json;
using tools::Names;

struct Field {
  enum class Kind { kOther, kString, kList, kNested };

  std::string key, text;
  Names list;
  Kind kind = Kind::kOther;
};

// Takes the parser's events for one object. Numbers stay as they are written, so that an id of many
// digits is not rounded.
class ObjectReader {
 public:
  // Returns what is wrong with the line, or "".
  std::string read(std::string_view line) {
    count_ = 0;
    depth_ = 0;
    problem_ = "this is not a JSON object; each row is one object, on a line of its own";
    return Json::sax_parse(line, this) ? "" : problem_;
  }
  std::span<const Field> fields() const { return {fields_.data(), count_}; }

  bool null() { return add(""); }
  bool boolean(bool value) { return add(value ? "true" : "false"); }
  bool number_integer(int64_t value) { return add(std::to_string(value)); }
  bool number_unsigned(uint64_t value) { return add(std::to_string(value)); }
  bool number_float(double, const std::string& written) { return add(written); }
  bool string(const std::string& value) { return add(value, Field::Kind::kString); }
  static bool binary(const Json::binary_t&) { return false; }

  bool start_object(size_t) { return depth_ == 0 ? ++depth_ == 1 : open(Field::Kind::kNested); }
  bool start_array(size_t) { return depth_ > 0 && open(Field::Kind::kList); }
  bool end_object() { return depth_-- > 0; }
  bool end_array() { return depth_-- > 0; }

  bool key(const std::string& key) {
    if (depth_ > 1) return true;
    if (count_ == fields_.size()) fields_.emplace_back();
    Field& field = fields_[count_++];
    field.key = key;
    field.text.clear();
    field.list.clear();
    return true;
  }

  bool parse_error(size_t position, const std::string&, const Json::exception&) {
    problem_ = "this is not valid JSON at byte " + std::to_string(position) +
               "; each row is one object, on a line of its own";
    return false;
  }

 private:
  bool add(const std::string& value, Field::Kind kind = Field::Kind::kOther) {
    if (depth_ == 0) return false;
    Field& field = fields_[count_ - 1];
    if (depth_ > 1) {
      field.list.push_back(value);
    } else {
      field.text = value;
      field.kind = kind;
    }
    return true;
  }

  bool open(Field::Kind kind) {
    fields_[count_ - 1].kind = depth_++ == 1 ? kind : Field::Kind::kNested;
    return true;
  }

  std::vector<Field> fields_;  // outlives each object, so that their memory is reused
  size_t count_ = 0;
  int64_t depth_ = 0;
  std::string problem_;
};

class JsonLines final : public tools::RowReader {
 public:
  JsonLines(std::unique_ptr<tools::TextStream> stream, const tools::ColumnChooser& choose)
      : RowReader(std::move(stream)) {
    std::unordered_set<std::string> seen;
    for (tools::Cursor at = stream_->cursor; at.line <= tools::kLastHeaderLine && read(at);) {
      for (const Field& field : object_.fields()) {
        if (seen.insert(field.key).second) names_.push_back(field.key);
      }
    }
    line_ = 1;
    for (const size_t position : tools::positions_of(choose(names_), names_, stream_->name(), 1)) {
      keys_.push_back(names_[position]);
    }
    cells_.resize(keys_.size());
  }

  const Names& names() const override { return names_; }

  bool next_row() override {
    while (!read(stream_->cursor)) {
      if (!stream_->refill()) return false;
    }
    for (size_t column = 0; column < keys_.size(); ++column) cells_[column] = &find(keys_[column]);
    return true;
  }

  const std::string& cell(size_t column) const override {
    if (list(column)) fail(keys_[column], "is a list, where one value is needed");
    return cells_[column]->text;
  }
  const Names* list(size_t column) const override {
    const Field& field = *cells_[column];
    if (field.kind == Field::Kind::kNested) fail(field.key, "is nested, and no plain value");
    return field.kind == Field::Kind::kList ? &field.list : nullptr;
  }
  bool is_string(size_t column) const override {
    return cells_[column]->kind == Field::Kind::kString;
  }

 private:
  // False if only blank lines are left.
  bool read(tools::Cursor& cursor) {
    while (!cursor.rest.empty()) {
      line_ = cursor.line;
      const std::string_view line = cursor.take_line();
      if (tools::is_blank(line)) continue;
      const std::string problem = object_.read(line);
      if (problem.empty()) return true;
      throw std::runtime_error(locate(problem));
    }
    return false;
  }

  const Field& find(const std::string& key) const {
    const Field* found = &absent_;
    for (const Field& field : object_.fields()) {
      if (field.key != key) continue;
      if (found != &absent_) fail(key, "is given twice");
      found = &field;
    }
    return *found;
  }

  [[noreturn]] void fail(const std::string& key, const char* problem) const {
    throw std::runtime_error(locate(tools::excerpt(key) + " " + problem));
  }

  ObjectReader object_;
  Names names_, keys_;
  std::vector<const Field*> cells_;
  Field absent_;
};

}  // namespace

bool is_json(tools::TextStream& stream) {
  stream.read_ahead(tools::kLastHeaderLine);
  // A stray line above the objects should get a message about JSON, and none about columns.
  constexpr int64_t kLastStartLine = 3;
  tools::Cursor at = stream.cursor;
  at.rest.remove_prefix(std::min(at.rest.find_first_not_of(" \t\n"), at.rest.size()));
  std::string start(at.rest.substr(0, 64));
  std::erase_if(start, [](char byte) { return byte == ' ' || byte == '\t' || byte == '\n'; });
  if (start.starts_with("{\"") || start.starts_with("[{")) return true;
  while (!at.rest.empty() && at.line <= kLastStartLine) {
    const std::string_view line = at.take_line();
    if (line.starts_with("{\"") && line.ends_with("}\n") && line.find('\t') == line.npos)
      return true;
  }
  return false;
}

std::unique_ptr<tools::RowReader> read_json_lines(std::unique_ptr<tools::TextStream> stream,
                                                  const tools::ColumnChooser& choose) {
  return std::make_unique<JsonLines>(std::move(stream), choose);
}

std::string json_string(std::string_view text) { return Json(text).dump(); }

}  // namespace command
