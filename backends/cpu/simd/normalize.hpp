// Softmax, norms and cross-entropy. Most work on rows [first, last).
#pragma once

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

void normalize(const stw_normalize_args& args, int64_t first, int64_t last);
void normalize_gradient(const stw_normalize_gradient_args& args, int64_t first, int64_t last);

// Turns rows of scores into softmax(scale * scores + mask), in place. A row that is all minus
// infinity becomes zeros.
struct AttentionWeights {
  stw_dtype dtype;
  void* scores;  // [rows, width]
  int64_t rows, width;
  double scale;
  const void* mask;  // or null
  int64_t mask_stride;
  int64_t diagonal;  // row i sees no column past diagonal + i
};
void attention_weights(const AttentionWeights& job);

struct CrossEntropy {
  const stw_cross_entropy_args* args;
  const int64_t* labels;  // from 0, or -1 if ignored
  double factor;          // on the derivatives and masses
  void* losses;
};
void cross_entropy(const CrossEntropy& job, int64_t first, int64_t last);

}  // namespace stw::cpu::simd
