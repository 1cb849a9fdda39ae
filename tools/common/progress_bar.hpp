// Progress on standard error. A terminal sees the bar grow; a file or pipe gets its last state
// alone.
//
//   ProgressBar bar("epoch 1/3", steps);
//   for (int64_t step = 1; step <= steps; ++step) {
//     const strewn::Tensor loss = run_step();
//     if (bar.is_due(step)) bar.draw(step, strewn::item<double>(context, loss));
//   }
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "stopwatch.hpp"

namespace tools {

class ProgressBar {
 public:
  ProgressBar(std::string title, int64_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // Cheap enough to ask at every step, unlike reading the loss, which waits for a device.
  bool is_due(int64_t done) const;
  // The line ends when `done` reaches the total.
  void draw(int64_t done, std::optional<double> loss = {});

 private:
  std::string title_;
  int64_t total_;
  bool on_terminal_;
  bool line_open_ = false;
  double next_draw_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace tools
