// Runs a grid: its blocks in shuffled order, and the threads of each in shuffled order too. A
// thread that meets a shuffle or a barrier keeps its stack, and the next one starts on another.

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "machine.hpp"

namespace emulator {

Position position;

namespace {

namespace context = boost::context;

constexpr unsigned kWarp = 32;
constexpr size_t kStackBytes = 256 << 10;

class Scheduler {
 public:
  void run_grid(dim3 grid_size, dim3 block_size, const std::function<void()>& body) {
    body_ = &body;
    position = {.block_size = block_size, .grid_size = grid_size};
    std::vector<unsigned> blocks;
    shuffle(blocks, grid_size.x);
    for (const unsigned block : blocks) {
      position.block.x = block;
      run_block();
    }
  }

  uint64_t exchange(unsigned mask, uint64_t value, int distance) {
    const unsigned self = position.thread.x;
    const unsigned first = self / kWarp * kWarp;
    const unsigned lane = self - first;
    require((mask >> lane & 1) != 0 && (mask >> (lane ^ std::max(distance, 0)) & 1) != 0,
            "a shuffle's mask names both lanes");
    threads_[self] = {running_, mask, value, distance};
    unsigned& arrived = arrivals_[first + static_cast<unsigned>(std::countr_zero(mask))];
    arrived |= 1U << lane;
    if (arrived == mask) {
      arrived = 0;
      const unsigned votes = distance == kBallot ? votes_of_warp(first) & mask : 0;
      for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
        const unsigned other = first + static_cast<unsigned>(std::countr_zero(rest));
        Thread& thread = threads_[other];
        require(thread.mask == mask, "the lanes of a shuffle have one mask");
        thread.received =
            thread.distance == kBallot ? votes : threads_[other ^ thread.distance].offered;
        ready_.push_back(other);
      }
    }
    give_way();
    return threads_[self].received;
  }

  void wait_for_block() {
    threads_[position.thread.x].worker = running_;
    at_barrier_.push_back(position.thread.x);
    if (at_barrier_.size() == position.block_size.x) ready_.swap(at_barrier_);
    give_way();
  }

 private:
  // A stack. It runs one thread after another, and is never unwound.
  struct Worker {
    context::fiber itself, scheduler;
  };

  struct Thread {
    Worker* worker;
    unsigned mask;
    uint64_t offered;
    int distance;
    uint64_t received;
  };

  unsigned votes_of_warp(unsigned first) const {
    unsigned votes = 0;
    for (unsigned lane = 0; lane < kWarp; ++lane)
      votes |= threads_[first + lane].offered != 0 ? 1U << lane : 0;
    return votes;
  }

  void shuffle(std::vector<unsigned>& numbers, unsigned count) {
    numbers.resize(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin(), numbers.end(), random_);
  }

  void run_block() {
    shuffle(unstarted_, position.block_size.x);
    unfinished_ = position.block_size.x;
    while (unfinished_ > 0) {
      if (ready_.empty()) {
        require(!unstarted_.empty(), "every thread that a shuffle or a barrier names reaches it");
        running_ = idle_worker();
      } else {
        std::swap(ready_[random_() % ready_.size()], ready_.back());
        position.thread.x = ready_.back();
        ready_.pop_back();
        running_ = threads_[position.thread.x].worker;
      }
      Worker* worker = running_;
      worker->itself = std::move(worker->itself).resume();
    }
  }

  Worker* idle_worker() {
    if (idle_.empty()) {
      Worker* worker = idle_.emplace_back(workers_.emplace_back(new Worker));
      worker->itself = {std::allocator_arg, context::protected_fixedsize_stack(kStackBytes),
                        [this, worker](context::fiber&& scheduler) -> context::fiber {
                          worker->scheduler = std::move(scheduler);
                          for (;;) start_threads(worker);
                        }};
    }
    Worker* worker = idle_.back();
    idle_.pop_back();
    return worker;
  }

  void start_threads(Worker* worker) {
    for (; !unstarted_.empty(); --unfinished_) {
      position.thread.x = unstarted_.back();
      unstarted_.pop_back();
      (*body_)();
    }
    idle_.push_back(worker);
    give_way();
  }

  void give_way() {
    Worker* worker = running_;
    worker->scheduler = std::move(worker->scheduler).resume();
  }

  std::minstd_rand random_;
  const std::function<void()>* body_ = nullptr;
  std::vector<Worker*> workers_, idle_;
  Worker* running_ = nullptr;
  std::vector<unsigned> unstarted_, ready_, at_barrier_;
  unsigned unfinished_ = 0;
  std::array<Thread, kLargestBlock> threads_{};
  std::array<unsigned, kLargestBlock> arrivals_{};  // at the first lane of each mask
};

Scheduler& scheduler() {
  static auto* const instance = new Scheduler;
  return *instance;
}

}  // namespace

void run_grid(dim3 grid_size, dim3 block_size, const std::function<void()>& thread) {
  scheduler().run_grid(grid_size, block_size, thread);
}

uint64_t exchange(unsigned mask, uint64_t value, int distance) {
  return scheduler().exchange(mask, value, distance);
}

void wait_for_block() { scheduler().wait_for_block(); }

}  // namespace emulator
