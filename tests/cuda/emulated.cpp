// What only the emulated GPU can show: waits, failing allocations, and the use of streams and
// cuBLAS.

#include "emulator.hpp"
#include "runtime/model.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "only operators whose size depends on the data wait for the host") {
  const Model model(context, STW_F32, 5000, 64);
  const Optimizer optimizer = optimizer_for(model.parameters, STW_ADAM, 0.01);
  optimizer.set_clip_norm(context, 1);

  const Tensor grid = learned(hash_grid_table(context, STW_F32, 2, 2, {.levels = 2}));
  const int64_t before = emulator::counts.waits;

  model.train(context, optimizer, Batch(context, 5000, 4096, 3));
  backward(context, hash_grid(context, grid, f32({1, 2}, {0.3, 0.6}), {.levels = 2}));
  top_k(context, take(context, table(), tensor(Context(), {2}, std::array{3, 0}), 0), i64({1}), {},
        1, 1);
  invert_permutation(context, argsort(context, random_uniform(context, STW_F32, {1000}, 0, 1), 0));
  CHECK(emulator::counts.waits == before);
  CHECK_FALSE(emulator::has_current_device());

  CHECK(nonzero(context, f32({0, 1, 1})).shape() == Shape{2, 1});
  CHECK(emulator::counts.waits == before + 1);
}

TEST_CASE_METHOD(DeviceFixture,
                 "whichever allocation of a step fails, nothing changes and nothing leaks",
                 "[uncached]") {
  const stw_algorithm algorithm = GENERATE(as<int64_t>(), STW_ROWWISE_ADAGRAD, STW_ADAM);
  const auto trained = [&](bool failing) {
    context.set_seed(0);
    const Model model(context, STW_F32, 50, 8);
    const Optimizer optimizer = optimizer_for(model.parameters, algorithm, 0.1);
    optimizer.set_clip_norm(context, 0.1);
    backward(context, model.loss(context, Batch(context, 50, 100, 4)));
    const Bytes start = model.bits(context);
    const int64_t blocks = emulator::live_blocks();
    int64_t failures = 0;
    for (;; ++failures) {
      emulator::fail_allocations_after(failing ? failures : -1);
      const Failure failure = FAILURE_OF(optimizer.step(context));
      emulator::fail_allocations_after(-1);
      if (failure.status == STW_OK) break;
      CHECK_THAT(failure.report(), Contains("out of memory"));
      REQUIRE(model.bits(context) == start);
      REQUIRE(emulator::live_blocks() == blocks);
    }
    CHECK((failures > 5) == failing);
    return model.bits(context);
  };
  CHECK(trained(true) == trained(false));
}

TEST_CASE_METHOD(DeviceFixture, "work goes to the caller's stream, which stays open") {
  const Context owner = device_context();
  context.set_device("cuda", owner.stream());
  CHECK(context.stream() == owner.stream());
  context.set_device("cuda", cudaStreamLegacy);
  CHECK(text(negate(context, f32({1}))) == "[-1]");
  CHECK(read<float>(owner, full(owner, STW_F32, {1}, 2)) == std::vector<float>{2});

  CHECK_THAT(REPORT_OF(context.set_device("cuda:1", owner.stream())),
             Contains("belongs to cuda:0"));
  CHECK_THAT(REPORT_OF(context.set_device("cuda", cudaStreamPerThread)),
             Contains("may change threads"));
  CHECK(context.stream() == cudaStreamLegacy);
}

TEST_CASE_METHOD(DeviceFixture, "a tensor reaches another GPU only by transfer") {
  const Tensor data = table();
  context.set_device("cuda:1");
  CHECK_THAT(REPORT_OF(negate(context, data)), Contains("is on cuda:0"));
  CHECK(text(negate(context, transfer(context, data))) == "[[-1,-2],[-3,-4],[-5,-6],[-7,-8]]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "cuBLAS takes large products in every layout, if the GPU has them") {
  const auto [device, dtype] = GENERATE(std::pair<const char*, stw_dtype>{"cuda:0", STW_F32},
                                        std::pair<const char*, stw_dtype>{"cuda:0", STW_F64},
                                        std::pair<const char*, stw_dtype>{"cuda:0", STW_BF16},
                                        std::pair<const char*, stw_dtype>{"cuda:1", STW_BF16});
  const int64_t m = GENERATE(1, 3);
  const int64_t n = GENERATE(1, 5);
  const int64_t k = GENERATE(7, 600);
  const int layout = GENERATE(0, 1, 2, 3);
  const auto product_on = [&, dtype = dtype](const Context& place) {
    place.set_seed(0);
    const auto matrices = [&](int64_t rows, int64_t columns, bool by_columns) {
      if (by_columns) std::swap(rows, columns);
      const Tensor padded =
          round(place, random_uniform(place, dtype, {2, rows, columns + 1}, -2, 2));
      const Tensor part = slice(place, padded, 2, 1, columns + 1, 1);
      return by_columns ? transpose(place, part, {0, 2, 1}) : part;
    };
    const Tensor a = matrices(m, k, (layout & 1) != 0);
    return download(place, matmul(place, a, matrices(k, n, (layout & 2) != 0))).values;
  };
  context.set_device(device);
  const int64_t before = emulator::counts.cublas_matmuls;
  CHECK(product_on(context) == product_on(Context()));
  CHECK(emulator::counts.cublas_matmuls - before ==
        (k == 600 && context.device() == "cuda:0" ? 1 : 0));
}

}  // namespace
}  // namespace strewn::tests
