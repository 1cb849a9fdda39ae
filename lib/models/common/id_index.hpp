// Gives each of a model's ids a row, in the order of their coming. Its hash table is saved with it,
// so that it opens mapped whatever its size. Like an Array, it is copied on write.
#pragma once

#include "keys/key_set.hpp"
#include "models/common/ids.hpp"
#include "models/common/model_file.hpp"

namespace stw::models {

using keys::kMissing;

// Rows are kept in 32 bits.
constexpr int64_t kMaxIds = (int64_t{1} << 31) - 2;

class IdIndex {
 public:
  IdIndex() : IdIndex(STW_KEYS_STRING) {}
  explicit IdIndex(stw_key_type type);
  // Of keys that differ.
  IdIndex(stw_key_type type, const keys::KeyList& keys);
  // From and to the tensors whose names start with `prefix`.
  IdIndex(const ModelFile& file, const std::string& prefix);
  void save(io::Archive& archive, const std::string& prefix) const;

  stw_key_type type() const { return offsets_.size() > 0 ? STW_KEYS_STRING : STW_KEYS_INTEGER; }
  int64_t rows() const;
  // With only the ids at these rows.
  IdIndex subset(std::span<const int64_t> rows) const;

  // A key is a string, or an integer's eight bytes.
  std::string_view key(int64_t row) const;
  int64_t find(std::string_view wanted) const;  // or kMissing
  // Of either type.
  Vector<int64_t> find(const Ids& given) const;

  // The ids of these rows as the C API gives them: the values, and the lengths of strings.
  std::array<Tensor, 2> to_tensors(std::span<const int64_t> rows) const;
  // Likewise of all.
  std::array<Tensor, 2> to_tensors() const;

  // The rows that `given` will have once `added`, the ones among them that are new, is appended.
  struct Growth {
    Vector<int64_t> rows;
    keys::KeySet added;
  };
  Growth grown_by(const Ids& given) const;

  // As an Array's: only `reserve` can fail.
  bool has_room(const keys::KeyList& added) const;
  void reserve(const keys::KeyList& added = {});
  void append(const keys::KeyList& added) noexcept;

 private:
  uint64_t hash_of(std::string_view key) const;
  int64_t wrapped(uint64_t slot) const { return static_cast<int64_t>(slot & (slots_.size() - 1)); }
  std::string_view trusted_key(int64_t row) const;
  void place(int64_t row) noexcept;
  void rehash(int64_t rows);

  Array<char> bytes_;
  Array<int64_t> offsets_;  // empty for integers
  Array<uint32_t> slots_;   // a row plus 1, or 0; a power of two of them, with linear probing
  int64_t seed_ = 0;
  bool checked_ = true;  // false until the arrays from a file have been read through
};

}  // namespace stw::models
