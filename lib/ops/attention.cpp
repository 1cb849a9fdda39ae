// Scaled dot-product attention. Its composition defines it, and serves gradients and devices.

#include <cmath>

#include "ops/elementwise.hpp"

namespace stw::ops {
namespace {

// Operands that have been checked, in their compute type.
struct Attention {
  Tensor query, key, value;
  Tensor mask;  // to be added; or null
  Shape heads;  // the leading axes
  double scale;
  bool causal;
};

int64_t rows_of(const Tensor& matrices) { return matrices.shape()[matrices.ndim() - 2]; }

Tensor compose(Context& context, const Attention& in) {
  const Tensor keys = swap_axes(context, in.key, in.key.ndim() - 2, in.key.ndim() - 1);
  Tensor scores = affine(context, matmul(context, in.query, keys), in.scale);
  if (in.mask) scores = add(context, scores, in.mask);
  if (in.causal) {
    const int64_t queries = rows_of(in.query);
    const Tensor seen = less_equal(context, positions(context, rows_of(in.key)),
                                   reshape(context, positions(context, queries), {queries, 1}));
    scores = choose(context, seen, scores, -HUGE_VAL);
  }
  return matmul(context, masked_softmax(context, scores, -1, false), in.value);
}

// Null if the device lacks the kernel.
Tensor launch(Context& context, const Attention& in) {
  const int64_t queries = rows_of(in.query), keys = rows_of(in.key);
  stw_attention_args args = {.dtype = in.query.dtype(),
                             .ndim = in.heads.ndim(),
                             .shape = in.heads.data(),
                             .queries = queries,
                             .keys = keys,
                             .width = in.query.shape().back(),
                             .value_width = in.value.shape().back(),
                             .scale = in.scale,
                             .causal = in.causal};
  if (context.device() && !context.device()->supports(STW_KERNEL_attention, &args)) return {};
  const auto by_heads = [&](const Tensor& operand, int64_t rows, int64_t columns) {
    if (!operand) return operand;
    const Shape own = operand.shape().part(0, operand.ndim() - 1) + Shape{columns};
    const Tensor wide = expand(context, operand, own);
    const bool adjacent = columns <= 1 || wide.strides().back() == 1;
    return expand(context, adjacent ? wide : contiguous(context, wide),
                  in.heads + Shape{rows, columns});
  };
  const Tensor query = by_heads(in.query, queries, args.width);
  const Tensor key = by_heads(in.key, keys, args.width);
  const Tensor value = by_heads(in.value, keys, args.value_width);
  const Tensor mask = by_heads(in.mask, queries, keys);
  Tensor out = context.allocate(args.dtype, in.heads + Shape{queries, args.value_width});
  args.query = query.view();
  args.key = key.view();
  args.value = value.view();
  if (mask) args.mask = mask.view();
  args.out = out.data();
  context.launch(args);
  return out;
}

// Returns the leading axes.
Shape check_operands(const Tensor& query, const Tensor& key, const Tensor& value,
                     const Tensor& mask, const Tensor& bias) {
  require_floating(query.dtype(), "query");
  Shape heads;
  const auto check = [&](const Tensor& operand, stw_dtype dtype, const char* name) {
    require_type(operand, dtype, name);
    heads = broadcast(heads, operand.shape().part(0, operand.ndim() - 2));
  };
  const auto check_rows = [&](const Tensor& operand, const char* name) {
    if (operand.ndim() < 2) fail(STW_ERROR_SHAPE, name, name, " must have at least two axes");
    check(operand, query.dtype(), name);
  };
  const auto check_scores = [&](const Tensor& operand, stw_dtype dtype, const char* name) {
    check(operand, dtype, name);
    broadcast_strides(operand, heads + Shape{rows_of(query), rows_of(key)}, name);
  };
  check_rows(query, "query");
  check_rows(key, "key");
  check_rows(value, "value");
  require_shape(key, key.shape().with(key.ndim() - 1, query.shape().back()), "key");
  require_shape(value, value.shape().with(value.ndim() - 2, rows_of(key)), "value");
  if (mask) check_scores(mask, STW_BOOL, "mask");
  if (bias) check_scores(bias, query.dtype(), "bias");
  return heads;
}

Tensor additive_mask(Context& context, const Tensor& mask, const Tensor& bias, stw_dtype dtype) {
  const Tensor added = as_type(context, bias, dtype);
  return mask ? choose(context, mask, added ? added : scalar(context, dtype, 0), -HUGE_VAL) : added;
}

}  // namespace

Tensor attention(Context& context, const Tensor& query, const Tensor& key, const Tensor& value,
                 const Tensor& mask, const Tensor& bias, const AttentionOptions& options) {
  const Shape heads = check_operands(query, key, value, mask, bias);
  require_finite(options.scale, "scale");
  const auto width = static_cast<double>(std::max<int64_t>(query.shape().back(), 1));
  const Attention operands = {as_compute_type(context, query),
                              as_compute_type(context, key),
                              as_compute_type(context, value),
                              additive_mask(context, mask, bias, compute_type(query.dtype())),
                              heads,
                              options.scale != 0 ? options.scale : 1 / std::sqrt(width),
                              options.causal != 0};
  Tensor out;
  if (!wants_gradient(context, query, key, value, bias)) out = launch(context, operands);
  return as_type(context, out ? out : compose(context, operands), query.dtype());
}

}  // namespace stw::ops
