// Distinct keys in the order of their arrival, with a hash table that finds their positions.
#pragma once

#include "core/memory.hpp"
#include "keys/batch.hpp"

namespace stw::keys {

constexpr int64_t kMissing = -1;

class KeySet {
 public:
  explicit KeySet(stw_key_type type);

  KeyList list() const;
  int64_t size() const { return size_; }

  // Writes each key's position, or kMissing. Long lists are shared among the pool's threads.
  void find(const KeyList& keys, int64_t* positions) const;

  // Makes room, so that `insert` of that many more keys and bytes cannot fail.
  void reserve(int64_t keys, int64_t bytes);
  // Says whether the key was new. There must be room for it.
  bool insert(std::string_view key);
  // Of all of them, in order, with the same need of room.
  void insert(const KeyList& keys);

 private:
  // No two integers have one hash, so a lookup of an integer reads nothing but its slot.
  struct Slot {
    uint64_t hash = 0;
    int64_t position = kMissing;
  };

  bool has_strings() const { return !offsets_.empty(); }
  uint64_t hash_of(std::string_view key) const;
  size_t home_of(uint64_t hash) const { return hash & (slots_.size() - 1); }
  // The key's slot, or the empty one that it would take.
  size_t probe(uint64_t hash, std::string_view key) const;
  bool insert(uint64_t hash, std::string_view key);
  // Calls `visit(i, hash)` for keys [first, last), when their slots are on their way to the cache.
  template <class Visit>
  void for_each_hash(const KeyList& keys, int64_t first, int64_t last, const Visit& visit) const;

  Vector<Slot> slots_;  // a power of two of them, probed in sequence
  Vector<char> bytes_;
  Vector<int64_t> offsets_;  // empty for integers
  int64_t size_ = 0;
  uint64_t seed_;
};

// XXH3, for files: it is the same on every machine.
uint64_t checksum(const void* data, int64_t bytes, uint64_t seed);

}  // namespace stw::keys
