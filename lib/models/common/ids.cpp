#include "models/common/ids.hpp"

#include <charconv>

#include "ops/checks.hpp"
#include "ops/operands.hpp"
#include "text/texts.hpp"

namespace stw::models {
namespace {

// The `bytes` and `offsets` of a KeyList of each `spell(row)`, which fit in `max_bytes`.
template <class Spell>
std::array<Tensor, 2> packed(int64_t count, int64_t max_bytes, const Spell& spell) {
  const Tensor bytes = Tensor::allocate(nullptr, STW_U8, {max_bytes});
  const Tensor offsets = Tensor::allocate(nullptr, STW_I64, {count + 1});
  char* end = bytes.data<char>();
  for (int64_t row = 0; row <= count; ++row) {
    offsets.data<int64_t>()[row] = end - bytes.data<char>();
    if (row < count) end = std::ranges::copy(spell(row), end).out;
  }
  return {bytes, offsets};
}

}  // namespace

Ids::Ids(const Tensor& ids, const Tensor& lengths, const char* name, const char* lengths_name,
         int64_t base)
    : name_(name), base_(base) {
  ops::require_ndim(ids, 1, name);
  if (ids.dtype() != STW_U8 && !lengths) {
    ops::require_index_type(ids.dtype(), name);
    bytes_ = ops::contiguous_on_host(ids, STW_I64);
    return;
  }
  const text::Texts strings(ids, lengths, name, lengths_name, base);
  strings.check(0, strings.count());
  const auto [bytes, offsets] = packed(strings.count(), ids.size(), [&](int64_t row) {
    const std::string_view id = strings[row];
    if (id.empty()) refuse(row, "empty");
    if (std::ssize(id) > kMaxIdBytes)
      refuse(row, join({id.size(), " bytes long, and the limit is ", kMaxIdBytes}));
    return id;
  });
  bytes_ = bytes;
  offsets_ = offsets;
}

Ids Ids::as(stw_key_type wanted) const {
  Ids converted = *this;
  if (wanted == type()) return converted;
  if (wanted == STW_KEYS_STRING) {
    constexpr int64_t kMaxDigits = 20;  // with a sign
    const auto [bytes, offsets] = packed(count(), kMaxDigits * count(),
                                         [&](int64_t row) { return std::to_string(integer(row)); });
    converted.bytes_ = bytes;
    converted.offsets_ = offsets;
    return converted;
  }
  converted.bytes_ = Tensor::allocate(nullptr, STW_I64, {count()});
  converted.offsets_ = {};
  for (int64_t row = 0; row < count(); ++row) {
    const std::optional<int64_t> value = integer_of(list()[row]);
    if (!value) refuse(row, join({shown(row), ", and the model's ", name_, " are integers"}));
    converted.bytes_.data<int64_t>()[row] = *value;
  }
  return converted;
}

void Ids::require_rows(int64_t rows, const char* other) const {
  if (rows != count())
    fail(STW_ERROR_SHAPE, other, other, " has ", rows, " rows, and ", name_, " has ", count());
}

void Ids::refuse(int64_t row, const std::string& problem, stw_status status) const {
  keys::fail_at(status, name_, row, base_, 0, 0, problem);
}

std::string Ids::shown(int64_t row) const {
  if (!offsets_) return std::to_string(integer(row));
  std::string id(list()[row]);
  std::ranges::replace_if(
      id, [](unsigned char byte) { return byte < ' '; }, ' ');
  return '"' + id + '"';
}

std::optional<int64_t> integer_of(std::string_view id) {
  int64_t value = 0;
  std::from_chars(id.data(), id.data() + id.size(), value);
  return std::to_string(value) == id ? std::optional(value) : std::nullopt;
}

}  // namespace stw::models
