// What keeps a bad gradient out of a parameter and its state. All is decided on the device.
#pragma once

#include "cuda/kernels/groups.hpp"
#include "cuda/kernels/update.hpp"

namespace stw::cuda {

// A GradientBlock, cut into items of one or four columns.
struct ScannedBlock {
  static constexpr int kWide = 4;

  ScannedBlock() = default;
  explicit ScannedBlock(const GradientBlock& block)
      : table({const_cast<void*>(block.data), block.dtype, 0, block.row_stride}),
        columns(block.dtype != STW_F64 && widest_columns(block.width, {table}) >= kWide ? kWide
                                                                                        : 1),
        per_row(block.width / columns),
        items(block.rows * per_row.value()),
        limit(block.limit) {}

  __device__ bool is_within_limit(int64_t item) const {
    const auto [row, piece] = per_row.split(item);
    const char* from = table.at(0, row, piece * columns);
    if (columns == 1) return std::abs(load<double>(from, table.dtype)[0]) <= limit;
    const auto values = load<float, kWide>(from, table.dtype);
    bool within = true;
    unrolled<kWide>([&](int i) { within &= std::abs(values[i]) <= static_cast<float>(limit); });
    return within;
  }

  Table table;
  int64_t columns = 1;
  Divisor per_row;
  int64_t items = 0;
  double limit = 0;
};

// A flag on the device, which is 0 if the numbers that the gradients are made from show that the
// step is safe. Many blocks share a launch.
inline const int* find_doubt(Stream& stream, const stw_step_args& args) {
  constexpr size_t kAtOnce = 32;
  std::vector<ScannedBlock> all;
  for_each_gradient_block(args, [&](const GradientBlock& block) { all.emplace_back(block); });
  int* doubt = stream.scratch<int>(1);
  stream.set_bytes(doubt, 0, sizeof *doubt);
  for (size_t first = 0; first < all.size(); first += kAtOnce) {
    const size_t count = std::min(kAtOnce, all.size() - first);
    std::array<ScannedBlock, kAtOnce> blocks = {};
    std::copy_n(&all[first], count, blocks.begin());
    const int64_t most = std::ranges::max(blocks, {}, &ScannedBlock::items).items;
    launch(stream, most, [=] __device__(int64_t thread, int64_t threads) {
      bool safe = true;
      for (size_t i = 0; i < count; ++i) {
        for (int64_t item = thread; item < blocks[i].items; item += threads)
          safe &= blocks[i].is_within_limit(item);
      }
      if (!safe) *doubt = 1;
    });
  }
  return doubt;
}

// If there is doubt, records a fault for a merged gradient that is not finite or would overflow.
// The kernels that follow then do nothing.
template <class Format>
void check_gradient(Batch& batch, const Runs<Format, Sum<Format>, Groups>& gradient,
                    stw_update update, const int* doubt, const double* scale, int64_t base) {
  using Real = typename Format::Real;
  const double safe = safe_magnitude(update, 1);
  update.options = trial_options(update.options);
  const Update<OneColumn<Real>> trial(update, scale, nullptr);
  const stw_fault fault = gradient_fault(STW_FAULT_NONE, update.group, update.position, base);
  const Faults faults = batch.faults(2);
  const int64_t items = gradient.members.pairs.count * gradient.lanes.count();
  // Few threads, since they nearly always return at once.
  launch(batch, std::min<int64_t>(items, 1 << 14), [=] __device__(int64_t thread, int64_t threads) {
    if (!*doubt) return;
    bool finite = true, fits = true;
    for (int64_t item = thread; item < items; item += threads) {
      const auto [member, lane] = gradient.lanes.split(item);
      const Run run = gradient.members.run_from(member);
      if (run.row < 0) continue;
      Sum<Format> total = {};
      gradient.reduce(total, run.first, run.last, lane);
      for (int i = 0; i < Format::kColumns; ++i) {
        finite &= std::isfinite(total.values[i]);
        // Another parameter's NaN makes the scale one too, and this comparison false.
        if (std::abs(total.values[i]) * (scale ? *scale : 1) > safe)
          fits &= !trial.would_overflow(run.row, lane.column + i, total.values[i]);
      }
    }
    if (finite && fits) return;
    stw_fault found = fault;
    found.kind = finite ? STW_FAULT_OVERFLOW : STW_FAULT_NOT_FINITE;
    report(faults, finite ? 1 : 0, found);
  });
}

}  // namespace stw::cuda
