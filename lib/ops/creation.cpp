#include <cfloat>
#include <cmath>

#include "core/overlap.hpp"
#include "ops/destination.hpp"
#include "ops/snapshot.hpp"
#include "ops/view_gradient.hpp"

namespace stw::ops {
namespace {

Tensor draw(Context& context, const Shape& shape, stw_random_args args) {
  Tensor out = context.allocate(args.dtype, shape);
  args.count = out.size();
  args.key = context.random_key();
  args.out = out.data();
  context.launch(args);
  context.advance_seed();
  return out;
}

}  // namespace

Tensor scalar(Context& context, stw_dtype dtype, double value) {
  Tensor out = context.allocate(dtype, {});
  fill_elements(context, out, value);
  return out;
}

Tensor integer(Context& context, int64_t value) { return upload(context, STW_I64, {}, &value); }

Tensor constant(Context& context, stw_dtype dtype, const Shape& shape, double value) {
  return scalar(context, dtype, value).with_layout(shape, Strides::filled(shape.ndim(), 0));
}

Tensor positions(Context& context, int64_t count) {
  Tensor out = context.allocate(STW_I64, {count});
  context.launch(stw_range_args{STW_I64, count, 0, 1, out.data()});
  return out;
}

Tensor as_type(Context& context, const Tensor& tensor, stw_dtype dtype) {
  return !tensor || tensor.dtype() == dtype ? tensor : cast(context, tensor, dtype);
}

Tensor as_compute_type(Context& context, const Tensor& tensor) {
  return tensor ? as_type(context, tensor, compute_type(tensor.dtype())) : tensor;
}

Tensor as_contiguous(Context& context, const Tensor& tensor) {
  return !tensor || tensor.is_contiguous() ? tensor : copy(context, tensor);
}

Tensor full(Context& context, stw_dtype dtype, const Shape& shape, double value) {
  require_dtype(dtype);
  require_representable(dtype, value, "value");
  Tensor out = context.allocate(dtype, shape);
  fill_elements(context, out, value);
  return out;
}

Tensor range(Context& context, stw_dtype dtype, double start, double stop, double step) {
  require_dtype(dtype);
  require_numeric(dtype, "dtype");
  require_finite(start, "start");
  require_finite(stop, "stop");
  require_finite(step, "step");
  if (step == 0) fail(STW_ERROR_ARGUMENT, "step", "step must not be 0");
  const double count = std::clamp(std::ceil((stop - start) / step), 0.0, 0x1p62);
  if (count > 0 && !is_floating(dtype)) {
    require_representable(dtype, start, "start");
    require_representable(STW_I64, step, "step");
    require_representable(dtype, start + (count - 1) * step, "the last number");
  }
  Tensor out = context.allocate(dtype, {static_cast<int64_t>(count)});
  context.launch(stw_range_args{dtype, out.size(), start, step, out.data()});
  return out;
}

Tensor random_uniform(Context& context, stw_dtype dtype, const Shape& shape, double low,
                      double high) {
  require_dtype(dtype);
  require_floating(dtype, "dtype");
  require_finite(low, "low");
  require_finite(high, "high");
  require_finite(high - low, "high - low");
  const double largest = dtype == STW_F16 ? 65504 : dtype == STW_F64 ? DBL_MAX : FLT_MAX;
  if (low < -largest || high > largest) {
    fail(STW_ERROR_ARGUMENT, "", "low and high are ", low, " and ", high, ", beyond what ",
         name_of(dtype), " can hold");
  }
  if (low > high) fail(STW_ERROR_ARGUMENT, "high", "high is ", high, ", below low, ", low);
  return draw(context, shape,
              {.dtype = dtype, .distribution = STW_UNIFORM, .first = low, .second = high});
}

Tensor random_normal(Context& context, stw_dtype dtype, const Shape& shape, double mean,
                     double deviation) {
  require_dtype(dtype);
  require_floating(dtype, "dtype");
  require_finite(mean, "mean");
  require_finite(deviation, "deviation");
  if (deviation < 0) {
    fail(STW_ERROR_ARGUMENT, "deviation", "deviation is ", deviation, ", and must not be negative");
  }
  return draw(context, shape,
              {.dtype = dtype, .distribution = STW_NORMAL, .first = mean, .second = deviation});
}

Tensor random_integers(Context& context, stw_dtype dtype, const Shape& shape, int64_t low,
                       int64_t high) {
  require_dtype(dtype);
  if (is_floating(dtype)) {
    fail(STW_ERROR_DTYPE, "dtype", "dtype is ", name_of(dtype), ", and must be an integer type");
  }
  if (low >= high) fail(STW_ERROR_ARGUMENT, "high", "high is ", high, ", not above low, ", low);
  if (dtype != STW_I64) {
    require_representable(dtype, static_cast<double>(low), "low");
    require_representable(dtype, static_cast<double>(high - 1), "high - 1");
  }
  return draw(context, shape,
              {.dtype = dtype, .distribution = STW_INTEGERS, .low = low, .high = high});
}

Tensor random_permutation(Context& context, stw_dtype dtype, int64_t count) {
  require_dtype(dtype);
  require_index_type(dtype, "dtype");
  require_count(count, "count");
  require_representable(dtype,
                        static_cast<double>(std::max<int64_t>(count, 1) - 1) +
                            static_cast<double>(context.index_base),
                        "the last index");
  // Sorts random keys. With at least 43 bits they tie too rarely to matter, and mostly sort in one
  // round.
  const Tensor keys = context.allocate(STW_I64, {count});
  context.launch(stw_random_args{.dtype = STW_I64,
                                 .count = count,
                                 .distribution = STW_INTEGERS,
                                 .key = context.random_key(),
                                 .high = std::max(int64_t{1} << 43, count << 6),
                                 .out = keys.data()});
  Tensor order = as_type(context, argsort(context, keys, 0), dtype);
  context.advance_seed();
  return order;
}

void fill(Context& context, const Tensor& data, double value) {
  require_writable(data, "data");
  require_representable(data.dtype(), value, "value");
  if (context.recording) autograd::require_no_rule(data, "data");
  before_change(data);
  fill_elements(context, data, value);
  data.storage().mark_changed();
}

Tensor copy(Context& context, const Tensor& data) {
  const Tensor& stored = data.stored();
  return with_encoding(cast(context, stored, stored.dtype()), data.encoding());
}

void copy_into(Context& context, const Tensor& data, const Tensor& out) {
  const Destination destination(context, out, {data});
  require_type(out, data.dtype(), "out");
  const Tensor source = overlaps(data, out) ? copy(context, data) : data;
  copy_elements(context, broadcast_to(context, source, out.shape(), "data"), out);
  destination.deliver(context, out);
}

Tensor cast(Context& context, const Tensor& data, stw_dtype dtype) {
  require_dtype(dtype);
  Tensor out = converted_copy(context, data, dtype);
  if (is_floating(dtype)) record_cast(context, out, data);
  if (const Numbering rows = data.storage().numbering(); !rows.is_table)
    out.storage().set_numbering(rows);
  return out;
}

void record_cast(const Context& context, const Tensor& out, const Tensor& data) {
  if (!wants_gradient(context, data)) return;
  record_view(
      out, data,
      [](Backward& back) {
        back.give(0, as_type(back.context, back.incoming, back.input_dtype(0)));
      },
      pass_cast);
}

Tensor transfer(Context& context, const Tensor& data) {
  const Tensor& stored = data.stored();
  Tensor out = context.take_up(stored.stream())
                   ? converted_copy(context, stored, stored.dtype())
                   : upload(context, stored.dtype(), stored.shape(),
                            contiguous_on_host(stored, stored.dtype()).data());
  return with_encoding(std::move(out), data.encoding());
}

}  // namespace stw::ops
