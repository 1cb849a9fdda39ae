// oneDNN's primitives, made once for each shape and run on one thread.
#pragma once

#include <array>
#include <dnnl.hpp>
#include <memory>

#include "contract/backend.h"

namespace stw::onednn {

extern const stw_host* host;

// Everything that decides which primitive to use. Strides are {row, column}.
struct PrimitiveKey {
  enum Kind : uint8_t { kMatmul, kSoftmax, kLayerNorm };

  Kind kind;
  stw_dtype dtype = STW_F32;  // data of u8 has weights of i8, and gives i32
  int64_t m, n, k = 0;
  std::array<int64_t, 2> a_strides{}, b_strides{};
  int64_t out_stride = 0;
  bool biased = false;
  stw_activation activation = STW_ACTIVATION_NONE;  // not a ReLU
  double epsilon = 0;

  bool operator==(const PrimitiveKey&) const = default;
};

struct Operands {
  const void* data;
  void* out;
  const void* weights = nullptr;
  const void* bias = nullptr;
};

// Returns false if oneDNN refuses, and may throw std::bad_alloc. A sound call can be refused: in a
// host that links libtorch, the loader sends oneDNN's own set-up of its kernels to that copy.
bool run(const PrimitiveKey& key, const Operands& operands);

// Whether this module's calls reach the oneDNN that it was linked with. A host may have put another
// version ahead of it in the loader's order.
bool reaches_own_library();

// Whether oneDNN may use that instruction set on this CPU.
bool has_instructions(dnnl::cpu_isa set);

void guard_against_fork();

}  // namespace stw::onednn
