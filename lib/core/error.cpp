#include "core/error.hpp"

#include <charconv>

namespace stw {
namespace {

void append(std::string& text, std::string_view part) { text += part; }

template <class Number>
requires std::is_arithmetic_v<Number>
void append(std::string& text, Number number) {
  char digits[32];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

void append(std::string& text, const Shape* shape) {
  text += '[';
  for (int64_t axis = 0; axis < shape->ndim(); ++axis) {
    if (axis > 0) text += ", ";
    append(text, (*shape)[axis]);
  }
  text += ']';
}

}  // namespace

void Piece::append_to(std::string& text) const {
  std::visit([&](auto value) { append(text, value); }, value_);
}

std::string join(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) piece.append_to(text);
  return text;
}

void fail_with(stw_status status, std::string_view argument, std::initializer_list<Piece> pieces) {
  Error error;
  error.status = status;
  error.argument = argument;
  error.message = join(pieces);
  throw std::move(error);
}

const char* name_of(stw_dtype dtype) {
  static constexpr const char* kNames[] = {"f32", "f64", "f16", "bf16", "i8",
                                           "u8",  "i32", "u32", "i64",  "bool"};
  return kNames[dtype - STW_F32];
}

}  // namespace stw
