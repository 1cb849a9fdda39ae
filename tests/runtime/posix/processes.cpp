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

}  // namespace
}  // namespace strewn::tests
