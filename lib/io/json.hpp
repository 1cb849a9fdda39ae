// A JSON document to read. It is one array of nodes, which is smaller than nlohmann::json's own
// objects, and unlike those can be destroyed when memory is short.
//
//   const JsonDocument document(text);
//   for (const Json token : document.root()["added_tokens"].items()) use(token["id"].integer());
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"

namespace stw::io {

constexpr int64_t kMaxJsonBytes = 100'000'000;
constexpr int64_t kMaxJsonDepth = 64;

// Refuses a file past the limit, so that it need not be read.
void require_json_size(int64_t bytes);

class Json;

class JsonDocument {
 public:
  // Refuses what is not JSON, or is past a limit.
  explicit JsonDocument(std::string_view text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  Json root() const;

 private:
  friend class Json;
  class Reader;

  enum class Kind : uint8_t { kNull, kFlag, kInteger, kReal, kText, kList, kObject };
  // A list's items follow it. So do an object's members, each as a text and then a value.
  struct Node {
    Kind kind;
    uint32_t size;  // of a text or of a real's digits in bytes, or of a list or object in nodes
    int64_t value;  // a flag, an integer, or where those bytes start in `bytes_`
  };

  std::vector<Node> nodes_;
  std::string bytes_;
};

// A view of one value, or of none. A value of another kind than is asked for is refused, with the
// name of the member that holds it.
class Json {
 public:
  class Iterator;
  struct Range;

  Json() = default;

  // Whether it is there, and is not null.
  explicit operator bool() const { return kind() != Kind::kNull; }
  bool exists() const { return node_ != nullptr; }
  // Null, or a list or an object with nothing in it.
  bool is_empty() const { return !*this || (kind() >= Kind::kList && node_->size == 0); }
  bool is_text() const { return kind() == Kind::kText; }
  bool is_list() const { return kind() == Kind::kList; }
  std::string_view name() const { return name_; }

  // A member of an object. Null has no members.
  Json operator[](std::string_view key) const;
  // An item of a list, found by walking it.
  Json at(size_t place) const;
  Range items() const;    // of a list, or none for null
  Range members() const;  // of an object, each with its key as its name

  std::string_view text() const;
  std::string_view text_or(std::string_view otherwise) const { return *this ? text() : otherwise; }
  bool flag_or(bool otherwise) const;
  int64_t integer(int64_t low, int64_t high) const;
  // It is rounded as Rust's serde_json rounds it, which can be one bit from the nearest. That bit
  // breaks ties between a Unigram model's paths.
  double number() const;

 private:
  friend class JsonDocument;
  using Kind = JsonDocument::Kind;
  using Node = JsonDocument::Node;

  Json(const char* bytes, const Node* node, std::string_view name)
      : bytes_(bytes), node_(node), name_(name) {}
  Kind kind() const { return node_ ? node_->kind : Kind::kNull; }
  void require(Kind wanted, const char* description) const;
  Range children(bool named) const;

  const char* bytes_ = nullptr;
  const Node* node_ = nullptr;
  std::string_view name_;
};

class Json::Iterator {
 public:
  Iterator(Json place, bool named) : place_(place), named_(named) {}
  Json operator*() const;
  Iterator& operator++();
  bool operator==(const Iterator& other) const { return place_.node_ == other.place_.node_; }

 private:
  Json place_;
  bool named_;
};

struct Json::Range {
  Iterator first, last;

  Iterator begin() const { return first; }
  Iterator end() const { return last; }
};

}  // namespace stw::io
