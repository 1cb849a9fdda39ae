// `memset` and an upload, as kernels, which join a call's graph.
#pragma once

#include "cuda/kernels/packs.hpp"

namespace stw::cuda {

template <class Piece>
struct Filler {
  __device__ void operator()(int64_t i) const { write(data + i, piece); }

  Piece* data;
  Piece piece;
};

inline void set_bytes(Stream& stream, void* data, uint8_t value, int64_t bytes) {
  with_piece(widest_access({address_of(data), bytes}), [&]<class Piece>(Piece) {
    Piece piece;
    std::memset(&piece, value, sizeof piece);
    for_each(stream, bytes / int64_t{sizeof piece},
             Filler<Piece>{static_cast<Piece*>(data), piece});
  });
}

// A copy in scratch memory of a few values, which travel as parameters.
template <class T>
const T* scratch_copy(Stream& stream, const T* values, int64_t count) {
  constexpr int64_t kAtOnce = 32;
  T* copy = stream.scratch<T>(count);
  for (int64_t first = 0; first < count; first += kAtOnce) {
    Pack<T, kAtOnce> lot = {};
    const int64_t length = std::min(count - first, kAtOnce);
    std::copy_n(values + first, length, lot.elements);
    for_each(stream, length, [=] __device__(int64_t i) { copy[first + i] = lot.elements[i]; });
  }
  return copy;
}

}  // namespace stw::cuda
