// Scatters that reduce the source rows which go to the same row.

#include "cuda/kernels/scatter.hpp"

#include "cuda/kernels/atomic_sums.hpp"

namespace stw::cuda {
namespace {

template <class Format, class Total>
void combine_groups(Stream& stream, const stw_scatter_args& args, const Scatter& scatter) {
  using Real = typename Format::Real;
  const Groups groups = Groups::sort(stream, scatter.term, scatter.rows, args.width);
  Runs<Format, Total, SortedMembers> runs = {
      groups.members, {scatter.outer, args.width}, args.reduce, groups.chunks};
  merge_long_runs(stream, runs);
  start_result(stream, args);
  const Table out = scatter.out;
  const bool from_zero = args.start == STW_START_FROM_ZERO;
  const bool include_self = args.include_self != 0;
  int64_t* winners = args.winners;
  const RunList list = groups.runs;
  for_each_listed<decltype(runs)::kLean>(
      stream, list.length, runs.lanes.count(),
      [=, rows = scatter.rows, width = args.width] __device__(int64_t item) {
        const auto [number, lane] = runs.lanes.split(item);
        const Run run = list[number];
        char* place = out.at(lane.outer, run.row, lane.column);
        Total total = {};
        if (include_self) {
          total.add(runs.reduction,
                    from_zero ? Values<Format>{} : load<Real, Format::kColumns>(place, out.dtype),
                    -1);
        }
        runs.reduce(total, run, lane);
        store(place, out.dtype, total.result(runs.reduction));
        if (winners)
          total.write_winners(winners + (lane.outer * rows + run.row) * width + lane.column);
      });
}

template <class Format>
void add_in_any_order(Stream& stream, const stw_scatter_args& args, const Scatter& scatter) {
  using Real = typename Format::Real;
  if (args.start == STW_START_IN_PLACE) check_indices(stream, args.indices, args.sources);
  start_result(stream, args);
  const Lanes<Format> lanes(scatter.outer, args.width);
  const Faults faults = stream.faults();
  const int64_t items = args.indices.count * lanes.count();
  const auto body = [=] __device__(int64_t thread, int64_t threads) {
    const Term& term = scatter.term;
    AtomicSums<Real, Format::kColumns> sums;
    for (int64_t item = thread; item < items; item += threads) {
      const auto [position, lane] = lanes.split(item);
      const int64_t key = term.checked_key(faults, position);
      if (key < 0) continue;
      const char* row = term.address(position) + lane.outer * term.values.outer_bytes;
      Values<Format> values = read_columns<Format>(term.values, row, lane.column);
      const Real scale = term.scales ? static_cast<const Real*>(term.scales)[position] : 1;
      unrolled<Format::kColumns>([&](int i) { values[i] *= scale; });
      sums.add(reinterpret_cast<Real*>(scatter.out.at(lane.outer, key, lane.column)), values);
    }
    sums.finish();
  };
  // Few blocks, since each adds its sum for a hot id.
  launch(stream, items, lean(body), kBlock, kOneWave);
}

}  // namespace

void run(Stream& stream, const stw_scatter_args& args) {
  if (args.outer * args.width == 0) return check_indices(stream, args.indices, args.sources);
  if (args.indices.count == 0) return start_result(stream, args);
  if (args.reduce == STW_REDUCE_NONE) return write_rows(stream, args);
  const Scatter scatter(args);
  const Table& source = scatter.term.values;
  const int64_t columns = widest_columns(args.width, {source, scatter.out});
  // Atomics would round a 16-bit sum at every step.
  const bool atomic = args.any_order && args.reduce == STW_REDUCE_SUM && args.include_self &&
                      (args.out.dtype == STW_F32 || args.out.dtype == STW_F64);
  if (!atomic) {
    with_total(source, columns, args.reduce, [&]<class Format, class Total>(Format, Total) {
      combine_groups<Format, Total>(stream, args, scatter);
    });
  } else if (source.dtype == STW_F32 && columns == 2) {
    add_in_any_order<Adjacent<float, 2>>(stream, args, scatter);
  } else {
    with_common_format(source, columns, [&]<class Format>(Format) {
      add_in_any_order<Format>(stream, args, scatter);
    });
  }
}

}  // namespace stw::cuda
