// The inverse of a permutation. Values that are out of range or repeated leave a hole in the
// result, so a look for holes is all the checking that a valid one needs.

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/indices.hpp"

namespace stw::cpu {
namespace {

[[noreturn, gnu::cold]] void fail_row(const stw_indices& indices, int64_t row) {
  const Scratch<bool> seen(indices.limit);
  std::fill_n(seen.data(), indices.limit, false);
  for (int64_t position = row * indices.limit;; ++position) {
    int64_t buffer = 0;
    const int64_t value = *resolve(indices, position, 1, &buffer).rows;
    if (std::exchange(seen[value], true)) fail_index(indices, position, STW_FAULT_REPEATED);
  }
}

}  // namespace

void run(const stw_invert_args& args) {
  // Threads share a row by the places that they write, since they would otherwise fight over cache
  // lines. Each reads the whole row, so that pays only beyond the second-level cache.
  constexpr int64_t kMinShareBytes = 256 << 10;
  constexpr int64_t kMaxOwners = 16;
  const stw_indices& indices = args.indices;
  const int64_t length = indices.limit;
  if (indices.count == 0) return;
  const int64_t workers = workers_for(indices.count * 16);
  const int64_t owners = std::clamp<int64_t>(length * size_of(indices.dtype) / kMinShareBytes, 1,
                                             std::min(divide_up(workers, args.rows), kMaxOwners));
  const int64_t share = divide_up(length, owners);
  parallel_ranges(args.rows * owners, workers, [&](int64_t task, int64_t last, int64_t) {
    for (; task < last; ++task) {
      const int64_t row = task / owners;
      const int64_t low = task % owners * share;
      const bool whole = simd::invert({.dtype = indices.dtype,
                                       .values = advance(indices.data, indices.dtype, row * length),
                                       .length = length,
                                       .value_base = indices.rule.base,
                                       .position_base = args.base,
                                       .low = low,
                                       .high = std::min(low + share, length),
                                       .out = advance(args.out, indices.dtype, row * length)});
      if (!whole) fail_row(indices, row);
    }
  });
}

}  // namespace stw::cpu
