// The coordinates of the true elements of a mask.

#include <numeric>

#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/indices.hpp"

namespace stw::cpu {
namespace {

// Writes the coordinates of the true ones among `count` elements from `first`, to [out, end).
void compact_piece(const stw_compact_args& args, int64_t first, int64_t count, int64_t* out,
                   const int64_t* end) {
  const int64_t last_axis = args.ndim - 1;
  const int64_t width = args.shape[last_axis];
  constexpr int64_t kLength = 1024;
  for_each_row_piece(
      first, first + count, width, kLength, [&](int64_t row, int64_t column, int64_t length) {
        int64_t columns[kLength + simd::kSlack];
        const auto* mask = static_cast<const uint8_t*>(args.mask) + row * width + column;
        if (args.ndim == 1 && end - out >= length + simd::kSlack) {
          out += simd::true_positions(mask, length, column + args.base, out);
          return;
        }
        const int64_t found = simd::true_positions(mask, length, column + args.base, columns);
        if (found == 0) return;
        for (int64_t i = 0; i < found; ++i) out[i * args.ndim + last_axis] = columns[i];
        for (int64_t axis = last_axis - 1; axis >= 0; row /= args.shape[axis--]) {
          const int64_t coordinate = row % args.shape[axis] + args.base;
          for (int64_t i = 0; i < found; ++i) out[i * args.ndim + axis] = coordinate;
        }
        out += found * args.ndim;
      });
}

}  // namespace

void run(const stw_compact_args& args) {
  if (args.count * args.ndim == 0) return;
  constexpr int64_t kPart = 1 << 14;
  const int64_t size =
      std::accumulate(args.shape, args.shape + args.ndim, int64_t{1}, std::multiplies());
  const int64_t parts = divide_up(size, kPart);
  const int64_t workers = workers_for(size * 8);
  const auto length_of = [&](int64_t part) { return std::min(kPart, size - part * kPart); };
  const Scratch<int64_t> starts(parts + 1);
  parallel(parts, workers, [&](int64_t part, int64_t) {
    starts[part + 1] =
        simd::count_true(advance(args.mask, STW_BOOL, part * kPart), length_of(part));
  });
  starts[0] = 0;
  std::partial_sum(starts.data(), starts.data() + parts + 1, starts.data());
  parallel(parts, workers, [&](int64_t part, int64_t) {
    compact_piece(args, part * kPart, length_of(part), args.out + starts[part] * args.ndim,
                  args.out + starts[part + 1] * args.ndim);
  });
}

}  // namespace stw::cpu
