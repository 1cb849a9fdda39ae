#include "core/access.hpp"

#include "core/error.hpp"

namespace stw {
namespace {

constexpr uintptr_t kUseBits = 3;

Storage* storage_of(const Locker::Claim& claim) {
  return reinterpret_cast<Storage*>(claim.note & ~kUseBits);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void Access::update_guard(Locker::Claim& claim) {
  Storage& storage = *storage_of(claim);
  const auto use = claim.note & kUseBits;
  // The first snapshot moves the storage to another lock, so it needs exclusive access.
  const bool write = use == kShare ? storage.lacks_versions() : use != kRead;
  claim.set(storage.guard(), write);
}

Access& Access::share(const Tensor& tensor) {
  if (!tensor) return *this;
  add(tensor.storage(), kShare);
  update_guard(locker_[locker_.size() - 1]);
  return *this;
}

Access& Access::add(const Guard& guard, bool write) {
  Locker::Claim& claim = locker_.push();
  claim.note = 0;
  claim.set(guard, write);
  return *this;
}

Access& Access::read(std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) read(tensor);
  return *this;
}

void Access::lock() {
  locker_.lock(first_);
  for (size_t i = first_; i < locker_.size(); ++i) {
    const Locker::Claim& claim = locker_[i];
    Storage* storage = storage_of(claim);
    if (storage &&
        (storage->is_deferred() || &storage->guard() != claim.guard() ||
         storage->numbering().map != 0 ||
         (claim.writes() && (storage->has_versions() || (claim.note & kUseBits) == kShare)))) {
      return prepare_storages();
    }
  }
}

bool Access::will_write(const Guard* guard) const {
  for (size_t i = first_; i < locker_.size(); ++i) {
    if (locker_[i].guard() == guard && (locker_[i].note & kUseBits) == kWrite) return true;
  }
  return false;
}

void Access::prepare_storages() {
  for (bool settled = false; !settled;) {
    settled = true;
    for (size_t i = first_; settled && i < locker_.size(); ++i) {
      const Locker::Claim& claim = locker_[i];
      Storage* storage = storage_of(claim);
      if (!storage) continue;
      const auto use = claim.note & kUseBits;
      if (storage->is_deferred()) storage->fill();
      if (&storage->guard() == claim.guard()) {
        // A snapshot that is only read needs its own copy too, if this call writes the block it
        // shares.
        if (storage->must_move() && (use == kWrite || will_write(claim.guard())))
          storage->move(context_);
        if (use == kShare && storage->lacks_versions()) storage->start_versions();
      }
      settled = &storage->guard() == claim.guard();
    }
    if (settled) break;
    locker_.unlock(first_);
    for (size_t i = first_; i < locker_.size(); ++i) {
      if (storage_of(locker_[i])) update_guard(locker_[i]);
    }
    locker_.lock(first_);
  }
  const auto numbering_at = [&](size_t i) {
    const Storage* storage = storage_of(locker_[i]);
    return storage ? storage->numbering() : Numbering();
  };
  for (size_t i = first_; i < locker_.size(); ++i) {
    const Numbering rows = numbering_at(i);
    for (size_t j = first_; rows.map != 0 && !rows.is_table && j < locker_.size(); ++j) {
      if (const Numbering table = numbering_at(j); table.is_table) require_same_rows(rows, table);
    }
  }
}

void require_same_rows(Numbering rows, Numbering table) {
  if (rows.contradicts(table)) {
    fail(STW_ERROR_ARGUMENT, "",
         "the rows that a key map found and the table are from either side of a drop_rows: find "
         "the keys again, and use the table that it gave");
  }
}

}  // namespace stw
