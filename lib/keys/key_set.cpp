#include "keys/key_set.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <chrono>
#include <cstring>

#include "contract/random.h"
#include "core/threads.hpp"

namespace stw::keys {
namespace {

constexpr size_t kMinSlots = 8;
// Enough cache misses at once to fill the core's line buffers.
constexpr int64_t kKeysPerGroup = 32;
// Some tens of microseconds of lookups, which is what waking a worker costs.
constexpr int64_t kKeysPerTask = 8192;

// At most two slots in three are taken, which keeps an unknown key's probes to five on average.
size_t slots_for(int64_t keys) { return std::bit_ceil(static_cast<size_t>(keys + keys / 2 + 1)); }

template <class T>
void make_room(Vector<T>& vector, int64_t more) {
  const size_t size = vector.size() + static_cast<size_t>(more);
  if (size > vector.capacity()) vector.reserve(std::max(size, 2 * vector.capacity()));
}

}  // namespace

uint64_t checksum(const void* data, int64_t bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(data, static_cast<size_t>(bytes), seed);
}

// The hash is randomly seeded, since keys often come from untrusted users, who must not be able to
// craft collisions. No result depends on the seed.
KeySet::KeySet(stw_key_type type)
    : slots_(kMinSlots),
      offsets_(type == STW_KEYS_STRING ? 1 : 0),
      seed_(stw_random_bits(
          reinterpret_cast<uintptr_t>(slots_.data()),
          static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()))) {}

KeyList KeySet::list() const {
  return {bytes_.data(), has_strings() ? offsets_.data() : nullptr, size_};
}

inline uint64_t KeySet::hash_of(std::string_view key) const {
  if (has_strings()) return checksum(key.data(), std::ssize(key), seed_);
  uint64_t integer = 0;
  std::memcpy(&integer, key.data(), kIntegerBytes);
  return stw_random_bits(seed_, integer);
}

inline size_t KeySet::probe(uint64_t hash, std::string_view key) const {
  for (size_t at = home_of(hash);; at = home_of(at + 1)) {
    const Slot& slot = slots_[at];
    if (slot.hash == hash && !has_strings()) return at;
    if (slot.position == kMissing || (slot.hash == hash && list()[slot.position] == key)) return at;
  }
}

template <class Visit>
void KeySet::for_each_hash(const KeyList& keys, int64_t first, int64_t last,
                           const Visit& visit) const {
  for (; first < last; first += kKeysPerGroup) {
    const int64_t count = std::min(kKeysPerGroup, last - first);
    uint64_t hashes[kKeysPerGroup];
    for (int64_t i = 0; i < count; ++i) {
      hashes[i] = hash_of(keys[first + i]);
      __builtin_prefetch(&slots_[home_of(hashes[i])]);
    }
    if (has_strings()) {
      // A string is two more misses away: its offset, and then its bytes.
      int64_t likely[kKeysPerGroup];
      for (int64_t i = 0; i < count; ++i) {
        size_t at = home_of(hashes[i]);
        while (slots_[at].hash != hashes[i] && slots_[at].position != kMissing)
          at = home_of(at + 1);
        likely[i] = std::max<int64_t>(slots_[at].position, 0);
        __builtin_prefetch(&offsets_[likely[i]]);
      }
      for (int64_t i = 0; i < count; ++i) __builtin_prefetch(bytes_.data() + offsets_[likely[i]]);
    }
    for (int64_t i = 0; i < count; ++i) visit(first + i, hashes[i]);
  }
}

void KeySet::find(const KeyList& keys, int64_t* positions) const {
  auto find_part = [&](int64_t task) {
    const int64_t first = task * kKeysPerTask;
    for_each_hash(
        keys, first, std::min(first + kKeysPerTask, keys.count),
        [&](int64_t i, uint64_t hash) { positions[i] = slots_[probe(hash, keys[i])].position; });
  };
  const int64_t tasks = (keys.count + kKeysPerTask - 1) / kKeysPerTask;
  if (tasks <= 1) return find_part(0);
  threads::run_tasks(
      tasks, std::min(tasks, threads::budget()),
      [](void* closure, int64_t task, int64_t /*worker*/) {
        (*static_cast<decltype(find_part)*>(closure))(task);
      },
      &find_part);
}

void KeySet::reserve(int64_t keys, int64_t bytes) {
  make_room(bytes_, bytes);
  if (has_strings()) make_room(offsets_, keys);
  if (slots_for(size_ + keys) <= slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, Vector<Slot>(slots_for(size_ + keys)))) {
    if (slot.position == kMissing) continue;
    size_t at = home_of(slot.hash);
    while (slots_[at].position != kMissing) at = home_of(at + 1);
    slots_[at] = slot;
  }
}

inline int64_t KeySet::place_of(uint64_t hash, std::string_view key) {
  Slot& slot = slots_[probe(hash, key)];
  if (slot.position != kMissing) return slot.position;
  slot = {hash, size_++};
  bytes_.insert(bytes_.end(), key.begin(), key.end());
  if (has_strings()) offsets_.push_back(std::ssize(bytes_));
  return slot.position;
}

int64_t KeySet::place_of(std::string_view key) { return place_of(hash_of(key), key); }

bool KeySet::insert(std::string_view key) {
  const int64_t next = size_;
  return place_of(key) == next;
}

void KeySet::insert(const KeyList& keys) {
  for_each_hash(keys, 0, keys.count, [&](int64_t i, uint64_t hash) { place_of(hash, keys[i]); });
}

void KeySet::number(const KeyList& keys, int32_t* positions) {
  // Room for all at once would be a table the size of the list, however few of its keys differ.
  constexpr int64_t kKeysPerRound = 1024;
  for (int64_t first = 0; first < keys.count; first += kKeysPerRound) {
    const int64_t last = std::min(first + kKeysPerRound, keys.count);
    reserve(last - first, 0);
    for_each_hash(keys, first, last, [&](int64_t i, uint64_t hash) {
      make_room(bytes_, std::ssize(keys[i]));
      positions[i] = static_cast<int32_t>(place_of(hash, keys[i]));
    });
  }
}

}  // namespace stw::keys
