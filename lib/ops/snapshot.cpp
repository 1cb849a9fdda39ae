#include "ops/snapshot.hpp"

#include "contract/index_rules.hpp"
#include "core/overlap.hpp"
#include "ops/operands.hpp"

namespace stw::ops {

int64_t row_of_index(const stw_indices& indices, int64_t position) {
  const int64_t index =
      indices.dtype == STW_I64   ? static_cast<const int64_t*>(indices.data)[position]
      : indices.dtype == STW_I32 ? int64_t{static_cast<const int32_t*>(indices.data)[position]}
                                 : int64_t{static_cast<const uint32_t*>(indices.data)[position]};
  return apply_rule(indices.rule.mode, index, indices.limit, indices.rule);
}

bool snapshot_shares(const Tensor& tensor) {
  const Storage& storage = tensor.storage();
  if (storage.read_only()) return !storage.borrowed();
  const int64_t shared = storage.shareable_bytes();
  return storage.has_versions() && shared > 0 && tensor.is_contiguous() &&
         2 * tensor.bytes() >= shared;
}

Tensor snapshot(Context& context, const Tensor& tensor, Storage::Keeper keeper) {
  Storage& storage = tensor.storage();
  if (snapshot_shares(tensor))
    return storage.read_only() ? tensor.detached() : tensor.in(storage.snapshot(keeper));

  Context copier;
  copier.stream =
      context.take_up(tensor.stream()) ? context.stream : Ref<Stream>::share(tensor.stream());
  copier.synchronize();  // on top of a fault, a device would not write the copy
  const Tensor& stored = tensor.stored();
  return with_encoding(converted_copy(copier, stored, stored.dtype()), tensor.encoding());
}

void before_change(const Tensor& tensor) {
  Storage& storage = tensor.storage();
  if (!storage.numbering().is_table) storage.set_numbering({});
  if (!storage.has_older_versions() || tensor.size() == 0) return;
  const auto [begin, end] = addresses_of(tensor);
  const auto start = static_cast<int64_t>(begin - reinterpret_cast<uintptr_t>(storage.data()));
  storage.preserve({&start, 1}, static_cast<int64_t>(end - begin));
}

void before_change(const Tensor& tensor, const stw_indices& indices) {
  if (!tensor.storage().has_older_versions() || !tensor.is_contiguous() || tensor.size() == 0)
    return before_change(tensor);
  const int64_t width = tensor.bytes() / indices.limit;
  Vector<int64_t> starts;
  starts.reserve(static_cast<size_t>(indices.count));
  for (int64_t i = 0; i < indices.count; ++i) {
    const int64_t row = row_of_index(indices, i);
    if (row >= 0) starts.push_back(tensor.start() + row * width);
  }
  tensor.storage().preserve(starts, width);
}

}  // namespace stw::ops
