// The one scheme of hashed text features: a text's words, its pairs of neighbouring words, and the
// pieces of its words. Saved models depend on every bit of it.
//
// The text is folded first (unicode.hpp). A word is then a run of letters and digits, or one
// punctuation mark or symbol. In scripts that put no space between words each character is one, so
// that pairs of words become pairs of characters.
#pragma once

#include <span>

#include "text/buffer.hpp"

namespace stw::text {

// A hash, with its kind in the lowest two bits.
using Feature = uint64_t;
enum FeatureKind : uint8_t { kWordFeature, kPairFeature, kPieceFeature, kOtherFeature };

constexpr FeatureKind kind_of(Feature feature) { return static_cast<FeatureKind>(feature & 3); }

// Scales the hash's upper half to at most 2^32 rows, which needs no division.
constexpr int64_t bucket_of(Feature feature, int64_t buckets) {
  return static_cast<int64_t>((feature >> 32) * static_cast<uint64_t>(buckets) >> 32);
}

struct FeatureSet {
  // Whether the text's start and end make pairs with the words beside them.
  bool ends = false;
  // In characters, of a word with "<" before it and ">" after. There are none by default.
  size_t shortest_piece = 1, longest_piece = 0;

  // That of stw_hash_texts.
  static FeatureSet for_buckets(bool char_grams) { return {false, 3, char_grams ? 5U : 0U}; }
};

//   hasher.start(text);
//   for (auto some = hasher.next(); !some.empty(); some = hasher.next()) use(some);
class FeatureHasher {
 public:
  explicit FeatureHasher(FeatureSet set) : set_(set) {}

  // The text is valid UTF-8.
  void start(std::string_view text);
  // Some more of its features, which last until the next call. A long text so needs little memory.
  std::span<const Feature> next();

 private:
  void add(std::string_view bytes, uint64_t seed, FeatureKind kind);
  void add_word(std::string_view word);
  void add_pieces();

  FeatureSet set_;
  Chars folded_;
  std::string_view rest_;
  uint64_t previous_word_ = 0;  // its hash, or 0
  Buffer<Feature> features_;

  // The word that is being cut, and the next piece's length and bytes.
  Chars marked_word_;
  size_t piece_length_ = SIZE_MAX, piece_start_ = 0, piece_end_ = 0;
};

}  // namespace stw::text
