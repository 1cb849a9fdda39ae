// The Pooling module of sentence-transformers: from the vectors of a text's tokens to one.
#pragma once

#include "models/embedder.hpp"

namespace stw::models {

class TokenPooling {
 public:
  // A folder with no list of modules gets the mean, or for a causal model the last token.
  TokenPooling(const Recipe& recipe, bool is_causal);

  // Of the results that it puts side by side.
  int64_t count() const { return std::ssize(modes_); }
  void require_token_width(int64_t width) const;

  // From `tokens` [texts, length, width], which are padded at the end, to f32 [texts, count *
  // width].
  Tensor apply(Context& context, const Tensor& tokens,
               std::span<const text::Encoded::Row> texts) const;

 private:
  enum Mode : uint8_t { kFirst, kMax, kMean, kSumOverRoot, kWeightedMean, kLast };

  static float weight(Mode mode, size_t place, size_t length);

  std::vector<Mode> modes_;
  int64_t stated_width_ = 0;
};

}  // namespace stw::models
