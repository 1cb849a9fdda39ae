#include "core/threads.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <new>
#include <span>

#include "core/spin.hpp"
#include "core/system.hpp"
#include "core/system/float_settings.hpp"

namespace stw::threads {
namespace {

// Long enough to bridge the serial parts of a training step, since waking a thread takes about
// 50 µs; short enough that an idle process is asleep at once.
constexpr std::chrono::microseconds kSpinTime{200};

constexpr int64_t kMaxLanes = 64;

// So many callers can have help at once. With more, there are no idle workers to give it.
constexpr int kMaxJobs = 16;

// A job has a number of seats, which workers take as they arrive. When the tasks run out it is
// closed, and the caller waits only for the seated workers, so a sleeping or preempted one delays
// nobody.
class Job {
 public:
  struct alignas(4) Gate {
    uint16_t seats;  // 0 once it is closed
    uint16_t seated;

    bool has_room() const { return seated < seats; }
  };

  bool try_reserve(int64_t helpers) {
    int64_t none = 0;
    return helpers_.load(std::memory_order_relaxed) == 0 &&
           helpers_.compare_exchange_strong(none, helpers, std::memory_order_acquire);
  }
  // How many its caller asked for; 0 if it has none.
  int64_t helpers() const { return helpers_.load(std::memory_order_relaxed); }
  Gate gate() const { return gate_.load(); }

  void open(int64_t count, stw_task task, void* closure) {
    work_ = {count, std::min(helpers() + 1, kMaxLanes), task, closure, system::float_settings()};
    for (int64_t lane = 0; lane < work_.lanes; ++lane)
      lanes_[lane].next.store(lane_start(lane), std::memory_order_relaxed);
    finished_.store(0, std::memory_order_relaxed);
    gate_.store({static_cast<uint16_t>(helpers()), 0});
  }

  // The caller's part.
  void run_and_release() {
    run_tasks(0);
    const int seated = close();
    spin_until([&] { return finished_.load(std::memory_order_acquire) == seated; });
    helpers_.store(0, std::memory_order_release);
  }

  // The worker's number, or 0 if no seat is free.
  int take_seat() {
    Gate gate = gate_.load();
    while (gate.has_room()) {
      if (gate_.compare_exchange_weak(gate, {gate.seats, static_cast<uint16_t>(gate.seated + 1)}))
        return gate.seated + 1;
    }
    return 0;
  }

  void help(int worker) {
    system::adopt(work_.float_settings);
    run_tasks(worker);
    close();
    finished_.fetch_add(1, std::memory_order_release);
  }

 private:
  struct alignas(64) Lane {
    std::atomic<int64_t> next{0};
  };

  struct Work {
    int64_t count;
    int64_t lanes;
    stw_task task;
    void* closure;
    system::FloatSettings float_settings;  // the caller's
  };

  // Returns how many workers have a seat.
  int close() {
    Gate gate = gate_.load();
    while (gate.seats > 0 && !gate_.compare_exchange_weak(gate, {0, gate.seated})) {
    }
    return gate.seated;
  }

  int64_t lane_start(int64_t lane) const {
    return work_.count / work_.lanes * lane + std::min(lane, work_.count % work_.lanes);
  }

  // A worker runs the tasks of its own lane, and then helps with the others. So from one job to the
  // next it tends to get the same part of an array, which is still in its cache.
  void run_tasks(int64_t worker) {
    for (int64_t turn = 0; turn < work_.lanes; ++turn) {
      const int64_t lane = (worker + turn) % work_.lanes;
      std::atomic<int64_t>& next = lanes_[lane].next;
      const int64_t end = lane_start(lane + 1);
      while (next.load(std::memory_order_relaxed) < end) {
        const int64_t task = next.fetch_add(1, std::memory_order_relaxed);
        if (task < end) work_.task(work_.closure, task, worker);
      }
    }
  }

  alignas(64) std::atomic<Gate> gate_{};
  Work work_{};
  Lane lanes_[kMaxLanes];
  alignas(64) std::atomic<int> finished_{0};
  alignas(64) std::atomic<int64_t> helpers_{0};
};

// Its workers take a seat in whichever job has one.
class Pool {
 public:
  // Says whether it had room for the job.
  bool try_run(int64_t count, int64_t workers, stw_task task, void* closure) {
    for (int place = 0; place < kMaxJobs; ++place) {
      Job& job = jobs_[place];
      if (!job.try_reserve(workers - 1)) continue;
      for (int used = used_.load();
           used <= place && !used_.compare_exchange_weak(used, place + 1);) {
      }
      job.open(count, task, closure);
      call_workers();
      job.run_and_release();
      return true;
    }
    return false;
  }

 private:
  static void* thread_main(void* pool) {
    static_cast<Pool*>(pool)->serve();
    return nullptr;
  }

  std::span<Job> jobs() { return {jobs_, static_cast<size_t>(used_.load())}; }

  void serve() {
    for (;;) {
      if (!spin_for_seat()) {
        sleep();
        call_workers();
      }
      for (Job& job : jobs()) {
        if (const int worker = job.take_seat()) job.help(worker);
      }
    }
  }

  // Says whether one came free. A worker gives up at once if the jobs are full without it.
  bool spin_for_seat() {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      bool any_full = false;
      for (const Job& job : jobs()) {
        const Job::Gate gate = job.gate();
        if (gate.has_room()) return true;
        any_full |= gate.seats > 0;
      }
      if (any_full && awake_.load(std::memory_order_relaxed) > wanted()) return false;
      pause();
    } while (std::chrono::steady_clock::now() < deadline);
    return false;
  }

  void sleep() {
    std::unique_lock guard(mutex_);
    --awake_;
    if (std::ranges::any_of(jobs(), [](const Job& job) { return job.gate().has_room(); })) {
      ++awake_;
      return;
    }
    wakeup_.wait(guard, [&] { return calls_ > 0; });
    --calls_;
  }

  int64_t wanted() {
    int64_t helpers = 0;
    for (const Job& job : jobs()) helpers += job.helpers();
    return std::min(helpers, budget() - 1);
  }

  // Starts the threads that are missing, and wakes two. Each of those wakes two more, which spares
  // the caller a system call for every core.
  void call_workers() {
    constexpr int64_t kWokenAtOnce = 2;
    const int64_t needed = wanted();
    if (awake_.load() >= needed) return;
    std::unique_lock guard(mutex_);
    while (started_ < needed && system::start_thread(&Pool::thread_main, this))
      ++started_, ++awake_;
    const int64_t woken = std::clamp<int64_t>(std::min(needed, started_) - awake_, 0, kWokenAtOnce);
    awake_ += woken;
    calls_ += woken;
    guard.unlock();
    for (int64_t i = 0; i < woken; ++i) wakeup_.notify_one();
  }

  Job jobs_[kMaxJobs];
  alignas(64) std::atomic<int> used_{1};  // no later job has ever been reserved
  std::atomic<int64_t> awake_{0};         // with those that have been called
  alignas(64) std::mutex mutex_;
  int64_t started_ = 0;
  int64_t calls_ = 0;  // that no sleeper has answered yet
  std::condition_variable wakeup_;
};

// The pool is never destroyed, since its threads outlive `exit`. A forked child has none of those
// threads, and builds a new pool over the old one.
alignas(Pool) char pool_space[sizeof(Pool)];
Pool* pool = nullptr;
std::atomic<int64_t> thread_budget{0};

[[gnu::constructor]] void start_pool() {
  const auto rebuild = [] { pool = new (pool_space) Pool; };
  rebuild();
  system::on_fork(nullptr, nullptr, rebuild);
}

}  // namespace

int64_t budget() {
  if (thread_budget.load(std::memory_order_relaxed) == 0) set_budget(0);
  return thread_budget.load(std::memory_order_relaxed);
}

void set_budget(int64_t count) {
  if (count == 0) count = std::min(system::available_cores(), kMaxThreads);
  thread_budget.store(count, std::memory_order_relaxed);
}

void run_tasks(int64_t count, int64_t workers, stw_task task, void* closure) {
  workers = std::min({workers, count, budget()});
  if (workers > 1 && pool && pool->try_run(count, workers, task, closure)) return;
  for (int64_t i = 0; i < count; ++i) task(closure, i, 0);
}

}  // namespace stw::threads
