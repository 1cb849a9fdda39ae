#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "the last write wins, and only the winner gets gradient") {
  const Tensor data = learned(f32({0, 0, 0}));
  const Tensor source = learned(f32({10, 20, 30}));
  const Tensor written = index_copy(context, data, i64({1, 1, 2}), source, 0);
  CHECK(text(written) == "[0,20,30]");
  CHECK(gradient(written, source, f32({1, 2, 3})) == "[0,2,3]");
  CHECK(gradient(written, data, f32({1, 2, 3})) == "[1,0,0]");
}

TEST_CASE_METHOD(DeviceFixture, "a position filled twice counts once") {
  const Tensor value = learned(f32({}, {9}));
  const Tensor filled = index_fill(context, f32({1, 2, 3}), i64({0, 0}), value, 0);
  CHECK(text(filled) == "[9,2,3]");
  CHECK(gradient(filled, value, f32({4, 5, 6})) == "4");
}

// Each 1e8 swallows the ones before it, so the result shows where a long run is cut into blocks.
TEST_CASE_METHOD(DeviceFixture, "sums have one fixed order, whatever the thread count") {
  const Tensor terms = reshape(context, expand(context, f32({1e8, 1, -1e8, 1}), {25'000, 4}), {-1});
  const Tensor slot = full(context, STW_I32, {100'000}, 0);
  const Tensor data = learned(f32({0}));
  const auto totals = [&] {
    return std::array{values(index_add(context, f32({0}), slot, terms, 0)),
                      values(unsorted_segment_reduce(context, terms, slot, 1, STW_REDUCE_SUM).out),
                      values(grad(context, take(context, data, slot, 0), {data}, terms)[0])};
  };
  set_threads(1);
  const auto alone = totals();
  set_threads(GENERATE(2, 8));
  CHECK(totals() == alone);
}

TEST_CASE_METHOD(DeviceFixture, "f16 and bf16 sum in f32 and round once") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F16, STW_BF16);
  const Tensor ones = full(context, dtype, {4096}, 1);
  const Tensor slot = full(context, STW_I32, {4096}, 0);
  const Tensor one = learned(full(context, dtype, {1, 1}, 1));
  CHECK(text(index_add(context, full(context, dtype, {1}, 0), slot, ones, 0)) == "[4096]");
  CHECK(text(unsorted_segment_reduce(context, ones, slot, 1, STW_REDUCE_SUM).out) == "[4096]");
  CHECK(text(embedding_bag(context, one, slot, i64({0}), {}, STW_REDUCE_SUM)) == "[[4096]]");
  CHECK(text(sum(context, ones, {})) == "4096");
  CHECK(text(matmul(context, ones, ones)) == "4096");
  CHECK(gradient(embedding(context, one, slot), one) == "[[4096]]");
}

TEST_CASE_METHOD(DeviceFixture, "a sum in f16 or bf16 rounds to nearest even") {
  const Tensor slots = i64({0, 1, 1});
  const auto summed = [&](stw_dtype dtype, double start) {
    return text(index_add(context, make(dtype, {2}, {start, start}), slots,
                          make(dtype, {3}, {1, 1, 2}), 0));
  };
  CHECK(summed(STW_F16, 2048) == "[2048,2052]");
  CHECK(summed(STW_BF16, 256) == "[256,260]");
}

TEST_CASE_METHOD(DeviceFixture, "a product's gradient survives zeros") {
  const auto slopes = [&](const Values& factors) {
    const Tensor source = learned(f32(factors));
    const Tensor slot = i64({0, 0, 0});
    std::string scattered =
        gradient(index_reduce(context, f32({1}), slot, source, 0, STW_REDUCE_PROD), source);
    CHECK(gradient(unsorted_segment_reduce(context, source, slot, 1, STW_REDUCE_PROD).out,
                   source) == scattered);
    return scattered;
  };
  CHECK(slopes({2, 0, 3}) == "[0,6,0]");
  CHECK(slopes({0, 0, 3}) == "[0,0,0]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a scatter starts from the old value, and a segment from its first member") {
  const Tensor members = f32({-4, -2, -7});
  const Tensor ids = i64({0, 0, 2});
  const auto segments = unsorted_segment_reduce(context, members, ids, 3, STW_REDUCE_MAX);
  CHECK(text(segments.out) == "[-2,0,-7]");
  CHECK(text(segments.positions) == "[1,-1,2]");
  CHECK(text(unsorted_segment_reduce(context, members, ids, 3, STW_REDUCE_MAX, {5}).out) ==
        "[-2,5,-7]");
  CHECK(text(index_reduce(context, f32({0, 0, 0}), ids, members, 0, STW_REDUCE_MAX)) == "[0,0,0]");
  CHECK(text(index_reduce(context, f32({1, 1, 1}), ids, members, 0, STW_REDUCE_MAX,
                          {.include_self = false})) == "[-2,1,-7]");
}

TEST_CASE_METHOD(DeviceFixture, "a row of infinite members is not taken for an empty one") {
  const stw_dtype dtype = GENERATE(from_range(kFloatTypes));
  const Tensor members =
      make(dtype, {12}, {-kInfinity, -kInfinity, kInfinity, kInfinity, 1, kNan, 2, 3, 4, 5, 6, 7});
  const Tensor ids = i64({0, 0, 1, 1, 2, 2, 2, 4, 4, 4, 4, 4});
  const auto reduced = [&](stw_reduce reduce) {
    return text(index_reduce(context, full(context, dtype, {5}, 9), ids, members, 0, reduce,
                             {.include_self = false}));
  };
  CHECK(reduced(STW_REDUCE_MAX) == "[-inf,inf,nan,9,7]");
  CHECK(reduced(STW_REDUCE_MIN) == "[-inf,inf,nan,9,3]");
}

TEST_CASE_METHOD(DeviceFixture, "min and max propagate NaN") {
  const stw_reduce reduce = GENERATE(as<int64_t>(), STW_REDUCE_MIN, STW_REDUCE_MAX);
  const Tensor members = f32({3, 3}, {kNan, 1, 1, 2, kNan, 2, 3, 3, kNan});
  const Tensor slot = i64({0, 0, 0});
  CHECK(text(embedding_bag(context, members, i64({0, 1, 2}), i64({0}), {}, reduce)) ==
        "[[nan,nan,nan]]");
  CHECK(text(index_reduce(context, f32({1, 3}, {0, 0, 0}), slot, members, 0, reduce)) ==
        "[[nan,nan,nan]]");
  CHECK(text(unsorted_segment_reduce(context, members, slot, 1, reduce).positions) == "[[0,1,2]]");
}

TEST_CASE_METHOD(DeviceFixture, "min and max give the gradient to the first of equals") {
  const Tensor data = learned(f32({2, 2}, {1, 9, 1, 3}));
  CHECK(gradient(embedding_bag(context, data, i64({0, 1}), i64({0}), {}, STW_REDUCE_MAX), data) ==
        "[[1,1],[0,0]]");
  CHECK(gradient(embedding_bag(context, data, i64({1, 0}), i64({0}), {}, STW_REDUCE_MAX), data) ==
        "[[0,1],[1,0]]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a loser of a max gets 0, even from a gradient that is not finite") {
  const stw_dtype dtype = GENERATE(from_range(kFloatTypes));
  const int64_t rows = GENERATE(2, 40);  // fewer than the source has, and far more
  const Tensor source = learned(make(dtype, {4, 2}, {1, 5, 3, 5, 9, 9, 2, -1}));
  const Tensor all = index_reduce(context, full(context, dtype, {rows, 2}, 0), i64({0, 0, 99, 1}),
                                  source, 0, STW_REDUCE_MAX, {.mode = STW_INDEX_FILL});
  const Tensor best = slice(context, all, 0, 0, 2, 1);
  CHECK(text(best) == "[[3,5],[2,0]]");
  CHECK(gradient(best, source, make(dtype, {2, 2}, {kInfinity, 4, 6, kNan})) ==
        "[[0,4],[inf,0],[0,0],[6,0]]");
}

TEST_CASE_METHOD(DeviceFixture, "batch dimensions work backward too") {
  const Tensor data = learned(f32({2, 3}, {1, 2, 3, 4, 5, 6}));
  const Tensor picked = take(context, data, i64({2, 1}, {2, 0}), 1, {.batch_dims = 1});
  CHECK(text(picked) == "[[3],[4]]");
  CHECK(gradient(picked, data, f32({2, 1}, {10, 20})) == "[[0,0,10],[20,0,0]]");
}

}  // namespace
}  // namespace strewn::tests
