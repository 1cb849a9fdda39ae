// Scratch memory and threads, both borrowed from the core.
#pragma once

#include <algorithm>
#include <mutex>
#include <utility>

#include "contract/backend.h"
#include "contract/rounding.hpp"

namespace stw::cpu {

extern const stw_host* host;

struct Failure {
  stw_status status;
  stw_fault fault;
};

// `copies` uninitialised arrays, such as one for each worker, that share no cache line.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count, int64_t copies = 1)
      : stride_(round_up(count * int64_t{sizeof(T)}, sizeof small_ / 8)) {
    int64_t bytes = 0;
    if (__builtin_mul_overflow(stride_, copies, &bytes) ||
        (bytes > int64_t{sizeof small_} && host->allocate(bytes, &block_) != STW_OK)) {
      throw Failure{STW_ERROR_MEMORY, {}};
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (block_.data != small_) host->release(&block_);
  }

  T* data(int64_t copy = 0) const {
    return reinterpret_cast<T*>(static_cast<char*>(block_.data) + copy * stride_);
  }
  T& operator[](int64_t index) const { return data()[index]; }

 private:
  alignas(64) char small_[512];
  stw_block block_{small_, 0};
  int64_t stride_;
};

// Work is measured in bytes moved, or the like in time. Handing over to a thread costs about a
// microsecond, and this much work takes a few.
constexpr int64_t kWorkPerThread = 96 << 10;

inline int64_t workers_for(int64_t work) {
  return work < 2 * kWorkPerThread ? 1 : std::min(work / kWorkPerThread, host->num_threads());
}

// Each part of a training step reads what another has just written, and that takes far longer from
// another core's cache. So a short part stays on the calling thread.
inline int64_t workers_for_step(int64_t work) {
  return work < 8 * kWorkPerThread ? 1 : workers_for(work);
}

// Calls `task(index, worker)` for each index. If tasks fail, the failure of the first is thrown.
template <class Task>
void parallel(int64_t count, int64_t workers, const Task& task) {
  if (workers <= 1 || count <= 1) {
    for (int64_t index = 0; index < count; ++index) task(index, 0);
    return;
  }
  struct Job {
    const Task& task;
    int64_t failed;
    Failure failure{};
    std::mutex mutex{};
  } job{task, count};
  const auto run = [](void* closure, int64_t index, int64_t worker) {
    Job& job = *static_cast<Job*>(closure);
    try {
      job.task(index, worker);
    } catch (const Failure& failure) {
      const std::lock_guard guard(job.mutex);
      if (index < job.failed) job.failure = failure;
      job.failed = std::min(job.failed, index);
    }
  };
  host->run_tasks(count, workers, run, &job);
  if (job.failed < count) throw Failure{job.failure};
}

// Calls `task(first, last, worker)` on ranges that cover [0, count). There are several for each
// worker, so that one that starts late takes fewer.
template <class Task>
void parallel_ranges(int64_t count, int64_t workers, const Task& task) {
  constexpr int64_t kRangesPerWorker = 8;
  if (count == 0) return;
  if (workers <= 1) return task(0, count, 0);
  const int64_t length = divide_up(count, workers * kRangesPerWorker);
  parallel(divide_up(count, length), workers, [&](int64_t index, int64_t worker) {
    task(index * length, std::min(count, (index + 1) * length), worker);
  });
}

// Calls `visit(first, count)` on the pieces of [first, last) that are at most `length` long.
template <class Visit>
void for_each_piece(int64_t first, int64_t last, int64_t length, const Visit& visit) {
  for (; first < last; first += length) visit(first, std::min(length, last - first));
}

// Sees [first, last) as part of a contiguous matrix, and calls `visit(row, column, count)` on
// pieces that are at most `length` long and stay within a row.
template <class Visit>
void for_each_row_piece(int64_t first, int64_t last, int64_t width, int64_t length,
                        const Visit& visit) {
  int64_t row = first < width ? 0 : first / width;
  for (int64_t column = first - row * width; first < last;) {
    const int64_t count = std::min({length, width - column, last - first});
    visit(row, column, count);
    first += count;
    column += count;
    if (column == width) ++row, column = 0;
  }
}

}  // namespace stw::cpu
