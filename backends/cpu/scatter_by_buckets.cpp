#include <bit>

#include "cpu/indices.hpp"
#include "cpu/moves.hpp"
#include "cpu/scatter.hpp"
#include "cpu/simd/prefetch.hpp"

namespace stw::cpu {
namespace {

void move_bucket(const stw_scatter_args& args, const Partition& partition, int64_t bucket,
                 int64_t outer, simd::Table to, std::optional<HotRows::Share>& hot) {
  int64_t rows[kIndexBlock];
  int64_t positions[kIndexBlock];
  int64_t listed = 0;
  const auto flush = [&] {
    move_members(args, outer, {to, INT64_MAX, rows, positions, std::exchange(listed, 0)});
  };
  const auto list = [&](std::span<const Entry<uint32_t>> entries, int64_t first) {
    while (!entries.empty()) {
      const int64_t count = std::min<int64_t>(std::ssize(entries), kIndexBlock - listed);
      for (int64_t i = 0, at = listed; i < count; ++i) {
        rows[at + i] = entries[i].row;
        positions[at + i] = first + entries[i].payload;
      }
      entries = entries.subspan(count);
      listed += count;
      if (listed == kIndexBlock) flush();
    }
  };
  partition.for_each_span<uint32_t>(bucket, list, [&](int64_t row) {
    flush();
    hot->sample(row);
  });
  flush();
}

}  // namespace

void scatter_by_buckets(const stw_scatter_args& args, int64_t workers) {
  // So many for each thread that the one with a hot row takes few others.
  constexpr int64_t kBucketsPerWorker = 8;
  const int64_t rows = args.indices.limit, row_bytes = args.width * size_of(args.out.dtype);
  const int64_t most =
      std::min(divide_up(kBucketsPerWorker * workers, args.outer), Partition::kMaxBuckets);
  const int shift = std::bit_width(static_cast<uint64_t>((rows - 1) / most));
  const bool is_cached = rows * row_bytes <= simd::kLastLevelBytes;
  const WordLoops* loops = args.outer == 1 && is_cached ? word_loops(args) : nullptr;
  const Partition partition(args, shift, loops ? row_bytes : 0,
                            workers_for(args.indices.count * simd::kRowWork));
  const HotRows hot_rows(args, workers);
  const int64_t buckets = partition.bucket_count();
  parallel(args.outer * buckets, workers, [&](int64_t task, int64_t worker) {
    // The longest task starts first.
    const int64_t outer = task / buckets, bucket = (partition.fullest_bucket() + task) % buckets;
    const int64_t low = bucket << shift, high = std::min((bucket + 1) << shift, rows);
    const simd::Table out = simd::table_of(args.out, outer);
    start_rows(args, outer, low, high);
    auto hot = hot_rows.share(worker, out, partition.sample_count(bucket));
    if (loops) {
      loops->move_bucket(partition, bucket, out.row(0), hot);
    } else {
      move_bucket(args, partition, bucket, outer, out, hot);
    }
    if (hot) hot->finish();
  });
}

}  // namespace stw::cpu
