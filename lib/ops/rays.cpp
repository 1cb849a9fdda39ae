// Volume rendering: alpha compositing along rays with different numbers of samples.

#include <cmath>

#include "ops/elementwise.hpp"
#include "ops/pooling.hpp"

namespace stw::ops {
namespace {

// For each sample, the sum of the samples before it on its ray, or after it if `reverse`.
Tensor sums_along(Context& context, const Tensor& data, const Segments& rays, bool reverse) {
  Tensor out = context.allocate(data.dtype(), data.shape());
  context.launch(stw_segment_scan_args{data.dtype(), rays.described(), reverse,
                                       contiguous(context, data).data(), out.data()});
  if (wants_gradient(context, data)) {
    record(
        out, {data},
        [offsets = keep(context, rays.offsets), layout = rays.layout, reverse](Backward& back) {
          back.give(0, sums_along(back.context, back.incoming, {offsets.get(), layout}, !reverse));
        });
  }
  return out;
}

}  // namespace

std::array<Tensor, 3> composite_rays(Context& context, const Tensor& densities,
                                     const Tensor& lengths, const Tensor& values,
                                     const Tensor& offsets, bool want_opacity, bool want_weights) {
  const stw_dtype dtype = densities.dtype();
  require_floating(dtype, "densities");
  require_ndim(densities, 1, "densities");
  const int64_t samples = densities.size();
  require_optional(lengths, dtype, {samples}, "lengths");
  require_ndim(values, 2, "values");
  require_optional(values, dtype, {samples, values.shape()[1]}, "values");
  const Segments rays = covering_segments(context, offsets, samples);

  // Clip infinity to a huge number, since its gradient would be 0 times infinity.
  const auto finite = [&](const Tensor& data) {
    return clip(context, as_compute_type(context, data), -HUGE_VAL,
                dtype == STW_F64 ? 1e150 : 1e18);
  };
  const Tensor logs = scaled_product(context, -1, finite(densities), finite(lengths));
  const Tensor reaching = exp(context, sums_along(context, logs, rays, false));
  const Tensor weights = scaled_product(context, -1, reaching, expm1(context, logs));

  const auto total = [&](const Pooling& pooling) {
    return pool(context, {&pooling, 1}, {STW_REDUCE_SUM, weights.dtype()});
  };
  const Tensor out =
      total({.table = as_compute_type(context, values), .segments = rays, .weights = weights});
  Tensor opacity;
  if (want_opacity) {
    opacity = total({.table = reshape(context, weights, {samples, 1}), .segments = rays});
    opacity = reshape(context, opacity, {rays.layout.count});
  }
  return {as_type(context, out, dtype), as_type(context, opacity, dtype),
          want_weights ? as_type(context, weights, dtype) : Tensor()};
}

}  // namespace stw::ops
