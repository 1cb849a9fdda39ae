#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <filesystem>
#include <thread>

#include "runtime/model.hpp"
#include "support/fixture.hpp"
#include "support/process.hpp"

namespace strewn::tests {
namespace {

// Large enough for every stage to use the pool.
Bytes train_from_seed(int64_t seed) {
  const Context context;
  context.set_seed(seed);
  const Model model(context, STW_F32, 3000, 24);
  const Optimizer optimizer(context, model.parameters, optimizer_options(STW_ADAM));
  for (int step = 0; step < 4; ++step)
    model.train(context, optimizer, Batch(context, 3000, 1500, 10));
  return model.bits(context);
}

int64_t threads_in_process() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
}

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

TEST_CASE_METHOD(Fixture, "the default budget follows the affinity mask") {
  CHECK(outcome_in_child([&] {
          cpu_set_t only;
          CPU_ZERO(&only);
          CPU_SET(sched_getcpu(), &only);
          return sched_setaffinity(0, sizeof only, &only) == 0 &&
                 stw_set_num_threads(context.get(), 0) == STW_OK && stw_num_threads() == 1;
        }) == "true");
}

TEST_CASE_METHOD(
    Fixture, "small calls start no thread, and large ones keep to the budget on every provider") {
  set_threads(3);
  CHECK(outcome_in_child([&] {
          take(context, table(), i64({1}), 0);
          return threads_in_process() == 1;
        }) == "true");
  CHECK(outcome_in_child([&] {
          const Tensor square = full(context, STW_F32, {400, 400}, 1);
          for (const Implementation& implementation : implementations()) {
            implementation.select(context);
            matmul(context, square, square);
          }
          return threads_in_process() == 3;
        }) == "true");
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

TEST_CASE_METHOD(Fixture, "a forked child works, though the parent was in mid-call",
                 "[providers]") {
  set_threads(3);
  const Bytes expected = train_from_seed(1);
  // Each type goes to another provider.
  const Tensor square = full(context, GENERATE(as<stw_dtype>(), STW_F32, STW_F64), {270, 270}, 1);
  const auto multiplies = [&](const Context& own) {
    return read<float>(own, matmul(own, square, square)).back() == 270;
  };
  REQUIRE(multiplies(context));
  std::atomic<bool> warm = false;
  const std::jthread busy([&](const std::stop_token& stop) {
    const Context own;
#ifdef __SANITIZE_ADDRESS__
    own.set_provider("cpu");  // oneDNN allocates, and a sanitizer's heap does not survive a fork
#endif
    for (int round = 0; !stop.stop_requested(); ++round) {
      matmul(own, relu(own, square), square);
      warm = round > 2;
    }
  });
  while (!warm) std::this_thread::yield();
  for (int round = 0; round < 10; ++round) {
    REQUIRE(outcome_in_child(
                [&] { return multiplies(context) && train_from_seed(1) == expected; }) == "true");
  }
}

}  // namespace
}  // namespace strewn::tests
