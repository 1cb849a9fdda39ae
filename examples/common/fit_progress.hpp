#pragma once

#include <strewn/strewn.hpp>

#include "progress_bar.hpp"

namespace examples {

// Trains a ready-made model to the end, with a progress bar.
inline void advance_to_end(const strewn::Context& context, const strewn::Fit& fit) {
  constexpr int64_t kSteps = 1000;
  constexpr double kSecondsPerDraw = 0.05;
  tools::ProgressBar bar("training", kSteps);
  do {
    fit.advance(context, kSecondsPerDraw);
    const auto done = static_cast<int64_t>(kSteps * fit.progress());
    if (bar.is_due(done)) bar.draw(done);
  } while (fit.progress() < 1);
}

}  // namespace examples
