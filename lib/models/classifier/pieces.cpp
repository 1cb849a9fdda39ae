#include "models/classifier/pieces.hpp"

#include "contract/random.h"
#include "keys/key_set.hpp"
#include "text/feature_hasher.hpp"

namespace stw::models::classifier {
namespace {

// Up to the first size pieces cost little. Past the others they cost too much memory, or time.
constexpr int64_t kCheapBytes = 1 << 20, kMaxBytes = 16 << 20;
constexpr int64_t kMaxBytesTimesLabels = int64_t{1} << 31;
// With less text than this, a label has not met most forms of its words.
constexpr int64_t kAmpleBytesPerLabel = 16 << 10;
// English prose stays below this rate. Texts in many languages, or in much inflected ones, do not.
constexpr double kHighUnknownRate = 0.085;

// Good and Turing's estimate of how often a word is new, after a sample of about kCheapBytes.
double unknown_word_rate(std::span<const std::string_view> texts, int64_t bytes) {
  text::FeatureHasher hasher({});
  Vector<text::Feature> words;
  for (size_t i = 0; i < texts.size(); ++i) {
    if (stw_random_bits(0, i) % bytes >= kCheapBytes) continue;
    hasher.start(texts[i]);
    for (auto some = hasher.next(); !some.empty(); some = hasher.next()) {
      for (const text::Feature feature : some) {
        if (text::kind_of(feature) == text::kWordFeature) words.push_back(feature);
      }
    }
  }
  Vector<int32_t> numbers(words.size()), counts(words.size());
  keys::KeySet(STW_KEYS_INTEGER)
      .number({reinterpret_cast<const char*>(words.data()), nullptr, std::ssize(words)},
              numbers.data());
  for (const int32_t number : numbers) ++counts[number];
  return static_cast<double>(std::ranges::count(counts, 1)) / static_cast<double>(words.size() + 1);
}

}  // namespace

bool gains_from_pieces(std::span<const std::string_view> texts, int64_t labels) {
  int64_t bytes = 0;
  for (const std::string_view text : texts) bytes += std::ssize(text);
  if (bytes <= kCheapBytes) return true;
  if (bytes > kMaxBytes || bytes * labels > kMaxBytesTimesLabels) return false;
  return bytes < kAmpleBytesPerLabel * labels || unknown_word_rate(texts, bytes) > kHighUnknownRate;
}

}  // namespace stw::models::classifier
