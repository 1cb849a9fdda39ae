// Walks the fields of a protobuf message, and refuses one that is cut short or of the wrong type.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace stw::onnx {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(STW_ERROR_FORMAT, "", parts...);
}

class Message {
 public:
  using Wire = protozero::pbf_wire_type;

  explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

  // Skips the field in hand if it was not read.
  bool next();
  template <class Field>
  Field field() const {
    return static_cast<Field>(reader_.tag());
  }

  std::string_view bytes();
  std::string text();  // UTF-8, with no zero byte
  int64_t integer();
  double real();
  // The field with its tag, whether or not it was read, for another message to take over.
  std::string_view whole();

  // The field's share of a repeated number, packed or not, as the bytes that encode it.
  std::string_view numbers(Wire wire);

 private:
  void expect(Wire wire);

  protozero::pbf_reader reader_;
  const char* start_ = nullptr;  // of the field in hand
  bool unread_ = false;
};

// Takes the first from what `numbers` gave.
int64_t take_integer(std::string_view& numbers);

// The last of the message's fields of that number, or nothing.
template <class Field>
std::string_view field_of(std::string_view bytes, Field field) {
  std::string_view found;
  for (Message message(bytes); message.next();) {
    if (message.field<Field>() == field) found = message.bytes();
  }
  return found;
}

// All of them.
template <class Field>
std::vector<std::string_view> fields_of(std::string_view bytes, Field field) {
  std::vector<std::string_view> parts;
  for (Message message(bytes); message.next();) {
    if (message.field<Field>() == field) parts.push_back(message.bytes());
  }
  return parts;
}

// A key and its value.
std::pair<std::string, std::string> read_entry(std::string_view bytes);

}  // namespace stw::onnx
