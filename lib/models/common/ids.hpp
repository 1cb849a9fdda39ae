// A column of labels, users, items or features, as the C API is given it: checked, and on the host.
#pragma once

#include <optional>

#include "keys/batch.hpp"

namespace stw::models {

constexpr int64_t kMaxIdBytes = 4096;

class Ids {
 public:
  // Bytes are strings, each ended by a zero byte if `lengths` is null. Any other type is integers.
  // The names are for messages, and `base` for their positions.
  Ids(const Tensor& ids, const Tensor& lengths, const char* name, const char* lengths_name,
      int64_t base);

  stw_key_type type() const { return offsets_ ? STW_KEYS_STRING : STW_KEYS_INTEGER; }
  int64_t count() const { return (offsets_ ? offsets_.size() - 1 : bytes_.size()); }
  keys::KeyList list() const { return {bytes_.data<char>(), offsets_.data<int64_t>(), count()}; }
  const char* name() const { return name_; }
  int64_t base() const { return base_; }

  // The same ids in a model's type. It refuses a string that should be an integer, and is not.
  Ids as(stw_key_type wanted) const;

  // Refuses a column that goes with this one, if it has another number of rows.
  void require_rows(int64_t rows, const char* other) const;
  // Throws "NAME[ROW] is PROBLEM".
  [[noreturn]] void refuse(int64_t row, const std::string& problem,
                           stw_status status = STW_ERROR_ARGUMENT) const;
  // The id, for a message.
  std::string shown(int64_t row) const;

 private:
  int64_t integer(int64_t row) const { return bytes_.data<int64_t>()[row]; }

  Tensor bytes_, offsets_;
  const char* name_;
  int64_t base_;
};

// The integer that is written so. "007" and "+7" are none, since they would merge with "7".
std::optional<int64_t> integer_of(std::string_view id);

}  // namespace stw::models
