// Named tensors with metadata, kept in safetensors, npz or npy files; see archive.h.
//
//   strewn::Archive archive(context);
//   archive.set_tensor(context, "table", table);
//   archive.save(context, "model.safetensors");
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../archive.h"
#include "context.hpp"
#include "handle.hpp"
#include "tensor.hpp"

namespace strewn {

class Archive {
 public:
  explicit Archive(const Context& context) {
    context.check(stw_archive_create(context.get(), handle_.output()));
  }

  // Takes over a reference, such as the output of a C call.
  static Archive adopt(stw_archive* owned) noexcept {
    Archive archive;
    *archive.handle_.output() = owned;
    return archive;
  }

  static Archive load(const Context& context, const std::string& path) {
    Archive archive;
    context.check(stw_archive_load(context.get(), path.c_str(), archive.handle_.output()));
    return archive;
  }

  static Archive map(const Context& context, const std::string& path) {
    Archive archive;
    context.check(stw_archive_map(context.get(), path.c_str(), archive.handle_.output()));
    return archive;
  }

  static Archive load_bytes(const Context& context, const void* bytes, int64_t size) {
    Archive archive;
    context.check(stw_archive_load_bytes(context.get(), bytes, size, archive.handle_.output()));
    return archive;
  }

  // From a string, a vector or a span of bytes.
  template <std::ranges::contiguous_range Bytes>
  requires(sizeof(std::ranges::range_value_t<Bytes>) == 1) static Archive
      load_bytes(const Context& context, const Bytes& bytes) {
    return load_bytes(context, std::ranges::data(bytes), std::ranges::ssize(bytes));
  }

  stw_archive* get() const noexcept { return handle_.get(); }

  void set_tensor(const Context& context, const std::string& name, const Tensor& tensor) const {
    context.check(stw_archive_set_tensor(context.get(), get(), name.c_str(), tensor.get()));
  }

  Tensor tensor(const Context& context, const std::string& name) const {
    stw_tensor* out = nullptr;
    context.check(stw_archive_tensor(context.get(), get(), name.c_str(), &out));
    return Tensor::adopt(out);
  }

  std::vector<std::string> tensor_names() const { return list(stw_archive_tensor_name); }

  // Members of its file that could not be read.
  std::vector<std::string> unreadable_names() const { return list(stw_archive_unreadable_name); }

  std::optional<std::string> unreadable_cause(const std::string& name) const {
    return if_present(stw_archive_unreadable_cause(get(), name.c_str()));
  }

  stw_archive_format source_format() const noexcept { return stw_archive_source_format(get()); }

  void set_metadata(const Context& context, const std::string& key,
                    const std::string& value) const {
    context.check(stw_archive_set_metadata(context.get(), get(), key.c_str(), value.c_str()));
  }

  std::optional<std::string> metadata(const std::string& key) const {
    return if_present(stw_archive_metadata(get(), key.c_str()));
  }

  std::vector<std::string> metadata_keys() const { return list(stw_archive_metadata_key); }

  void save(const Context& context, const std::string& path) const {
    context.check(stw_archive_save(context.get(), get(), path.c_str()));
  }

  // The file's bytes, as a u8 tensor.
  Tensor save_bytes(const Context& context,
                    stw_archive_format format = STW_FORMAT_SAFETENSORS) const {
    stw_tensor* out = nullptr;
    context.check(stw_archive_save_bytes(context.get(), get(), format, &out));
    return Tensor::adopt(out);
  }

 private:
  Archive() = default;

  static std::optional<std::string> if_present(const char* text) {
    if (text == nullptr) return std::nullopt;
    return text;
  }

  std::vector<std::string> list(const char* (*name_at)(const stw_archive*, int64_t)) const {
    std::vector<std::string> names;
    while (const char* name = name_at(get(), std::ssize(names))) names.emplace_back(name);
    return names;
  }

  detail::Handle<stw_archive, stw_archive_retain, stw_archive_release> handle_;
};

}  // namespace strewn
