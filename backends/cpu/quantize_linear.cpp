// Quantising a whole tensor with one scale and zero point, which may follow from its values.

#include <cmath>

#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/simd/quantize_linear.hpp"

namespace stw::cpu {
namespace {

void choose_scale(const stw_quantize_linear_args& args, int64_t workers) {
  const Scratch<simd::Reach> reaches(1, workers);
  const auto widen = [](simd::Reach& reach, const simd::Reach& other) {
    // std::max keeps a first argument that is NaN.
    reach = std::isnan(other.below) ? other
                                    : simd::Reach{std::max(reach.below, other.below),
                                                  std::max(reach.above, other.above)};
  };
  for (int64_t worker = 0; worker < workers; ++worker) *reaches.data(worker) = {};
  parallel_ranges(args.count, workers, [&](int64_t first, int64_t last, int64_t worker) {
    widen(*reaches.data(worker), simd::reach_of(args.data + first, last - first));
  });
  simd::Reach reach = {};
  for (int64_t worker = 0; worker < workers; ++worker) widen(reach, *reaches.data(worker));
  const float range = reach.below + reach.above;
  *args.scale = range == 0 ? 1 : range / 255;
  const float zero_point = std::nearbyint(reach.below / *args.scale);
  *static_cast<uint8_t*>(args.zero_point) =
      std::isnan(zero_point) ? 0 : static_cast<uint8_t>(std::min(zero_point, 255.0F));
}

}  // namespace

void run(const stw_quantize_linear_args& args) {
  const int64_t workers = workers_for(4 * args.count);
  if (args.dynamic) choose_scale(args, workers);
  parallel_ranges(args.count, workers, [&](int64_t first, int64_t last, int64_t) {
    simd::quantize_linear(args, first, last);
  });
}

}  // namespace stw::cpu
