#include <atomic>
#include <cfenv>
#include <thread>

#include "runtime/model.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

void in_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

TEST_CASE_METHOD(Fixture, "the thread budget is set, checked and restored") {
  const int64_t standard = stw_num_threads();
  set_threads(1024);
  for (const int64_t count : {-1, 1025}) {
    CHECK(stw_set_num_threads(context.get(), count) == STW_ERROR_ARGUMENT);
  }
  CHECK(stw_num_threads() == 1024);
  set_threads(0);
  CHECK(stw_num_threads() == standard);
}

TEST_CASE_METHOD(Fixture, "training gives the same bits at any thread count") {
  set_threads(1);
  const Bytes alone = train_from_seed(1);
  for (const int64_t threads : {2, 3, 8, 64}) {
    set_threads(threads);
    CHECK((train_from_seed(1) == alone));
  }
}

TEST_CASE_METHOD(Fixture, "callers that train at once get what each gets alone") {
  set_threads(3);
  std::array<Bytes, 4> together;
  in_threads(4, [&](int i) { together[i] = train_from_seed(i); });
  for (int i = 0; i < 4; ++i) CHECK((together[i] == train_from_seed(i)));
}

TEST_CASE_METHOD(Fixture,
                 "many contexts read one parameter, each with its own gradient and error") {
  const Tensor data = learned(table());
  const std::array<Context, 4> contexts;
  in_threads(4, [&](int i) {
    const Context& own = contexts[i];
    const Tensor good = tensor(own, {1}, std::array{i});
    const Tensor bad = tensor(own, {1}, std::array{10 + i});
    for (int round = 0; round < 500; ++round) {
      backward(own, embedding(own, data, good));
      failure_of([&] { take(own, data, bad, 0); });
    }
  });
  for (int i = 0; i < 4; ++i) {
    Values expected(8);
    expected[2 * i] = expected[2 * i + 1] = 500;
    CHECK(values(pending_grad(contexts[i], data)) == expected);
    CHECK(stw_error_value(contexts[i].get()) == 10 + i);
  }
}

TEST_CASE_METHOD(Fixture, "callers multiply at once on every provider") {
  set_threads(3);
  const Tensor square = random_uniform(context, STW_F32, {270, 270}, -1, 1);
  for (const Implementation& implementation : implementations()) {
    if (implementation.target != nullptr) continue;
    implementation.select(context);
    const Bytes alone = bytes(matmul(context, square, square));
    std::atomic<int> wrong = 0;
    in_threads(4, [&](int) {
      const Context own;
      own.set_provider(implementation.provider);
      for (int round = 0; round < 20; ++round)
        wrong += read_bytes(own, matmul(own, square, square)) != alone;
    });
    INFO(implementation.name());
    CHECK(wrong == 0);
  }
}

TEST_CASE_METHOD(Fixture, "a context keeps its state from thread to thread") {
  const Tensor data = learned(f32({1, 2}));
  Tensor picked;
  in_threads(1, [&](int) { context.set_index_base(1); });
  in_threads(1, [&](int) { picked = take(context, data, i64({2}), 0); });
  in_threads(1, [&](int) { backward(context, std::exchange(picked, {})); });
  in_threads(1, [&](int) { stw_context_set_index_base(context.get(), 7); });
  CHECK(text(pending_grad(context, data)) == "[0,1]");
  CHECK_THAT(stw_error_message(context.get()), Contains("7"));
}

TEST_CASE_METHOD(Fixture, "workers round as their caller does, whose settings stay") {
  const Tensor data = random_uniform(context, STW_F32, {1'000'000}, 1, 2);
  set_threads(4);
  const Bytes nearest = bytes(multiply(context, data, data));
  std::fesetround(FE_UPWARD);
  const Bytes shared = bytes(multiply(context, data, data));
  set_threads(1);
  const Bytes alone = bytes(multiply(context, data, data));
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);
  CHECK((shared == alone));
  CHECK((shared != nearest));
}

}  // namespace
}  // namespace strewn::tests
