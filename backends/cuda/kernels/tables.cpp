// Kernels that rescale the rows of a table. They follow the CPU's arithmetic step by step, so that
// a quantised table has the same bytes.

#include "cuda/kernels/groups.hpp"
#include "cuda/kernels/team.hpp"

namespace stw::cuda {
namespace {

__device__ double norm_of(const Team& team, const char* row, const stw_renorm_args& args) {
  const auto size = [&](int64_t i) {
    return std::abs(load_element<double>(row, args.table.dtype, i));
  };
  const double largest = team.greatest(args.width, 0.0, size);
  if (std::isinf(args.order) || std::isinf(largest) || largest == 0) return largest;
  // Dividing by the largest keeps the powers from overflowing.
  const double total = team.sum(args.width, [&](int64_t i) {
    const double share = size(i) / largest;
    return args.order == 2 ? share * share : std::pow(share, args.order);
  });
  return largest * (args.order == 2 ? std::sqrt(total) : std::pow(total, 1 / args.order));
}

template <class Real>
void renorm(Stream& stream, const stw_renorm_args& args) {
  const Table table(args.table);
  const Term term = {args.indices};
  const RunList runs = Groups::sort(stream, term, args.indices.limit, 0).runs;
  for_each_row(
      stream, runs.length.most, args.width, [=] __device__(const Team& team, int64_t number) {
        if (number >= runs.length.get()) return;
        char* row = table.row(0, runs[number].row);
        const double norm = norm_of(team, row, args);
        if (!(norm > args.max_norm)) return;
        const auto scale = static_cast<Real>(args.max_norm / (norm + 1e-7));
        team.share(args.width, [&](int64_t i) {
          store_element(row, table.dtype, i, load_element<Real>(row, table.dtype, i) * scale);
        });
      });
}

// How a row's values become codes.
struct Packing {
  __device__ Packing(int64_t bits, float low, float high) : bias(low), most(bits == 8 ? 255 : 15) {
    if (bits == 8) {
      const float range = high - low;
      factor = 255 / (range + 1e-8F);
      trailer = reinterpreted<uint64_t>(Pack<float, 2>{range / 255, low});
      valid = std::isfinite(range);
      return;
    }
    bias = widen(round_to_half(low));
    float scale = widen(round_to_half((high - bias) / 15));
    valid = std::isfinite(bias) && std::isfinite(scale);
    if (scale == 0) scale = 1;
    factor = 1 / scale;
    trailer = reinterpreted<uint32_t>(Pack<Half, 2>{round_to_half(scale), round_to_half(bias)});
  }

  __device__ int code_of(float value) const {
    return static_cast<int>(std::rint(std::fmin(std::fmax((value - bias) * factor, 0.0F), most)));
  }

  float bias, most, factor = 0;
  uint64_t trailer = 0;
  bool valid = false;
};

}  // namespace

void run(Stream& stream, const stw_renorm_args& args) {
  (args.table.dtype == STW_F64 ? renorm<double> : renorm<float>)(stream, args);
}

void run(Stream& stream, const stw_quantize_args& args) {
  const Table table(args.table);
  const Table packed = Table(args.out).quantized(args.bits, args.width);
  const Faults faults = stream.faults();
  const char* argument = "table";  // a literal inside the kernel would be in device memory
  for_each_row(stream, args.rows, args.width, [=] __device__(const Team& team, int64_t row) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    const int64_t width = args.width;
    const auto value = [&](int64_t i) {
      return load_element<float>(table.row(0, row), table.dtype, i);
    };
    const float high = team.greatest(
        width, -kInfinity, [&](int64_t i) { return std::isnan(value(i)) ? kInfinity : value(i); });
    const float low = -team.greatest(width, -kInfinity, [&](int64_t i) { return -value(i); });
    const Packing packing(args.bits, width > 0 ? low : 0, width > 0 ? high : 0);
    auto* out = reinterpret_cast<uint8_t*>(packed.row(0, row));
    if (!packing.valid) {
      team.share(packed.code_bytes + args.bits, [&](int64_t i) { out[i] = 0; });
      return report(faults, row,
                    {.kind = STW_FAULT_UNPACKABLE, .argument = argument, .position = row});
    }
    team.share(packed.code_bytes, [&](int64_t i) {
      const auto code = [&](int64_t column) {
        return column < width ? packing.code_of(value(column)) : 0;
      };
      out[i] = static_cast<uint8_t>(args.bits == 8 ? code(i) : code(2 * i) | code(2 * i + 1) << 4);
    });
    // The scale and bias take 8 bytes at 8 bits, and 4 bytes at 4 bits.
    team.share(args.bits, [&](int64_t i) {
      out[packed.code_bytes + i] = static_cast<uint8_t>(packing.trailer >> (8 * i));
    });
  });
}

}  // namespace stw::cuda
