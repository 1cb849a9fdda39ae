#include "ops/deferred_cast.hpp"

#include "core/access.hpp"
#include "ops/quantized.hpp"
#include "ops/selection.hpp"
#include "ops/snapshot.hpp"
#include "ops/view_gradient.hpp"

namespace stw::ops {
namespace {

// Converting rows one by one costs about this many times as much as converting them in bulk.
constexpr int64_t kSingleRowCost = 8;

// Converts `count` adjacent elements on the host.
void convert(const void* from, stw_dtype from_type, void* to, stw_dtype to_type, int64_t count) {
  const int64_t stride = 1;
  Context().launch(stw_copy_args{
      1, &count, {const_cast<void*>(from), from_type, &stride}, {to, to_type, &stride}});
}

class PendingCast final : public Storage::Filler {
 public:
  PendingCast(Tensor source, stw_dtype dtype) : source_(std::move(source)), dtype_(dtype) {}

  void fill(void* data) const override {
    source_.storage().visit(source_.start(), source_.bytes(), [&](const void* values) {
      convert(values, source_.dtype(), data, dtype_, source_.size());
    });
  }

  int64_t converted() const { return converted_; }

  // Converts `width` elements at each of `starts` into the same positions of `data`.
  void fill_rows(std::span<const int64_t> starts, int64_t width, void* data) const {
    converted_ += std::ssize(starts) * width;
    const int64_t from_size = size_of(source_.dtype()), to_size = size_of(dtype_);
    const Tensor given = Tensor::allocate(nullptr, source_.dtype(), {std::ssize(starts), width});
    const Tensor rows = Tensor::allocate(nullptr, dtype_, given.shape());
    for (int64_t i = 0; i < std::ssize(starts); ++i) {
      source_.storage().read(source_.start() + starts[i] * from_size, width * from_size,
                             given.data<char>() + i * width * from_size);
    }
    convert(given.data(), given.dtype(), rows.data(), dtype_, given.size());
    for (int64_t i = 0; i < std::ssize(starts); ++i) {
      std::copy_n(rows.data<char>() + i * width * to_size, width * to_size,
                  static_cast<char*>(data) + starts[i] * to_size);
    }
  }

 private:
  Tensor source_;  // a snapshot
  stw_dtype dtype_;
  mutable int64_t converted_ = 0;
};

bool is_large_table(const Context& context, const Tensor& data) {
  constexpr int64_t kMinElements = 1 << 18;
  return data.size() >= kMinElements && data.is_contiguous() && is_floating(data.dtype()) &&
         !context.device() && (!data.requires_grad() || autograd::Node::of(data)->is_table());
}

}  // namespace

Tensor cast_when_needed(Context& context, const Tensor& data, stw_dtype dtype) {
  require_dtype(dtype);
  const bool worth_it = is_large_table(context, data) && is_floating(dtype);
  Access access(context);
  (worth_it ? access.share(data) : access.read(data)).lock();
  if (!worth_it || !snapshot_shares(data)) return cast(context, data, dtype);
  Tensor out = context.allocate(dtype, data.shape());
  out.storage().defer(std::make_unique<PendingCast>(snapshot(context, data), dtype));
  record_cast(context, out, data);
  return out;
}

Tensor cast_rows(Context& context, const Tensor& table, const Tensor& indices, stw_dtype dtype) {
  const bool few = !context.device() && !indices.stream() && is_floating(table.dtype()) &&
                   is_floating(dtype) && table.ndim() > 0 && is_index(indices.dtype()) &&
                   indices.size() * kSingleRowCost < table.shape()[0];
  if (!few) return cast(context, decoded(context, table), dtype);
  Tensor out = context.allocate(dtype, table.shape());
  try {
    const RecordingScope unrecorded(context, false);
    const Tensor list = reshape(context, indices, {indices.size()});
    index_copy_inplace(context, out, list, cast(context, take(context, table, list, 0), dtype), 0,
                       {});
  } catch (const Error& error) {
    if (error.status != STW_ERROR_INDEX) throw;
    // The lookup has its own rule and message for that index.
    return cast(context, decoded(context, table), dtype);
  }
  record_cast(context, out, table);
  return out;
}

Tensor materialize_rows(Context& context, const Tensor& table, const Tensor& indices) {
  if (table.ndim() == 0 || table.size() == 0) return {};
  const int64_t rows = table.shape()[0], width = table.size() / rows;
  const int64_t row_stride = table.strides()[0];
  if (merged_stride(table, 1, table.ndim()) != 1 || row_stride < width) return {};

  // Always fill the first row, which is where `clip` mode sends a negative index.
  Vector<int64_t> starts = {table.start() / size_of(table.dtype())};
  {
    Access access(context);
    access.read(indices).lock();
    const Tensor list = contiguous(context, indices);
    const stw_indices named = indices_of(list, rows, take_rule(context, STW_INDEX_RAISE));
    for (int64_t i = 0; i < named.count; ++i) {
      const int64_t row = row_of_index(named, i);
      if (row < 0) return {};  // out of range: leave it to the operator's index mode
      starts.push_back(starts[0] + row * row_stride);
    }
  }
  Tensor stand_in;
  Storage& storage = table.storage();
  storage.while_deferred([&](const Storage::Filler* filler, int64_t bytes) {
    const auto* cast = static_cast<const PendingCast*>(filler);
    const int64_t size = size_of(table.dtype());
    const int64_t earlier = cast ? cast->converted() : storage.bytes_read() / size;
    if ((earlier + std::ssize(starts) * width) * kSingleRowCost > bytes / size) return;
    stand_in = table.in(Storage::allocate(nullptr, bytes));
    stand_in.set_history(Ref<History>::share(table.history()));
    stand_in.storage().set_numbering(storage.numbering());
    char* data = static_cast<char*>(stand_in.storage().data());
    if (cast) return cast->fill_rows(starts, width, data);
    for (const int64_t start : starts)
      storage.read(start * size, width * size, data + start * size);
  });
  return stand_in;
}

}  // namespace stw::ops
