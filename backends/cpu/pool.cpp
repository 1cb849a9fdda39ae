// Bags and segments.

#include <memory>
#include <numeric>
#include <span>

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/long_sums.hpp"
#include "cpu/reduce.hpp"
#include "cpu/segments.hpp"
#include "cpu/simd/conversions.hpp"
#include "cpu/simd/pool.hpp"
#include "cpu/simd/prefetch.hpp"
#include "cpu/simd/rows.hpp"

namespace stw::cpu {
namespace {

// A task takes the segments that start within a stretch of members, and each segment counts as one
// member more. So tasks are even, however the lengths vary.
constexpr int64_t kLongestStretch = 4096;
constexpr int64_t kShortestStretch = 64;
// Where the ids are read in place, no buffer of rows has to stay in cache.
constexpr int64_t kLongestInPlace = 8 * kLongestStretch;

stw_dtype compute_type_of(const stw_rows& table, int64_t bits) {
  return compute_type(bits != 0 ? stw_dtype{STW_F32} : table.dtype);
}

// Four-bit rows are decoded in whole bytes.
int64_t decoded_width(int64_t width, int64_t bits) {
  return bits == 4 ? round_up(width, 2) : width;
}

int64_t first_segment_from(const SegmentBounds& bounds, int64_t count, int64_t place) {
  if (place >= bounds[count] + count) return count;
  int64_t low = 0;
  for (int64_t high = std::min(count, place); low < high;) {
    const int64_t middle = (low + high) / 2;
    bounds[middle] + middle < place ? low = middle + 1 : high = middle;
  }
  return low;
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

// 0 for a table that is read in order. A small one is not counted on to be in a near cache, unless
// this call reads its rows several times.
int64_t bytes_at_random(const stw_pooling& pooling) {
  if (!pooling.indices.data) return 0;
  const int64_t bytes = pooling.indices.limit * std::abs(simd::table_of(pooling.table).stride);
  const bool warms_up =
      bytes <= simd::kFirstLevelBytes || pooling.indices.count >= 2 * pooling.indices.limit;
  return warms_up ? bytes : std::max(bytes, simd::kSecondLevelBytes + 1);
}

// Bags of one quantised row, as lookups and `dequantize_rows` are, need no totals.
bool is_decoding(const stw_pool_args& args, const stw_pooling& pooling) {
  return pooling.bits != 0 && args.reduce == STW_REDUCE_MAX && !pooling.segments.offsets &&
         pooling.segments.members == pooling.segments.count && pooling.indices.rule.skip < 0 &&
         !pooling.winners;
}

// From a tile of rows in the compute type, to rows of `out` from `first`.
void write_tile(const void* tile, stw_dtype dtype, int64_t tile_width, int64_t count,
                const stw_pooling& pooling, int64_t first) {
  const stw_rows& out = pooling.out;
  void* to = advance(out.data, out.dtype, first * out.row_stride);
  if (out.dtype == dtype) {
    simd::copy_block(
        {tile, tile_width, 1, to, out.row_stride, count, pooling.width, size_of(dtype), 1, 0, 0});
  } else if (out.row_stride == tile_width) {
    convert(tile, dtype, to, out.dtype, count * tile_width);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      convert(advance(tile, dtype, i * tile_width), dtype,
              advance(to, out.dtype, i * out.row_stride), out.dtype, pooling.width);
    }
  }
}

// Some segments of one pooling.
struct SegmentRange {
  int64_t first, count;
  const int64_t* bounds;  // from that first one
  int64_t longest;        // of all the segments
};

void decode_rows(const stw_pooling& pooling, int64_t first, int64_t count, int64_t* row_buffer) {
  const simd::Table out = simd::table_of(pooling.out);
  simd::Decoding job = {
      .from = simd::table_of(pooling.table),
      .bits = pooling.bits,
      .width = pooling.width,
      .rows = unchecked_rows(pooling.indices),
      .count = count,
      .out = {out.row(first), out.stride},
      .table_bytes = bytes_at_random(pooling),
      .out_is_far = pooling.segments.count * out.stride > simd::kLastLevelBytes / 2,
      .limit = static_cast<uint64_t>(pooling.indices.limit)};
  if (job.rows) {
    job.rows += first;
    if (simd::decode(job)) return;
  }
  job.rows = resolve(pooling.indices, first, count, row_buffer).rows;
  simd::decode(job);
}

void pool_range(const stw_pool_args& args, const stw_pooling& pooling, const SegmentRange& range,
                int64_t* row_buffer, void* tile) {
  const int64_t first_member = range.bounds[0];
  const int64_t members = range.bounds[range.count] - first_member;
  const stw_dtype dtype = compute_type_of(pooling.table, pooling.bits);
  const int64_t width = decoded_width(pooling.width, pooling.bits);
  const stw_rows& out = pooling.out;
  simd::Runs runs = {
      .from = simd::table_of(pooling.table),
      .dtype = pooling.table.dtype,
      .column_stride = pooling.column_stride,
      .bits = pooling.bits,
      .width = width,
      .rows = nullptr,
      .weights = pooling.weights ? advance(pooling.weights, dtype, first_member) : nullptr,
      .first_member = first_member,
      .member_count = members,
      .table_bytes = bytes_at_random(pooling),
      .reduce = args.reduce,
      .fill_value = args.fill_value,
      .sizes = pooling.sizes,
  };
  runs.rounds = out.dtype == STW_F16 && runs.is_plain_sum() && has_vector_routine(runs) &&
                range.longest <= kMaxPlainRun;
  const bool direct = runs.rounds || (out.dtype == dtype && width == pooling.width);
  runs.out_stride = direct ? out.row_stride : width;
  runs.streaming = direct && runs.is_plain_sum() && should_stream(pooling);
  // Says whether `reduce` took every member.
  const auto reduce_all = [&](const auto& reduce) {
    const int64_t at_once = direct ? range.count : rows_per_tile(width, dtype);
    for (int64_t done = 0; done < range.count; done += at_once) {
      const int64_t segment = range.first + done;
      runs.bounds = range.bounds + done;
      runs.count = std::min(at_once, range.count - done);
      runs.out = direct ? advance(out.data, out.dtype, segment * out.row_stride) : tile;
      runs.winners = pooling.winners ? pooling.winners + segment * width : nullptr;
      runs.sizes = pooling.sizes ? advance(pooling.sizes, dtype, segment) : nullptr;
      if (!reduce(runs)) return false;
      if (!direct) write_tile(tile, dtype, width, runs.count, pooling, segment);
    }
    return true;
  };
  if (const int64_t* rows = unchecked_rows(pooling.indices); rows && has_vector_routine(runs)) {
    runs.rows = rows + first_member;
    runs.limit = static_cast<uint64_t>(pooling.indices.limit);
    runs.member_count = pooling.segments.members - first_member;
    const bool all_short = range.longest <= kMaxPlainRun;
    if (reduce_all(all_short ? simd::pool_runs : pool_without_drift)) return;
    runs.member_count = members;
  }
  runs.rows = resolve(pooling.indices, first_member, members, row_buffer).rows;
  reduce_all([](const simd::Runs& some) { return reduce_runs(some), true; });
}

}  // namespace

void run(const stw_pool_args& args) {
  struct Plan {
    SegmentBounds bounds;
    int64_t places;
    int64_t first_place = 0;
    int64_t first_task = 0;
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
  const Scratch<Plan> plans(args.count);
  const int64_t segments = args.count > 0 ? args.poolings[0].segments.count : 0;
  parallel(args.count, workers_for(args.count * segments * 8), [&](int64_t i, int64_t) {
    const stw_pooling& pooling = args.poolings[i];
    within(i, [&] {
      const SegmentBounds bounds(pooling.segments);
      const int64_t members = bounds[pooling.segments.count];
      std::construct_at(&plans[i], Plan{bounds, members + pooling.segments.count});
      if (args.check_first) check(pooling.indices, members);
    });
  });

  int64_t places = 0, work = 0, longest = 0, widest = 0, most_segments = 0;
  for (int64_t i = 0; i < args.count; ++i) {
    const stw_pooling& pooling = args.poolings[i];
    plans[i].first_place = std::exchange(places, places + plans[i].places);
    work += plans[i].places * (4 * pooling.width + simd::kRowWork);
    longest = std::max(longest, plans[i].bounds.longest());
    widest = std::max(widest, pooling.width);
    most_segments = std::max(most_segments, pooling.segments.count);
  }
  const int64_t workers = workers_for(work);
  const bool in_place = args.count == 1 && unchecked_rows(args.poolings[0].indices);
  // Several for each worker, unless they would be so short that setting them up shows.
  const int64_t shares =
      workers > 1 ? workers * std::clamp<int64_t>(work / (4 * kWorkPerThread * workers), 1, 8) : 1;
  const int64_t length = std::clamp(divide_up(places, shares), kShortestStretch,
                                    in_place ? kLongestInPlace : kLongestStretch);
  int64_t tasks = 0;
  for (Plan& plan : std::span(plans.data(), args.count))
    plan.first_task = std::exchange(tasks, tasks + divide_up(plan.places, length));

  // A buffer for each worker stays in cache. With very long segments one for all is smaller.
  const bool one_buffer = (length + longest) * workers >= places;
  const Scratch<int64_t> row_buffers(one_buffer ? places : length + longest,
                                     one_buffer ? 1 : workers);
  const Scratch<int64_t> bound_buffers(std::min(length, most_segments) + 1, workers);
  const bool fits_stack = (widest + 1) * 8 <= kTileBytes;
  const Scratch<int64_t> wide_tiles(fits_stack ? 0 : widest + 1, workers);
  parallel(tasks, workers, [&](int64_t task, int64_t worker) {
    const auto started = [&](const Plan& plan) { return plan.first_task <= task; };
    const Plan* plan = std::partition_point(plans.data(), plans.data() + args.count, started) - 1;
    const stw_pooling& pooling = args.poolings[plan - plans.data()];
    const int64_t place = (task - plan->first_task) * length;
    const int64_t first = first_segment_from(plan->bounds, pooling.segments.count, place);
    const int64_t count =
        first_segment_from(plan->bounds, pooling.segments.count, place + length) - first;
    int64_t* rows = one_buffer ? &row_buffers[plan->first_place + plan->bounds[first]]
                               : row_buffers.data(worker);
    within(plan - plans.data(), [&] {
      if (is_decoding(args, pooling)) return decode_rows(pooling, first, count, rows);
      const int64_t* bounds = plan->bounds.read(first, count, bound_buffers.data(worker));
      alignas(64) int64_t tile[kTileBytes / 8];
      pool_range(args, pooling, {first, count, bounds, plan->bounds.longest()}, rows,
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
  const int64_t* counting = simd::kCounting.data();
  static_assert(std::ssize(simd::kCounting) > kIndexBlock);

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
      if (args.bits != 0 && !args.indices.data) {  // a whole table, of which no row is dropped
        const simd::Table tile = {tiles.data(worker), width * int64_t{sizeof(float)}};
        simd::decode({dots.a, args.bits, args.width, dots.a_rows, members, tile, 0});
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
