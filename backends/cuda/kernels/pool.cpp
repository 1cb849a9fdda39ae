// Bags and segments.

#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/runs.hpp"
#include "cuda/kernels/team.hpp"

namespace stw::cuda {
namespace {

// The members of bags, as `Runs` reads them.
struct Bags {
  static constexpr int kRowsAtOnce = 8;

  __device__ Numbers plain_rows() const { return weights ? Numbers{} : rows; }
  __device__ int64_t entry(int64_t member) const { return static_cast<int64_t>(rows[member]); }
  __device__ static int64_t position(int64_t member, int64_t /*entry*/) { return member; }

  __device__ const char* row(int64_t entry, int64_t /*outer*/) const {
    return entry == (rows.narrow() ? int64_t{kNoRow} : -1) ? nullptr : table.row(0, entry);
  }

  template <class Real>
  __device__ Real weight(int64_t position) const {
    return weights ? static_cast<const Real*>(weights)[position] : 1;
  }

  __device__ static const Claim* claim(int64_t /*position*/) { return nullptr; }

  Table table;
  Numbers rows;
  const void* weights;
};

// How one table's bags are shared among threads.
struct Sharing {
  // `all_pieces` counts the results of all tables of the call, in fours.
  Sharing(Stream& stream, const stw_pooling& pooling, int64_t all_pieces) : pooling(&pooling) {
    constexpr int64_t kEnoughThreads = 1 << 17;  // fixed, so that every GPU gives the same bits
    constexpr int64_t kShortestSlice = 8, kLongestSlice = 64;
    const Bounds bounds(pooling.segments);
    const int64_t useful = std::min(bounds.length / kShortestSlice, kEnoughThreads / all_pieces);
    ways = static_cast<int64_t>(std::bit_floor<uint64_t>(std::clamp<int64_t>(useful, 1, kWarp)));
    // Where there are threads enough, bags of about the usual length hold nobody up.
    const int64_t usual = 2 * ways * all_pieces > kEnoughThreads ? 2 * bounds.length : 0;
    chunks = Chunks(stream, pooling.segments.members, bounds.longest(),
                    std::max(ways * kLongestSlice, usual), stream.scratch<Count>(1));
    if (pooling.indices.data)
      rows = Numbers::allocate(stream, pooling.segments.members,
                               pooling.indices.limit > STW_MOST_NARROW);
  }

  const stw_pooling* pooling;
  int64_t ways;
  Chunks chunks;
  Numbers rows = {};  // of the members, as the check of their indices finds them
};

// It also starts the count of chunks.
void check_bags(Batch& batch, const Sharing& sharing, int64_t item) {
  SegmentCheck check = {
      {}, Bounds(sharing.pooling->segments), sharing.pooling->indices, sharing.rows};
  check.faults = batch.faults(check.places(), item);
  for_each(batch, std::max<int64_t>(check.places(), sharing.chunks.most > 0),
           [=, chunk_count = sharing.chunks.count] __device__(int64_t place) {
             if (place == 0) *chunk_count = 0;
             if (place < check.places()) check(place);
           });
}

template <class Format, class Total>
struct WriteBag {
  using Real = typename Format::Real;

  __device__ void operator()(int64_t /*chunk*/, int64_t bag, int64_t lane,
                             const Total& total) const {
    const int64_t column = lane * Format::kColumns;
    store(out.at(0, bag, column), out.dtype,
          total.size > 0 ? total.result(reduction) : repeated<Format::kColumns>(fill));
    if (winners) total.write_winners(winners + bag * width + column);
    if (sizes && lane == 0) sizes[bag] = static_cast<Real>(total.size);
  }

  Table out;
  int64_t width;
  stw_reduce reduction;
  int64_t* winners;
  Real* sizes;
  Real fill;
};

// The first launch makes the short bags, and lists the long ones.
template <class Format, class Total>
void pool_rows(Batch& batch, const stw_pool_args& args, const Sharing& sharing,
               const Table& table) {
  using Real = typename Format::Real;
  const stw_pooling& pooling = *sharing.pooling;
  Runs<Format, Total, Bags> runs = {
      {table, sharing.rows, pooling.weights}, {1, pooling.width}, args.reduce, sharing.chunks};
  const WriteBag<Format, Total> write_bag = {Table(pooling.out),
                                             pooling.width,
                                             args.reduce,
                                             pooling.winners,
                                             static_cast<Real*>(pooling.sizes),
                                             cast<Real>(args.fill_value)};
  const Bounds bounds(pooling.segments);
  const Ways ways(runs.lanes.count(), sharing.ways);
  for_each<decltype(runs)::kLean>(
      batch, pooling.segments.count * ways.threads_per_run(), [=] __device__(int64_t item) {
        const Ways::Place place = ways.place_of(item);
        Run run = {place.run, bounds[place.run], bounds[place.run + 1]};
        if (runs.chunks.is_long(run)) {
          const bool lists = place.has_lane && place.lane == 0;
          run.first_chunk =
              ways.from_first(lists && place.leads ? runs.chunks.reserve(run) : 0, place.way);
          if (lists) runs.chunks.fill(run, place.way, ways.count());
          return;
        }
        const Lane lane = {place.lane, 0, place.lane * Format::kColumns};
        const Total total = runs.reduce_together(run.first, run.last, lane, ways, place.way);
        if (place.leads) write_bag(0, run.row, place.lane, total);
      });
  if (runs.chunks.most == 0) return;
  runs.chunk_totals = batch.scratch<Total>(runs.chunks.most * runs.lanes.count());
  reduce_long_runs(batch, runs, write_bag);
}

void pool_table(Batch& batch, const stw_pool_args& args, const Sharing& sharing) {
  const stw_pooling& pooling = *sharing.pooling;
  if (pooling.width * pooling.segments.count == 0) return;
  const Table table =
      Table(pooling.table, pooling.column_stride).quantized(pooling.bits, pooling.width);
  const int64_t columns = widest_columns(pooling.width, {table, Table(pooling.out)});
  const auto pool_as = [&]<class Format, class Total>(Format, Total) {
    pool_rows<Format, Total>(batch, args, sharing, table);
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
  int64_t all_pieces = 0;
  for (const stw_pooling& pooling : poolings)
    all_pieces += pooling.segments.count * divide_up(pooling.width, 4);
  all_pieces = std::max<int64_t>(all_pieces, 1);
  std::vector<Sharing> sharings;
  for (const stw_pooling& pooling : poolings) sharings.emplace_back(stream, pooling, all_pieces);
  Batch(stream, sharings, [&](Batch& batch, const Sharing& sharing) {
    check_bags(batch, sharing, args.count > 1 ? sharing.pooling - args.poolings + 1 : 0);
  }).run();
  Batch(stream, sharings, [&](Batch& batch, const Sharing& sharing) {
    pool_table(batch, args, sharing);
  }).run();
}

void run(Stream& stream, const stw_row_dots_args& args) {
  const Table table = Table(args.table).quantized(args.bits, args.width);
  with_common_format(table, widest_columns(args.width, {table, Table(args.values)}),
                     [&]<class Format>(Format) { dot_rows<Format>(stream, args, table); });
}

}  // namespace stw::cuda
