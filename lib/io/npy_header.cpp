#include "io/npy_header.hpp"

#include <charconv>
#include <optional>

#include "io/source.hpp"

namespace stw::io {
namespace {

// Indexed by `dtype - STW_F32`. NumPy has no bf16.
constexpr const char* kTypeCodes[] = {"f4", "f8", "f2", nullptr, "i1",
                                      "u1", "i4", "u4", "i8",    "b1"};
// Indexed by `Widened`.
constexpr const char* kWidenedCodes[] = {nullptr, "i2", "u2", "u8"};

// The tokens of a Python literal, with any white space between them.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text), length_(text.size()) {}

  bool accept(std::string_view token) {
    skip_space();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse_lacking(join({"\"", token, "\""}));
  }

  void expect_end() {
    skip_space();
    if (!rest_.empty()) refuse_lacking("its end");
  }

  // Consumes the comma or the closing bracket after an item, and returns whether another item
  // follows.
  bool another_item(std::string_view closing) {
    if (accept(",")) return !accept(closing);
    expect(closing);
    return false;
  }

  // Python 2 writes u'text' and 3L.
  std::string_view text() {
    accept("u");
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (!quote || end == std::string_view::npos) refuse_lacking("text in quotes");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  int64_t number() {
    skip_space();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) refuse_lacking("a 64-bit integer");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    accept("L");
    return value;
  }

  bool flag() {
    if (accept("True")) return true;
    if (!accept("False")) refuse_lacking("True or False");
    return false;
  }

 private:
  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] void refuse_lacking(std::string_view what) const {
    refuse("its header should have ", what, " at byte ", length_ - rest_.size());
  }

  std::string_view rest_;
  size_t length_;
};

[[noreturn]] void refuse_type(std::string_view code) {
  const std::string name = escaped(code.substr(0, 32));
  switch (code.empty() ? '\0' : code[0]) {
    case 'O':
      refuse("it holds pickled Python objects, which Strewn never loads");
    case 'S':
    case 'U':
      refuse("it holds strings (", name, "), and not numbers");
    case 'V':
      refuse("it holds structured or raw records (", name, "), and not numbers");
    default:
      refuse("it has NumPy's type \"", name, "\", which Strewn does not have; ",
             "convert it with astype");
  }
}

void read_type(Tokens& tokens, NpyHeader& header) {
  if (tokens.accept("[") || tokens.accept("(")) {
    refuse("it is a structured array; save each field as an array of its own");
  }
  std::string_view code = tokens.text();
  header.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (header.dtype = STW_F32; header.dtype <= STW_BOOL; ++header.dtype) {
    const char* known = kTypeCodes[header.dtype - STW_F32];
    if (known && code == known) return;
  }
  for (const Widened type : {Widened::kI16, Widened::kU16, Widened::kU64}) {
    header.dtype = bits_dtype(type);
    header.widened = type;
    if (code == kWidenedCodes[static_cast<int>(type)]) return;
  }
  refuse_type(code);
}

Shape read_shape(Tokens& tokens) {
  Shape shape;
  tokens.expect("(");
  for (bool more = !tokens.accept(")"); more; more = tokens.another_item(")")) {
    shape.push_back(tokens.number());
  }
  return shape;
}

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  Tokens tokens(text);
  NpyHeader header;
  std::optional<Shape> shape;
  std::optional<bool> fortran_order;
  tokens.expect("{");
  for (bool more = !tokens.accept("}"); more; more = tokens.another_item("}")) {
    const std::string_view key = tokens.text();
    tokens.expect(":");
    if (key == "descr" && header.dtype == 0) {
      read_type(tokens, header);
    } else if (key == "shape" && !shape) {
      shape = read_shape(tokens);
    } else if (key == "fortran_order" && !fortran_order.has_value()) {
      fortran_order = tokens.flag();
    } else {
      refuse("its header has the unknown or repeated key \"", escaped(key.substr(0, 32)), "\"");
    }
  }
  tokens.expect_end();
  if (header.dtype == 0 || !shape || !fortran_order.has_value()) {
    refuse("its header lacks descr, fortran_order or shape");
  }
  header.shape = *shape;
  header.fortran_order = *fortran_order;
  return header;
}

std::string format_npy_header(stw_dtype dtype, Widened widened, const Shape& shape) {
  const char* code = widened == Widened::kNo ? kTypeCodes[dtype - STW_F32]
                                             : kWidenedCodes[static_cast<int>(widened)];
  std::string dims;
  for (const int64_t dim : shape) dims += join({dims.empty() ? "" : ", ", dim});
  return join({"{'descr': '", size_of(dtype) == 1 ? "|" : "<", code,
               "', 'fortran_order': False, 'shape': (", dims, shape.ndim() == 1 ? "," : "",
               "), }"});
}

}  // namespace stw::io
