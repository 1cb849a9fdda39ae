// Operators that make a tensor larger by repeating or padding it.

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

void require_entries(const HostIntegers& list, int64_t count, const char* argument) {
  if (std::ssize(list) == count) return;
  fail(STW_ERROR_SHAPE, argument, argument, " has ", list.size(), " entries, and must have ",
       count);
}

Tensor tile(Context& context, const Tensor& data, const Tensor& counts) {
  context.pin_sizes();
  const HostIntegers repeats(counts);
  require_entries(repeats, data.ndim(), "repeats");
  Tensor out = data;
  for (int64_t axis = 0; axis < out.ndim(); ++axis) {
    if (repeats[axis] == 1) continue;
    const Shape shape = out.shape();
    const Shape halves = {shape.count(0, axis), 1, shape.count(axis, shape.ndim())};
    const Tensor copies =
        ops::expand(context, ops::reshape(context, out, halves), halves.with(1, repeats[axis]));
    out = ops::reshape(context, copies,
                       shape.with(axis, checked_count({shape[axis], repeats[axis]})));
  }
  return out;
}

// For each place in a padded axis, the place that it copies.
Tensor padding_sources(Context& context, PadMode mode, int64_t before, int64_t size,
                       int64_t total) {
  if (size == 0) fail(STW_ERROR_SHAPE, "pads", "an empty axis can be padded only with a constant");
  context.pin_sizes();
  const int64_t period = mode == PadMode::kWrap ? size : std::max<int64_t>(2 * size - 2, 1);
  Vector<int64_t> sources(total);
  for (int64_t place = 0; place < total; ++place) {
    const int64_t phase = ((place - before) % period + period) % period;
    sources[place] = mode == PadMode::kEdge ? std::clamp<int64_t>(place - before, 0, size - 1)
                     : phase < size         ? phase
                                            : period - phase;
  }
  return ops::upload(context, STW_I64, {total}, sources.data());
}

Tensor pad_axis(Context& context, Tensor data, int64_t axis, int64_t before, int64_t after,
                PadMode mode, const Tensor& value) {
  const int64_t size = data.shape()[axis];
  constexpr int64_t kMaxWidth = int64_t{1} << 56;
  ops::require_among(before, -size, kMaxWidth, "pads");
  ops::require_among(after, -size - std::min<int64_t>(before, 0), kMaxWidth, "pads");
  if (before < 0 || after < 0) {
    data = ops::slice(context, data, axis, std::max<int64_t>(-before, 0),
                      size + std::min<int64_t>(after, 0), 1);
  }
  if (before <= 0 && after <= 0) return data;
  const int64_t total = size + before + after;
  before = std::max<int64_t>(before, 0);
  if (mode != PadMode::kConstant) {
    return ops::take(context, data,
                     padding_sources(context, mode, before, data.shape()[axis], total), axis);
  }
  const auto margin = [&](int64_t width) {
    return ops::expand(context, value, data.shape().with(axis, width));
  };
  const Tensor parts[] = {margin(before), data, margin(std::max<int64_t>(after, 0))};
  return ops::concat(context, parts, axis);
}

// `widths` lists what comes before each axis, and then what comes after each. Negative ones crop.
// With no `axes`, it pads all.
Tensor pad(Context& context, const Tensor& data, const Tensor& widths, const Tensor& value,
           const Tensor& axes, PadMode mode) {
  const HostIntegers amounts(widths), along(axes);
  named_axes(along, data.shape());
  const int64_t count = along.empty() ? data.ndim() : std::ssize(along);
  require_entries(amounts, 2 * count, "pads");
  const Tensor scalar = ops::as_shape(context, value, {});
  Tensor out = data;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t axis = along.empty() ? i : resolve_axis(along[i], data.shape());
    out = pad_axis(context, out, axis, amounts[i], amounts[count + i], mode, scalar);
  }
  return out;
}

constexpr Parameter kTile[] = {kData, {"repeats", kHost}, kOut};
constexpr Parameter kPad[] = {
    kData, {"widths", kHost}, {"value", kTensor}, {"axes", kHost, kOptional}, {"mode", kInteger},
    kOut};

constexpr GraphOperator kPaddingOperators[] = {
    graph_operator<tile>("tile", kTile, rank_of_first, kView),
    graph_operator<pad>("pad", kPad, rank_of_first, kView),
};

}  // namespace

std::span<const GraphOperator> padding_operators() { return kPaddingOperators; }

}  // namespace stw::graph
