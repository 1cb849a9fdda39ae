// Corners of the element types that values held in f64 cannot reach.
#include <cmath>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

using Longs = std::vector<int64_t>;

constexpr int64_t kLarge = int64_t{1} << 62;

TEST_CASE_METHOD(DeviceFixture, "i64 keeps its lowest bits") {
  const Tensor data = tensor(context, {3}, Longs{kLarge + 2, kLarge + 1, kLarge + 3});
  const Tensor slot = i64({0, 0, 0});
  const auto reduced = [&](stw_reduce reduce) {
    return item<int64_t>(context, unsorted_segment_reduce(context, data, slot, 1, reduce).out);
  };
  CHECK(text(argsort(context, data, 0)) == "[1,0,2]");
  CHECK(text(top_k(context, data, {}, {}, 2, 0).positions) == "[2,0]");
  CHECK(text(unique(context, data).inverse) == "[1,0,2]");
  CHECK(text(searchsorted(context, sort(context, data, 0), data)) == "[1,0,2]");
  CHECK(reduced(STW_REDUCE_MIN) == kLarge + 1);
  CHECK(reduced(STW_REDUCE_MAX) == kLarge + 3);

  const Tensor pair = tensor(context, {2}, Longs{kLarge + 1, 2});
  CHECK(item<int64_t>(context, sum(context, pair, {})) == kLarge + 3);
  CHECK(read<int64_t>(context, cumsum(context, pair, 0)) == Longs{kLarge + 1, kLarge + 3});
  CHECK(item<int64_t>(context, index_reduce(context, i64({0}), i64({0, 0}), pair, 0,
                                            STW_REDUCE_MEAN)) == (kLarge + 3) / 3);
}

TEST_CASE_METHOD(DeviceFixture, "integers wrap") {
  const Tensor wide = tensor(context, {1}, Longs{INT64_MAX});
  const Tensor narrow = make(STW_I32, {1}, {INT32_MAX});
  CHECK(item<int64_t>(context, add(context, wide, i64({1}))) == INT64_MIN);
  CHECK(text(multiply(context, wide, wide)) == "[1]");
  CHECK(text(add(context, narrow, narrow)) == "[-2]");
  CHECK(text(index_add(context, narrow, i64({0}), narrow, 0)) == "[-2]");
  CHECK(text(index_reduce(context, narrow, i64({0}), narrow, 0, STW_REDUCE_PROD)) == "[1]");
  CHECK(text(subtract(context, make(STW_U32, {}, {0}), make(STW_U32, {}, {1}))) == "4294967295");
  CHECK(text(cast(context, wide, STW_I8)) == "[-1]");
}

TEST_CASE_METHOD(DeviceFixture, "a mean of integers is rounded down, and does not wrap") {
  const auto mean_of = [&](stw_dtype dtype, const Values& pair) {
    return text(
        segment_reduce(context, make(dtype, {2}, pair), i64({0, 2}), {}, STW_REDUCE_MEAN).out);
  };
  CHECK(mean_of(STW_I32, {-1, -2}) == "[-2]");
  CHECK(mean_of(STW_U8, {200, 203}) == "[201]");
  CHECK(mean_of(STW_I32, {INT32_MAX, INT32_MAX}) == "[2147483647]");
}

TEST_CASE_METHOD(DeviceFixture, "any byte but zero is true") {
  const Tensor flags = tensor(context, STW_BOOL, {4}, Bytes{2, 0, 1, 255}.data());
  CHECK(text(cast(context, flags, STW_I32)) == "[1,0,1,1]");
  CHECK(text(sum(context, flags, {})) == "3");
  CHECK(text(cumsum(context, flags, 0)) == "[1,1,2,3]");
  CHECK(text(nonzero(context, flags)) == "[[0],[2],[3]]");
  CHECK(text(mask_select(context, f32({1, 2, 3, 4}), flags)) == "[1,3,4]");
  CHECK(text(argsort(context, flags, 0)) == "[1,0,2,3]");
  CHECK(text(unique(context, flags).counts) == "[1,3]");
  const Tensor both =
      index_reduce(context, flags, i64({0}), make(STW_BOOL, {}, {1}), 0, STW_REDUCE_PROD);
  CHECK(text(cast(context, both, STW_I32)) == "[1,0,1,1]");
}

TEST_CASE_METHOD(DeviceFixture, "every f16 and bf16 value widens exactly, and ties round to even") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F16, STW_BF16);
  Values exact;
  Values near_ties;
  for (int bits = 0; bits < 1 << 16; ++bits) {
    exact.push_back(decode_half(dtype, bits));
    const double tie = (exact.back() + decode_half(dtype, bits + 1)) / 2;
    if (!std::isfinite(tie) || bits % 7 > 1) continue;
    near_ties.insert(near_ties.end(),
                     {tie, tie * (1 + 0x1p-40), tie * (1 - 0x1p-40), tie * (1 + 0x1p-20)});
  }
  const Tensor all = make(dtype, {1 << 16}, exact);
  for (const stw_dtype wide : {STW_F32, STW_F64}) {
    const Tensor source = make(wide, {std::ssize(near_ties)}, near_ties);
    const Bytes rounded = bytes(make(dtype, source.shape(), values(source)));
    for (const Implementation& implementation : implementations()) {
      implementation.select(context);
      CAPTURE(dtype, wide, implementation.name());
      CHECK(largest_difference(values(cast(context, all, wide)), exact) == 0);
      CHECK((bytes(cast(context, source, dtype)) == rounded));
    }
  }
}

TEST_CASE_METHOD(DeviceFixture, "a NaN with only low bits set stays NaN when it is narrowed") {
  const Tensor faint = tensor(context, STW_F32, {33}, std::vector<uint32_t>(33, 0x7f800001).data());
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    for (const stw_dtype dtype : {STW_F16, STW_BF16}) {
      CHECK(largest_difference(values(cast(context, faint, dtype)), Values(33, kNan)) == 0);
    }
  }
}

TEST_CASE_METHOD(DeviceFixture, "a softmax takes huge and masked logits") {
  const stw_dtype dtype = GENERATE(from_range(kFloatTypes));
  const Tensor logits = learned(make(dtype, {1, 4}, {30'000, -kInfinity, 30'000, -30'000}));
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    CHECK(text(softmax(context, logits, 1)) == "[[0.5,0,0.5,0]]");
    CHECK(text(segment_softmax(context, transpose(context, logits, {}), i64({0, 4}), {})) ==
          "[[0.5],[0],[0.5],[0]]");
    const Tensor loss = cross_entropy(context, logits, i64({0}), {});
    CHECK(largest_difference(values(loss), {std::log(2.0)}) <= 2 * epsilon(dtype));
    CHECK(largest_difference(values(grad(context, loss, {logits})[0]), {-0.5, 0, 0.5, 0}) <=
          2 * epsilon(dtype));
    CHECK(text(softmax(context, make(dtype, {2}, {1, kNan}), 0)) == "[nan,nan]");
  }
}

TEST_CASE_METHOD(DeviceFixture, "a long sum of equal terms does not drift") {
  constexpr int64_t kCount = 100'000;  // added one by one in f32, they are off by 1.4e-4
  const Tensor one = learned(f32({1, 1}, {0.1})), slots = full(context, STW_I32, {kCount}, 0);
  const Tensor terms = full(context, STW_F32, {kCount, 1}, 0.1);
  for (const Tensor& total : {embedding_bag(context, one, slots, i64({0}), {}, STW_REDUCE_SUM),
                              aggregate(context, one, i64({0, kCount}), slots, {}, STW_REDUCE_SUM),
                              unsorted_segment_reduce(context, terms, slots, 1, STW_REDUCE_SUM).out,
                              index_add(context, f32({1, 1}, {0}), slots, terms, 0),
                              grad(context, embedding(context, one, slots), {one}, terms)[0]}) {
    CHECK(values(total)[0] == Approx(10'000).epsilon(4e-5));
  }
}

TEST_CASE_METHOD(DeviceFixture,
                 "a step on one row that a short batch names throughout does not drift") {
  constexpr int64_t kCount = 4000;  // added one by one in f32, they are off by 4e-5
  const Tensor one = learned(f32({1, 1}, {0}));
  backward(context, embedding(context, one, full(context, STW_I32, {kCount}, 0)),
           full(context, STW_F32, {kCount, 1}, 0.1));
  optimizer_for({one}, STW_SGD, 1).step(context);
  CHECK(values(one)[0] == Approx(-400).epsilon(1.5e-5));
}

TEST_CASE_METHOD(DeviceFixture, "a softmax keeps a chance that only a subnormal can hold") {
  const Tensor logs = log(context, softmax(context, f32({0, -95}), 0));
  CHECK(values(logs)[1] == Approx(-95).epsilon(1e-4));
}

TEST_CASE_METHOD(Fixture, "a sum that is kept in f64 and too large for f32 is infinite") {
  Values terms(64, 1);
  terms[1] = -HUGE_VAL;
  const Tensor row = f32(terms), columns = f32({2, 2}, {1, 3e38, -HUGE_VAL, 3e38});
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    CAPTURE(implementation.name());
    CHECK(values(cumsum(context, row, 0)).back() == -HUGE_VAL);
    CHECK(text(cumsum(context, columns, 0)) == "[[1,3e+38],[-inf,inf]]");
    CHECK(text(sum(context, columns, {0})) == "[-inf,inf]");
  }
}

TEST_CASE_METHOD(DeviceFixture, "a segment softmax's gradient keeps the index base of its call") {
  const Tensor scores = learned(f32({0, 0, 5}));
  const Tensor shares = segment_softmax(context, scores, i64({0, 2, 3}), {});
  context.set_index_base(1);
  CHECK(gradient(shares, scores, f32({1, 0, 0})) == "[0.25,-0.25,0]");
}

}  // namespace
}  // namespace strewn::tests
