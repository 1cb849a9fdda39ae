#include <cmath>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "integer division never traps") {
  const Tensor a = make(STW_I64, {4}, {7, -7, -0x1p63, 7});
  const Tensor b = make(STW_I64, {4}, {0, 2, -1, -2});
  CHECK(values(floor_divide(context, a, b)) == Values{0, -4, -0x1p63, -4});
  CHECK(text(remainder(context, a, b)) == "[0,1,0,-1]");
}

TEST_CASE_METHOD(DeviceFixture, "the gradients of a power are finite at 0") {
  const Tensor base = learned(f32({0, 0, 0, -2}));
  const Tensor exponent = learned(f32({0, 1, 2, 2}));
  const Tensor out = power(context, base, exponent);
  CHECK(text(out) == "[1,0,0,4]");
  CHECK(gradient(out, base) == "[0,1,0,-4]");
  CHECK(gradient(out, exponent) == "[0,0,0,nan]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a value on an end of a clip has a gradient, however its type rounds") {
  const stw_dtype dtype = GENERATE(from_range(kFloatTypes));
  const double end = GENERATE(1e-6, 0.1, 0.3, 0.999);
  const Tensor data = learned(make(dtype, {3}, {round_to(dtype, -end), round_to(dtype, end), 2}));
  CHECK(gradient(clip(context, data, -end, end), data) == "[1,1,0]");
}

TEST_CASE_METHOD(DeviceFixture, "the min and max of nothing are refused") {
  const Tensor empty = f32({0, 3}, {});
  CHECK_THAT(REPORT_OF(max(context, empty, {0})), Contains("an empty axis has no max"));
  CHECK_THAT(REPORT_OF(argmin(context, empty, 0)), Contains("an empty axis has no min"));
  CHECK(max(context, empty, {1}).shape() == Shape{0});
  CHECK(text(prod(context, empty, {0})) == "[1,1,1]");
}

TEST_CASE_METHOD(DeviceFixture, "a NaN passes through a layer's activation and the norms") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_BF16);
  const Tensor rows = make(dtype, {1, 2}, {kNan, 1});
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    for (stw_activation activation = 0; activation <= STW_ACTIVATION_GELU; ++activation) {
      CHECK(text(linear(context, rows, make(dtype, {2, 2}, {1, 2, 3, 4}), {}, {activation})) ==
            "[[nan,nan]]");
    }
    CHECK(text(log_softmax(context, rows, 1)) == "[[nan,nan]]");
    CHECK(text(layer_norm(context, rows, {}, {})) == "[[nan,nan]]");
    CHECK(text(l2_normalize(context, rows, 1)) == "[[nan,nan]]");
  }
}

TEST_CASE_METHOD(DeviceFixture, "constant rows are normalised to zeros") {
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    CHECK(values(layer_norm(context, f32({1000, 1000}), {}, {})) == Values{0, 0});
    const Tensor zeros = learned(f32({0, 0}));
    CHECK(text(l2_normalize(context, zeros, 0)) == "[0,0]");
    CHECK(gradient(l2_normalize(context, zeros, 0, {0.5}), zeros) == "[2,2]");
  }
}

TEST_CASE_METHOD(DeviceFixture, "losses take huge logits") {
  const Tensor logits = learned(f32({-1e30, 1e30, kInfinity, 20}));
  const Tensor losses = logistic_loss(context, logits, f32({1, 1, 1, 1}), {STW_REDUCE_NONE});
  CHECK(text(slice(context, losses, 0, 0, 3, 1)) == "[1e+30,0,0]");
  CHECK(values(losses)[3] == Approx(std::exp(-20.0)));
  CHECK(text(log_softmax(context, f32({0, -1000, -kInfinity}), 0)) == "[0,-1000,-inf]");
}

TEST_CASE_METHOD(DeviceFixture, "predictions do not broadcast against targets") {
  CHECK_THAT(REPORT_OF(squared_loss(context, f32({2, 1}, {1, 2}), f32({1, 2}))),
             Contains("targets has shape [2], and must have [2, 1]"));
}

TEST_CASE_METHOD(DeviceFixture, "an ignored label counts for nothing, whatever its logits") {
  const Tensor logits = learned(f32({2, 2}, {kNan, 1, 0, 0}));
  const Tensor loss = cross_entropy(context, logits, i64({-100, 1}), {});
  CHECK(values(loss)[0] == Approx(std::log(2.0)));
  CHECK(gradient(loss, logits) == "[[0,0],[0.5,-0.5]]");
  const Tensor none = cross_entropy(context, logits, i64({7, 7}), {}, {.ignored_label = 7});
  CHECK(text(none) == "0");
  CHECK(gradient(none, logits) == "[[0,0],[0,0]]");
}

TEST_CASE_METHOD(DeviceFixture, "dropout drops its share, and other elements each time") {
  constexpr int64_t kCount = 100'000;
  const Tensor ones = full(context, STW_F32, {kCount}, 1);
  const Tensor first = dropout(context, ones, 0.25);
  const auto share = [&](const Tensor& kept) {
    return values(mean(context, sign(context, kept), {}))[0];
  };
  CHECK(values(max(context, first, {}))[0] == Approx(4.0 / 3));
  CHECK(share(first) == Approx(0.75).margin(0.006));
  CHECK(share(dropout(context, first, 0.25)) == Approx(0.5625).margin(0.006));
  const Tensor neighbors = multiply(context, slice(context, first, 0, 0, kCount, 2),
                                    slice(context, first, 0, 1, kCount, 2));
  CHECK(share(neighbors) == Approx(0.5625).margin(0.008));
  CHECK_THAT(REPORT_OF(dropout(context, ones, 1.5)), Contains("rate is 1.5, outside [0, 1]"));
}

TEST_CASE_METHOD(DeviceFixture, "the sizes of a split must fill the axis") {
  CHECK_THAT(REPORT_OF(split(context, table(), 0, {1, 2})), Contains("sizes leave out 1"));
  CHECK_THAT(REPORT_OF(split(context, table(), 0, {3, 2})), Contains("sizes[1] is 2"));
  CHECK_THAT(REPORT_OF(split(context, table(), 0, {-1, 5})), Contains("sizes[0] is -1"));
  CHECK(split(context, f32({0}, {}), 0, {}).empty());
}

TEST_CASE_METHOD(DeviceFixture, "a weighted mean over edges divides by their number") {
  const Tensor out =
      aggregate(context, table(), i64({0, 2, 2}), i64({0, 2}), f32({0.5, 2}), STW_REDUCE_MEAN);
  CHECK(text(out) == "[[5.25,6.5],[0,0]]");
}

}  // namespace
}  // namespace strewn::tests
