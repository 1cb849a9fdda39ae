// What keeps a bad gradient out of a parameter and its state. All is decided on the device.
#pragma once

#include "cuda/kernels/fill.hpp"
#include "cuda/kernels/groups.hpp"
#include "cuda/kernels/update.hpp"

namespace stw::cuda {

// A parameter's gradient, summed by row as it is read.
template <class Format>
struct Gradient : Runs<Format, Sum<Format>, SortedMembers> {
  __device__ Values<Format> total_of(const Run& run, const Lane& lane) const {
    Sum<Format> total = {};
    this->reduce(total, run, lane);
    return total.values;
  }

  RunList runs;
};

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

struct BlockScan {
  __device__ void operator()(int64_t item) const {
    if (!block.is_within_limit(item)) *doubt = 1;
  }

  ScannedBlock block;
  int* doubt;
};

// A flag on the device, which is 0 if the numbers that the gradients are made from show that the
// step is safe.
inline const int* find_doubt(Stream& stream, const stw_step_args& args) {
  std::vector<ScannedBlock> blocks;
  for_each_gradient_block(args, [&](const GradientBlock& block) { blocks.emplace_back(block); });
  int* doubt = stream.scratch<int>(1);
  set_bytes(stream, doubt, 0, sizeof *doubt);
  Batch(stream, blocks, [&](Batch& batch, const ScannedBlock& block) {
    for_each(batch, block.items, BlockScan{block, doubt});
  }).run();
  return doubt;
}

// If there is doubt, records a fault for a merged gradient that is not finite or would overflow.
// The kernels that follow then do nothing.
template <class Format>
void check_gradient(Batch& batch, const Gradient<Format>& gradient, stw_update update,
                    const int* doubt, const double* scale, int64_t base) {
  using Real = typename Format::Real;
  const double safe = safe_magnitude(update, 1);
  update.options = trial_options(update.options);
  const Update<OneColumn<Real>> trial(update, scale, nullptr);
  const stw_fault fault = gradient_fault(STW_FAULT_NONE, update.group, update.position, base);
  const Faults faults = batch.faults(2);
  const int64_t most = gradient.runs.length.most * gradient.lanes.count();
  // Few threads, since they nearly always return at once.
  launch(batch, std::min<int64_t>(most, 1 << 12), [=] __device__(int64_t thread, int64_t threads) {
    if (!*doubt) return;
    const int64_t items = gradient.runs.length.get() * gradient.lanes.count();
    bool finite = true, fits = true;
    for (int64_t item = thread; item < items; item += threads) {
      const auto [number, lane] = gradient.lanes.split(item);
      const Run run = gradient.runs[number];
      if (run.row < 0) continue;
      const Values<Format> total = gradient.total_of(run, lane);
      for (int i = 0; i < Format::kColumns; ++i) {
        finite &= std::isfinite(total[i]);
        // Another parameter's NaN makes the scale one too, and this comparison false.
        if (std::abs(total[i]) * (scale ? *scale : 1) > safe)
          fits &= !trial.would_overflow(run.row, lane.column + i, total[i]);
      }
    }
    if (finite && fits) return;
    stw_fault found = fault;
    found.kind = finite ? STW_FAULT_OVERFLOW : STW_FAULT_NOT_FINITE;
    report(faults, finite ? 1 : 0, found);
  });
}

}  // namespace stw::cuda
