#include "graph/executor.hpp"

#include <bit>
#include <chrono>
#include <numeric>

#include "core/threads.hpp"
#include "graph/frame.hpp"

namespace stw::graph {
namespace {

constexpr int kTimedRuns = 3;
constexpr int kComparedRuns = 4;  // each way
// A worker must have time to start or wake, which takes longer than several short runs.
constexpr double kMinSharingTrial = 2e-3;
// The nodes of a longer run fill the pool themselves, and stages would hold more memory at once.
constexpr double kLongestSharedRun = 5e-3;
// A smaller gain is not worth the other cores' time.
constexpr double kMaxTimeRatio = 0.9;

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

void keep_best(double& best, double seconds) {
  if (best == 0 || seconds < best) best = seconds;
}

}  // namespace

Executor::Executor(const Graph& graph)
    : program_(graph),
      stages_(graph, program_),
      has_wide_stage_(std::ranges::count(stages_.wide(), true) > 0) {}

void Executor::run(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
                   stw_schedule schedule) const {
  if (!has_wide_stage_ || schedule == STW_SCHEDULE_IN_ORDER || context.stream ||
      threads::budget() == 1) {
    return program_.run(context, inputs, outputs);
  }
  if (schedule == STW_SCHEDULE_SIDE_BY_SIDE) {
    return stages_.run(context, inputs, outputs, stages_.wide());
  }
  uint64_t elements = 0;
  for (const Tensor& input : inputs) elements += input.size();
  Trial& trial = trials_[std::min<size_t>(std::bit_width(elements), trials_.size() - 1)];
  if (trial.verdict == STW_SCHEDULE_AUTOMATIC) {
    const std::unique_lock guard(trying_, std::try_to_lock);
    if (guard && trial.verdict == STW_SCHEDULE_AUTOMATIC) {
      return trial.runs < kTimedRuns ? time_steps(trial, context, inputs, outputs)
                                     : compare(trial, context, inputs, outputs);
    }
  }
  trial.verdict == STW_SCHEDULE_SIDE_BY_SIDE ? stages_.run(context, inputs, outputs, trial.shared)
                                             : program_.run(context, inputs, outputs);
}

void Executor::time_steps(Trial& trial, Context& context, std::span<const Tensor> inputs,
                          std::span<Tensor> outputs) const {
  std::vector<double> seconds(program_.steps().size());
  std::vector<double>& best = trial.step_seconds;
  best.resize(seconds.size());
  profile(context, inputs, outputs, seconds);
  for (size_t i = 0; i < best.size(); ++i) keep_best(best[i], seconds[i]);
  if (++trial.runs < kTimedRuns) return;
  trial.shared = stages_.worth_sharing(best);
  if (std::ranges::count(trial.shared, true) == 0 ||
      std::reduce(best.begin(), best.end()) > kLongestSharedRun) {
    trial.verdict = STW_SCHEDULE_IN_ORDER;
  }
}

void Executor::compare(Trial& trial, Context& context, std::span<const Tensor> inputs,
                       std::span<Tensor> outputs) const {
  const Stopwatch watch;
  if (trial.runs < kTimedRuns + kComparedRuns) {
    program_.run(context, inputs, outputs);
    keep_best(trial.in_order, watch.seconds());
    ++trial.runs;
    return;
  }
  stages_.run(context, inputs, outputs, trial.shared);
  const double seconds = watch.seconds();
  keep_best(trial.side_by_side, seconds);
  trial.spent_sharing += seconds;
  if (++trial.runs < kTimedRuns + 2 * kComparedRuns) return;
  if (trial.side_by_side < kMaxTimeRatio * trial.in_order) {
    trial.verdict = STW_SCHEDULE_SIDE_BY_SIDE;
  } else if (trial.spent_sharing > kMinSharingTrial) {
    trial.verdict = STW_SCHEDULE_IN_ORDER;
  }
}

void Executor::profile(Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs,
                       std::span<double> seconds) const {
  Frame frame(program_, context, inputs);
  context.synchronize();
  for (size_t i = 0; i < seconds.size(); ++i) {
    const Program::Step& step = program_.steps()[i];
    const Stopwatch watch;
    frame.execute(step, context);
    frame.release(step.last_uses);
    context.synchronize();
    seconds[i] = watch.seconds();
  }
  frame.finish(outputs);
}

}  // namespace stw::graph
