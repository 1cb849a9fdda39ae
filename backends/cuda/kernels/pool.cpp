// Bags and segments.

#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/runs.hpp"
#include "cuda/kernels/team.hpp"

namespace stw::cuda {
namespace {

struct Bags {
  static constexpr bool kFewRuns = true;

  __device__ int64_t entry(int64_t member) const { return fetch_index(indices, member); }

  template <class Real>
  __device__ Member<Real> find(int64_t member, int64_t fetched, int64_t /*outer*/) const {
    const Real weight = weights ? static_cast<const Real*>(weights)[member] : 1;
    const int64_t row = row_of(indices, widen_integer(fetched, indices.dtype));
    return {row < 0 ? nullptr : table.row(0, row), weight, member, nullptr};
  }

  __device__ bool within_one_run(int64_t first, int64_t last) const {
    const int64_t segment = bounds.segment_of(first);
    return segment < bounds.segments.count && last <= bounds[segment + 1];
  }

  Table table;
  stw_indices indices;
  Bounds bounds;
  const void* weights;
};

template <class Format, class Total>
void pool_rows(Batch& batch, const stw_pool_args& args, const stw_pooling& pooling,
               const Table& table) {
  using Real = typename Format::Real;
  const Bounds bounds(pooling.segments);
  Runs<Format, Total, Bags> runs = {
      {table, pooling.indices, bounds, pooling.weights}, {1, pooling.width}, args.reduce};
  reduce_blocks(batch, runs, pooling.segments.members, bounds.longest());
  const Table out(pooling.out);
  const Real fill = cast<Real>(args.fill_value);
  int64_t* winners = pooling.winners;
  auto* sizes = static_cast<Real*>(pooling.sizes);
  for_each(batch, pooling.segments.count * runs.lanes.count(), [=] __device__(int64_t item) {
    const auto [segment, lane] = runs.lanes.split(item);
    Total total = {};
    runs.reduce(total, runs.members.bounds[segment], runs.members.bounds[segment + 1], lane);
    store(out.at(0, segment, lane.column), out.dtype,
          total.size > 0 ? total.result(runs.reduction) : repeated<Format::kColumns>(fill));
    if (winners) total.write_winners(winners + item * Format::kColumns);
    if (sizes && lane.column == 0) sizes[segment] = static_cast<Real>(total.size);
  });
}

void pool_table(Batch& batch, const stw_pool_args& args, const stw_pooling& pooling) {
  if (pooling.width * pooling.segments.count == 0) return;
  const Table table =
      Table(pooling.table, pooling.column_stride).quantized(pooling.bits, pooling.width);
  const int64_t columns = widest_columns(pooling.width, {table, Table(pooling.out)});
  const auto pool_as = [&]<class Format, class Total>(Format, Total) {
    pool_rows<Format, Total>(batch, args, pooling, table);
  };
  if (table.bits == 0 || columns < 4) {
    with_total(table, columns, args.reduce, pool_as);
  } else if (args.reduce <= STW_REDUCE_MEAN) {
    pool_as(FourCodes(), Sum<FourCodes>());
  } else {
    pool_as(FourCodes(), Fold<FourCodes>());
  }
}

template <class Format>
void dot_rows(Stream& stream, const stw_row_dots_args& args, const Table& table) {
  using Real = typename Format::Real;
  constexpr int kColumns = Format::kColumns;
  const Table values(args.values);
  const int64_t pieces = args.width / kColumns;
  const Faults faults = stream.faults();
  for_each_row(
      stream, args.indices.count, pieces, [=] __device__(const Team& team, int64_t member) {
        const int64_t source = args.sources ? args.sources[member] : member;
        const int64_t row = source < 0 ? -1 : checked_row(faults, args.indices, member);
        const Real dot = team.sum(row < 0 ? 0 : pieces, [&](int64_t piece) {
          const Values<Format> a = read_columns<Format>(table, table.row(0, row), piece * kColumns);
          const auto b = read<Values<Format>>(values.at(0, source, piece * kColumns));
          Real part = 0;
          unrolled<kColumns>([&](int i) { part = std::fma(a[i], b[i], part); });
          return part;
        });
        if (team.lane == 0) static_cast<Real*>(args.out)[member] = dot;
      });
}

}  // namespace

void run(Stream& stream, const stw_pool_args& args) {
  const std::span poolings(args.poolings, static_cast<size_t>(args.count));
  Batch(stream, poolings, [&](Batch& batch, const stw_pooling& pooling) {
    check_segments(batch, pooling.segments, pooling.indices,
                   args.count > 1 ? &pooling - args.poolings + 1 : 0);
  }).run();
  Batch(stream, poolings, [&](Batch& batch, const stw_pooling& pooling) {
    pool_table(batch, args, pooling);
  }).run();
}

void run(Stream& stream, const stw_row_dots_args& args) {
  const Table table = Table(args.table).quantized(args.bits, args.width);
  with_common_format(table, widest_columns(args.width, {table, Table(args.values)}),
                     [&]<class Format>(Format) { dot_rows<Format>(stream, args, table); });
}

}  // namespace stw::cuda
