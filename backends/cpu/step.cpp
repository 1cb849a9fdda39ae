// An optimizer's step over all its parameters.

#include <memory>
#include <numeric>

#include "cpu/kernels.hpp"
#include "cpu/merged_gradient.hpp"

namespace stw::cpu {
namespace {

// The batches of all parameters, as one list of tasks.
class Step {
 public:
  explicit Step(const stw_step_args& args) : entries_(args.count) {
    try {
      for (; count_ < args.count; ++count_) {
        const Entry* entry =
            new (&entries_[count_]) Entry{MergedGradient(args.updates[count_]), tasks_};
        tasks_ += entry->gradient.batch_count();
        work_ += entry->gradient.work();
        tile_size_ = std::max(tile_size_, entry->gradient.tile_size());
      }
    } catch (const Failure&) {
      std::destroy_n(entries_.data(), count_);
      throw;
    }
  }
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() { std::destroy_n(entries_.data(), count_); }

  int64_t task_count() const { return tasks_; }

  // Calls `visit(task, update, rows)`. It can fail only before the first call.
  template <class Visit>
  void for_each_tile(const Visit& visit) const {
    const int64_t workers = workers_for(work_);
    const Scratch<double> tiles(tile_size_, workers);
    parallel(tasks_, workers, [&](int64_t task, int64_t worker) {
      const auto started = [&](const Entry& entry) { return entry.first_task <= task; };
      const Entry& entry = std::partition_point(&entries_[0], &entries_[count_], started)[-1];
      entry.gradient.visit_batch(
          task - entry.first_task, tiles.data(worker),
          [&](const simd::GradientRows& rows) { visit(task, entry.gradient.update(), rows); });
    });
  }

 private:
  struct Entry {
    MergedGradient gradient;
    int64_t first_task;
  };

  Scratch<Entry> entries_;
  int64_t count_ = 0;
  int64_t tasks_ = 0;
  int64_t work_ = 0;
  int64_t tile_size_ = 0;
};

double gradient_norm(const Step& step) {
  const Scratch<double> squares(step.task_count());
  std::fill_n(squares.data(), step.task_count(), 0);
  step.for_each_tile([&](int64_t task, const stw_update& update, const simd::GradientRows& rows) {
    squares[task] += simd::sum_of_squares(rows.values, compute_type(update.parameter.dtype),
                                          rows.count * rows.width);
  });
  return std::sqrt(std::accumulate(squares.data(), squares.data() + step.task_count(), 0.0));
}

}  // namespace

void run(const stw_step_args& args) {
  const Step step(args);
  const double scale =
      args.clip_norm > 0 ? std::min(args.clip_norm / (gradient_norm(step) + 1e-6), 1.0) : 1;
  step.for_each_tile([&](int64_t, const stw_update& update, const simd::GradientRows& rows) {
    simd::update_rows(update, rows, scale);
  });
  for (int64_t i = 0; i < args.count; ++i) {
    if (args.updates[i].steps) ++*args.updates[i].steps;
  }
}

}  // namespace stw::cpu
