#include <sched.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "runtime/model.hpp"
#include "support/fixture.hpp"
#include "support/process.hpp"

namespace strewn::tests {
namespace {

int64_t threads_in_process() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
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

TEST_CASE_METHOD(Fixture,
                 "small calls start no thread, and large ones keep to the budget on every provider",
                 "[fork]") {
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

TEST_CASE_METHOD(Fixture, "a forked child works, though the parent was in mid-call",
                 "[providers][fork]") {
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

// Its threads allocate, and a sanitizer's heap does not survive a fork.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE_METHOD(Fixture, "a forked child finds whole steps and no lock held", "[fork]") {
  const Tensor table = learned(full(context, STW_F32, {2000, 16}, 0));
  const Tensor rows = range(context, STW_I64, 0, 2000, 1);
  const Optimizer optimizer = optimizer_for({table}, STW_SGD, 1);
  const KeyMap map(context, STW_KEYS_INTEGER);
  const auto learn = [&](const Context& own) {
    map.add(own, random_integers(own, STW_I64, {100}, 0, 100'000));
    backward(own, embedding(own, table, rows));
    optimizer.step(own);
  };
  const auto sees_whole_step = [&](const Context& own) {
    map.find(own, rows);
    const auto all = read<float>(own, table);
    return std::ranges::count(all, all[0]) == std::ssize(all);
  };
  const auto keep_on = [](const auto& work) {
    return std::jthread([&work](const std::stop_token& stop) {
      for (const Context own; !stop.stop_requested();) work(own);
    });
  };
  const std::jthread trainer = keep_on(learn), reader = keep_on(sees_whole_step);
  for (int round = 0; round < 20; ++round) {
    REQUIRE(outcome_in_child([&] {
              const bool whole = sees_whole_step(context);
              learn(context);
              return whole && sees_whole_step(context);
            }) == "true");
  }
}
#endif

}  // namespace
}  // namespace strewn::tests
