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
  constexpr size_t kMaxQuotedBytes = 200;
  const std::string_view key = keys[position];
  int64_t integer = 0;
  if (!keys.offsets) std::memcpy(&integer, key.data(), kIntegerBytes);
  const std::string shown = !keys.offsets                  ? join({integer})
                            : key.size() > kMaxQuotedBytes ? join({key.size(), " bytes of text"})
                                                           : join({"\"", key, "\""});
  fail_at(STW_ERROR_NOT_FOUND, "keys", position, base, integer, 0,
          shown + ", which the map lacks, and it has no unknown row");
}

}  // namespace

KeyMap::Contents KeyMap::empty(stw_key_type type, int64_t reserved_rows) {
  constexpr int64_t kMaxReservedRows = int64_t{1} << 56;
  ops::require_among(type, STW_KEYS_INTEGER, STW_KEYS_STRING, "type");
  ops::require_among(reserved_rows, 0, kMaxReservedRows, "reserved_rows");
  return {type, reserved_rows, reserved_rows > 0 ? 0 : kNoRow, KeySet(type)};
}

KeyMap::Lineage::Lineage()
    : id([] {
        static std::atomic<uint32_t> made{0};
        return made++ % UINT32_MAX + 1;
      }()) {}

KeyMap::KeyMap(Contents contents, std::shared_ptr<Lineage> lineage)
    : type_(contents.type),
      reserved_rows_(contents.reserved_rows),
      lineage_(std::move(lineage)),
      contents_(std::make_shared<Contents>(std::move(contents))),
      row_count_(contents_->row_count()),
      unknown_row_(contents_->unknown_row) {}

KeyMap::Moment KeyMap::now(Context& context) const {
  Access access(context);
  access.read(lineage_->keys).lock();
  return unlocked_now();
}

KeyMap::Contents KeyMap::copy(Context& context) const {
  Access access(context);
  access.read(lineage_->keys).lock();
  Contents copy = *contents_;
  copy.generation = 0;
  return copy;
}

void KeyMap::set_unknown_row(Context& context, int64_t row) {
  Access turn(context);
  turn.write(lineage_->turn).lock();
  const int64_t base = context.index_base;
  if (row != kNoRow && (row < base || row >= base + row_count())) {
    fail(STW_ERROR_INDEX, "row", "row is ", row, ", neither -1 nor in [", base, ", ",
         base + row_count(), ")");
  }
  Access access(context);
  access.write(lineage_->keys).lock();
  context.count_change();
  unknown_row_ = contents_->unknown_row = row == kNoRow ? kNoRow : row - base;
}

Tensor KeyMap::find(Context& context, const Batch& batch) const {
  const KeyList keys = batch.list();
  const Tensor out = Tensor::allocate(nullptr, STW_I64, batch.shape());
  int64_t* rows = out.data<int64_t>();
  Access access(context);
  access.read(lineage_->keys).lock();
  contents_->keys.find(keys, rows);

  const int64_t unknown = contents_->unknown_row;
  const int64_t base = context.index_base;
  if (unknown == kNoRow) {
    const int64_t position = std::find(rows, rows + keys.count, kMissing) - rows;
    if (position < keys.count) fail_unknown(keys, position, base);
  }
  const int64_t first = reserved_rows();
  for (int64_t i = 0; i < keys.count; ++i)
    rows[i] = base + (rows[i] == kMissing ? unknown : first + rows[i]);
  Tensor found = placed(context, out);
  found.storage().set_numbering({lineage_->id, contents_->generation});
  return found;
}

Tensor KeyMap::contains(Context& context, const Batch& batch) const {
  const Tensor out = Tensor::allocate(nullptr, STW_BOOL, batch.shape());
  Vector<int64_t> positions(out.size());
  Access access(context);
  access.read(lineage_->keys).lock();
  contents_->keys.find(batch.list(), positions.data());
  std::ranges::transform(positions, out.data<bool>(), [](int64_t at) { return at != kMissing; });
  return placed(context, out);
}

std::array<Tensor, 2> KeyMap::keys(Context& context, const Tensor& rows) const {
  Access access(context);
  access.read(lineage_->keys).lock();
  if (rows) require_same_rows(rows.storage().numbering(), {lineage_->id, contents_->generation});
  const KeyList list = contents_->keys.list();
  const int64_t base = context.index_base;
  const int64_t first = base + reserved_rows();
  return to_tensors(list, rows ? checked_rows(rows, first, first + list.count, base) : rows);
}

Vector<int64_t> KeyMap::Change::add(const KeyList& keys) {
  KeySet& known = map_.contents_->keys;
  Vector<int64_t> positions(keys.count);
  known.find(keys, positions.data());
  int64_t fresh = 0;
  for (int64_t i = 0; i < keys.count; ++i) {
    if (positions[i] != kMissing) continue;
    added_.reserve(1, std::ssize(keys[i]));
    if (added_.insert(keys[i])) positions[fresh++] = i;
  }
  positions.resize(fresh);
  if (fresh > 0 && known.size() > 0) {
    Access access(context_);
    access.write(map_.lineage_->keys).lock();
    known.reserve(fresh, added_.list().byte_count());
  }
  return positions;
}

void KeyMap::Change::keep(std::span<const int64_t> kept) {
  const KeyList old = map_.contents_->keys.list();
  const int64_t first = map_.reserved_rows();
  kept_ = std::make_shared<Contents>(empty(map_.type(), first));
  kept_->keys.reserve(std::ssize(kept) - first, old.byte_count());
  for (const int64_t row : kept.subspan(first)) kept_->keys.insert(old[row - first]);
  const int64_t unknown = map_.unknown_row();
  kept_->unknown_row =
      unknown == kNoRow ? kNoRow : std::ranges::lower_bound(kept, unknown) - kept.begin();
}

void KeyMap::Change::commit() {
  if (!kept_ && added_.size() == 0) return;
  Lineage& lineage = *map_.lineage_;
  Access access(context_);
  access.write(lineage.keys).lock();
  if (kept_) {
    kept_->generation = ++lineage.generations;
    map_.contents_.swap(kept_);
  } else if (KeySet& known = map_.contents_->keys; known.size() == 0) {
    std::swap(known, added_);
  } else {
    known.insert(added_.list());
  }
  context_.count_change();
  map_.row_count_ = map_.contents_->row_count();
  map_.unknown_row_ = map_.contents_->unknown_row;
}

}  // namespace stw::keys
