// Progress bars, on a terminal only.
#pragma once

#include <unistd.h>

#include <optional>
#include <strewn/strewn.hpp>

#include "progress_bar.hpp"
#include "tables/input.hpp"

namespace command {

class Progress {
 public:
  explicit Progress(const char* title, bool wanted = true) {
    if (wanted && isatty(STDERR_FILENO) != 0) bar_.emplace(title, kSteps);
  }

  void show(double share) {
    const auto done = static_cast<int64_t>(share * kSteps);
    if (!bar_ || done == 0 || !bar_->is_due(done)) return;
    bar_->draw(done);
    if (done >= kSteps) bar_.reset();
  }
  void show(const Input& input) { show(input.rows().stream().share_read()); }

 private:
  static constexpr int64_t kSteps = 1000;

  std::optional<tools::ProgressBar> bar_;
};

inline void run_to_end(const strewn::Context& context, const strewn::Fit& fit) {
  constexpr double kSecondsAtATime = 0.1;
  for (Progress progress("training"); fit.progress() < 1; progress.show(fit.progress())) {
    fit.advance(context, kSecondsAtATime);
  }
}

}  // namespace command
