#include "cpu/long_sums.hpp"

#include <memory>
#include <span>

#include "cpu/indices.hpp"
#include "cpu/simd/pool.hpp"

#include "contract/hashing.hpp"

namespace stw::cpu {
namespace {

constexpr int64_t kRunBlock = 256;

// The sums of as many blocks as fit come from one call, which spreads its cost over narrow rows.
constexpr int64_t kMaxColumns = 1024;
constexpr int64_t kMaxBlocksAtOnce = 32;

// Some columns of a lone run.
bool sum_in_blocks(const simd::Runs& run, int64_t column, int64_t width) {
  float sums[kMaxColumns];
  float sizes[kMaxBlocksAtOnce];
  int64_t bounds[kMaxBlocksAtOnce + 1];
  simd::Runs blocks = run;
  blocks.from.data =
      run.from.row(0) + column * (run.bits != 0 ? run.bits : 8 * size_of(run.dtype)) / 8;
  blocks.width = blocks.out_stride = width;
  blocks.later_columns = run.width - column - width;
  blocks.bounds = bounds;
  blocks.reduce = STW_REDUCE_SUM;
  blocks.fill_value = 0;
  blocks.from_out = blocks.streaming = false;
  blocks.out = sums;
  blocks.sizes = sizes;

  float* out = static_cast<float*>(run.out) + column;
  double totals[kMaxColumns];
  for (int64_t i = 0; i < width; ++i) totals[i] = run.from_out ? out[i] : 0;
  double size = run.from_out ? 1 : 0;
  bool took_all = true;
  const int64_t at_once = std::min(kMaxColumns / width, kMaxBlocksAtOnce) * kRunBlock;
  for_each_piece(run.bounds[0], run.bounds[1], at_once, [&](int64_t first, int64_t count) {
    blocks.count = divide_up(count, kRunBlock);
    for (int64_t i = 0; i <= blocks.count; ++i) bounds[i] = first + std::min(i * kRunBlock, count);
    took_all &= simd::pool_runs(blocks);
    for (int64_t block = 0; block < blocks.count; ++block) {
      size += sizes[block];
      for (int64_t i = 0; i < width; ++i) totals[i] += sums[block * width + i];
    }
  });
  const double divisor = run.reduce == STW_REDUCE_MEAN ? size : 1;
  for (int64_t i = 0; i < width; ++i) {
    out[i] = static_cast<float>(size == 0 ? run.fill_value : totals[i] / divisor);
  }
  if (run.sizes) *static_cast<float*>(run.sizes) = static_cast<float>(size);
  return took_all;
}

// Spreads consecutive numbers evenly over [0, count).
int64_t spread(int64_t number, int64_t count) {
  return static_cast<int64_t>((fibonacci_hash(static_cast<uint64_t>(number)) >> 32) * count >> 32);
}

int64_t sample_count(const stw_scatter_args& args) {
  return divide_up(args.indices.count, kIndexBlock);
}

int64_t slots_for(const stw_scatter_args& args, int64_t samples) {
  return 2 * std::min(samples, args.indices.limit) + 1;
}

}  // namespace

bool pool_without_drift(const simd::Runs& runs) {
  const int64_t* bounds = runs.bounds;
  if (bounds[runs.count] - bounds[0] <= kMaxPlainRun || runs.reduce >= STW_REDUCE_MIN ||
      runs.dtype == STW_F64 || runs.width == 0) {
    return simd::pool_runs(runs);
  }
  bool took_all = true;
  for (int64_t first = 0, run = 0; first < runs.count; first = ++run) {
    while (run < runs.count && bounds[run + 1] - bounds[run] <= kMaxPlainRun) ++run;
    if (run > first) took_all &= simd::pool_runs(runs.part(first, run - first));
    if (run == runs.count) break;
    for_each_piece(0, runs.width, kMaxColumns, [&](int64_t column, int64_t width) {
      took_all &= sum_in_blocks(runs.part(run, 1), column, width);
    });
  }
  return took_all;
}

bool HotRows::is_needed(const stw_scatter_args& args) {
  return args.reduce == STW_REDUCE_SUM && args.out.dtype == STW_F32 && sample_count(args) > 2;
}

HotRows::HotRows(const stw_scatter_args& args, int64_t workers)
    : args_(args),
      slots_(is_needed(args) ? slots_for(args, sample_count(args)) : 0, workers),
      totals_(
          is_needed(args) ? std::min(sample_count(args) / 2, args.indices.limit) * args.width : 0,
          workers) {}

// At another place in each block, so that no period in the indices hides a row.
int64_t HotRows::sampled_member(int64_t first, int64_t count) {
  return first + spread(first / kIndexBlock, count);
}

HotRows::Share::Share(const HotRows& all, int64_t worker, simd::Table out, int64_t samples)
    : all_(all), worker_(worker), out_(out), slot_count_(slots_for(all.args_, samples)) {
  std::uninitialized_fill_n(all.slots_.data(worker), slot_count_, Slot());
}

void HotRows::Share::sample(int64_t row) {
  Slot* slots = all_.slots_.data(worker_);
  int64_t place = spread(row, slot_count_);
  while (slots[place].row >= 0 && slots[place].row != row) place = (place + 1) % slot_count_;
  Slot& slot = slots[place];
  if (std::exchange(slot.row, row) < 0) return;

  const int64_t width = all_.args_.width;
  if (!slot.totals) {
    slot.totals = all_.totals_.data(worker_) + total_count_++ * width;
    std::fill_n(slot.totals, width, -0.0);
  }
  auto* sums = reinterpret_cast<float*>(out_.row(row));
  for (int64_t i = 0; i < width; ++i) slot.totals[i] += std::exchange(sums[i], -0.0F);
}

void HotRows::Share::finish() const {
  for (const Slot& slot : std::span(all_.slots_.data(worker_), slot_count_)) {
    if (!slot.totals) continue;
    auto* sums = reinterpret_cast<float*>(out_.row(slot.row));
    for (int64_t i = 0; i < all_.args_.width; ++i)
      sums[i] = static_cast<float>(slot.totals[i] + sums[i]);
  }
}

}  // namespace stw::cpu
