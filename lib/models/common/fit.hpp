// The training of a ready-made model, as a list of stages that the caller runs a piece at a time.
#pragma once

#include <functional>
#include <list>

#include "core/error.hpp"

namespace stw::models {

class Fit {
 public:
  Fit() = default;
  Fit(const Fit&) = delete;
  Fit& operator=(const Fit&) = delete;
  virtual ~Fit() = default;

  // Runs pieces until that much time has passed. Once one has failed, so does every later call.
  void advance(double seconds);
  void finish();
  double progress() const { return progress_; }

  // Adds a stage of `pieces` calls, each of some milliseconds, that make up `share` of the whole
  // fit. A stage may add others, which run in their order straight after its last piece.
  void then(double share, int64_t pieces, std::function<void(int64_t piece)> run);
  void then(double share, const std::function<void()>& run) {
    then(share, 1, [run](int64_t /*piece*/) { run(); });
  }

 protected:
  // Checks that there is something to learn, and adds the first stages.
  virtual void start() = 0;
  // Each call that adds rows begins with this.
  void require_unstarted() const;

 private:
  struct Stage {
    double share;
    int64_t pieces;
    std::function<void(int64_t)> run;
  };
  void run_piece();

  std::list<Stage> stages_, added_;
  int64_t piece_ = 0;  // of the first stage
  double progress_ = 0;
  bool started_ = false, failed_ = false;
};

}  // namespace stw::models
