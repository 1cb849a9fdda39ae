// A key map as named tensors: PREFIXkeys, PREFIXlengths for strings, and PREFIXheader, which holds
// the type, the reserved rows, the unknown row, and a checksum of those and of the keys.

#include "keys/key_map.hpp"
#include "ops/checks.hpp"
#include "ops/operands.hpp"

namespace stw::keys {
namespace {

struct Header {
  stw_key_type type;
  int64_t reserved_rows;
  int64_t unknown_row;
  uint64_t checksum;
};
constexpr int64_t kHeaderFields = sizeof(Header) / sizeof(int64_t);

uint64_t checksum_of(const Header& header, const KeyList& keys) {
  uint64_t sum = checksum(&header, offsetof(Header, checksum), 0);
  if (keys.offsets) sum = checksum(keys.offsets, (keys.count + 1) * kIntegerBytes, sum);
  return checksum(keys.bytes, keys.byte_count(), sum);
}

KeyMap::Contents read(const Tensor& fields, const Tensor* keys, const Tensor* lengths) {
  ops::require_type(fields, STW_I64, "header");
  ops::require_shape(fields, {kHeaderFields}, "header");
  const Header header = *ops::contiguous_on_host(fields, STW_I64).data<Header>();
  KeyMap::Contents contents = KeyMap::empty(header.type, header.reserved_rows);
  if (!keys) fail(STW_ERROR_FORMAT, "", "it has no keys");
  const bool strings = header.type == STW_KEYS_STRING;
  const Batch batch(header.type, *keys, strings && lengths ? *lengths : Tensor(), 0);
  const KeyList list = batch.list();
  if (checksum_of(header, list) != header.checksum)
    fail(STW_ERROR_FORMAT, "", "its checksum does not match");

  contents.keys.reserve(list.count, list.byte_count());
  contents.keys.insert(list);
  if (contents.keys.size() != list.count) fail(STW_ERROR_FORMAT, "", "a key is repeated");
  if (header.unknown_row < kNoRow || header.unknown_row >= contents.row_count())
    fail(STW_ERROR_FORMAT, "", "it lacks its unknown row, ", header.unknown_row);
  contents.unknown_row = header.unknown_row;
  return contents;
}

}  // namespace

void KeyMap::Moment::save(Context& context, io::Dictionary<Tensor>& tensors,
                          const std::string& prefix) const {
  const Tensor fields = Tensor::allocate(nullptr, STW_I64, {kHeaderFields});
  Header& header = *fields.data<Header>();
  header = {contents->type, contents->reserved_rows, unknown_row < rows ? unknown_row : kNoRow};
  Access access(context);
  access.read(lineage->keys).lock();
  KeyList list = contents->keys.list();
  list.count = rows - contents->reserved_rows;
  header.checksum = checksum_of(header, list);
  const auto [keys, lengths] = to_tensors(list, {});
  tensors.set(prefix + "header", fields);
  tensors.set(prefix + "keys", keys);
  if (lengths) tensors.set(prefix + "lengths", lengths);
}

KeyMap::Contents KeyMap::load(Context& context, const io::Dictionary<Tensor>& tensors,
                              const std::string& prefix, std::string_view name) {
  const Tensor* header = tensors.find(prefix + "header");
  if (!header) fail(STW_ERROR_NOT_FOUND, "prefix", "there is no key map under \"", name, "\"");
  const Tensor* keys = tensors.find(prefix + "keys");
  const Tensor* lengths = tensors.find(prefix + "lengths");
  Access access(context);
  for (const Tensor* tensor : {header, keys, lengths}) {
    if (tensor) access.read(*tensor);
  }
  access.lock();
  try {
    return read(*header, keys, lengths);
  } catch (const Error& error) {
    if (error.status == STW_ERROR_MEMORY || error.status == STW_ERROR_BACKEND) throw;
    fail(STW_ERROR_FORMAT, "", "the key map under \"", name, "\" is damaged: ", error.message);
  }
}

}  // namespace stw::keys
