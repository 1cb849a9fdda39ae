// Bags and segments.

#include <numeric>

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/long_sums.hpp"
#include "cpu/reduce.hpp"
#include "cpu/simd/conversions.hpp"
#include "cpu/simd/pool.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

// A task takes the segments that start within a stretch of members, and each segment counts as one
// member more. So tasks are even, however the lengths vary.
constexpr int64_t kLongestStretch = 4096;
constexpr int64_t kShortestStretch = 64;

stw_dtype compute_type_of(const stw_rows& table, int64_t bits) {
  return compute_type(bits != 0 ? stw_dtype{STW_F32} : table.dtype);
}

// Four-bit rows are decoded in whole bytes.
int64_t decoded_width(int64_t width, int64_t bits) {
  return bits == 4 ? round_up(width, 2) : width;
}

int64_t first_segment_from(const int64_t* bounds, int64_t count, int64_t place) {
  const auto before = [&](const int64_t& bound) { return bound + (&bound - bounds) < place; };
  return std::partition_point(bounds, bounds + count, before) - bounds;
}

// The hardware does not foresee writes to some columns of a wider result. Each would wait for its
// cache line, unless the result fits a near cache or is written past it.
bool should_stream(const stw_pooling& pooling) {
  constexpr int64_t kMinBytes = 8 << 20;
  const int64_t size = size_of(pooling.out.dtype), stride = pooling.out.row_stride * size;
  const int64_t width = pooling.width * size, start = reinterpret_cast<intptr_t>(pooling.out.data);
  return stride > width && pooling.segments.count * stride >= kMinBytes &&
         (start | stride | width) % 64 == 0;
}

void pool_segments(const stw_pool_args& args, const stw_pooling& pooling, const int64_t* bounds,
                   int64_t first, int64_t last, int64_t* row_buffer, void* tile) {
  const int64_t members = bounds[last] - bounds[first];
  const stw_dtype dtype = compute_type_of(pooling.table, pooling.bits);
  const int64_t width = decoded_width(pooling.width, pooling.bits);
  const stw_rows& out = pooling.out;
  // Bags of one 8-bit row, as lookups and `dequantize_rows` are, need no totals.
  if (pooling.bits == 8 && args.reduce == STW_REDUCE_MAX && !pooling.segments.offsets &&
      members == last - first && pooling.indices.rule.skip < 0 && !pooling.winners) {
    const simd::Table to = simd::table_of(out);
    return simd::decode({simd::table_of(pooling.table),
                         pooling.width,
                         resolve(pooling.indices, first, members, row_buffer).rows,
                         members,
                         {to.row(first), to.stride}});
  }
  const bool direct = out.dtype == dtype && width == pooling.width;
  simd::Runs runs = {
      .from = simd::table_of(pooling.table),
      .dtype = pooling.table.dtype,
      .column_stride = pooling.column_stride,
      .bits = pooling.bits,
      .width = width,
      .rows = nullptr,
      .weights = pooling.weights ? advance(pooling.weights, dtype, bounds[first]) : nullptr,
      .first_member = bounds[first],
      .member_count = members,
      .reduce = args.reduce,
      .fill_value = args.fill_value,
      .out_stride = direct ? out.row_stride : width,
      .streaming = direct && should_stream(pooling),
  };
  const auto aim_at = [&](int64_t segment, int64_t count) {
    runs.bounds = bounds + segment;
    runs.count = count;
    runs.out = direct ? advance(out.data, dtype, segment * out.row_stride) : tile;
    runs.winners = pooling.winners ? pooling.winners + segment * width : nullptr;
    runs.sizes = pooling.sizes ? advance(pooling.sizes, dtype, segment) : nullptr;
  };
  const int64_t* unchecked = unchecked_rows(pooling.indices);
  if (unchecked && direct && has_vector_routine(runs)) {
    aim_at(first, last - first);
    runs.rows = unchecked + bounds[first];
    runs.limit = static_cast<uint64_t>(pooling.indices.limit);
    runs.member_count = pooling.segments.members - bounds[first];
    if (pool_without_drift(runs)) return;
    runs.member_count = members;
  }
  runs.rows = resolve(pooling.indices, bounds[first], members, row_buffer).rows;
  const int64_t at_once = direct ? last - first : rows_per_tile(width, dtype);
  for_each_piece(first, last, at_once, [&](int64_t segment, int64_t count) {
    aim_at(segment, count);
    reduce_runs(runs);
    for (int64_t i = 0; !direct && i < count; ++i) {
      convert(advance(tile, dtype, i * width), dtype,
              advance(out.data, out.dtype, (segment + i) * out.row_stride), out.dtype,
              pooling.width);
    }
  });
}

}  // namespace

void run(const stw_pool_args& args) {
  struct Plan {
    int64_t* bounds;
    int64_t longest;
    int64_t first_task;
    int64_t first_place;
  };
  // Faults in one of several poolings say which.
  const auto within = [&](int64_t index, const auto& action) {
    try {
      action();
    } catch (Failure& failure) {
      failure.fault.item = args.count > 1 ? index + 1 : 0;
      throw;
    }
  };
  int64_t bound_count = 0;
  for (int64_t i = 0; i < args.count; ++i) bound_count += args.poolings[i].segments.count + 1;
  const Scratch<int64_t> bounds(bound_count);
  const Scratch<Plan> plans(args.count);

  for (int64_t i = 0, used = 0; i < args.count; used += args.poolings[i++].segments.count + 1)
    plans[i].bounds = bounds.data() + used;
  parallel(args.count, workers_for(bound_count * simd::kRowWork), [&](int64_t i, int64_t) {
    const stw_pooling& pooling = args.poolings[i];
    within(i, [&] {
      plans[i].longest = resolve(pooling.segments, plans[i].bounds);
      if (args.check_first) check(pooling.indices, plans[i].bounds[pooling.segments.count]);
    });
  });

  int64_t places = 0;
  int64_t work = 0;
  int64_t longest = 0;
  int64_t widest = 0;
  for (int64_t i = 0; i < args.count; ++i) {
    const stw_pooling& pooling = args.poolings[i];
    const int64_t members = plans[i].bounds[pooling.segments.count];
    plans[i].first_place = places;
    longest = std::max(longest, plans[i].longest);
    places += members + pooling.segments.count;
    work += (members + pooling.segments.count) * (4 * pooling.width + simd::kRowWork);
    widest = std::max(widest, pooling.width);
  }
  const int64_t workers = workers_for(work);
  const int64_t stretch =
      std::clamp(workers > 1 ? places / (8 * workers) : places, kShortestStretch, kLongestStretch);
  int64_t tasks = 0;
  for (int64_t i = 0; i < args.count; ++i) {
    const int64_t segments = args.poolings[i].segments.count;
    plans[i].first_task = tasks;
    tasks += divide_up(plans[i].bounds[segments] + segments, stretch);
  }

  // A buffer for each worker stays in cache. With very long segments one for all is smaller.
  const bool one_buffer = (stretch + longest) * workers >= places;
  const Scratch<int64_t> row_buffers(one_buffer ? places : stretch + longest,
                                     one_buffer ? 1 : workers);
  const bool fits_stack = (widest + 1) * 8 <= kTileBytes;
  const Scratch<int64_t> wide_tiles(fits_stack ? 0 : widest + 1, workers);
  parallel(tasks, workers, [&](int64_t task, int64_t worker) {
    const auto started = [&](const Plan& plan) { return plan.first_task <= task; };
    const Plan* plan = std::partition_point(plans.data(), plans.data() + args.count, started) - 1;
    const stw_pooling& pooling = args.poolings[plan - plans.data()];
    const int64_t place = (task - plan->first_task) * stretch;
    const int64_t first = first_segment_from(plan->bounds, pooling.segments.count, place);
    const int64_t last = first_segment_from(plan->bounds, pooling.segments.count, place + stretch);
    alignas(64) int64_t tile[kTileBytes / 8];
    int64_t* rows = one_buffer ? &row_buffers[plan->first_place + plan->bounds[first]]
                               : row_buffers.data(worker);
    within(plan - plans.data(), [&] {
      pool_segments(args, pooling, plan->bounds, first, last, rows,
                    fits_stack ? tile : wide_tiles.data(worker));
    });
  });
}

void run(const stw_row_dots_args& args) {
  const stw_dtype dtype = compute_type_of(args.table, args.bits);
  const int64_t width = decoded_width(args.width, args.bits);
  const bool decode = args.table.dtype != dtype;
  const int64_t at_once = decode ? std::min(rows_per_tile(width, dtype), kIndexBlock) : kIndexBlock;
  const int64_t workers = workers_for(args.indices.count * (8 * width + simd::kRowWork));
  const Scratch<float> tiles(decode ? at_once * width : 0, workers);
  int64_t counting[kIndexBlock + 1];
  if (decode) std::iota(counting, counting + at_once + 1, 0);

  parallel_ranges(args.indices.count, workers, [&](int64_t start, int64_t last, int64_t worker) {
    for_each_piece(start, last, at_once, [&](int64_t first, int64_t count) {
      const int64_t* sources = args.sources ? args.sources + first : nullptr;
      const int64_t members = members_with_source(sources, count);
      fill_elements(advance(args.out, dtype, first + members), dtype, count - members, 0);
      int64_t buffer[kIndexBlock];
      int64_t own_positions[kIndexBlock];
      if (!sources) std::iota(own_positions, own_positions + count, first);
      simd::RowDots dots = {
          .dtype = dtype,
          .width = args.width,
          .count = members,
          .a = simd::table_of(args.table),
          .a_rows = resolve(args.indices, first, members, buffer).rows,
          .b = simd::table_of(args.values),
          .b_rows = sources ? sources : own_positions,
          .out = advance(args.out, dtype, first),
      };
      if (args.bits == 8 && !args.indices.data) {  // a whole table, of which no row is dropped
        const simd::Table tile = {tiles.data(worker), width * int64_t{sizeof(float)}};
        simd::decode({dots.a, width, dots.a_rows, members, tile});
        dots.a = tile;
        dots.a_rows = counting;
      } else if (decode) {
        reduce_runs({.from = dots.a,
                     .dtype = args.table.dtype,
                     .bits = args.bits,
                     .width = width,
                     .rows = dots.a_rows,
                     .member_count = members,
                     .bounds = counting,
                     .count = members,
                     .reduce = STW_REDUCE_MAX,
                     .out = tiles.data(worker),
                     .out_stride = width});
        for (int64_t i = 0; i < members; ++i) buffer[i] = dots.a_rows[i] < 0 ? -1 : i;
        dots.a = {tiles.data(worker), width * int64_t{sizeof(float)}};
        dots.a_rows = buffer;
      }
      simd::dot_rows(dots);
    });
  });
}

}  // namespace stw::cpu
