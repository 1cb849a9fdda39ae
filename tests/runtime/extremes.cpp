// Costs, messages and results where the input is large, long or oddly laid out.

#include <strewn/dlpack.h>

#include <algorithm>
#include <numeric>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

template <class Call>
int64_t extra_bytes(const Call& call) {
  const int64_t before = stw_memory_count(STW_LIVE_BYTES);
  stw_memory_reset_peak();
  call();
  return stw_memory_count(STW_PEAK_BYTES) - before;
}

TEST_CASE_METHOD(Fixture, "a step on a column-major table costs its rows") {
  const Tensor data = transpose(context, full(context, STW_F32, {2, 100000}, 1), {});
  set_requires_grad(context, data, true);
  const Optimizer optimizer = optimizer_for({data}, STW_SGD, 1);
  CHECK(extra_bytes([&] {
          const Tensor bags =
              embedding_bag(context, data, i64({1, 2}, {5, 5}), {}, {}, STW_REDUCE_SUM);
          CHECK(text(bags) == "[[2,2]]");
          backward(context, bags, f32({1, 2}, {1, 2}));
          optimizer.step(context);
        }) < 100000);
  CHECK(text(slice(context, data, 0, 4, 7, 1)) == "[[1,1],[-1,-3],[1,1]]");
}

TEST_CASE_METHOD(Fixture, "the scratch space of one long segment does not grow with the threads") {
  const Tensor data = full(context, STW_F32, {200000, 4}, 1);
  set_threads(32);
  CHECK(extra_bytes([&] {
          segment_reduce(context, data, i64({0, 200000}), {}, STW_REDUCE_SUM);
        }) < 200000 * 16);
}

TEST_CASE_METHOD(Fixture, "bags that are written past the cache are those of each table alone") {
  const int64_t width = GENERATE(16, 20, 48, 144), count = (4 << 20) / (4 * width) + 3;
  const Tensor data = random_uniform(context, STW_F32, {50, width}, -1, 1);
  const Tensor ids = random_integers(context, STW_I64, {count, 2}, 0, 50);
  const Tensor alone = embedding_bag(context, data, ids, {}, {}, STW_REDUCE_MEAN);
  const std::string chosen = stw_simd_target();
  const Bytes expected = bytes(concat(context, {alone, alone}, 1));
  for (int64_t i = 0; const char* target = stw_simd_target_name(i); ++i) {
    CAPTURE(width, target);
    context.check(stw_set_simd_target(context.get(), target));
    CHECK((bytes(multi_embedding_bag(context, {data, data}, {ids, ids}, {}, {}, STW_REDUCE_MEAN)) ==
           expected));
  }
  context.check(stw_set_simd_target(context.get(), chosen.c_str()));
}

TEST_CASE_METHOD(Fixture, "a bad id among several tables names its table") {
  const Tensor good = i64({1, 2}, {0, 1});
  CHECK_THAT(
      REPORT_OF(multi_embedding_bag(context, {table(), table(), table()},
                                    {good, good, i64({1, 2}, {0, 9})}, {}, {}, STW_REDUCE_SUM)),
      Contains("indices[2][1] is 9"));
}

TEST_CASE_METHOD(Fixture, "the first bad coordinate is the one reported, at any thread count") {
  Values coordinates(18000);
  coordinates[1001] = 7;
  coordinates[1400] = 8;
  set_threads(GENERATE(1, 2, 5));
  CHECK_THAT(REPORT_OF(gather_nd(context, table(), i64({9000, 2}, coordinates))),
             Contains("indices[500, 1] is 7"));
}

TEST_CASE_METHOD(Fixture, "round trips through DLPack build no chain to release") {
  Tensor data = table();
  const int64_t tensors = stw_memory_count(STW_LIVE_TENSORS);
  for (int i = 0; i < 100; ++i) {
    DLManagedTensorVersioned* lent = nullptr;
    stw_tensor* again = nullptr;
    context.check(stw_tensor_to_dlpack(context.get(), data.get(), &lent));
    context.check(stw_tensor_from_dlpack(context.get(), lent, &again));
    data = Tensor::adopt(again);
  }
  CHECK(stw_memory_count(STW_LIVE_TENSORS) == tensors);
  CHECK(text(data) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(Fixture, "a pending gradient keeps its own copy of ids that were lent out") {
  const Tensor data = learned(table());
  const Tensor ids = i64({0, 1});
  const Tensor rows = embedding(context, data, ids);
  DLManagedTensorVersioned* lent = nullptr;
  stw_tensor* alias = nullptr;
  context.check(stw_tensor_to_dlpack(context.get(), ids.get(), &lent));
  context.check(stw_tensor_from_dlpack(context.get(), lent, &alias));
  backward(context, rows);
  fill(context, Tensor::adopt(alias), 3);
  CHECK(text(pending_grad(context, data)) == "[[1,1],[1,1],[0,0],[0,0]]");
}

TEST_CASE_METHOD(Fixture, "a softmax of very many empty rows returns") {
  const Shape shape = {int64_t{1} << 50, 0};
  CHECK(softmax(context, full(context, STW_F32, shape, 0), 1).shape() == shape);
}

TEST_CASE_METHOD(Fixture, "a row's norm does not overflow") {
  const Tensor small = f32({1, 2}, {3, 4});
  renorm_rows(context, small, i64({0}), 10, {.order = 600});
  CHECK(text(small) == "[[3,4]]");
  const Tensor huge = make(STW_F64, {1, 2}, {1e200, 0});
  renorm_rows(context, huge, i64({0}), 2);
  CHECK(text(huge) == "[[2,0]]");
}

TEST_CASE_METHOD(Fixture, "a recorded result is no parameter, and takes no unrecorded change") {
  const Tensor result = copy(context, learned(table()));
  CHECK(STATUS_OF(renorm_rows(context, result, i64({0}), 1)) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(set_requires_grad(context, result, true)) == STW_ERROR_AUTOGRAD);
}

TEST_CASE_METHOD(Fixture, "state that an optimizer would drop is refused") {
  const Tensor data = learned(table());
  stw_optimizer_options options = optimizer_options(STW_SGD);
  options.momentum = 0.9;
  const Archive archive(context);
  Optimizer(context, {data}, options).save_state(context, archive, "sgd.");
  CHECK(STATUS_OF(optimizer_for({data}, STW_SGD, 1).load_state(context, archive, "sgd.")) ==
        STW_ERROR_FORMAT);
}

TEST_CASE_METHOD(Fixture, "uniform bounds must fit the type") {
  CHECK_THAT(REPORT_OF(random_uniform(context, STW_F16, {4}, 0, 1e6)), Contains("f16 can hold"));
}

TEST_CASE_METHOD(Fixture, "64-bit keys that differ only in their lowest bits are sorted, stably") {
  // With both ends of the range present, the first round has no room for those bits.
  std::vector<int64_t> keys = {INT64_MAX, INT64_MIN};
  for (int64_t i = 0; i < 30000; ++i) keys.push_back(i % 3 * (int64_t{1} << 40) + i * 7919 % 101);
  std::vector<int64_t> expected(keys.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_sort(expected, {}, [&](int64_t position) { return keys[position]; });
  set_threads(GENERATE(1, 2, 5));
  const Tensor order = argsort(context, tensor(context, {std::ssize(keys)}, keys), 0);
  CHECK(read<int64_t>(context, order) == expected);
}

}  // namespace
}  // namespace strewn::tests
