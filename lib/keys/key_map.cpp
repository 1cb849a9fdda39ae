#include "keys/key_map.hpp"

#include <cstring>

#include "ops/checks.hpp"
#include "ops/operators.hpp"

namespace stw::keys {
namespace {

Tensor placed(Context& context, const Tensor& host) {
  return context.stream ? ops::transfer(context, host) : host;
}

[[noreturn]] void fail_unknown(const KeyList& keys, int64_t position, int64_t base) {
  constexpr size_t kLongestQuote = 200;
  const std::string_view key = keys[position];
  int64_t integer = 0;
  if (!keys.offsets) std::memcpy(&integer, key.data(), kIntegerBytes);
  const std::string shown = !keys.offsets                ? join({integer})
                            : key.size() > kLongestQuote ? join({key.size(), " bytes of text"})
                                                         : join({"\"", key, "\""});
  fail_at(STW_ERROR_NOT_FOUND, "keys", position, base, integer, 0,
          shown + ", which the map lacks, and it has no unknown row");
}

}  // namespace

KeyMap::Contents KeyMap::empty(stw_key_type type, int64_t reserved_rows) {
  constexpr int64_t kMostReservedRows = int64_t{1} << 56;
  ops::require_among(type, STW_KEYS_INTEGER, STW_KEYS_STRING, "type");
  ops::require_among(reserved_rows, 0, kMostReservedRows, "reserved_rows");
  return {type, reserved_rows, reserved_rows > 0 ? 0 : kNoRow, KeySet(type)};
}

std::shared_lock<std::shared_mutex> KeyMap::lock_to_read() const {
  if (writer_waits_.load(std::memory_order_relaxed)) {
    const std::lock_guard queue(gate_);
  }
  return std::shared_lock(contents_mutex_);
}

std::unique_lock<std::shared_mutex> KeyMap::lock_to_write() {
  const std::lock_guard gate(gate_);
  writer_waits_ = true;
  std::unique_lock lock(contents_mutex_);
  writer_waits_ = false;
  return lock;
}

int64_t KeyMap::row_count() const {
  const auto lock = lock_to_read();
  return contents_.row_count();
}

int64_t KeyMap::unknown_row() const {
  const auto lock = lock_to_read();
  return contents_.unknown_row;
}

KeyMap::Contents KeyMap::copy() const {
  const auto lock = lock_to_read();
  return contents_;
}

void KeyMap::set_unknown_row(const Context& context, int64_t row) {
  const std::lock_guard turn(change_mutex_);
  const int64_t base = context.index_base;
  if (row != kNoRow && (row < base || row >= base + contents_.row_count())) {
    fail(STW_ERROR_INDEX, "row", "row is ", row, ", neither -1 nor in [", base, ", ",
         base + contents_.row_count(), ")");
  }
  const auto lock = lock_to_write();
  contents_.unknown_row = row == kNoRow ? kNoRow : row - base;
}

Tensor KeyMap::find(Context& context, const Batch& batch) const {
  const KeyList keys = batch.list();
  const Tensor out = Tensor::allocate(nullptr, STW_I64, batch.shape());
  int64_t* rows = out.data<int64_t>();
  auto lock = lock_to_read();
  contents_.keys.find(keys, rows);
  const int64_t unknown = contents_.unknown_row;
  lock.unlock();

  const int64_t base = context.index_base;
  if (unknown == kNoRow) {
    const int64_t position = std::find(rows, rows + keys.count, kMissing) - rows;
    if (position < keys.count) fail_unknown(keys, position, base);
  }
  const int64_t first = reserved_rows();
  for (int64_t i = 0; i < keys.count; ++i)
    rows[i] = base + (rows[i] == kMissing ? unknown : first + rows[i]);
  return placed(context, out);
}

Tensor KeyMap::contains(Context& context, const Batch& batch) const {
  const Tensor out = Tensor::allocate(nullptr, STW_BOOL, batch.shape());
  Vector<int64_t> positions(out.size());
  auto lock = lock_to_read();
  contents_.keys.find(batch.list(), positions.data());
  lock.unlock();
  std::ranges::transform(positions, out.data<bool>(), [](int64_t at) { return at != kMissing; });
  return placed(context, out);
}

std::array<Tensor, 2> KeyMap::keys(const Context& context, const Tensor& rows) const {
  const auto lock = lock_to_read();
  const KeyList list = contents_.keys.list();
  const int64_t base = context.index_base;
  const int64_t first = base + reserved_rows();
  return to_tensors(list, rows ? checked_rows(rows, first, first + list.count, base) : rows);
}

Vector<int64_t> KeyMap::Change::add(const KeyList& keys) {
  Vector<int64_t> positions(keys.count);
  map_.contents_.keys.find(keys, positions.data());
  int64_t fresh = 0;
  for (int64_t i = 0; i < keys.count; ++i) {
    if (positions[i] != kMissing) continue;
    keys_.reserve(1, std::ssize(keys[i]));
    if (keys_.insert(keys[i])) positions[fresh++] = i;
  }
  positions.resize(fresh);
  replaces_ = map_.contents_.keys.size() == 0;
  if (fresh > 0 && !replaces_) {
    const auto lock = map_.lock_to_write();
    map_.contents_.keys.reserve(fresh, keys_.list().byte_count());
  }
  return positions;
}

void KeyMap::Change::keep(std::span<const int64_t> kept) {
  const KeyList old = map_.contents_.keys.list();
  const int64_t first = map_.reserved_rows();
  keys_.reserve(std::ssize(kept) - first, old.byte_count());
  for (const int64_t row : kept.subspan(first)) keys_.insert(old[row - first]);
  if (unknown_row_ != kNoRow)
    unknown_row_ = std::ranges::lower_bound(kept, unknown_row_) - kept.begin();
  replaces_ = true;
}

void KeyMap::Change::commit() noexcept {
  if (!replaces_ && keys_.size() == 0) return;
  const auto lock = map_.lock_to_write();
  map_.contents_.unknown_row = unknown_row_;
  if (replaces_) {
    std::swap(map_.contents_.keys, keys_);
  } else {
    map_.contents_.keys.insert(keys_.list());
  }
}

}  // namespace stw::keys
