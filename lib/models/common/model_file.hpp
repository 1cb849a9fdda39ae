// Reads a ready-made model's parts from an archive. Whatever does not fit gives STW_ERROR_FORMAT.
#pragma once

#include "core/context.hpp"
#include "io/archive.hpp"
#include "models/common/array.hpp"

namespace stw::models {

class ModelFile {
 public:
  static constexpr int64_t kAny = -1;

  // `name` and `kind` are for messages: "cannot use NAME as a KIND: ...".
  ModelFile(const io::Archive& archive, std::string name, const char* kind)
      : archive_(archive), name_(std::move(name)), kind_(kind) {}

  const io::Archive& archive() const { return archive_; }
  bool has(std::string_view name) const { return archive_.tensors.find(name) != nullptr; }

  const std::string& text(std::string_view key) const;
  // A size in `shape` may be kAny. A quantised table counts as f32.
  const Tensor& tensor(std::string_view name, stw_dtype dtype, const Shape& shape) const;

  template <class T>
  Array<T> array(std::string_view name, int64_t size = kAny) const {
    return Array<T>(tensor(name, kDtypeOf<T>, {size}));
  }
  // A finite number, from a tensor of one element.
  double number(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t low, int64_t high) const;

  [[noreturn]] void refuse(const std::string& problem) const;

 private:
  const io::Archive& archive_;
  std::string name_;
  const char* kind_;
};

// The reverse of `number` and `integer`.
void set_number(io::Archive& archive, std::string_view name, double value);
void set_integer(io::Archive& archive, std::string_view name, int64_t value);

}  // namespace stw::models
