#include "hasher.hpp"

#include <xxhash.h>

#include "unicode.hpp"
#include "words.hpp"

namespace classifier {

constexpr size_t kShortestGram = 3;
constexpr size_t kLongestGram = 5;
// Keeps the piece "the" of "other" apart from the word "the".
constexpr uint64_t kGramSeed = 1;

void Hasher::append_ids(std::string_view text, std::vector<int32_t>& ids) {
  tools::fold(text, folded_);
  std::string_view rest = folded_;
  uint64_t previous = 0;
  for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
    const uint64_t hash = XXH3_64bits(word.data(), word.size());
    ids.push_back(bucket(hash));
    if (previous != 0) {
      ids.push_back(bucket(XXH3_64bits_withSeed(word.data(), word.size(), previous)));
    }
    if (hashing_.char_grams) append_char_grams(word, ids);
    previous = hash;
  }
}

// Scales the hash's upper half to the range, which needs no division.
int32_t Hasher::bucket(uint64_t hash) const {
  return static_cast<int32_t>(((hash >> 32) * static_cast<uint64_t>(hashing_.buckets)) >> 32);
}

void Hasher::append_char_grams(std::string_view word, std::vector<int32_t>& ids) {
  marked_word_.assign(1, '<').append(word).push_back('>');
  character_starts_.clear();
  for (size_t at = 0; at <= marked_word_.size(); ++at) {
    if (tools::starts_character(marked_word_[at])) character_starts_.push_back(at);
  }
  for (size_t length = kShortestGram; length <= kLongestGram; ++length) {
    for (size_t first = 0; first + length < character_starts_.size(); ++first) {
      const size_t start = character_starts_[first];
      const size_t bytes = character_starts_[first + length] - start;
      ids.push_back(bucket(XXH3_64bits_withSeed(&marked_word_[start], bytes, kGramSeed)));
    }
  }
}

}  // namespace classifier
