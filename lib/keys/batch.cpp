#include "keys/batch.hpp"

#include <utility>

#include "ops/checks.hpp"
#include "ops/operands.hpp"

namespace stw::keys {
namespace {

Tensor integers_on_host(const Tensor& tensor, const char* argument) {
  ops::require_index_type(tensor.dtype(), argument);
  return ops::contiguous_on_host(tensor, STW_I64);
}

}  // namespace

Tensor offsets_from(const Tensor& given_lengths, int64_t bytes, int64_t base, const char* name,
                    const char* lengths_name) {
  const Tensor lengths = integers_on_host(given_lengths, lengths_name);
  Tensor offsets = Tensor::allocate(nullptr, STW_I64, {lengths.size() + 1});
  const int64_t* given = lengths.data<int64_t>();
  int64_t* offset = offsets.data<int64_t>();
  *offset = 0;
  for (int64_t i = 0; i < lengths.size(); ++i, ++offset) {
    const int64_t length = given[i];
    const int64_t left = bytes - *offset;
    if (length < 0 || length > left) {
      fail_at(STW_ERROR_INDEX, lengths_name, i, base, length, left,
              join({length, ", and ", name, " has ", left, " bytes left"}));
    }
    offset[1] = *offset + length;
  }
  if (*offset != bytes) {
    fail(STW_ERROR_SHAPE, lengths_name, lengths_name, " add up to ", *offset, ", and ", name,
         " has ", bytes, " bytes");
  }
  return offsets;
}

Batch::Batch(stw_key_type type, const Tensor& keys, const Tensor& lengths, int64_t base) {
  if (static_cast<bool>(lengths) != (type == STW_KEYS_STRING)) {
    fail(STW_ERROR_ARGUMENT, "lengths",
         lengths ? "the map's keys are integers, which have no lengths"
                 : "the map's keys are strings, which need lengths");
  }
  if (!lengths) {
    bytes_ = integers_on_host(keys, "keys");
    shape_ = keys.shape();
    return;
  }
  ops::require_type(keys, STW_U8, "keys");
  ops::require_ndim(keys, 1, "keys");
  offsets_ = offsets_from(lengths, keys.size(), base, "keys", "lengths");
  bytes_ = ops::contiguous_on_host(keys, STW_U8);
  shape_ = lengths.shape();
}

std::array<Tensor, 2> to_tensors(const KeyList& list, const Tensor& positions) {
  const Shape shape = positions ? positions.shape() : Shape{list.count};
  const int64_t count = shape.count();
  const auto key = [&](int64_t i) { return list[positions ? positions.data<int64_t>()[i] : i]; };
  Tensor keys = Tensor::allocate(nullptr, STW_I64, shape);
  Tensor lengths;
  if (list.offsets) {
    std::swap(keys, lengths);
    int64_t bytes = 0;
    for (int64_t i = 0; i < count; ++i) {
      lengths.data<int64_t>()[i] = std::ssize(key(i));
      bytes = checked_count({bytes + std::ssize(key(i))});
    }
    keys = Tensor::allocate(nullptr, STW_U8, {bytes});
  }
  char* end = keys.data<char>();
  for (int64_t i = 0; i < count; ++i) end = std::ranges::copy(key(i), end).out;
  return {keys, lengths};
}

Tensor checked_rows(const Tensor& rows, int64_t low, int64_t high, int64_t base) {
  const Tensor given = integers_on_host(rows, "rows");
  Tensor out = Tensor::allocate(nullptr, STW_I64, rows.shape());
  for (int64_t i = 0; i < rows.size(); ++i) {
    const int64_t row = given.data<int64_t>()[i];
    if (row < low || row >= high) {
      fail_at(STW_ERROR_INDEX, "rows", i, base, row, high - base,
              join({row, ", outside [", low, ", ", high, ")",
                    low > base ? ", the rows that have keys" : ""}));
    }
    out.data<int64_t>()[i] = row - low;
  }
  return out;
}

void fail_at(stw_status status, const char* argument, int64_t position, int64_t base, int64_t value,
             int64_t limit, const std::string& problem) {
  Error error;
  error.status = status;
  error.argument = argument;
  error.position = position + base;
  error.value = value;
  error.limit = limit;
  error.message = join({argument, "[", error.position, "] is ", problem});
  throw std::move(error);
}

}  // namespace stw::keys
