// Turns elements into the keys that sort.hpp sorts. `data` has the ordering's type.
#pragma once

#include <utility>

#include "cpu/simd/routines.hpp"

namespace stw::cpu::simd {

// The type of 32 or 64 bits that holds the same values.
constexpr stw_dtype wide_type(stw_dtype dtype) {
  if (size_of(dtype) >= 4) return dtype;
  return is_half(dtype) ? STW_F32 : dtype == STW_I8 ? STW_I32 : STW_U32;
}

// The least and the greatest order key of one or more elements; for f32, of any.
std::pair<uint64_t, uint64_t> order_key_range(const stw_ordering& ordering, const void* data,
                                              int64_t count);

// An *argsort key* has bit 61 set and none above it, which makes it an ordinary positive f64.
constexpr int kArgsortKeyBits = 61;

// Key i holds `(order key of element i - least) >> shift` above position i.
struct KeyRecipe {
  const stw_ordering* ordering;
  const void* row;
  uint64_t least;
  int shift;
  int position_bits;
};
void make_argsort_keys(const KeyRecipe& recipe, int64_t first, int64_t count, uint64_t* keys);

// A *value key* is the element in another form, as large as its wide type.
enum KeyLoss : uint8_t {
  kNoLoss = 0,
  kLosesTies = 1,   // there is a -0 or a NaN, whose order among its equals the keys do not keep
  kLosesValues = 2  // there is a subnormal f64 or an i64 beyond 2^61, which no key stands for
};
// Returns the losses that occur. A NaN becomes the infinity next to which it belongs.
unsigned make_value_keys(const stw_ordering& ordering, const void* data, int64_t count, void* keys);
// Turns them back, and leaves `keys` undefined. `data` may be `keys`.
void read_value_keys(const stw_ordering& ordering, void* keys, int64_t count, void* data);

}  // namespace stw::cpu::simd
