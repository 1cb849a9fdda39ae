#include "models/common/id_index.hpp"

#include <bit>
#include <numeric>

namespace stw::models {
namespace {

// At most half of the slots are taken, since each probe of one reads a key from elsewhere.
int64_t slots_for(int64_t rows) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * rows + 2)));
}

}  // namespace

IdIndex::IdIndex(stw_key_type type) : offsets_(type == STW_KEYS_STRING ? 1 : 0), slots_(2) {}

IdIndex::IdIndex(stw_key_type type, const keys::KeyList& keys) : IdIndex(type) {
  bytes_.reserve(keys.byte_count());
  bytes_.append({keys.bytes, static_cast<size_t>(keys.byte_count())});
  if (keys.offsets) {
    offsets_.reserve(keys.count);
    offsets_.append({keys.offsets + 1, static_cast<size_t>(keys.count)});
  }
  rehash(keys.count);
  for (int64_t row = 0; row < keys.count; ++row) place(row);
}

IdIndex::IdIndex(const ModelFile& file, const std::string& prefix)
    : bytes_(file.array<char>(prefix + "bytes")),
      offsets_(file.array<int64_t>(prefix + "offsets")),
      slots_(file.array<uint32_t>(prefix + "slots")),
      seed_(file.integer(prefix + "seed", INT64_MIN, INT64_MAX)),

      checked_(false) {
  const bool is_whole = offsets_.size() > 0 ? offsets_[rows()] == bytes_.size()
                                            : bytes_.size() % keys::kIntegerBytes == 0;
  if (!is_whole || rows() > kMaxIds || slots_.size() < slots_for(rows()) ||
      !std::has_single_bit(static_cast<uint64_t>(slots_.size()))) {
    file.refuse("the tensors \"" + prefix + "*\" do not fit together");
  }
}

void IdIndex::save(io::Archive& archive, const std::string& prefix) const {
  archive.tensors.set(prefix + "bytes", bytes_.snapshot());
  archive.tensors.set(prefix + "offsets", offsets_.snapshot());
  archive.tensors.set(prefix + "slots", slots_.snapshot());
  set_integer(archive, prefix + "seed", seed_);
}

int64_t IdIndex::rows() const {
  return offsets_.size() > 0 ? offsets_.size() - 1 : bytes_.size() / keys::kIntegerBytes;
}

std::string_view IdIndex::trusted_key(int64_t row) const {
  return keys::KeyList{bytes_.data(), offsets_.size() > 0 ? offsets_.data() : nullptr}[row];
}

std::string_view IdIndex::key(int64_t row) const {
  if (row < 0 || row >= rows()) fail_damaged();
  if (offsets_.size() > 0) bytes_.checked_part(offsets_[row], offsets_[row + 1]);
  return trusted_key(row);
}

uint64_t IdIndex::hash_of(std::string_view key) const {
  return keys::checksum(key.data(), std::ssize(key), static_cast<uint64_t>(seed_));
}

int64_t IdIndex::find(std::string_view wanted) const {
  const uint64_t hash = hash_of(wanted);
  for (int64_t probes = 0; probes < slots_.size(); ++probes) {
    const int64_t row = int64_t{slots_[wrapped(hash + probes)]} - 1;
    if (row == kMissing || key(row) == wanted) return row;
  }
  fail_damaged();
}

Vector<int64_t> IdIndex::find(const Ids& given) const {
  const Ids ids = type() == STW_KEYS_STRING ? given.as(STW_KEYS_STRING) : given;
  const keys::KeyList list = ids.list();
  Vector<int64_t> rows(static_cast<size_t>(list.count), kMissing);
  for (int64_t i = 0; i < list.count; ++i) {
    if (ids.type() == type()) {
      rows[i] = find(list[i]);
    } else if (const std::optional<int64_t> integer = integer_of(list[i])) {
      rows[i] = find({reinterpret_cast<const char*>(&*integer), keys::kIntegerBytes});
    }
  }
  return rows;
}

std::array<Tensor, 2> IdIndex::to_tensors(std::span<const int64_t> rows) const {
  for (const int64_t row : rows) key(row);
  const Tensor places = Tensor::allocate(nullptr, STW_I64, {std::ssize(rows)});
  std::ranges::copy(rows, places.data<int64_t>());
  return keys::to_tensors({bytes_.data(), offsets_.size() > 0 ? offsets_.data() : nullptr}, places);
}

std::array<Tensor, 2> IdIndex::to_tensors() const {
  Vector<int64_t> all(static_cast<size_t>(rows()));
  std::iota(all.begin(), all.end(), 0);
  return to_tensors(all);
}

IdIndex IdIndex::subset(std::span<const int64_t> rows) const {
  if (rows.empty()) return IdIndex(type());
  const auto [values, lengths] = to_tensors(rows);
  return {type(), keys::Batch(type(), values, lengths, 0).list()};
}

IdIndex::Growth IdIndex::grown_by(const Ids& given) const {
  const Ids ids = given.as(type());
  const keys::KeyList list = ids.list();
  Growth growth = {find(ids), keys::KeySet(type())};
  for (int64_t i = 0; i < list.count; ++i) {
    if (growth.rows[i] != kMissing) continue;
    growth.added.reserve(1, std::ssize(list[i]));
    growth.rows[i] = rows() + growth.added.place_of(list[i]);
    if (growth.rows[i] >= kMaxIds) ids.refuse(i, join({"past the limit of ", kMaxIds, " ids"}));
  }
  return growth;
}

bool IdIndex::has_room(const keys::KeyList& added) const {
  return checked_ && bytes_.has_room(added.byte_count()) &&
         offsets_.has_room(added.offsets ? added.count : 0) && slots_.has_room() &&
         slots_for(rows() + added.count) <= slots_.size();
}

void IdIndex::reserve(const keys::KeyList& added) {
  if (!checked_) {
    int64_t taken = 0;
    for (int64_t row = 0; row < rows(); ++row) key(row);
    for (const uint32_t slot : slots_) {
      if (slot > rows() || (slot != 0 && ++taken > rows())) fail_damaged();
    }
    checked_ = true;
  }
  bytes_.reserve(added.byte_count());
  offsets_.reserve(added.offsets ? added.count : 0);
  slots_.reserve();
  if (slots_for(rows() + added.count) > slots_.size()) rehash(rows() + added.count);
}

// The seed follows from all the keys so far. So a saved model has the same bytes each time, and
// nobody who lacks even one of its ids can craft others that collide.
void IdIndex::rehash(int64_t rows) {
  const Array<uint32_t> before = std::exchange(slots_, Array<uint32_t>(slots_for(rows)));
  seed_ = static_cast<int64_t>(keys::checksum(bytes_.data(), bytes_.size(), 0));
  for (const uint32_t slot : before) {
    if (slot != 0) place(slot - 1);
  }
}

void IdIndex::place(int64_t row) noexcept {
  uint64_t slot = hash_of(trusted_key(row));
  while (slots_[wrapped(slot)] != 0) ++slot;
  slots_.writable()[wrapped(slot)] = static_cast<uint32_t>(row + 1);
}

void IdIndex::append(const keys::KeyList& added) noexcept {
  for (int64_t i = 0; i < added.count; ++i) {
    bytes_.append(added[i]);
    if (added.offsets) offsets_.push_back(bytes_.size());
    place(rows() - 1);
  }
}

}  // namespace stw::models
