// Failures travel as exceptions inside the library, and become statuses at the C boundary.
#pragma once

#include <concepts>
#include <exception>
#include <string>
#include <string_view>
#include <variant>

#include "core/shape.hpp"

namespace stw {

struct Error : std::exception {
  stw_status status = STW_OK;
  std::string message;
  const char* function = nullptr;  // null: the call in progress
  std::string argument;
  int64_t value = 0;
  int64_t position = -1;
  int64_t limit = 0;

  const char* what() const noexcept override { return message.c_str(); }
};

// One part of a message. Formatting stays out of line, and so out of the callers' hot paths.
class Piece {
 public:
  Piece(const char* text) : value_(std::string_view(text)) {}
  Piece(std::string_view text) : value_(text) {}
  Piece(const std::string& text) : value_(std::string_view(text)) {}
  Piece(std::integral auto number) : value_(static_cast<int64_t>(number)) {}
  Piece(double number) : value_(number) {}
  Piece(const Shape& shape) : value_(&shape) {}

  void append_to(std::string& text) const;

 private:
  std::variant<std::string_view, int64_t, double, const Shape*> value_;
};

std::string join(std::initializer_list<Piece> pieces);

[[noreturn, gnu::cold]] void fail_with(stw_status status, std::string_view argument,
                                       std::initializer_list<Piece> pieces);

// Throws an Error whose message is the parts joined. `argument` names the one at fault, or is "".
template <class... Parts>
[[noreturn]] void fail(stw_status status, std::string_view argument, const Parts&... parts) {
  fail_with(status, argument, {Piece(parts)...});
}

// "f32" and so on, for a valid type.
const char* name_of(stw_dtype dtype);

}  // namespace stw
