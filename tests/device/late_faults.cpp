// A device reports a bad index at the next wait, and changes nothing meanwhile.

#include <cmath>
#include <functional>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

class Training : public DeviceFixture {
 public:
  void backward_from(const Values& ids) const {
    backward(context, embedding(context, weights, i64(ids)));
  }

  // Only Adam's first step moves by exactly the rate, so this shows that none was counted before.
  void check_that_next_step_is_first() const {
    CHECK(text(weights) == "[[1,2],[3,4],[5,6],[7,8]]");
    backward_from({1, 1});
    optimizer.step(context);
    CHECK(largest_difference(values(weights), {1, 2, 2.5, 3.5, 5, 6, 7, 8}) < 1e-6);
  }

  Tensor weights = learned(table());
  Optimizer optimizer = optimizer_for({weights}, STW_ADAM, 0.5);
};

TEST_CASE_METHOD(Training,
                 "a bad index is reported at the next wait, and drops the steps on top of it") {
  for (const Values& ids : {Values{1, 4}, Values{0, 2}, Values{9, 9}}) {
    backward_from(ids);
    optimizer.step(context);
  }
  CHECK_THROWS_WITH(context.synchronize(), "embedding: indices[1] is 4, outside [0, 4)");
  check_that_next_step_is_first();
}

TEST_CASE_METHOD(Training,
                 "a fault that is reported before the step takes the pending gradients with it") {
  backward_from({0, 4});
  const bool by_another_context = GENERATE(false, true);
  CHECK_THROWS_WITH(read<float>(by_another_context ? Context() : context, weights),
                    Contains("is 4"));
  optimizer.step(context);
  check_that_next_step_is_first();
}

TEST_CASE_METHOD(Training, "a bad gradient is reported at the next wait, like a bad index") {
  backward(context, weights, full(context, STW_F32, {4, 2}, kNan));
  optimizer.step(context);
  backward_from({0});
  optimizer.step(context);
  CHECK_THROWS_WITH(
      context.synchronize(),
      Contains("optimizer_step: the gradient of parameter 0 of group 0 is not finite"));
  check_that_next_step_is_first();
}

TEST_CASE_METHOD(Training, "an optimizer's state is neither made nor loaded on top of a fault") {
  const Archive archive(context);
  optimizer.save_state(context, archive, "");
  take(context, table(), i64({4}), 0);
  CHECK_THROWS_WITH(optimizer_for({weights}, STW_ADAM, 1), Contains("is 4"));
  take(context, table(), i64({5}), 0);
  CHECK_THROWS_WITH(optimizer.load_state(context, archive, ""), Contains("is 5"));
  check_that_next_step_is_first();
}

TEST_CASE_METHOD(DeviceFixture, "nothing is written in place while a fault is pending") {
  const Tensor ones = full(context, STW_F32, {128, 128}, 1);
  const Tensor data = full(context, STW_F32, {128, 128}, 5);
  take(context, table(), i64({4}), 0);
  copy_into(context, ones, data);
  linear_into(context, ones, ones, {}, data);
  take_into(context, ones, full(context, STW_I32, {128}, 0), 0, data);
  index_add_inplace(context, data, i64({1}), f32({1}), 0);
  renorm_rows(context, data, i64({2}), 1);
  CHECK_THROWS_WITH(context.synchronize(), "take: indices[0] is 4, outside [-4, 4)");
  CHECK(values(data) == Values(128 * 128, 5));
}

TEST_CASE_METHOD(DeviceFixture, "a result that a fault cuts short shows no earlier tensor") {
  constexpr double kSecret = 12345;
  const Tensor data = learned(table()), bad = i64({1, 9, 0, 2}), good = i64({1, 3, 0, 2});
  const Tensor ones = full(context, STW_F32, {520, 520}, 1), starts = i64({0, 2});
  const Tensor bad_starts = i64({0, 7}), not_finite = f32({2, 4}, {1, 2, 3, 4, 1, 2, 3, kNan});
  const Tensor by_columns = transpose(context, full(context, STW_F32, {2, 4}, 1), {});
  const Tensor sums = embedding(context, data, good);
  const auto after_fault = [&](const std::function<Tensor()>& call) {
    return [&, call] { return take(context, data, bad, 0), call(); };
  };
  const std::function<Tensor()> calls[] = {
      [&] { return embedding(context, data, bad); },
      [&] { return embedding_bag(context, data, bad, starts, {}, STW_REDUCE_MAX); },
      [&] { return embedding_bag(context, data, good, bad_starts, {}, STW_REDUCE_SUM); },
      [&] {
        return gather_nd(context, data, reshape(context, bad, {2, 2}));
      },
      [&] { return index_add(context, data, bad, data, 0); },
      [&] { return index_copy(context, data, bad, data, 0); },
      [&] { return cross_entropy(context, data, bad, {}, {.reduce = STW_REDUCE_NONE}); },
      [&] {
        return top_k(context, data, reshape(context, bad, {4, 1}), {}, 1, 1).values;
      },
      [&] { return index_fill(context, data, bad, f32({}, {2}), 0); },
      [&] { return index_add(context, by_columns, bad, by_columns, 0); },
      [&] { return embedding_bag(context, by_columns, bad, starts, {}, STW_REDUCE_SUM); },
      [&] { return segment_reduce(context, by_columns, bad_starts, {}, STW_REDUCE_SUM).out; },
      [&] { return unsorted_segment_reduce(context, data, bad, 4, STW_REDUCE_MAX).out; },
      [&] { return cross_entropy(context, by_columns, bad, {}); },
      [&] { return quantize_rows(context, not_finite, 8); },
      after_fault([&] { return exp(context, data); }),
      after_fault([&] {
        return concat(context, {data, data, data}, 1);
      }),
      after_fault(
          [&] { return matmul(context, slice(context, ones, 0, 0, 2, 1), exp(context, ones)); }),
      after_fault([&] { return grad(context, sums, {data}, data)[0]; })};
  const auto& call = calls[GENERATE_REF(Catch::Generators::range(size_t{0}, std::size(calls)))];
  CAPTURE(&call - calls);
  Tensors earlier(16);
  for (Tensor& tensor : earlier) tensor = full(context, STW_F32, {128}, kSecret);
  earlier = {full(context, STW_F32, ones.shape(), kSecret)};
  earlier.clear();

  const Tensor result = call();
  CHECK_THROWS(context.synchronize());
  const Values shown = values(cast(context, result, STW_F32));
  CHECK(std::ranges::none_of(shown, [](double value) { return std::abs(value) > 1000; }));
}

TEST_CASE_METHOD(Training, "a fault clears no table that another context has moved") {
  const Tensor large = learned(full(context, STW_F32, {1000, 16}, 1));
  const Optimizer trainer = optimizer_for({large}, STW_SGD, 0.5);
  const Tensor bad = i64({1, 5000}), starts = i64({0});
  const Archive snapshot(context);
  snapshot.set_tensor(context, "table", large);
  const Context other = device_context();
  backward(other, embedding(other, large, tensor(other, {1}, std::array{3})));
  trainer.step(other);
  CHECK_THAT(REPORT_OF(embedding_bag(context, large, bad, starts, {}, STW_REDUCE_SUM)),
             Contains("is 5000"));
  CHECK(text(sum(context, large, {})) == "15992");
}

TEST_CASE_METHOD(DeviceFixture,
                 "of many bad indices the first is reported, though its tensor is gone") {
  std::vector<int64_t> ids(100'000, INT64_MIN);
  std::fill_n(ids.begin(), 70'001, 3);
  ids[70'001] = -0x123456789abcdef;
  take(context, table(), tensor(context, {std::ssize(ids)}, ids), 0);
  CHECK(FAILURE_OF(full(context, STW_I64, {std::ssize(ids)}, 0)).fields() ==
        "take: indices, value -81985529216486895, position 70001, limit 4");
}

TEST_CASE_METHOD(DeviceFixture, "a repeat of the call that found a fault does not replace it") {
  const Tensor data = table(), late = i64({0, 0, 7}), early = i64({8, 0, 0});
  for (const Tensor& ids : {late, early, early}) take(context, data, ids, 0);
  CHECK_THROWS_WITH(context.synchronize(), Contains("indices[2] is 7"));
}

TEST_CASE_METHOD(DeviceFixture, "a fault belongs to the context that made the call") {
  const Context other = device_context();
  const Tensor data = table();
  take(other, data, i64({7}), 0);
  CHECK(text(take(context, data, i64({0}), 0)) == "[[1,2]]");
  CHECK_THROWS_WITH(read<float>(other, data), Contains("is 7"));
  CHECK_NOTHROW(other.synchronize());

  take(other, data, i64({8}), 0);
  DLManagedTensor* exported = nullptr;
  CHECK(stw_tensor_to_legacy_dlpack(other.get(), data.get(), &exported) == STW_ERROR_INDEX);
}

}  // namespace
}  // namespace strewn::tests
