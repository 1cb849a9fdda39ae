// The JSON header of a safetensors file.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/widening.hpp"

namespace stw::io {

// The limit that the format sets.
constexpr int64_t kMaxHeaderBytes = 100'000'000;
constexpr const char* kMetadataName = "__metadata__";

struct TensorEntry {
  std::string type;  // the format's name for it, which may be a type that Strewn lacks
  std::vector<int64_t> shape;
  int64_t begin = 0, end = 0;  // within the data that follows the header
};

// A type of the format, as Strewn reads it.
struct StoredType {
  stw_dtype dtype = 0;  // 0 if Strewn lacks it; if it is widened, a type of the same size
  Widened widened = Widened::kNo;
};

StoredType type_named(std::string_view name);
const char* type_name(StoredType type);

struct Header {
  std::map<std::string, TensorEntry> tensors;
  std::map<std::string, std::string> metadata;
};

// Checks that the tensors fill `data_bytes` exactly. An Error's message is only the cause.
Header parse_header(std::string_view json, int64_t data_bytes);
std::string format_header(const Header& header);

bool is_utf8(std::string_view text);
// Refuses text that a header cannot hold.
void require_utf8(const char* text, const char* argument);

}  // namespace stw::io
