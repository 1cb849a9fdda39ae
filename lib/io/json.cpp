#include "io/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace stw::io {

class JsonDocument::Reader final : public nlohmann::json::json_sax_t {
 public:
  explicit Reader(JsonDocument& document) : nodes_(document.nodes_), bytes_(document.bytes_) {}

  bool start_object(size_t /*size*/) override { return open(Kind::kObject); }
  bool start_array(size_t /*size*/) override { return open(Kind::kList); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string& text) override { return add_bytes(Kind::kText, text); }
  bool string(std::string& text) override { return add_bytes(Kind::kText, text); }
  bool null() override { return add(Kind::kNull, 0); }
  bool boolean(bool flag) override { return add(Kind::kFlag, flag ? 1 : 0); }
  bool number_integer(int64_t number) override { return add(Kind::kInteger, number); }
  bool number_unsigned(uint64_t number) override {
    return add(Kind::kInteger, static_cast<int64_t>(std::min<uint64_t>(number, INT64_MAX)));
  }
  bool number_float(double /*number*/, const std::string& digits) override {
    return add_bytes(Kind::kReal, digits);
  }
  bool binary(nlohmann::json::binary_t& /*bytes*/) override { return null(); }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    refuse("it is not valid JSON, at byte ", position);
  }

 private:
  bool add(Kind kind, int64_t value, size_t size = 0) {
    nodes_.push_back({kind, static_cast<uint32_t>(size), value});
    return true;
  }

  bool add_bytes(Kind kind, const std::string& text) {
    add(kind, std::ssize(bytes_), text.size());
    bytes_ += text;
    return true;
  }

  bool open(Kind kind) {
    if (std::ssize(open_) == kMaxJsonDepth)
      refuse("it nests more than ", kMaxJsonDepth, " levels deep");
    open_.push_back(nodes_.size());
    return add(kind, 0);
  }

  bool close() {
    nodes_[open_.back()].size = static_cast<uint32_t>(nodes_.size() - open_.back() - 1);
    open_.pop_back();
    return true;
  }

  std::vector<Node>& nodes_;
  std::string& bytes_;
  std::vector<size_t> open_;
};

namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }

// The digits that fit in 64 bits are rounded to a double, and then scaled by a power of ten.
double rounded_twice(std::string_view digits) {
  uint64_t significand = 0;
  int64_t exponent = 0;
  bool in_fraction = false, is_full = false;
  const bool negative = digits.starts_with('-');
  const size_t mark = digits.find_first_of("eE");
  for (const char character : digits.substr(0, mark).substr(negative ? 1 : 0)) {
    if (!is_digit(character)) {
      in_fraction = true;
      continue;
    }
    const auto digit = static_cast<uint64_t>(character - '0');
    is_full = is_full || significand > (UINT64_MAX - digit) / 10;
    if (!is_full) significand = significand * 10 + digit;
    exponent += (is_full ? 1 : 0) - (in_fraction ? 1 : 0);
  }
  if (mark != std::string_view::npos) {
    int64_t written = 0;
    for (const char character : digits.substr(mark))
      written = is_digit(character) ? std::min<int64_t>(written * 10 + character - '0', 999) : 0;
    exponent += digits[mark + 1] == '-' ? -written : written;
  }
  double scale = 1;
  for (int64_t i = 0; i < std::abs(exponent) && i < 308; ++i) scale *= 10;
  const auto value = static_cast<double>(significand);
  return (exponent < 0 ? value / scale : value * scale) * (negative ? -1 : 1);
}

}  // namespace

void require_json_size(int64_t bytes) {
  if (bytes > kMaxJsonBytes) refuse("it has ", bytes, " bytes, and the limit is ", kMaxJsonBytes);
}

JsonDocument::JsonDocument(std::string_view text) {
  require_json_size(std::ssize(text));
  Reader reader(*this);
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &reader);
}

Json JsonDocument::root() const { return {bytes_.data(), nodes_.data(), {}}; }

void Json::require(Kind wanted, const char* description) const {
  if (kind() == wanted) return;
  if (name_.empty()) refuse("it must hold ", description);
  refuse("\"", name_, node_ ? "\" must hold " : "\" is missing, and must hold ", description);
}

Json::Range Json::children(bool named) const {
  const Node* first = *this ? node_ + 1 : nullptr;
  const Node* last = *this ? first + node_->size : nullptr;
  return {{{bytes_, first, name_}, named}, {{bytes_, last, name_}, named}};
}

Json::Range Json::items() const {
  if (*this) require(Kind::kList, "a list");
  return children(false);
}

Json::Range Json::members() const {
  require(Kind::kObject, "an object");
  return children(true);
}

Json Json::operator[](std::string_view key) const {
  Json found(bytes_, nullptr, key);
  if (!*this) return found;
  for (const Json member : members()) {
    if (member.name_ == key) found = member;
  }
  return found;
}

Json Json::at(size_t place) const {
  for (const Json item : items()) {
    if (place-- == 0) return item;
  }
  refuse("\"", name_, "\" has a list that is too short");
}

std::string_view Json::text() const {
  require(Kind::kText, "text");
  return {bytes_ + node_->value, node_->size};
}

bool Json::flag_or(bool otherwise) const {
  if (!*this) return otherwise;
  require(Kind::kFlag, "true or false");
  return node_->value != 0;
}

int64_t Json::integer(int64_t low, int64_t high) const {
  // Some programs write 512.0.
  const bool is_whole =
      kind() == Kind::kReal && std::abs(number()) < 1e15 && number() == std::floor(number());
  if (!is_whole) require(Kind::kInteger, "an integer");
  const int64_t value = is_whole ? static_cast<int64_t>(number()) : node_->value;
  if (value < low || value > high)
    refuse("\"", name_, "\" is ", value, ", outside [", low, ", ", high, "]");
  return value;
}

double Json::number() const {
  if (kind() == Kind::kInteger) return static_cast<double>(node_->value);
  require(Kind::kReal, "a number");
  return rounded_twice({bytes_ + node_->value, node_->size});
}

Json Json::Iterator::operator*() const {
  return named_ ? Json(place_.bytes_, place_.node_ + 1, place_.text()) : place_;
}

Json::Iterator& Json::Iterator::operator++() {
  const Node* value = place_.node_ + (named_ ? 1 : 0);
  place_.node_ = value + 1 + (value->kind >= Kind::kList ? value->size : 0);
  return *this;
}

}  // namespace stw::io
