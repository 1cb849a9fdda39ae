#include "onnx/message.hpp"

#include "io/safetensors_header.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {

bool Message::next() {
  if (unread_) reader_.skip();
  start_ = reader_.data().data();
  unread_ = reader_.next();
  return unread_;
}

void Message::expect(Wire wire) {
  if (reader_.wire_type() != wire) refuse("field ", reader_.tag(), " has the wrong wire type");
  unread_ = false;
}

std::string_view Message::bytes() {
  expect(Wire::length_delimited);
  const protozero::data_view view = reader_.get_view();
  return {view.data(), view.size()};
}

std::string_view Message::whole() {
  if (std::exchange(unread_, false)) reader_.skip();
  return {start_, reader_.data().data()};
}

std::string Message::text() {
  std::string text(bytes());
  // The check of UTF-8 would otherwise be half the time that a model takes to open.
  if (std::ranges::all_of(text, [](char c) { return static_cast<signed char>(c) > 0; }))
    return text;
  if (text.find('\0') != std::string::npos) refuse("a name holds a zero byte");
  io::require_utf8(text.c_str(), "a name");
  return text;
}

int64_t Message::integer() {
  expect(Wire::varint);
  return reader_.get_int64();
}

double Message::real() {
  expect(Wire::fixed32);
  return reader_.get_float();
}

std::string_view Message::numbers(Wire wire) {
  if (reader_.wire_type() == Wire::length_delimited) return bytes();
  expect(wire);
  const char* start = reader_.data().data();
  reader_.skip();
  return {start, reader_.data().data()};
}

int64_t take_integer(std::string_view& numbers) {
  const char* at = numbers.data();
  const uint64_t value = protozero::decode_varint(&at, at + numbers.size());
  numbers.remove_prefix(at - numbers.data());
  return static_cast<int64_t>(value);
}

std::pair<std::string, std::string> read_entry(std::string_view bytes) {
  std::pair<std::string, std::string> entry;
  for (Message message(bytes); message.next();) {
    if (message.field<EntryField>() == EntryField::kKey) {
      entry.first = message.text();
    } else if (message.field<EntryField>() == EntryField::kValue) {
      entry.second = message.text();
    }
  }
  return entry;
}

}  // namespace stw::onnx
