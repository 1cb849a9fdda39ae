#include "io/safetensors_header.hpp"

#include <nlohmann/json.hpp>

#include "contract/dtype.hpp"
#include "io/source.hpp"

namespace stw::io {
namespace {

using nlohmann::json;

// In the order of the types' values.
constexpr const char* kDtypeNames[] = {"F32", "F64", "F16", "BF16", "I8",
                                       "U8",  "I32", "U32", "I64",  "BOOL"};

// Takes the parser's events one by one, so that memory follows the entries and not the text.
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
    if (depth_ == 2) numbers_ = {};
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
    dtype_ = 0;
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
    const auto* known = std::ranges::find(kDtypeNames, text);
    if (known == std::end(kDtypeNames)) {
      refuse("tensor \"", name_, "\" has type ", text, ", which Strewn does not have");
    }
    dtype_ = STW_F32 + (known - kDtypeNames);
    return true;
  }

  bool number_unsigned(uint64_t number) override {
    if (depth_ != 3 || !in_list_field()) return value("a number");
    if (number > INT64_MAX) return value("too large a number");
    if (numbers_.ndim() == STW_MAX_NDIM) {
      refuse("tensor \"", name_, "\" has more than ", STW_MAX_NDIM, " numbers in its ", field_);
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
    constexpr int kDeepest = 16;
    if (++depth_ > kDeepest) refuse("its header is nested more than ", kDeepest, " deep");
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
    if (dtype_ == 0 || !shape_ || !offsets_ || offsets_->ndim() != 2) {
      refuse("tensor \"", name_, "\" lacks a dtype, a shape or two data_offsets");
    }
    const TensorEntry entry = {dtype_, *shape_, (*offsets_)[0], (*offsets_)[1]};
    int64_t bytes = 0;
    try {
      bytes = checked_count(entry.shape) * size_of(entry.dtype);
    } catch (const Error& error) {
      refuse("tensor \"", name_, "\" of ", error.message);
    }
    if (entry.end - entry.begin != bytes) {
      refuse("tensor \"", name_, "\" of shape ", entry.shape, " needs ", bytes,
             " bytes, and its data_offsets are ", *offsets_);
    }
    if (!header.tensors.emplace(name_, entry).second)
      refuse("tensor \"", name_, "\" appears twice");
  }

  int depth_ = 0;
  std::string name_, field_;
  stw_dtype dtype_ = 0;
  Shape numbers_;
  std::optional<Shape> shape_, offsets_;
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

// The library's objects and lists allocate in their destructors, and its converting constructor
// cannot be unwound, so a lack of memory in either would end the process.
std::string json_string(std::string_view text) {
  json value(json::value_t::string);
  value.get_ref<std::string&>() = text;
  return value.dump();
}

void add_member(std::string& members, std::string_view name, const std::string& value) {
  members += join({members.empty() ? "" : ",", json_string(name), ":", value});
}

}  // namespace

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
    add_member(entries, name,
               join({R"({"dtype":")", kDtypeNames[entry.dtype - STW_F32], R"(","shape":)",
                     entry.shape, R"(,"data_offsets":[)", entry.begin, ",", entry.end, "]}"}));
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
