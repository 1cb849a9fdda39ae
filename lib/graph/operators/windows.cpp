// Convolutions and pools over a window that slides along axis 2 of [batch, channels, length] data.
// Both are lookups: a convolution gathers each window's rows for one matmul, and a pool is a bag
// for each window. The data may have a fourth axis, if the kernel spans all of it.

#include <cmath>

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

// A few bytes of attributes should not cost gigabytes. A pool's limit is lower, since no weight
// bounds its kernel.
constexpr int64_t kMaxConvPadding = 1 << 16;
constexpr int64_t kMaxPoolPadding = 1 << 11;

// The attributes that place the windows, in the order of their parameters.
struct Window {
  int64_t stride, dilation, before, after;
  AutoPad auto_pad;
  int64_t ceil_mode;
};

// Where the windows of a kernel lie on an axis of that length.
struct Windows : Window {
  Windows(const Window& window, int64_t kernel, int64_t length)
      : Window(window), kernel(kernel), length(length) {
    const int64_t reach = checked_count({kernel - 1, dilation}) + 1;
    if (auto_pad != AutoPad::kNone) {
      count = (length + stride - 1) / stride;
      const int64_t padding = std::max<int64_t>((count - 1) * stride + reach - length, 0);
      before = (padding + (auto_pad == AutoPad::kSameLower ? 1 : 0)) / 2;
      after = padding - before;
      return;
    }
    const int64_t room = before + length + after - reach + (ceil_mode != 0 ? stride - 1 : 0);
    if (room < 0) {
      fail(STW_ERROR_SHAPE, "x", "x has length ", length, " and ", before + after,
           " of padding, and the kernel spans ", reach);
    }
    count = room / stride + 1;
    // No window starts in the padding at the end.
    if (ceil_mode != 0 && (count - 1) * stride >= before + length) --count;
  }

  bool are_single_places() const { return kernel == 1 && stride == 1 && before + after == 0; }
  bool are_whole_axis() const {
    return kernel == length && count == 1 && dilation == 1 && before + after == 0;
  }

  // The place that each tap of each window reads, as [count, kernel]. Padding is outside the axis.
  Tensor taps(Context& context) const {
    if (stride != 1) context.pin_sizes();
    const auto progression = [&](int64_t first, int64_t size, int64_t step) {
      return ops::range(context, STW_I64, static_cast<double>(first),
                        static_cast<double>(first + size * step), static_cast<double>(step));
    };
    return ops::add(context, ops::reshape(context, progression(-before, count, stride), {count, 1}),
                    progression(0, kernel, dilation));
  }

  // The same, with `length` for all padding.
  Tensor rows(Context& context) const {
    const Tensor places = taps(context), end = ops::integer(context, length);
    const Tensor is_early = ops::less(context, places, ops::integer(context, 0));
    return ops::choose(context, is_early, end, ops::minimum(context, places, end));
  }

  int64_t kernel, length, count;
};

void require_sequence(const Tensor& x, int64_t ndim, int64_t width) {
  ops::require_ndim(x, ndim, "x");
  if (ndim == 3 || x.shape()[3] == width) return;
  fail(STW_ERROR_SHAPE, "x", "x has shape ", x.shape(), " and the kernel a width of ", width, ": ",
       kOnlySequences);
}

// The same values, stored with axis 2 before the channels. A plan does this once for a constant.
Tensor channels_last(Context& context, const Tensor& w) {
  if (w.ndim() < 3) return w;
  return ops::swap_axes(context, ops::as_contiguous(context, ops::swap_axes(context, w, 1, 2)), 1,
                        2);
}

// `windows` is [rows, kernel, groups, inputs], and `w` is [groups, outputs, kernel, inputs].
Tensor multiply_by_groups(Context& context, const Tensor& windows, const Tensor& w) {
  const int64_t rows = windows.shape()[0], groups = w.shape()[0], outputs = w.shape()[1];
  if (outputs == 1 && w.shape()[3] == 1) {
    const Tensor factors = ops::as_contiguous(context, ops::transpose(context, w, {1, 2, 0, 3}));
    return ops::sum(context, ops::multiply(context, windows, factors), {1});
  }
  const int64_t depth = w.shape().count(2, 4);
  const Tensor left =
      ops::reshape(context, ops::transpose(context, windows, {2, 0, 1, 3}), {groups, rows, depth});
  const Tensor right =
      ops::swap_axes(context, ops::reshape(context, w, {groups, outputs, depth}), 1, 2);
  return ops::swap_axes(context, ops::matmul(context, left, right), 0, 1);
}

// `ndim` and `kernel` are the rank and the length that `w` must have, or 0.
Tensor conv(Context& context, const Tensor& x, const Tensor& w, const Tensor& b, int64_t ndim,
            int64_t groups, int64_t kernel, const Window& window) {
  ops::require_floating(x.dtype(), "x");
  ops::require_type(w, x.dtype(), "w");
  if (ndim != 0) ops::require_ndim(w, ndim, "w");
  if (w.ndim() != 3 && (w.ndim() != 4 || (window.auto_pad != AutoPad::kNone && w.shape()[3] != 1)))
    fail(STW_ERROR_SHAPE, "w", "w has shape ", w.shape(), ": ", kOnlySequences);
  const int64_t width = w.shape().count(3, w.ndim());
  require_sequence(x, w.ndim(), width);
  const int64_t batch = x.shape()[0], channels = x.shape()[1], outputs = w.shape()[0];
  if (channels % groups != 0 || outputs % groups != 0 || w.shape()[1] != channels / groups ||
      w.size() == 0) {
    fail(STW_ERROR_SHAPE, "w", "w has shape ", w.shape(), ", which does not fit ", channels,
         " channels in ", groups, groups == 1 ? " group" : " groups");
  }
  if (kernel != 0 && kernel != w.shape()[2])
    fail(STW_ERROR_SHAPE, "w", "w has shape ", w.shape(), ", and kernel_shape says ", kernel);
  ops::require_optional(b, x.dtype(), {outputs}, "b");
  const Windows windows(window, w.shape()[2], x.shape()[2]);
  ops::require_among(windows.before + windows.after, 0, kMaxConvPadding, "the padding");
  const Shape result = Shape{batch, outputs, windows.count} + Shape::filled(x.ndim() - 3, 1);
  if (batch == 0) return context.allocate(x.dtype(), result);

  Tensor rows = ops::as_contiguous(context, ops::swap_axes(context, x, 1, 2));
  if (!windows.are_single_places())
    rows = ops::take(context, rows, windows.rows(context), 1, {.mode = STW_INDEX_FILL});
  const Tensor taps = ops::swap_axes(context, w, 1, 2);
  const int64_t inputs = w.shape()[1] * width, depth = windows.kernel * inputs;
  const Shape shape = {batch, windows.count, outputs};
  Tensor out;
  if (groups == 1) {
    out = ops::linear(context, ops::reshape(context, rows, shape.with(2, depth)),
                      ops::reshape(context, taps, {outputs, depth}), b);
  } else {
    const auto widened = [&](const Tensor& tensor, const Shape& to) {
      return ops::reshape(context, ops::as_compute_type(context, tensor), to);
    };
    out = multiply_by_groups(context,
                             widened(rows, {batch * windows.count, windows.kernel, groups, inputs}),
                             widened(taps, {groups, outputs / groups, windows.kernel, inputs}));
    out = ops::reshape(context, out, shape);
    if (b) out = ops::add(context, out, ops::as_compute_type(context, b));
    out = ops::as_type(context, out, x.dtype());
  }
  return ops::as_shape(context, ops::swap_axes(context, out, 1, 2), result);
}

Type windowed_type(const KnownOperands& in, int64_t channels, int64_t kernel) {
  Type type = in[0];
  if (type.ndim() < 3) return {type.dtype};
  const Window window = {in.integer("stride"),
                         in.integer("dilation"),
                         in.integer("before"),
                         in.integer("after"),
                         static_cast<AutoPad>(in.integer("auto_pad")),
                         in.integer("ceil_mode")};
  const int64_t length = type.size(2);
  int64_t count = kUnknownSize;
  if (kernel > 0 && length >= 0) {
    count = Windows(window, kernel, length).count;
  } else if (kernel > 0 && window.stride == 1 && window.ceil_mode == 0 &&
             (window.auto_pad != AutoPad::kNone ||
              window.before + window.after == checked_count({kernel - 1, window.dilation}))) {
    count = length;
  }
  type.shape = Shape{type.size(0), channels, count} + Shape::filled(type.ndim() - 3, 1);
  return type;
}

Type conv_type(const KnownOperands& in, size_t /*output*/) {
  return windowed_type(in, in[1].size(0), in[1].size(2));
}

// [length + 1, batch * channels], whose last row stands for the padding.
Tensor as_table(Context& context, const Tensor& x, double padding) {
  const int64_t columns = x.shape().count(0, 2);
  const Tensor parts[] = {
      ops::transpose(context, ops::reshape(context, x, {columns, x.shape()[2]}), {}),
      ops::constant(context, x.dtype(), {1, columns}, padding)};
  return ops::concat(context, parts, 0);
}

// The place in all of `x` of each window's first maximum, as [count, batch * channels].
Tensor places_of_maxima(Context& context, const Tensor& table, const Windows& windows,
                        const Tensor& maxima) {
  const RecordingScope unrecorded(context, false);
  const Tensor rows = windows.rows(context);
  const Tensor values = ops::take(context, table, rows, 0);
  const Tensor wanted = ops::reshape(context, maxima, values.shape().with(1, 1));
  const Tensor loses =
      ops::map(context, STW_MAP_DIFFERS, table.dtype(), {values, wanted}, STW_BOOL);
  const Tensor candidates = ops::choose(context, loses, ops::integer(context, windows.length),
                                        ops::reshape(context, rows, rows.shape() + Shape{1}));
  const Tensor starts = ops::multiply(context, ops::positions(context, table.shape()[1]),
                                      ops::integer(context, windows.length));
  return ops::add(context, ops::min(context, candidates, {1}), starts);
}

// The max, mean or sum of each window, and for a max its indices. A mean with `counts_padding`
// takes the padding for zeros, but not what `ceil_mode` adds beyond that.
std::array<Tensor, 2> pool(Context& context, const Tensor& x, stw_reduce reduce, int64_t ndim,
                           bool counts_padding, int64_t kernel, const Window& window,
                           bool want_indices) {
  require_sequence(x, ndim, 1);
  const bool is_max = reduce == STW_REDUCE_MAX;
  if (!is_max) ops::require_floating(x.dtype(), "x");
  const Windows windows(window, kernel, x.shape()[2]);
  const int64_t overhang =
      (windows.count - 1) * windows.stride + (kernel - 1) * windows.dilation + 1 - windows.length;
  ops::require_among(std::max(windows.before + windows.after, overhang), 0, kMaxPoolPadding,
                     "the padding");
  const Shape result = x.shape().with(2, windows.count);
  if (checked_count(result) == 0)
    return {context.allocate(x.dtype(), result), context.allocate(STW_I64, result)};
  if (windows.are_whole_axis() && !want_indices) {
    const auto function = is_max ? ops::max : reduce == STW_REDUCE_SUM ? ops::sum : ops::mean;
    return {function(context, x, {2}, {true})};
  }
  const auto restored = [&](const Tensor& rows) {
    return ops::reshape(context, ops::transpose(context, rows, {}), result);
  };
  const Tensor table = as_table(context, ops::as_type(context, x, widened_type(x.dtype(), true)),
                                is_max ? -HUGE_VAL : 0);
  Tensor out = ops::embedding_bag(context, table, windows.rows(context), {}, {},
                                  counts_padding ? stw_reduce{STW_REDUCE_SUM} : reduce,
                                  {.padding_index = is_max ? -1 : windows.length});
  if (counts_padding) {
    const Tensor counted = ops::less(context, windows.taps(context),
                                     ops::integer(context, windows.length + windows.after));
    out = ops::divide_by(context, out, ops::sum(context, counted, {1}, {true}), out.dtype());
  }
  return {restored(ops::as_type(context, out, x.dtype())),
          want_indices ? restored(places_of_maxima(context, table, windows, out)) : Tensor()};
}

Type pool_type(const KnownOperands& in, size_t output) {
  Type type = windowed_type(in, in[0].size(1), in.integer("kernel"));
  if (output == 1) type.dtype = STW_I64;
  return type;
}

#define STW_WINDOW_PARAMETERS                                                               \
  {"kernel", kInteger}, {"stride", kInteger}, {"dilation", kInteger}, {"before", kInteger}, \
      {"after", kInteger}, {"auto_pad", kInteger}, {"ceil_mode", kInteger}, kOut

constexpr Parameter kChannelsLast[] = {kData, kOut};
constexpr Parameter kConv[] = {{"x", kTensor},     {"w", kTensor},       {"b", kTensor, kOptional},
                               {"ndim", kInteger}, {"groups", kInteger}, STW_WINDOW_PARAMETERS};
constexpr Parameter kPool[] = {{"x", kTensor},        {"reduce", kInteger},
                               {"ndim", kInteger},    {"counts_padding", kInteger},
                               STW_WINDOW_PARAMETERS, {"indices", kOutput, kOptional}};

constexpr GraphOperator kWindowOperators[] = {
    graph_operator<channels_last>("channels_last", kChannelsLast, like_first, kView),
    graph_operator<conv>("conv", kConv, conv_type),
    graph_operator<pool>("pool", kPool, pool_type),
};

}  // namespace

std::span<const GraphOperator> window_operators() { return kWindowOperators; }

}  // namespace stw::graph
