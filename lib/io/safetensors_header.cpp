#include "io/safetensors_header.hpp"

#include <nlohmann/json.hpp>

#include "io/source.hpp"

namespace stw::io {
namespace {

using nlohmann::json;

// Indexed by `dtype - STW_F32`.
constexpr const char* kDtypeNames[] = {"F32", "F64", "F16", "BF16", "I8",
                                       "U8",  "I32", "U32", "I64",  "BOOL"};
// Indexed by `Widened`.
constexpr const char* kWidenedNames[] = {nullptr, "I16", "U16", "U64"};
constexpr size_t kMaxAxesInHeader = 64;  // as in NumPy and PyTorch

std::string list_text(const std::vector<int64_t>& numbers) {
  std::string text;
  for (const int64_t number : numbers) text += join({text.empty() ? "" : ", ", number});
  return join({"[", text, "]"});
}

// A SAX handler, so that memory grows with the number of entries and not with the size of the text.
// Depth 1 is the header's own object, 2 a tensor or the metadata, and 3 a list of numbers.
class HeaderReader final : public json::json_sax_t {
 public:
  Header header;

  bool start_object(size_t /*size*/) override {
    if (depth_ > 1) value("an object");
    return descend();
  }
  bool start_array(size_t /*size*/) override {
    if (depth_ != 2 || !in_list_field()) value("a list");
    if (depth_ == 2) numbers_.clear();
    return descend();
  }
  bool end_object() override {
    if (--depth_ == 1 && !in_metadata()) add_tensor();
    return true;
  }
  bool end_array() override {
    if (--depth_ == 2 && field_ == "shape") shape_ = numbers_;
    if (depth_ == 2 && field_ == "data_offsets") offsets_ = numbers_;
    return true;
  }

  bool key(std::string& text) override {
    require_no_zero(text);
    if (depth_ == 2) field_ = text;
    if (depth_ != 1) return true;
    name_ = text;
    type_.clear();
    shape_ = offsets_ = std::nullopt;
    return true;
  }

  bool string(std::string& text) override {
    require_no_zero(text);
    if (depth_ == 2 && in_metadata()) {
      if (!header.metadata.emplace(field_, text).second)
        refuse("metadata \"", field_, "\" appears twice");
      return true;
    }
    if (depth_ != 2 || field_ != "dtype") return value("text");
    type_ = text;
    return true;
  }

  bool number_unsigned(uint64_t number) override {
    if (depth_ != 3 || !in_list_field()) return value("a number");
    if (number > INT64_MAX) return value("too large a number");
    if (numbers_.size() == kMaxAxesInHeader) {
      refuse("tensor \"", name_, "\" has more than ", kMaxAxesInHeader, " numbers in its ", field_);
    }
    numbers_.push_back(static_cast<int64_t>(number));
    return true;
  }

  bool null() override { return (depth_ == 1 && in_metadata()) || value("null"); }
  bool boolean(bool /*flag*/) override { return value("true or false"); }
  bool number_integer(int64_t /*number*/) override { return value("a negative number"); }
  bool number_float(double /*number*/, const std::string& /*text*/) override {
    return value("a number that is no 64-bit integer");
  }
  bool binary(json::binary_t& /*bytes*/) override { return value("bytes"); }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    refuse("its header is not valid JSON, at byte ", position);
  }

 private:
  bool in_metadata() const { return name_ == kMetadataName; }
  bool in_list_field() const {
    return !in_metadata() && (field_ == "shape" || field_ == "data_offsets");
  }

  bool descend() {
    constexpr int kMaxDepth = 16;
    if (++depth_ > kMaxDepth) refuse("its header is nested more than ", kMaxDepth, " deep");
    return true;
  }

  // Any other value is allowed only in a field that the format does not define.
  bool value(const char* kind) const {
    if (depth_ == 0) refuse("its header is ", kind, ", and not a JSON object");
    if (depth_ == 1) refuse("entry \"", name_, "\" is ", kind, ", and not an object");
    if (in_metadata()) refuse("metadata \"", field_, "\" is ", kind, ", and not text");
    if (in_list_field() || field_ == "dtype") {
      refuse("tensor \"", name_, "\" has ", kind, " in its ", field_);
    }
    return true;
  }

  static void require_no_zero(const std::string& text) {
    if (text.find('\0') != std::string::npos) refuse("its header holds text with a zero byte");
  }

  void add_tensor() {
    if (type_.empty() || !shape_ || !offsets_ || offsets_->size() != 2) {
      refuse("tensor \"", name_, "\" lacks a dtype, a shape or two data_offsets");
    }
    TensorEntry entry = {type_, std::move(*shape_), (*offsets_)[0], (*offsets_)[1]};
    if (entry.end < entry.begin) refuse("tensor \"", name_, "\" ends before it begins");
    if (!header.tensors.emplace(name_, std::move(entry)).second)
      refuse("tensor \"", name_, "\" appears twice");
  }

  int depth_ = 0;
  std::string name_, field_, type_;
  std::vector<int64_t> numbers_;
  std::optional<std::vector<int64_t>> shape_, offsets_;
};

void require_coverage(const Header& header, int64_t data_bytes) {
  std::vector<std::tuple<int64_t, int64_t, const std::string*>> spans;
  spans.reserve(header.tensors.size());
  for (const auto& [name, entry] : header.tensors)
    spans.emplace_back(entry.begin, entry.end, &name);
  std::ranges::sort(spans);
  int64_t covered = 0;
  for (const auto& [begin, end, name] : spans) {
    if (end > data_bytes) {
      refuse("it is cut short: tensor \"", *name, "\" ends at byte ", end, " of ", data_bytes);
    }
    if (begin != covered) {
      refuse("tensor \"", *name, begin < covered ? "\" overlaps another" : "\" follows a gap");
    }
    covered = end;
  }
  if (covered != data_bytes) refuse(data_bytes - covered, " bytes follow its last tensor");
}

// Quotes and escapes `text`. It avoids nlohmann::json's objects and arrays, which allocate in their
// destructors, and its converting constructor, which cannot unwind: running out of memory in either
// would end the process.
std::string json_string(std::string_view text) {
  json value(json::value_t::string);
  value.get_ref<std::string&>() = text;
  return value.dump();
}

void add_member(std::string& members, std::string_view name, const std::string& value) {
  members += join({members.empty() ? "" : ",", json_string(name), ":", value});
}

}  // namespace

StoredType type_named(std::string_view name) {
  const auto* known = std::ranges::find(kDtypeNames, name);
  if (known != std::end(kDtypeNames)) return {STW_F32 + (known - kDtypeNames)};
  for (const Widened type : {Widened::kI16, Widened::kU16, Widened::kU64}) {
    if (name == kWidenedNames[static_cast<int>(type)]) return {bits_dtype(type), type};
  }
  return {};
}

const char* type_name(StoredType type) {
  return type.widened == Widened::kNo ? kDtypeNames[type.dtype - STW_F32]
                                      : kWidenedNames[static_cast<int>(type.widened)];
}

Header parse_header(std::string_view json, int64_t data_bytes) {
  HeaderReader reader;
  json::sax_parse(json.data(), json.data() + json.size(), &reader);
  require_coverage(reader.header, data_bytes);
  return std::move(reader.header);
}

std::string format_header(const Header& header) {
  std::string metadata, entries;
  for (const auto& [key, value] : header.metadata) add_member(metadata, key, json_string(value));
  if (!metadata.empty()) add_member(entries, kMetadataName, join({"{", metadata, "}"}));
  for (const auto& [name, entry] : header.tensors) {
    add_member(
        entries, name,
        join({R"({"dtype":)", json_string(entry.type), R"(,"shape":)", list_text(entry.shape),
              R"(,"data_offsets":[)", entry.begin, ",", entry.end, "]}"}));
  }
  return join({"{", entries, "}"});
}

bool is_utf8(std::string_view text) {
  try {
    json_string(text);
    return true;
  } catch (const json::type_error&) {
    return false;
  }
}

void require_utf8(const char* text, const char* argument) {
  if (!is_utf8(text)) fail(STW_ERROR_ARGUMENT, argument, argument, " is not valid UTF-8");
}

}  // namespace stw::io
