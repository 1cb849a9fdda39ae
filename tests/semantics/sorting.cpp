#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "sorts and top-k are stable, descending too") {
  const Tensor data = f32({5, 7, 5, 7});
  CHECK(text(argsort(context, data, 0)) == "[0,2,1,3]");
  CHECK(text(argsort(context, data, 0, {.descending = true})) == "[1,3,0,2]");
  CHECK(text(top_k(context, data, {}, {}, 3, 0).positions) == "[1,3,0]");
  CHECK(text(rank(context, data, 0, {.descending = true})) == "[2,0,3,1]");
}

TEST_CASE_METHOD(DeviceFixture, "-0 ties with +0") {
  const Tensor zeros = make(GENERATE(from_range(kFloatTypes)), {4}, {0.0, -0.0, 0.0, -0.0});
  CHECK(text(argsort(context, zeros, 0)) == "[0,1,2,3]");
  CHECK(text(argsort(context, zeros, 0, {.descending = true})) == "[0,1,2,3]");
  CHECK(text(unique(context, zeros).counts) == "[4]");
}

TEST_CASE_METHOD(DeviceFixture, "all NaNs tie above infinity, or come last on request") {
  const Tensor data =
      make(GENERATE(from_range(kFloatTypes)), {5}, {2, kNan, -kInfinity, -kNan, kInfinity});
  CHECK(text(argsort(context, data, 0)) == "[2,0,4,1,3]");
  CHECK(text(argsort(context, data, 0, {.descending = true})) == "[1,3,4,0,2]");
  CHECK(text(argsort(context, data, 0, {.descending = true, .nan_last = true})) == "[4,0,2,1,3]");
  CHECK(text(top_k(context, data, {}, {}, 2, 0, {.nan_last = true}).values) == "[inf,2]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a row with fewer than k left ends with no position and the worst value") {
  const TopKResult best = top_k(context, f32({5, 7, 6}), i64({1, 2}), {}, 2, 0);
  CHECK(text(best.values) == "[5,-inf]");
  CHECK(text(best.positions) == "[0,-1]");
}

TEST_CASE_METHOD(DeviceFixture, "invert_permutation keeps the index type") {
  const stw_dtype dtype = GENERATE(from_range(kIndexTypes));
  const Tensor inverse = invert_permutation(context, make(dtype, {3}, {2, 0, 1}));
  CHECK(text(inverse) == "[1,2,0]");
  CHECK(inverse.dtype() == dtype);
}

TEST_CASE_METHOD(DeviceFixture, "what is no permutation is refused, with the value at fault") {
  const Failure repeated = FAILURE_OF(invert_permutation(context, i64({0, 0, 1})));
  CHECK_THAT(repeated.fields(), Contains("permutation, value 0, position 1"));
  CHECK_THAT(repeated.message, Contains("repeated"));
  CHECK_THAT(FAILURE_OF(invert_permutation(context, i64({0, 3, 1}))).fields(),
             Contains("value 3, position 1, limit 3"));
  CHECK(FAILURE_OF(invert_permutation(context, i64({0, -1, 1}))).value == -1);
  // The sum is right, and the first row is a permutation.
  CHECK(FAILURE_OF(invert_permutation(context, i64({2, 4}, {3, 2, 1, 0, 0, 3, 3, 0}))).position ==
        6);
  CHECK(STATUS_OF(segment_softmax(context, table(), i64({0, 4}), i64({0, 1, 1, 3}))) ==
        STW_ERROR_INDEX);
}

TEST_CASE_METHOD(DeviceFixture, "a repeat is found in a long permutation, at any thread count") {
  set_threads(GENERATE(1, 4));
  const Tensor order = range(context, GENERATE(as<int64_t>(), STW_I32, STW_I64), 0, 300'000, 1);
  index_fill_inplace(context, order, i64({299'990}), make(order.dtype(), {}, {17}), 0);
  CHECK_THAT(FAILURE_OF(invert_permutation(context, order)).fields(),
             Contains("value 17, position 299990"));
}

}  // namespace
}  // namespace strewn::tests
