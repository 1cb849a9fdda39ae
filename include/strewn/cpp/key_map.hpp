// Ids to rows; see key_map.h.
//
//   strewn::KeyMap words(context, STW_KEYS_STRING);
//   words.add(context, strewn::strings(context, std::array{"cat", "dog"}));
//   auto rows = words.find(context, strewn::strings(context, sentence));
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../key_map.h"
#include "archive.hpp"
#include "context.hpp"
#include "handle.hpp"
#include "tensor.hpp"

namespace strewn {

// Keys as C takes them. A tensor of integers converts to it.
struct Keys {
  Keys() = default;
  Keys(Tensor integers) : keys(std::move(integers)) {}
  Keys(Tensor bytes, Tensor sizes) : keys(std::move(bytes)), lengths(std::move(sizes)) {}

  Tensor keys, lengths;
};

// From a range of anything that converts to std::string_view.
Keys strings(const Context& context, const std::ranges::range auto& texts) {
  std::string bytes;
  std::vector<int64_t> lengths;
  for (const auto& text : texts) {
    bytes += text;
    lengths.push_back(std::ssize(std::string_view(text)));
  }
  return {tensor(context, STW_U8, {std::ssize(bytes)}, bytes.data()),
          tensor(context, {std::ssize(lengths)}, lengths)};
}

// The reverse of `strings`.
inline std::vector<std::string> read_strings(const Context& context, const Keys& keys) {
  const std::vector<uint8_t> bytes = read<uint8_t>(context, keys.keys);
  const std::string all(bytes.begin(), bytes.end());
  std::vector<std::string> texts;
  size_t start = 0;
  for (const int64_t length : read<int64_t>(context, keys.lengths))
    start += texts.emplace_back(all, start, static_cast<size_t>(length)).size();
  return texts;
}

// Null by default, which stands for no map.
class KeyMap {
 public:
  KeyMap() = default;
  KeyMap(const Context& context, stw_key_type type, int64_t reserved_rows = 1) {
    const stw_key_map_options options{sizeof options, reserved_rows};
    context.check(stw_key_map_create(context.get(), type, &options, handle_.output()));
  }

  // Takes over a reference, such as the output of a C call.
  static KeyMap adopt(stw_key_map* owned) noexcept {
    KeyMap map;
    *map.handle_.output() = owned;
    return map;
  }

  static KeyMap load(const Context& context, const Archive& archive, const std::string& prefix) {
    stw_key_map* out = nullptr;
    context.check(stw_key_map_load(context.get(), archive.get(), prefix.c_str(), &out));
    return adopt(out);
  }

  void save(const Context& context, const Archive& archive, const std::string& prefix) const {
    context.check(stw_key_map_save(context.get(), get(), archive.get(), prefix.c_str()));
  }

  KeyMap copy(const Context& context) const {
    stw_key_map* out = nullptr;
    context.check(stw_key_map_copy(context.get(), get(), &out));
    return adopt(out);
  }

  stw_key_map* get() const noexcept { return handle_.get(); }

  stw_key_type type() const { return stw_key_map_type(get()); }
  int64_t reserved_rows() const { return stw_key_map_reserved_rows(get()); }
  int64_t row_count() const { return stw_key_map_row_count(get()); }

  int64_t unknown_row(const Context& context) const {
    return stw_key_map_unknown_row(context.get(), get());
  }
  void set_unknown_row(const Context& context, int64_t row) const {
    context.check(stw_key_map_set_unknown_row(context.get(), get(), row));
  }

  void add(const Context& context, const Keys& keys) const {
    context.check(stw_key_map_add(context.get(), get(), keys.keys.get(), keys.lengths.get()));
  }

  Tensor find(const Context& context, const Keys& keys) const {
    return look_up(stw_key_map_find, context, keys);
  }
  Tensor contains(const Context& context, const Keys& keys) const {
    return look_up(stw_key_map_contains, context, keys);
  }

  Keys keys(const Context& context, const Tensor& rows = {}) const {
    stw_tensor* found = nullptr;
    stw_tensor* lengths = nullptr;
    context.check(stw_key_map_keys(context.get(), get(), rows.get(), &found, &lengths));
    return {Tensor::adopt(found), Tensor::adopt(lengths)};
  }

 private:
  Tensor look_up(decltype(stw_key_map_find)* call, const Context& context, const Keys& keys) const {
    stw_tensor* out = nullptr;
    context.check(call(context.get(), get(), keys.keys.get(), keys.lengths.get(), &out));
    return Tensor::adopt(out);
  }

  detail::Handle<stw_key_map, stw_key_map_retain, stw_key_map_release> handle_;
};

}  // namespace strewn
