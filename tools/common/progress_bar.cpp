#include "progress_bar.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

namespace tools {

constexpr int kBarCells = 30;
constexpr double kSecondsBetweenDraws = 0.04;

ProgressBar::ProgressBar(std::string title, int64_t total)
    : title_(std::move(title)), total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

// Leaves an error message a line of its own.
ProgressBar::~ProgressBar() {
  if (line_open_) std::fputc('\n', stderr);
}

bool ProgressBar::is_due(int64_t done) const {
  return done >= total_ || (on_terminal_ && stopwatch_.seconds() >= next_draw_);
}

void ProgressBar::draw(int64_t done, std::optional<double> loss) {
  const bool finished = done >= total_;
  const double seconds = stopwatch_.seconds();
  const double share = finished ? 1 : static_cast<double>(done) / static_cast<double>(total_);
  const std::string filled(static_cast<size_t>(share * kBarCells), '#');
  char note[32] = "";
  if (loss) std::snprintf(note, sizeof note, "loss %-8.3g ", *loss);
  std::fprintf(stderr, "%s%s [%-*s] %3.0f%%  %s%6.2f s%s", line_open_ ? "\r" : "", title_.c_str(),
               kBarCells, filled.c_str(), 100 * share, note, seconds, finished ? "\n" : "");
  line_open_ = !finished;
  next_draw_ = seconds + kSecondsBetweenDraws;
}

}  // namespace tools
