// Scatters that reduce the source rows which go to the same row.

#include "cuda/kernels/scatter.hpp"

namespace stw::cuda {
namespace {

template <class Format, class Total>
void combine_groups(Stream& stream, const stw_scatter_args& args, const Scatter& scatter) {
  using Real = typename Format::Real;
  const int64_t count = args.indices.count;
  Runs<Format, Total, Groups> runs = {Groups::sort(stream, scatter.term, scatter.rows, args.width),
                                      {scatter.outer, args.width},
                                      args.reduce};
  reduce_blocks(stream, runs, count, count);
  start_result(stream, args);
  const Table out = scatter.out;
  const bool from_zero = args.start == STW_START_FROM_ZERO;
  const bool include_self = args.include_self != 0;
  int64_t* winners = args.winners;
  for_each(stream, count * runs.lanes.count(),
           [=, rows = scatter.rows, width = args.width] __device__(int64_t item) {
             const auto [member, lane] = runs.lanes.split(item);
             const Run run = runs.members.run_from(member);
             if (run.row < 0) return;
             char* place = out.at(lane.outer, run.row, lane.column);
             Total total = {};
             if (include_self) {
               total.add(
                   runs.reduction,
                   from_zero ? Values<Format>{} : load<Real, Format::kColumns>(place, out.dtype),
                   -1);
             }
             runs.reduce(total, run.first, run.last, lane);
             store(place, out.dtype, total.result(runs.reduction));
             if (winners)
               total.write_winners(winners + (lane.outer * rows + run.row) * width + lane.column);
           });
}

template <class Real, int kCount>
__device__ void add_atomically(Real* to, const Pack<Real, kCount>& values) {
#if __CUDA_ARCH__ >= 900
  if constexpr (kCount > 1) {
    using Vector = std::conditional_t<kCount == 4, float4, float2>;
    atomicAdd(reinterpret_cast<Vector*>(to), reinterpreted<Vector>(values));
    return;
  }
#endif
  unrolled<kCount>([&](int i) { atomicAdd(to + i, values[i]); });
}

template <class Format>
void add_in_any_order(Stream& stream, const stw_scatter_args& args, const Scatter& scatter) {
  using Real = typename Format::Real;
  if (args.start == STW_START_IN_PLACE) check_indices(stream, args.indices, args.sources);
  start_result(stream, args);
  const Lanes<Format> lanes(scatter.outer, args.width);
  const Faults faults = stream.faults();
  for_each(stream, args.indices.count * lanes.count(), [=] __device__(int64_t item) {
    const Term& term = scatter.term;
    const auto [position, lane] = lanes.split(item);
    const int64_t key = term.checked_key(faults, position);
    if (key < 0) return;
    const char* row = term.address(position) + lane.outer * term.values.outer_bytes;
    Values<Format> values = read_columns<Format>(term.values, row, lane.column);
    const Real scale = term.scales ? static_cast<const Real*>(term.scales)[position] : 1;
    unrolled<Format::kColumns>([&](int i) { values[i] *= scale; });
    add_atomically(reinterpret_cast<Real*>(scatter.out.at(lane.outer, key, lane.column)), values);
  });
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
