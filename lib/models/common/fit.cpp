#include "models/common/fit.hpp"

#include <chrono>
#include <cmath>

namespace stw::models {

void Fit::advance(double seconds) {
  if (!(seconds >= 0)) fail(STW_ERROR_ARGUMENT, "seconds", "seconds is ", seconds);
  if (failed_) fail(STW_ERROR_ARGUMENT, "fit", "an earlier call on this fit failed midway");
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  if (!started_) {
    added_.clear();
    start();
    stages_.swap(added_);
    started_ = true;
  }
  while (!stages_.empty()) {
    failed_ = true;
    run_piece();
    failed_ = false;
    if (std::chrono::duration<double>(Clock::now() - began).count() >= seconds) break;
  }
  if (stages_.empty()) progress_ = 1;
}

void Fit::finish() { advance(INFINITY); }

void Fit::run_piece() {
  constexpr double kAlmostDone = 0.999;
  const Stage& stage = stages_.front();
  stage.run(piece_);
  progress_ = std::min(progress_ + stage.share / static_cast<double>(stage.pieces), kAlmostDone);
  if (++piece_ < stage.pieces) return;
  piece_ = 0;
  stages_.pop_front();
  stages_.splice(stages_.begin(), added_);
}

void Fit::require_unstarted() const {
  if (started_) fail(STW_ERROR_ARGUMENT, "fit", "the fit has started, and takes no more rows");
}

void Fit::then(double share, int64_t pieces, std::function<void(int64_t)> run) {
  if (pieces > 0) added_.push_back({share, pieces, std::move(run)});
}

}  // namespace stw::models
