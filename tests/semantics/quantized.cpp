#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "8-bit rows are codes, an f32 scale and an f32 bias") {
  const Tensor packed = quantize_rows(context, f32({2, 3}, {0, 51, 255, 4, 4, 4}), 8);
  CHECK(text(packed) == "[[0,51,255,0,0,128,63,0,0,0,0],[0,0,0,0,0,0,0,0,0,128,64]]");
  CHECK(text(embedding_bag(context, packed, i64({0, 1}), i64({0}), {}, STW_REDUCE_SUM)) ==
        "[[4,55,259]]");
}

TEST_CASE_METHOD(DeviceFixture, "a 4-bit table of width 3 stays width 3") {
  const Tensor packed = quantize_rows(context, f32({2, 3}, {1, 2, 16, 4, 4, 4}), 4);
  CHECK(text(packed) == "[[16,15,0,60,0,60],[0,0,0,60,0,68]]");
  CHECK(packed.quantized_bits() == 4);
  CHECK(packed.quantized_width() == 3);
  CHECK(text(dequantize_rows(context, packed)) == "[[1,2,16],[4,4,4]]");
  CHECK(text(embedding(context, packed, i64({1}))) == "[[4,4,4]]");
}

TEST_CASE_METHOD(DeviceFixture, "row_dots scores a quantised table by its values, not its bytes") {
  const Tensor packed = quantize_rows(context, f32({2, 3}, {1, 2, 16, 4, 4, 4}), 4);
  const Tensor user = f32({1, 0, -1});
  CHECK(text(row_dots(context, packed, user)) == "[-15,0]");
  CHECK_THAT(REPORT_OF(row_dots(context, packed, f32({1, 2, 3, 4, 5, 6}))), Contains("[3]"));
  CHECK_THAT(REPORT_OF(row_dots(context, packed, i64({1, 0, -1}))), Contains("f32"));
  CHECK(text(row_dots(context, user, packed)) == "[-15,0]");
}

TEST_CASE_METHOD(DeviceFixture, "other operators read a quantised table's values too") {
  const Tensor packed = quantize_rows(context, f32({2, 3}, {1, 2, 16, 4, 4, 4}), 4);
  CHECK(text(take(context, packed, i64({-1, 0}), 0)) == "[[4,4,4],[1,2,16]]");
  CHECK(text(transpose(context, packed, {})) == "[[1,4],[2,4],[16,4]]");
  CHECK_THAT(REPORT_OF(fill(context, packed, 0)), Contains("quantised"));
}

TEST_CASE_METHOD(DeviceFixture, "a quantised table shows its bytes, and takes no gradient") {
  const Tensor packed = quantize_rows(context, f32({2, 3}, {1, 2, 16, 4, 4, 4}), 4);
  CHECK(stw_tensor_dtype(packed.get()) == STW_U8);
  CHECK(stw_tensor_size(packed.get()) == 12);
  CHECK(stw_tensor_extent(packed.get(), 1) == 6);
  CHECK(stw_tensor_strides(packed.get())[0] == 6);
  CHECK(STATUS_OF(set_requires_grad(context, packed, true)) == STW_ERROR_DTYPE);
}

TEST_CASE_METHOD(DeviceFixture, "a quantised output gradient counts as its values") {
  const Tensor packed = quantize_rows(context, f32({2, 3}, {1, 2, 16, 4, 4, 4}), 4);
  const Tensor weight = f32({2, 3}, {0, 0, 0, 0, 0, 0});
  set_requires_grad(context, weight, true);
  context.check(stw_backward(context.get(), add(context, weight, weight).get(), packed.get()));
  CHECK(text(pending_grad(context, weight)) == "[[2,4,32],[8,8,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "a row that cannot be packed is named") {
  const auto packing = [&](double value, int64_t bits) {
    return REPORT_OF(quantize_rows(context, f32({2, 2}, {1, 2, value, 3}), bits));
  };
  for (const double value : {kNan, kInfinity, -kInfinity}) {
    CHECK_THAT(packing(value, 8), Contains("row 1"));
    CHECK_THAT(packing(value, 4), Contains("row 1"));
  }
  CHECK_THAT(packing(-1e6, 4), Contains("row 1"));
}

}  // namespace
}  // namespace strewn::tests
