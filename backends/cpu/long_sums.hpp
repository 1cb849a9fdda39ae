// Keeps long f32 sums from drifting. Once a total is a million times its terms, most of each term
// is rounded away. So terms are summed in f32 for a short stretch, and the stretches in f64. The
// cuts follow from the indices alone, which keeps the bits the same at any thread count.
#pragma once

#include <optional>

#include "cpu/host.hpp"
#include "cpu/simd/pool.hpp"

namespace stw::cpu {

// A sum of this many equal terms is off by about 1e-5 of itself.
constexpr int64_t kMaxPlainRun = 1024;

// As `simd::pool_runs`, with long runs cut into blocks. It allocates nothing.
bool pool_without_drift(const simd::Runs& runs);

// The same for a scatter, whose runs are interleaved. One member of each block of indices is
// sampled. From a row's second sample on, each moves its sum so far into an f64 total. So a row is
// emptied about once in a block's worth of its own members, and a rare row never.
class HotRows {
 public:
  HotRows(const stw_scatter_args& args, int64_t workers);

  static bool is_needed(const stw_scatter_args& args);

  // Which of the block of `count` members from `first` is sampled.
  static int64_t sampled_member(int64_t first, int64_t count);

  // The rows of `out` that one worker owns for a time. At most `samples` name one of them.
  class Share {
   public:
    Share(const HotRows& all, int64_t worker, simd::Table out, int64_t samples);

    // Once the members of the row have been added up to the end of the block that sampled it.
    void sample(int64_t row);
    // Adds the totals back.
    void finish() const;

   private:
    const HotRows& all_;
    int64_t worker_;
    simd::Table out_;
    int64_t slot_count_;
    int64_t total_count_ = 0;
  };

  // None if the scatter needs none.
  std::optional<Share> share(int64_t worker, simd::Table out, int64_t samples) const {
    if (!is_needed(args_)) return std::nullopt;
    return Share(*this, worker, out, samples);
  }

 private:
  struct Slot {
    int64_t row = -1;
    double* totals = nullptr;
  };

  const stw_scatter_args& args_;
  Scratch<Slot> slots_;  // a hash table of the sampled rows
  Scratch<double> totals_;
};

}  // namespace stw::cpu
