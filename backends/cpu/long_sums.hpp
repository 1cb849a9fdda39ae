// Keeps long f32 sums from drifting. Once a total is a million times its terms, most of each term
// is rounded away. So terms are summed in f32 for a short stretch, and the stretches in f64. The
// cuts follow from the indices alone, which keeps the bits the same at any thread count.
#pragma once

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
  // For `workers` that each own at most `rows` rows at a time.
  HotRows(const stw_scatter_args& args, int64_t rows, int64_t workers);

  static bool is_needed(const stw_scatter_args& args);

  // The share of one worker: rows [low, high) of `out`.
  class Share {
   public:
    Share(const HotRows& all, int64_t worker, simd::Table out, int64_t low, int64_t high);

    // Once the `count` members from `first` have been added.
    void sample(int64_t first, int64_t count);
    // Adds the totals back.
    void finish() const;

   private:
    const HotRows& all_;
    int64_t worker_;
    simd::Table out_;
    int64_t low_, high_;
    int64_t total_count_ = 0;
  };

 private:
  struct Slot {
    int64_t row = -1;
    double* totals = nullptr;
  };

  const stw_scatter_args& args_;
  int64_t slot_count_;
  Scratch<Slot> slots_;  // a hash table of the sampled rows
  Scratch<double> totals_;
};

}  // namespace stw::cpu
