// Each line is a call that must fail: its status, and words of the message that name the cause.
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

class Misuse : public Fixture {
 public:
  ~Misuse() { CHECK(text(data) == "[[1,2],[3,4],[5,6],[7,8]]"); }

  void refused(stw_status status, const char* cause, const char* call,
               const Failure& failure) const {
    INFO(call << "\n" << failure.report());
    CHECK(failure.status == status);
    CHECK_THAT(failure.message,
               Contains(cause) && Catch::Matchers::StartsWith(failure.function + ": "));
  }

  Tensor zeros(const Shape& shape, stw_dtype dtype = STW_F32) const {
    return full(context, dtype, shape, 0);
  }
  Tensor ids(const Shape& shape) const { return zeros(shape, STW_I64); }

  Tensor data = table();
};

#define REFUSED(status, cause, name, ...)                        \
  refused(STW_ERROR_##status, cause, #name "(" #__VA_ARGS__ ")", \
          FAILURE_OF(name(context, __VA_ARGS__)))

TEST_CASE_METHOD(Misuse, "bad arguments for making tensors") {
  REFUSED(DTYPE, "99", full, 99, {2}, 0);
  REFUSED(DTYPE, "99", cast, data, 99);
  REFUSED(SHAPE, "negative", full, STW_F32, {-2}, 0);
  REFUSED(ARGUMENT, "256", full, STW_U8, {2}, 256);
  REFUSED(ARGUMENT, "0.5", fill, ids({2}), 0.5);
  REFUSED(ARGUMENT, "step", range, STW_F32, 0, 1, 0);
  REFUSED(ARGUMENT, "", range, STW_F32, 0, kNan, 1);
  REFUSED(ARGUMENT, "u8", range, STW_U8, 0, 300, 1);
  REFUSED(DTYPE, "i32", random_uniform, STW_I32, {2}, 0, 1);
  REFUSED(ARGUMENT, "high", random_uniform, STW_F32, {2}, 1, 0);
  REFUSED(ARGUMENT, "deviation", random_normal, STW_F32, {2}, 0, -1);
  REFUSED(ARGUMENT, "high", random_integers, STW_I32, {2}, 3, 3);
  REFUSED(ARGUMENT, "u8", random_integers, STW_U8, {2}, 0, 257);
  REFUSED(DTYPE, "f32", random_integers, STW_F32, {2}, 0, 5);
  REFUSED(DTYPE, "f32", random_permutation, STW_F32, 3);
  REFUSED(SHAPE, "[3]", copy_into, zeros({3}), data);
  REFUSED(DTYPE, "f64", copy_into, zeros({2}, STW_F64), data);
}

TEST_CASE_METHOD(Misuse, "bad arguments for views and dense arithmetic") {
  REFUSED(SHAPE, "[3, 3]", reshape, data, {3, 3});
  REFUSED(SHAPE, "-1", reshape, data, {-1, -1});
  REFUSED(SHAPE, "", reshape, zeros({0, 2}), {0, -1});
  REFUSED(SHAPE, "ax", transpose, data, {0, 0});
  REFUSED(SHAPE, "axes", transpose, data, {0});
  REFUSED(ARGUMENT, "step", slice, data, 0, 0, 1, 0);
  REFUSED(SHAPE, "[4, 3]", expand, data, {4, 3});
  REFUSED(SHAPE, "[4, 3]", concat, {data, zeros({4, 3})}, 0);
  REFUSED(DTYPE, "i64", concat, {data, ids({4, 2})}, 0);
  REFUSED(ARGUMENT, "parts", concat, {}, 0);
  REFUSED(SHAPE, "[3]", add, data, zeros({3}));
  REFUSED(DTYPE, "f64", multiply, data, zeros({2}, STW_F64));
  REFUSED(DTYPE, "bool", add, zeros({2}, STW_BOOL), zeros({2}, STW_BOOL));
  REFUSED(DTYPE, "i64", divide, ids({2}), ids({2}));
  REFUSED(DTYPE, "i64", relu, ids({2}));
  REFUSED(SHAPE, "axis 2", sum, data, {2});
  REFUSED(SHAPE, "ax", sum, data, {1, -1});
  REFUSED(DTYPE, "i64", mean, ids({2}), {});
  REFUSED(SHAPE, "[4, 2]", matmul, data, data);
  REFUSED(SHAPE, "[]", matmul, data, zeros({}));
  REFUSED(SHAPE, "weight", linear, data, zeros({5, 3}), {});
  REFUSED(SHAPE, "bias", linear, data, zeros({5, 2}), zeros({4}));
  REFUSED(SHAPE, "axis -3", softmax, data, -3);
  REFUSED(ARGUMENT, "activation", linear, data, data, {}, {9});
  REFUSED(SHAPE, "[2, 4]", stack, {data, zeros({2, 4})}, 0);
  REFUSED(SHAPE, "axis 3", stack, {data}, 3);
  REFUSED(DTYPE, "integer", remainder, data, data);
  REFUSED(DTYPE, "i64", less, data, ids({2}));
  REFUSED(DTYPE, "condition", where, data, data, data);
  REFUSED(DTYPE, "bool", logical_or, data, data);
  REFUSED(ARGUMENT, "no number", clip, data, 1, 0);
  REFUSED(ARGUMENT, "0.5", clip, ids({2}), 0.5, 1);
  REFUSED(DTYPE, "i64", exp, ids({2}));
  REFUSED(ARGUMENT, "slope", leaky_relu, data, kNan);
  REFUSED(SHAPE, "[4, 1]", row_dots, data, zeros({4, 1}));
  REFUSED(SHAPE, "two axes", pairwise_dots, zeros({4}));
  const Tensor rows = zeros({3, 4});
  REFUSED(SHAPE, "query", attention, zeros({4}), rows, rows, {}, {});
  REFUSED(SHAPE, "key", attention, rows, zeros({3, 5}), rows, {}, {});
  REFUSED(SHAPE, "value", attention, rows, rows, zeros({2, 4}), {}, {});
  REFUSED(DTYPE, "mask", attention, rows, rows, rows, zeros({3, 3}), {});
  REFUSED(SHAPE, "bias", attention, rows, rows, rows, {}, zeros({3, 4}));
  REFUSED(SHAPE, "scale", layer_norm, data, zeros({4}), {});
  REFUSED(ARGUMENT, "epsilon", l2_normalize, data, 0, {-1});
}

TEST_CASE_METHOD(Misuse, "bad arguments for losses, rays and graphs") {
  REFUSED(SHAPE, "labels", cross_entropy, data, ids({3}), {});
  REFUSED(ARGUMENT, "reduce", cross_entropy, data, ids({4}), {}, {STW_REDUCE_MAX});
  REFUSED(SHAPE, "class_weights", cross_entropy, data, ids({4}), zeros({4}));
  REFUSED(ARGUMENT, "smoothing", cross_entropy, data, ids({4}), {}, {.smoothing = 2});
  REFUSED(DTYPE, "targets", logistic_loss, data, ids({4, 2}));
  REFUSED(ARGUMENT, "delta", huber_loss, data, data, {.delta = 0});
  REFUSED(SHAPE, "[3]", ranking_loss, data, zeros({3}));
  REFUSED(SHAPE, "lengths", composite_rays, zeros({4}), zeros({3}), data, i64({0, 4}));
  REFUSED(SHAPE, "values", composite_rays, zeros({3}), zeros({3}), data, i64({0, 3}));
  REFUSED(SHAPE, "targets", edges_to_csr, ids({3}), ids({2}), 4);
  REFUSED(INDEX, "offsets", aggregate, data, i64({0, 1}), ids({2}), {}, STW_REDUCE_SUM);
  REFUSED(SHAPE, "weights", aggregate, data, i64({0, 2}), ids({2}), zeros({2, 3}), STW_REDUCE_SUM);
  REFUSED(ARGUMENT, "reduce", aggregate, data, i64({0, 2}), ids({2}), {}, STW_REDUCE_PROD);
}

TEST_CASE_METHOD(Misuse, "bad arguments for gathers and scatters") {
  REFUSED(DTYPE, "indices", take, data, zeros({1}), 0);
  REFUSED(DTYPE, "u8", take, data, zeros({1}, STW_U8), 0);
  REFUSED(SHAPE, "axis 2", take, data, ids({1}), 2);
  REFUSED(SHAPE, "axis 0", take, zeros({}), ids({1}), 0);
  REFUSED(SHAPE, "8 axes", take, data, ids(Shape(8, 1)), 0);
  REFUSED(ARGUMENT, "mode", take, data, ids({1}), 0, {.mode = 9});
  REFUSED(ARGUMENT, "0.5", take, ids({2}), ids({1}), 0, {STW_INDEX_FILL, 0.5});
  REFUSED(SHAPE, "batch", take, data, ids({4}), 0, {.batch_dims = 1});
  REFUSED(SHAPE, "batch", take, data, ids({4}), 1, {.batch_dims = -1});
  REFUSED(SHAPE, "[3, 1]", take, data, ids({3, 1}), 1, {.batch_dims = 1});
  REFUSED(SHAPE, "out", take_into, zeros({5, 2}), ids({3}), 0, data);
  REFUSED(DTYPE, "out", take_into, ids({5, 2}), ids({4}), 0, data);
  REFUSED(SHAPE, "indices", gather_nd, data, ids({1, 3}));
  REFUSED(SHAPE, "indices", gather_nd, data, ids({}));
  REFUSED(SHAPE, "indices", take_along_axis, data, ids({4}), 0);
  REFUSED(SHAPE, "[3, 1]", take_along_axis, data, ids({3, 1}), 1);
  REFUSED(ARGUMENT, "batch_dims", take_along_axis, data, ids({4, 1}), 1, {.batch_dims = 1});
  REFUSED(DTYPE, "mask", mask_select, data, ids({4}));
  REFUSED(SHAPE, "mask", mask_select, data, zeros({2}, STW_BOOL));
  REFUSED(ARGUMENT, "classes", one_hot, ids({2}), -1, STW_F32);
  REFUSED(SHAPE, "counts", repeat, data, ids({3}), 0);
  REFUSED(ARGUMENT, "-1", repeat, data, i64({1, -1}), 1);
  REFUSED(SHAPE, "[3, 2]", index_copy_inplace, data, ids({2}), zeros({3, 2}), 0);
  REFUSED(DTYPE, "source", index_add_inplace, data, ids({2}), ids({2, 2}), 0);
  REFUSED(SHAPE, "value", index_fill_inplace, data, ids({2}), zeros({2}), 0);
  REFUSED(ARGUMENT, "reduce", index_reduce_inplace, data, ids({1}), zeros({}), 0, 9);
  REFUSED(DTYPE, "bool", index_reduce, zeros({2}, STW_BOOL), ids({1}), zeros({}, STW_BOOL), 0,
          STW_REDUCE_MEAN);
  REFUSED(SHAPE, "indices", scatter_nd_inplace, data, ids({1, 3}), zeros({}), STW_REDUCE_NONE);
  REFUSED(SHAPE, "[5, 1]", scatter_along_axis_inplace, data, ids({5, 1}), zeros({}), 1,
          STW_REDUCE_NONE);
  REFUSED(SHAPE, "[5, 1]", scatter_along_axis, zeros({1, 2}), ids({5, 1}), zeros({}), 1,
          STW_REDUCE_NONE);
}

TEST_CASE_METHOD(Misuse, "bad arguments for embedding tables") {
  REFUSED(SHAPE, "table", embedding, zeros({4}), ids({1}));
  REFUSED(ARGUMENT, "padding_index", embedding, data, ids({1}), {.padding_index = 4});
  REFUSED(ARGUMENT, "padding_index", embedding, data, ids({1}), {.padding_index = -2});
  REFUSED(DTYPE, "table", embedding_bag, ids({4, 2}), ids({1, 2}), {}, {}, STW_REDUCE_SUM);
  REFUSED(SHAPE, "offsets", embedding_bag, data, ids({2}), {}, {}, STW_REDUCE_SUM);
  REFUSED(SHAPE, "offsets", embedding_bag, data, ids({1, 2}), ids({1}), {}, STW_REDUCE_SUM);
  REFUSED(DTYPE, "offsets", embedding_bag, data, ids({2}), zeros({1}), {}, STW_REDUCE_SUM);
  REFUSED(SHAPE, "offsets", embedding_bag, data, ids({2}), ids({0}), {}, STW_REDUCE_SUM,
          {.include_last_offset = true});
  REFUSED(SHAPE, "weights", embedding_bag, data, ids({1, 2}), {}, zeros({3}), STW_REDUCE_SUM);
  REFUSED(DTYPE, "weights", embedding_bag, data, ids({1, 2}), {}, zeros({1, 2}, STW_F64),
          STW_REDUCE_SUM);
  REFUSED(ARGUMENT, "weights", embedding_bag, data, ids({1, 2}), {}, zeros({1, 2}), STW_REDUCE_MAX);
  REFUSED(ARGUMENT, "reduce", embedding_bag, data, ids({1, 2}), {}, {}, STW_REDUCE_PROD);
  REFUSED(SHAPE, "bags", multi_embedding_bag, {data, data}, {ids({1, 2}), ids({3, 2})}, {}, {},
          STW_REDUCE_SUM);
  REFUSED(DTYPE, "f64", multi_embedding_bag, {data, zeros({4, 2}, STW_F64)},
          {ids({1, 2}), ids({1, 2})}, {}, {}, STW_REDUCE_SUM);
  REFUSED(ARGUMENT, "max_norm", renorm_rows, data, ids({1}), -1);
  REFUSED(ARGUMENT, "order", renorm_rows, data, ids({1}), 1, {.order = 0});
  REFUSED(ARGUMENT, "bits", quantize_rows, data, 5);
  REFUSED(DTYPE, "table", dequantize_rows, data);
  REFUSED(SHAPE, "bytes", as_quantized, zeros({2, 10}, STW_U8), 8, 3);
  REFUSED(DTYPE, "bytes", as_quantized, zeros({2, 11}), 8, 3);
}

TEST_CASE_METHOD(Misuse, "bad arguments for segments and order") {
  REFUSED(ARGUMENT, "segments", group_by_id, ids({2}), -1);
  REFUSED(SHAPE, "ids", group_by_id, ids({2, 2}), 1);
  REFUSED(SHAPE, "offsets", segment_reduce, data, ids({0}), {}, STW_REDUCE_SUM);
  REFUSED(SHAPE, "data", segment_reduce, zeros({}), ids({1}), {}, STW_REDUCE_SUM);
  REFUSED(ARGUMENT, "reduce", segment_reduce, data, i64({0, 4}), {}, STW_REDUCE_NONE);
  REFUSED(SHAPE, "ids", unsorted_segment_reduce, data, ids({3}), 1, STW_REDUCE_SUM);
  REFUSED(SHAPE, "order", segment_softmax, data, i64({0, 2}), i64({0, 1}));
  REFUSED(DTYPE, "data", unsorted_segment_softmax, ids({2}), ids({2}), 1);
  REFUSED(SHAPE, "axis 2", argsort, data, 2);
  REFUSED(ARGUMENT, "k", top_k, data, {}, {}, -1, 0);
  REFUSED(SHAPE, "excluded", top_k, data, ids({3, 1}), {}, 1, 1);
  REFUSED(SHAPE, "excluded_offsets", top_k, data, ids({3}), ids({2}), 1, 1);
  REFUSED(ARGUMENT, "excluded", top_k, data, {}, ids({4}), 1, 1);
  REFUSED(DTYPE, "table", search, ids({4, 2}), zeros({2}), {}, {}, {}, {}, 1);
  REFUSED(SHAPE, "table", search, zeros({2}), zeros({2}), {}, {}, {}, {}, 1);
  REFUSED(DTYPE, "queries", search, data, ids({2}), {}, {}, {}, {}, 1);
  REFUSED(SHAPE, "queries", search, data, zeros({3}), {}, {}, {}, {}, 1);
  REFUSED(SHAPE, "bias", search, data, data, zeros({2}), {}, {}, {}, 1);
  REFUSED(SHAPE, "candidates", search, data, data, {}, ids({3, 1}), {}, {}, 1);
  REFUSED(ARGUMENT, "excluded", search, data, data, {}, {}, {}, ids({4}), 1);
  REFUSED(ARGUMENT, "k", search, data, data, {}, {}, {}, {}, -1);
  REFUSED(ARGUMENT, "metric", search, data, data, {}, {}, {}, {}, 1, {3});
  REFUSED(DTYPE, "permutation", invert_permutation, data);
  REFUSED(SHAPE, "weights", bincount, ids({3}), zeros({2}), 1);
  REFUSED(ARGUMENT, "bins", bincount, ids({3}), {}, -2);
  REFUSED(DTYPE, "i64", searchsorted, zeros({3}), ids({2}));
  REFUSED(SHAPE, "values", searchsorted, data, zeros({3, 1}));
}

TEST_CASE_METHOD(Misuse, "a result too large for any memory is refused at once") {
  context.check(stw_memory_set_limit(context.get(), 100 << 20));
  const Tensor most = tensor(context, {2}, std::array{INT64_MAX, INT64_MAX});
  const Tensor vast = expand(context, zeros({}), {int64_t{1} << 28, int64_t{1} << 28});
  for (const Failure& failure : {
           FAILURE_OF(full(context, STW_F64, {int64_t{1} << 55}, 0)),
           FAILURE_OF(full(context, STW_U8, {int64_t{1} << 32, int64_t{1} << 32}, 0)),
           FAILURE_OF(range(context, STW_F64, 0, 1e300, 1)),
           FAILURE_OF(random_permutation(context, STW_I64, INT64_MAX)),
           FAILURE_OF(random_permutation(context, STW_I32, int64_t{1} << 32)),
           FAILURE_OF(one_hot(context, ids({4}), INT64_MAX, STW_U8)),
           FAILURE_OF(repeat(context, data, most, 1)),
           FAILURE_OF(repeat(context, data, i64({0x1p62}), 0)),
           FAILURE_OF(bincount(context, most, {}, -1)),
           FAILURE_OF(group_by_id(context, ids({2}), INT64_MAX)),
           FAILURE_OF(unsorted_segment_reduce(context, data, ids({4}), INT64_MAX, STW_REDUCE_SUM)),
           FAILURE_OF(as_quantized(context, zeros({2, 7}, STW_U8), 8, INT64_MAX)),
           FAILURE_OF(concat(context, Tensors(256, reshape(context, vast, {-1})), 0)),
           FAILURE_OF(sort(context, vast, 0)),
       }) {
    INFO(failure.report());
    CHECK(failure.status != STW_OK);
    CHECK(failure.status != STW_ERROR_INTERNAL);
  }
}

}  // namespace
}  // namespace strewn::tests
