// The elementwise formulas of contract/formulas.inc, on scalars.
#pragma once

#include "contract/activation.hpp"
#include "cuda/kernels/math.hpp"

namespace stw::cuda {

// The case of one function, as an expression in a, b and c.
#define STW_FORMULA(name, ...)                                           \
  case name:                                                             \
    unrolled<kCount>([&](int i) {                                        \
      [[maybe_unused]] const V a = in[0][i], b = in[1][i], c = in[2][i]; \
      out[i] = (__VA_ARGS__);                                            \
    });                                                                  \
    return out;

template <class V>
struct Formulas {
  using M = Math<V>;

  template <int kCount>
  __device__ static Pack<V, kCount> apply(stw_map_function function, V j, V k,
                                          const Pack<V, kCount> (&in)[3]) {
    Pack<V, kCount> out = {};
    if constexpr (std::is_integral_v<V>) {
      switch (function) {
#define STW_FLOATING(name, formula)
#define STW_INTEGER STW_FORMULA
#include "contract/formulas.inc"
        default:
          break;
      }
    } else {
      const V zero = 0, one = 1;
      switch (function) {
#define STW_FLOATING STW_FORMULA
#define STW_INTEGER(name, formula)
#include "contract/formulas.inc"
        default:
          break;
      }
    }
    return out;
  }

#define STW_PART __device__
#include "contract/formula_parts.inc"
};

#undef STW_FORMULA

}  // namespace stw::cuda
