// Distinct keys in insertion order, with a hash table that finds their positions.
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
  // Returns whether the key was new. Call `reserve` first.
  bool insert(std::string_view key);
  // Likewise, and returns its position.
  int64_t place_of(std::string_view key);
  // Inserts all of them, in order. Call `reserve` first.
  void insert(const KeyList& keys);
  // Likewise, making room as it goes, and writes their positions.
  void number(const KeyList& keys, int32_t* positions);

 private:
  // The hash of integers is a bijection, so an integer lookup reads only slots and never the keys.
  struct Slot {
    uint64_t hash = 0;
    int64_t position = kMissing;
  };

  bool has_strings() const { return !offsets_.empty(); }
  uint64_t hash_of(std::string_view key) const;
  size_t home_of(uint64_t hash) const { return hash & (slots_.size() - 1); }
  // The key's slot, or the empty one that it would take.
  size_t probe(uint64_t hash, std::string_view key) const;
  int64_t place_of(uint64_t hash, std::string_view key);
  // Calls `visit(i, hash)` for keys [first, last), after prefetching their slots in groups.
  template <class Visit>
  void for_each_hash(const KeyList& keys, int64_t first, int64_t last, const Visit& visit) const;

  Vector<Slot> slots_;  // a power of two of them, with linear probing
  Vector<char> bytes_;
  Vector<int64_t> offsets_;  // empty for integers
  int64_t size_ = 0;
  uint64_t seed_;
};

// XXH3, for files: it is the same on every machine.
uint64_t checksum(const void* data, int64_t bytes, uint64_t seed);

}  // namespace stw::keys
