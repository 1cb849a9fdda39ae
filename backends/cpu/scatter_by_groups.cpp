#include "cpu/groups.hpp"
#include "cpu/reduce.hpp"
#include "cpu/scatter.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

class GroupedScatter {
 public:
  GroupedScatter(const stw_scatter_args& args, const GroupInput& input)
      : args_(args),
        dtype_(compute_type(args.out.dtype)),
        groups_({&input, 1}),
        tile_rows_(rows_per_tile(args.width, dtype_)),
        workers_(
            workers_for(args.outer * groups_.member_count() * (8 * args.width + simd::kRowWork))),
        scales_(args.scales ? groups_.member_count() : 0),
        tiles_(tile_rows_ * args.width, kTilesEach * workers_) {}

  void run() const {
    const int64_t rows = args_.indices.limit;
    const int64_t start_work = args_.start == STW_START_IN_PLACE ? 0 : 4 * args_.width;
    const auto start = [&](int64_t outer, int64_t first, int64_t count) {
      start_rows(args_, outer, first, first + count);
    };
    parallel_ranges(start_work > 0 ? args_.outer * rows : 0,
                    workers_for(args_.outer * rows * start_work),
                    [&](int64_t first, int64_t last, int64_t) {
                      for_each_row_piece(first, last, rows, rows, start);
                    });
    parallel_ranges(groups_.member_count(), workers_,
                    [&](int64_t first, int64_t last, int64_t) { find_sources(first, last); });

    const int64_t batches = groups_.batch_count();
    parallel_ranges(
        args_.outer * batches, workers_, [&](int64_t task, int64_t last, int64_t worker) {
          for (; task < last; ++task) {
            Groups::Batch batch;
            groups_.read_batch(task % batches, batch);
            for_each_piece(0, batch.count, tile_rows_, [&](int64_t first, int64_t count) {
              reduce_tile(task / batches, batch.rows + first, batch.bounds + first, count, worker);
            });
          }
        });
  }

 private:
  static constexpr int64_t kTilesEach = 3;

  void find_sources(int64_t first, int64_t last) const {
    int64_t* sources = groups_.spare();
    for (int64_t i = first; i < last; ++i) sources[i] = groups_.position(i);
    if (args_.scales) {
      const int64_t size = size_of(dtype_);
      simd::gather_rows({{args_.scales, size},
                         sources + first,
                         last - first,
                         size,
                         advance(scales_.data(), dtype_, first),
                         false});
    }
    for (int64_t i = first; args_.sources && i < last; ++i) sources[i] = args_.sources[sources[i]];
  }

  void reduce_tile(int64_t outer, const int64_t* rows, const int64_t* bounds, int64_t count,
                   int64_t worker) const {
    const int64_t width = args_.width;
    const stw_dtype stored_type = args_.out.dtype;
    const int64_t row_bytes = width * size_of(stored_type);
    const simd::Table out = simd::table_of(args_.out, outer);
    void* totals = tiles_.data(kTilesEach * worker);
    void* stored = stored_type == dtype_ ? totals : tiles_.data(kTilesEach * worker + 1);
    int64_t* winners = args_.winners ? tiles_.data(kTilesEach * worker + 2) : nullptr;
    if (args_.include_self) {
      simd::gather_rows({out, rows, count, row_bytes, stored, false});
      if (stored != totals) convert(stored, stored_type, totals, dtype_, count * width);
    }
    reduce_runs({.from = simd::table_of(args_.source, outer),
                 .dtype = args_.source.dtype,
                 .width = width,
                 .rows = groups_.spare(),
                 .weights = args_.scales ? scales_.data() : nullptr,
                 .member_count = groups_.member_count(),
                 .bounds = bounds,
                 .count = count,
                 .reduce = args_.reduce,
                 .from_out = args_.include_self != 0,
                 .out = totals,
                 .out_stride = width,
                 .winners = winners});
    if (stored != totals) convert(totals, dtype_, stored, stored_type, count * width);
    int64_t counting[Groups::kBatch];
    for (int64_t i = 0; i < count; ++i) counting[i] = i;
    simd::place_rows({out, rows, {stored, row_bytes}, counting, count, row_bytes});
    for (int64_t i = 0; winners && i < count; ++i) {
      std::transform(winners + i * width, winners + (i + 1) * width,
                     args_.winners + (outer * args_.indices.limit + rows[i]) * width,
                     [&](int64_t member) { return member < 0 ? -1 : groups_.position(member); });
    }
  }

  const stw_scatter_args& args_;
  stw_dtype dtype_;
  Groups groups_;
  int64_t tile_rows_;
  int64_t workers_;
  Scratch<double> scales_;
  Scratch<int64_t> tiles_;
};

}  // namespace

void scatter_by_groups(const stw_scatter_args& args) {
  GroupedScatter(args, {&args.indices, args.sources}).run();
}

}  // namespace stw::cpu
