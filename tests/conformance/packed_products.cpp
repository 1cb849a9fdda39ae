// Products with a packed weight, which only imported models reach. tests/onnx has their forms, and
// these cases take their arithmetic to every platform and instruction set.

#include <cmath>

#include "reference/dense.hpp"
#include "support/draw.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// A field of a protobuf message.
std::string varint(uint64_t number) {
  const auto low = static_cast<char>(number % 128);
  return number < 128 ? std::string{low} : static_cast<char>(low | 128) + varint(number / 128);
}
std::string field(uint64_t id, uint64_t number) { return varint(id * 8) + varint(number); }
std::string field(uint64_t id, const std::string& bytes) {
  return varint(id * 8 + 2) + varint(bytes.size()) + bytes;
}

class OneNode : public Fixture {
 public:
  // Runs an ONNX model of one node on each instruction set, and passes its results to `check`. The
  // first operand is the model's input, and the others are its initializers.
  void run(const std::string& op, const Arrays& operands, int64_t outputs,
           const std::function<void(const Tensors&)>& check) const {
    std::string node = field(4, op), graph = field(11, field(1, "x0"));
    for (int64_t i = 0; i < std::ssize(operands); ++i) {
      node += field(1, "x" + std::to_string(i));
      if (i > 0) graph += field(5, initializer("x" + std::to_string(i), operands[i]));
    }
    for (int64_t i = 0; i < outputs; ++i) {
      node += field(2, "y" + std::to_string(i));
      graph += field(12, field(1, "y" + std::to_string(i)));
    }
    const std::string model =
        field(1, 8) + field(7, field(1, node) + graph) + field(8, field(2, 18));
    const Graph loaded = Graph::load_bytes(context, model.data(), std::ssize(model));
    for (int64_t target = 0; stw_simd_target_name(target) != nullptr; ++target) {
      CAPTURE(stw_simd_target_name(target));
      context.check(stw_set_simd_target(context.get(), stw_simd_target_name(target)));
      check(loaded.run(context, {upload(context, operands[0])}));
    }
  }

  Draw draw{0};

 private:
  std::string initializer(const std::string& name, const Array& array) const {
    std::string message;
    for (const int64_t size : array.shape) message += field(1, size);
    const Bytes raw = bytes(upload(context, array));
    const uint64_t type = array.dtype == STW_F32 ? 1 : array.dtype == STW_U8 ? 2 : 3;
    return message + field(2, type) + field(8, name) +
           field(9, std::string(raw.begin(), raw.end()));
  }
};

double minus(double a, double b) { return a - b; }

TEST_CASE_METHOD(OneNode, "products of bytes are exact") {
  for (int trial = 0; trial < 60; ++trial) {
    // Half of the operands lie at the ends of their range, where sums of two products overflow.
    const auto codes = [&](stw_dtype dtype, const Shape& shape) {
      const int64_t low = dtype == STW_U8 ? 0 : -128;
      Array array = draw.integers(dtype, shape, low, low + 255);
      if (draw.one_in(2)) return array;
      for (double& code : array.values) code = static_cast<double>(low + 255 * draw.below(2));
      return array;
    };
    const stw_dtype a_type = draw.among({STW_U8, STW_I8}), b_type = draw.among({STW_U8, STW_I8});
    const int64_t m = draw.between(1, 20), k = draw.between(1, 140), n = draw.between(1, 140);
    Arrays in = {codes(a_type, {m, k}), codes(b_type, {k, n}), codes(a_type, {}),
                 codes(b_type, {n})};
    if (b_type == STW_I8 && draw.one_in(2)) in[1] = draw.integers(STW_I8, {k, n}, -64, 64);
    const Array expected = reference::matmul(reference::combine(in[0], in[2], minus),
                                             reference::combine(in[1], in[3], minus));
    CAPTURE(trial, m, k, n);
    run("MatMulInteger", in, 1, [&](const Tensors& out) {
      REQUIRE(largest_difference(values(out[0]), expected.values) == 0);
    });
  }
}

TEST_CASE_METHOD(OneNode, "products with a packed f32 weight") {
  for (int64_t m = 1; m <= 13; ++m) {
    const int64_t k = draw.between(256, 300), n = draw.between(256, 300);
    const Arrays in = {draw.values(STW_F32, {m, k}), draw.values(STW_F32, {k, n})};
    const Array expected = reference::matmul(in[0], in[1]);
    run("MatMul", in, 1, [&](const Tensors& out) {
      REQUIRE(largest_difference(values(out[0]), expected.values) < 1e-3);
    });
  }
}

TEST_CASE_METHOD(OneNode, "dynamic quantisation rounds ties to even") {
  Values halves, expected;
  for (int half = -200; half <= 310; ++half) {
    halves.push_back(half);
    expected.push_back(std::nearbyint(half / 2.0) + 100);
  }
  run("DynamicQuantizeLinear", {{STW_F32, {511}, halves}}, 3, [&](const Tensors& out) {
    CHECK(values(out[0]) == expected);
    CHECK(text(out[1]) == "2");
    CHECK(text(out[2]) == "100");
  });
}

}  // namespace
}  // namespace strewn::tests
