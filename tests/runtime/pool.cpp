// The thread pool, as a backend sees it. This is a program of its own, since a backend stays
// registered for good.
#include <chrono>
#include <condition_variable>
#include <thread>

#include "contract/backend.h"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

class Pool : public Fixture {
 public:
  Pool() {
    static constexpr stw_backend kProbe = {
        .struct_size = sizeof(stw_backend),
        .version = STW_CONTRACT_VERSION,
        .name = "probe",
        .attach = [](const stw_host* lent) { host = lent; },
        .supports = [](stw_kernel, const void*) -> stw_support { return STW_UNSUPPORTED; }};
    context.check(stw_backend_register(context.get(), &kProbe));
  }

  // Calls `task(index, worker)`.
  template <class Task>
  static void run(int64_t count, int64_t workers, Task task) {
    const auto call = [](void* closure, int64_t index, int64_t worker) {
      (*static_cast<Task*>(closure))(index, worker);
    };
    host->run_tasks(count, workers, call, &task);
  }

  // Waits until `count` threads have come, and gives up only so that a failure is no hang.
  void meet(int count) {
    std::unique_lock guard(mutex_);
    ++arrived_;
    all_here_.notify_all();
    if (all_here_.wait_for(guard, std::chrono::seconds(20), [&] { return arrived_ >= count; }))
      ++met;
  }

  int met = 0;

 private:
  static inline const stw_host* host = nullptr;
  std::mutex mutex_;
  std::condition_variable all_here_;
  int arrived_ = 0;
};

TEST_CASE_METHOD(Pool, "a job gets all its workers, though the caller wakes only some") {
  set_threads(12);
  run(12, 12, [&](int64_t, int64_t) { meet(12); });
  CHECK(met == 12);
}

TEST_CASE_METHOD(Pool, "several callers have help at once") {
  set_threads(7);
  {
    std::array<std::jthread, 3> callers;
    for (std::jthread& caller : callers)
      caller = std::jthread([&] { run(3, 3, [&](int64_t, int64_t) { meet(9); }); });
  }
  CHECK(met == 9);
}

TEST_CASE_METHOD(Pool, "a task has help with tasks of its own") {
  set_threads(6);
  run(2, 2, [&](int64_t, int64_t) { run(2, 2, [&](int64_t, int64_t) { meet(4); }); });
  CHECK(met == 4);
}

TEST_CASE_METHOD(Pool, "each task runs once, and alone on its worker, among many callers") {
  constexpr int64_t kTasks = 40, kWorkers = 4;
  set_threads(5);
  std::atomic<int> faults = 0;
  const auto call_often = [&] {
    for (int turn = 0; turn < 200; ++turn) {
      std::array<int, kTasks> runs{};
      std::array<std::atomic<int>, kWorkers> inside{};
      run(kTasks, kWorkers, [&](int64_t task, int64_t worker) {
        faults += inside.at(worker)++;
        ++runs[task];
        --inside[worker];
      });
      faults += std::ranges::count(runs, 1) != kTasks;
    }
  };
  {
    std::array<std::jthread, 20> callers;
    for (std::jthread& caller : callers) caller = std::jthread(call_often);
  }
  CHECK(faults == 0);
}

}  // namespace
}  // namespace strewn::tests
