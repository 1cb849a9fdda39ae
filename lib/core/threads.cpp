#include "core/threads.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <new>

#include "core/spin.hpp"
#include "core/system.hpp"
#include "core/system/float_settings.hpp"

namespace stw::threads {
namespace {

// Long enough to bridge the serial parts of a training step, since waking a thread takes about
// 50 µs; short enough that an idle process is asleep at once.
constexpr std::chrono::microseconds kSpinTime{200};

constexpr int64_t kMaxLanes = 64;

// A job has a number of seats, which workers take as they arrive. When the tasks run out the caller
// closes the job and waits only for the seated workers, so a sleeping or preempted one delays
// nobody.
class Pool {
 public:
  bool try_acquire() { return !busy_.exchange(true, std::memory_order_acquire); }

  void run_and_release(int64_t count, int64_t workers, stw_task task, void* closure) {
    while (started_ < workers - 1 && system::start_thread(&Pool::thread_main, this)) ++started_;
    job_ = {count, std::min(workers, kMaxLanes), task, closure, system::float_settings()};
    for (int64_t lane = 0; lane < job_.lanes; ++lane) {
      lanes_[lane].next.store(lane_start(lane), std::memory_order_relaxed);
    }
    finished_.store(0, std::memory_order_relaxed);

    ++serial_;
    gate_.store({serial_, static_cast<uint16_t>(workers - 1), 0});
    wake(workers - 1);
    work(0);
    const int seated = gate_.exchange({serial_, 0, 0}).seated;
    spin_until([&] { return finished_.load(std::memory_order_acquire) == seated; });
    busy_.store(false, std::memory_order_release);
  }

 private:
  struct alignas(8) Gate {
    uint32_t serial;
    uint16_t seats;
    uint16_t seated;
  };

  struct alignas(64) Lane {
    std::atomic<int64_t> next{0};
  };

  struct Job {
    int64_t count;
    int64_t lanes;
    stw_task task;
    void* closure;
    system::FloatSettings float_settings;  // the caller's
  };

  static void* thread_main(void* pool) {
    static_cast<Pool*>(pool)->serve();
    return nullptr;
  }

  void serve() {
    uint32_t seen = 0;
    for (bool wanted = true;;) {
      wait_for_job_after(seen, wanted);
      Gate gate = gate_.load();
      while (gate.seated < gate.seats &&
             !gate_.compare_exchange_weak(
                 gate, {gate.serial, gate.seats, static_cast<uint16_t>(gate.seated + 1)})) {
      }
      seen = gate.serial;
      // A worker that came after the job closed spins for the next. One that found no free seat
      // sleeps.
      wanted = gate.seats == 0 || gate.seated < gate.seats;
      if (gate.seated < gate.seats) {
        system::adopt(job_.float_settings);
        work(gate.seated + 1);
        finished_.fetch_add(1, std::memory_order_release);
      }
    }
  }

  int64_t lane_start(int64_t lane) const {
    return job_.count / job_.lanes * lane + std::min(lane, job_.count % job_.lanes);
  }

  // A worker runs the tasks of its own lane, and then helps with the others. So from one job to the
  // next it tends to get the same part of an array, which is still in its cache.
  void work(int64_t worker) {
    for (int64_t turn = 0; turn < job_.lanes; ++turn) {
      const int64_t lane = (worker + turn) % job_.lanes;
      std::atomic<int64_t>& next = lanes_[lane].next;
      const int64_t end = lane_start(lane + 1);
      while (next.load(std::memory_order_relaxed) < end) {
        const int64_t task = next.fetch_add(1, std::memory_order_relaxed);
        if (task < end) job_.task(job_.closure, task, worker);
      }
    }
  }

  void wait_for_job_after(uint32_t seen, bool spin_first) {
    const auto posted = [&] { return gate_.load().serial != seen; };
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (spin_first && std::chrono::steady_clock::now() < deadline) {
      if (posted()) return;
      pause();
    }
    std::unique_lock guard(mutex_);
    ++sleepers_;
    wakeup_.wait(guard, posted);
    --sleepers_;
  }

  void wake(int64_t wanted) {
    const int64_t sleepers = sleepers_.load();
    const int64_t missing = std::min(sleepers, wanted - (started_ - sleepers));
    if (missing <= 0) return;
    { const std::lock_guard guard(mutex_); }
    for (int64_t i = 0; i < missing; ++i) wakeup_.notify_one();
  }

  alignas(64) std::atomic<Gate> gate_{};
  Job job_{};
  Lane lanes_[kMaxLanes];
  alignas(64) std::atomic<int> finished_{0};
  alignas(64) std::atomic<bool> busy_{false};
  uint32_t serial_ = 0;
  int64_t started_ = 0;
  std::atomic<int64_t> sleepers_{0};
  std::mutex mutex_;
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
  if (workers > 1 && pool && pool->try_acquire()) {
    pool->run_and_release(count, workers, task, closure);
  } else {
    for (int64_t i = 0; i < count; ++i) task(closure, i, 0);
  }
}

}  // namespace stw::threads
