// The ids of recent words. Most of a text is words that came before, and finding one here reads a
// single line of memory, whatever the model.
#pragma once

#include <array>
#include <span>

#include "contract/hashing.hpp"
#include "core/system.hpp"
#include "text/buffer.hpp"

namespace stw::text {

// For words of fewer than `kBytes` bytes, with up to `kBytes / 4` ids. One thread uses it.
template <size_t kBytes>
class WordCache {
 public:
  static constexpr size_t kMaxIds = kBytes / sizeof(TokenId);
  // A word's bytes, then zeros, and its size in the last byte.
  using Key = std::array<uint64_t, kBytes / 8>;

  static bool takes(std::string_view word) { return word.size() < kBytes; }

  // Reads `kBytes` from the word's start. A word that it does not take gets a key that none has.
  static Key key_of(std::string_view word) {
    const size_t size = std::min(word.size(), kBytes);
    Key key, mask;
    std::memcpy(key.data(), &word.front(), kBytes);
    std::memcpy(mask.data(), kOnesThenZeros.data() + kBytes - size, kBytes);
    for (size_t i = 0; i < key.size(); ++i) key[i] &= mask[i];
    key.back() |= uint64_t{size} << 56;
    return key;
  }

  // Out of line, GCC would take it for a function with no effect, and drop the calls.
  [[gnu::always_inline]] void prefetch(const Key& key) const {
    __builtin_prefetch(&buckets_[place_of(key)]);
  }

  // Writes `kMaxIds` ids to `out`, and gives how many are the word's, or 0 if it lacks the word.
  size_t find(const Key& key, TokenId* out) const {
    const Entry* entries = buckets_[place_of(key)].entries;
    const Entry& entry = entries[entries[1].has(key) ? 1 : 0];
    if (!entry.has(key)) [[unlikely]]
      return 0;
    const TokenId last = entry.ids[kMaxIds - 1];
    std::memcpy(out, entry.ids, kBytes);
    out[kMaxIds - 1] = last & kMaxTokenId;
    return static_cast<size_t>(last >> kCountShift);
  }

  // For a word that it lacks. Says whether the ids fit.
  bool add(const Key& key, std::span<const TokenId> ids) {
    if (ids.empty() || ids.size() > kMaxIds) return false;
    if (++added_ > mask_ / 2 && mask_ + 1 < kMaxBuckets) grow();
    Entry entry = {key, {}};
    std::ranges::copy(ids, entry.ids);
    entry.ids[kMaxIds - 1] |= static_cast<TokenId>(ids.size()) << kCountShift;
    place(entry);
    return true;
  }

 private:
  static constexpr int kCountShift = 24;  // the count lies above the last id
  static_assert(kMaxTokenId < 1 << kCountShift);

  struct Entry {
    Key key;
    TokenId ids[kMaxIds];

    bool has(const Key& other) const {
      uint64_t difference = 0;
      for (size_t i = 0; i < key.size(); ++i) difference |= key[i] ^ other[i];
      return difference == 0;
    }
  };
  struct alignas(64) Bucket {
    Entry entries[2];  // the more recently added first
  };

  struct Release {
    size_t count;
    void operator()(Bucket* buckets) const {
      system::release(buckets, static_cast<int64_t>(count * sizeof(Bucket)));
    }
  };
  using Buckets = std::unique_ptr<Bucket[], Release>;

  // It starts small, for programs with few texts. At 4 MB it holds a language's usual words.
  static constexpr size_t kFirstBuckets = 64, kMaxBuckets = (size_t{4} << 20) / sizeof(Bucket);

  static constexpr auto kOnesThenZeros = [] {
    std::array<unsigned char, 2 * kBytes> bytes{};
    std::fill_n(bytes.begin(), kBytes, 0xFF);
    return bytes;
  }();

  size_t place_of(const Key& key) const {
    uint64_t hash = 0;
    for (const uint64_t part : key) hash = fibonacci_hash((hash >> 32 | hash << 32) ^ part);
    return static_cast<size_t>(hash >> 48) & mask_;
  }

  void place(const Entry& entry) {
    Entry* entries = buckets_[place_of(entry.key)].entries;
    entries[1] = std::exchange(entries[0], entry);
  }

  // A large table gets huge pages, without which most look-ups would miss the TLB.
  static Buckets empty_buckets(size_t count) {
    void* memory = system::allocate(static_cast<int64_t>(count * sizeof(Bucket)));
    if (!memory) throw std::bad_alloc();
    return {static_cast<Bucket*>(std::memset(memory, 0, count * sizeof(Bucket))), {count}};
  }

  [[gnu::noinline]] void grow() {
    const size_t before = mask_ + 1, count = std::min(4 * before, kMaxBuckets);
    const Buckets old = std::exchange(buckets_, empty_buckets(count));
    mask_ = count - 1;
    for (const Bucket& bucket : std::span(old.get(), before)) {
      for (const Entry& entry : {bucket.entries[1], bucket.entries[0]}) {
        if (entry.key.back() != 0) place(entry);
      }
    }
  }

  Buckets buckets_ = empty_buckets(kFirstBuckets);
  size_t mask_ = kFirstBuckets - 1;
  size_t added_ = 0;
};

}  // namespace stw::text
