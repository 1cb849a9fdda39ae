#pragma once

#include <chrono>

namespace tools {

// Measures the time since it was made.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// How long `work` takes, to the end of all that it gives the context's device to do.
double seconds_of(const auto& context, const auto& work) {
  context.synchronize();
  const Stopwatch stopwatch;
  work();
  context.synchronize();
  return stopwatch.seconds();
}

}  // namespace tools
