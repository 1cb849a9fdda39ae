// What ONNX's attention layers do around `attention`: heads, caches and masks of several forms.

#include <cmath>

#include "graph/operators/operators.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

// [batch, heads, length, width], given that or [batch, length, heads * width].
Tensor by_heads(Context& context, const Tensor& data, int64_t heads, const char* name) {
  const Shape& shape = data.shape();
  const bool is_split = data.ndim() == 4;
  if (is_split ? shape[1] == 0 || (heads != 0 && heads != shape[1])
               : heads == 0 || shape[2] % heads != 0)
    fail(STW_ERROR_SHAPE, name, name, " has shape ", shape, ", which is not that of ", heads,
         " heads");
  if (is_split) return data;
  return ops::swap_axes(
      context, ops::reshape(context, data, {shape[0], shape[1], heads, shape[2] / heads}), 1, 2);
}

Tensor after_past(Context& context, const Tensor& past, const Tensor& data, const char* name) {
  if (!past) return data;
  ops::require_ndim(past, 4, name);
  ops::require_optional(past, data.dtype(), data.shape().with(2, past.shape()[2]), name);
  return ops::concat(context, std::array{past, data}, 2);
}

// Each head of the keys or the values serves a group of the query's.
Tensor for_each_head(Context& context, const Tensor& data, int64_t heads) {
  const Shape& shape = data.shape();
  if (shape[1] == heads || shape[1] == 1) return data;
  const Shape groups = {shape[0], shape[1], 1, shape[2], shape[3]};
  const Tensor copies =
      ops::expand(context, ops::reshape(context, data, groups), groups.with(2, heads / shape[1]));
  return ops::reshape(context, copies, shape.with(1, heads));
}

// A mask that stops short of the last key hides the rest.
Tensor lengthened(Context& context, const Tensor& mask, int64_t keys) {
  if (mask.ndim() == 0 || mask.shape().back() >= keys) return mask;
  const Shape rest = mask.shape().with(mask.ndim() - 1, keys - mask.shape().back());
  const double hidden = mask.dtype() == STW_BOOL ? 0 : -HUGE_VAL;
  return ops::concat(context, std::array{mask, ops::constant(context, mask.dtype(), rest, hidden)},
                     -1);
}

// [batch, 1, 1, keys]: whether a key lies before its sequence's bound.
Tensor is_before(Context& context, const Tensor& bounds, int64_t keys) {
  const Tensor wide = ops::as_type(context, bounds, STW_I64);
  return ops::less(context, ops::positions(context, keys),
                   ops::reshape(context, wide, {bounds.size(), 1, 1, 1}));
}

struct Heads {
  int64_t of_query, of_key;  // may be 0 for operands that are split already
};

// As ONNX's Attention. `mask` is bool or is added. It also gives the keys and values with their
// past.
std::array<Tensor, 3> multi_head_attention(Context& context, const Tensor& query, const Tensor& key,
                                           const Tensor& value, const Tensor& mask,
                                           const Tensor& past_key, const Tensor& past_value,
                                           const Tensor& key_lengths, const Heads& heads,
                                           double scale, bool causal, bool lengthens_mask) {
  ops::require_ndim(query, query.ndim() == 4 ? 4 : 3, "query");
  ops::require_ndim(key, query.ndim(), "key");
  ops::require_ndim(value, query.ndim(), "value");
  const Tensor q = by_heads(context, query, heads.of_query, "query");
  const Tensor k =
      after_past(context, past_key, by_heads(context, key, heads.of_key, "key"), "past_key");
  const Tensor v = after_past(context, past_value, by_heads(context, value, heads.of_key, "value"),
                              "past_value");
  const int64_t batch = q.shape()[0], count = q.shape()[1], queries = q.shape()[2],
                keys = k.shape()[2];
  ops::require_shape(k, k.shape().with(0, batch).with(3, q.shape()[3]), "key");
  ops::require_shape(v, k.shape().with(3, v.shape()[3]), "value");
  if (count % k.shape()[1] != 0)
    fail(STW_ERROR_SHAPE, "key", "the query's ", count, " heads cannot share the key's ",
         k.shape()[1]);

  Tensor seen, bias;
  const auto hide_unless = [&](const Tensor& more) {
    seen = seen ? ops::logical_and(context, seen, more) : more;
  };
  if (mask) {
    const Tensor whole = lengthens_mask ? lengthened(context, mask, keys) : mask;
    ops::broadcast_strides(whole, {batch, count, queries, keys}, "mask");
    (mask.dtype() == STW_BOOL ? seen : bias) = whole;
  }
  if (key_lengths) {
    ops::require_optional(key_lengths, STW_I64, {batch}, "nonpad_kv_seqlen");
    hide_unless(is_before(context, key_lengths, keys));
  }
  if (causal && past_key) {
    const Tensor own =
        ops::add_integer(context, ops::positions(context, queries), past_key.shape()[2]);
    hide_unless(ops::less_equal(context, ops::positions(context, keys),
                                ops::reshape(context, own, {queries, 1})));
  }
  const Tensor out =
      ops::attention(context, q, for_each_head(context, k, count), for_each_head(context, v, count),
                     seen, bias, {scale, causal && !past_key});
  if (query.ndim() == 4) return {out, k, v};
  return {ops::reshape(context, ops::swap_axes(context, out, 1, 2),
                       {batch, queries, count * v.shape()[3]}),
          k, v};
}

Type multi_head_type(const KnownOperands& in, size_t output) {
  const Type query = in[0];
  if (output > 0) return {in[output].dtype, Shape::filled(4, kUnknownSize)};
  if (query.ndim() != 3 && query.ndim() != 4) return {query.dtype};
  int64_t width = in[2].size(-1);
  if (query.ndim() == 3) {
    const int64_t heads = in.integer("key_heads");
    width = width >= 0 && heads > 0 ? checked_count({width / heads, in.integer("query_heads")})
                                    : kUnknownSize;
  }
  return {query.dtype, query.shape.value().with(query.ndim() - 1, width)};
}

// What ONNX Runtime adds to the scores for a mask of integers: `filter` for a hidden key, and
// otherwise 0. The mask lists each sequence's end, and may go on with their starts, or it is above
// 0 where a key is seen. `query` and `key` are [batch, length, width].
Tensor padding_bias(Context& context, const Tensor& mask, const Tensor& query, const Tensor& key,
                    double filter) {
  ops::require_index_type(mask.dtype(), "mask");
  ops::require_ndim(query, 3, "query");
  ops::require_ndim(key, 3, "key");
  const int64_t batch = query.shape()[0], queries = query.shape()[1], keys = key.shape()[1];
  const Shape& shape = mask.shape();
  const Tensor zero = ops::scalar(context, query.dtype(), 0);
  Tensor seen;
  if (shape == Shape{batch}) {
    seen = is_before(context, mask, keys);
  } else if (shape == Shape{2 * batch}) {
    const Vector<Tensor> bounds = ops::split(context, mask, 0, std::array{batch, batch});
    seen = ops::choose(context, is_before(context, bounds[1], keys),
                       ops::scalar(context, STW_BOOL, 0), is_before(context, bounds[0], keys));
  } else if (shape == Shape{batch, keys} || shape == Shape{batch, queries, keys}) {
    const Tensor rows =
        ops::reshape(context, mask, {batch, 1, mask.ndim() == 3 ? queries : 1, keys});
    seen = ops::greater(context, rows, ops::scalar(context, mask.dtype(), 0));
  } else {
    fail(STW_ERROR_SHAPE, "mask", "mask has shape ", shape, ", and must have ", Shape{batch}, ", ",
         Shape{2 * batch}, ", ", Shape{batch, keys}, " or ", Shape{batch, queries, keys});
  }
  // Finite in f16 too, so that a sequence with no keys gives what it gives in f32.
  constexpr double kLowestHalf = -65504;
  return ops::choose(context, seen, zero,
                     query.dtype() == STW_F16 ? std::max(filter, kLowestHalf) : filter);
}

Type padding_bias_type(const KnownOperands& in, size_t /*output*/) {
  return {in[1].dtype, Shape::filled(4, kUnknownSize)};
}

constexpr Parameter kMultiHead[] = {{"query", kTensor},
                                    {"key", kTensor},
                                    {"value", kTensor},
                                    {"mask", kTensor, kOptional},
                                    {"past_key", kTensor, kOptional},
                                    {"past_value", kTensor, kOptional},
                                    {"key_lengths", kIndices, kOptional},
                                    {"query_heads", kInteger},
                                    {"key_heads", kInteger},
                                    {"scale", kFloat},
                                    {"causal", kInteger},
                                    {"lengthens_mask", kInteger},
                                    kOut,
                                    {"present_key", kOutput},
                                    {"present_value", kOutput}};
constexpr Parameter kPaddingBias[] = {
    {"mask", kTensor}, {"query", kTensor}, {"key", kTensor}, {"filter", kFloat}, kOut};

constexpr GraphOperator kMultiHeadOperators[] = {
    graph_operator<multi_head_attention>("multi_head_attention", kMultiHead, multi_head_type,
                                         kView),
    graph_operator<padding_bias>("padding_bias", kPaddingBias, padding_bias_type),
};

}  // namespace

std::span<const GraphOperator> multi_head_operators() { return kMultiHeadOperators; }

}  // namespace stw::graph
