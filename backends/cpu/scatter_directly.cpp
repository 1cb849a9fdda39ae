#include "cpu/indices.hpp"
#include "cpu/moves.hpp"
#include "cpu/scatter.hpp"
#include "cpu/simd/indices.hpp"
#include "cpu/simd/map.hpp"
#include "cpu/simd/owned_words.hpp"
#include "cpu/simd/prefetch.hpp"

namespace stw::cpu {
namespace {

// Every owner reads all the indices. With more of them than this, dealing those out first is less
// work for each.
constexpr int64_t kMaxOwners = 4;

// The most that the loops for words may write to, since they do not prefetch.
constexpr int64_t kMaxWordBytes = simd::kLastLevelBytes / 2;

// Does all that concerns rows [low, high) of one outer place.
class Owner {
 public:
  Owner(const stw_scatter_args& args, int64_t outer, int64_t low, int64_t high)
      : args_(args),
        outer_(outer),
        low_(low),
        high_(high),
        out_(simd::table_of(args.out, outer)),
        source_(simd::table_of(args.source, outer)),
        row_bytes_(args.width * size_of(args.out.dtype)),
        loops_((high - low) * row_bytes_ <= kMaxWordBytes ? word_loops(args) : nullptr) {}

  void scatter(const HotRows& hot_rows, int64_t worker) const {
    start_rows(args_, outer_, low_, high_);
    const int64_t members = members_with_source(args_.sources, args_.indices.count);
    auto hot = hot_rows.share(worker, out_, divide_up(members, kIndexBlock));
    for_each_piece(0, members, kIndexBlock, [&](int64_t first, int64_t count) {
      move_block(first, count);
      if (!hot) return;
      int64_t buffer = 0;
      const int64_t row =
          *resolve(args_.indices, HotRows::sampled_member(first, count), 1, &buffer).rows;
      if (row >= low_ && row < high_) hot->sample(row);
    });
    if (hot) hot->finish();
  }

 private:
  void move_block(int64_t first, int64_t count) const {
    if (const int64_t* unchecked = unchecked_rows(args_.indices)) {
      const int64_t done = try_unlisted(unchecked + first, first, count);
      first += done;
      count -= done;
    }
    if (count == 0) return;
    int64_t buffer[kIndexBlock];
    const int64_t* named = resolve(args_.indices, first, count, buffer).rows;
    const int64_t done = try_unlisted(named, first, count);
    if (done == count) return;
    int64_t rows[kIndexBlock + simd::kSlack];
    int64_t positions[kIndexBlock + simd::kSlack];
    count = simd::keep_rows(named + done, count - done, low_, high_, first + done, rows, positions);
    move_members(args_, outer_, {out_, owned_bytes(), rows, positions, count});
  }

  // The ways that need no list of positions. Returns how many of the members they have dealt with,
  // which ends before a row that is not valid.
  int64_t try_unlisted(const int64_t* named, int64_t first, int64_t count) const {
    const int64_t limit = args_.indices.limit;
    const auto words_from = [&](int64_t done) {
      return simd::Table{source_.row(first + done), source_.stride};
    };
    if (high_ - low_ == limit && !args_.sources) {
      return loops_
                 ? loops_->move_list(out_.row(0), named, words_from(0), count, limit)
                 : move_members(args_, outer_, {out_, owned_bytes(), named, nullptr, count, first});
    }
    if (!loops_ || source_.stride != row_bytes_) return 0;
    // So few at a time that the moves overlap with the wait for the next ones.
    constexpr int64_t kAtOnce = 128;
    int64_t rows[kAtOnce + simd::kSlack], words[kAtOnce + simd::kSlack];
    for (int64_t done = 0; done < count; done += kAtOnce) {
      const int64_t kept =
          simd::keep_words({named + done, words_from(done), std::min(kAtOnce, count - done), limit,
                            low_, high_, rows, words});
      if (kept < 0) return done;
      loops_->move_list(out_.row(0), rows, {words, 8}, kept, limit);
    }
    return count;
  }

  int64_t owned_bytes() const { return (high_ - low_) * std::abs(out_.stride); }

  const stw_scatter_args& args_;
  int64_t outer_, low_, high_;
  simd::Table out_, source_;
  int64_t row_bytes_;
  const WordLoops* loops_;
};

void scatter_by_owners(const stw_scatter_args& args, int64_t workers) {
  const int64_t rows = args.indices.limit, row_bytes = args.width * size_of(args.out.dtype);
  // Picking out words takes as long as moving them to a near cache.
  if (word_loops(args) && rows * row_bytes <= simd::kSecondLevelBytes && workers <= kMaxOwners)
    workers = std::min(workers, args.outer);
  // Owners' shares start on cache lines, and are never smaller than one.
  const int64_t share =
      round_up(divide_up(std::max<int64_t>(rows, 1), divide_up(workers, args.outer)),
               divide_up(64, row_bytes));
  const int64_t owners = std::max<int64_t>(divide_up(rows, share), 1);
  if (owners > kMaxOwners && rows <= Partition::kMaxRows) return scatter_by_buckets(args, workers);
  const HotRows hot_rows(args, workers);
  parallel_ranges(args.outer * owners, workers, [&](int64_t task, int64_t last, int64_t worker) {
    for (; task < last; ++task) {
      const int64_t low = task % owners * share;
      Owner(args, task / owners, low, std::min(low + share, rows)).scatter(hot_rows, worker);
    }
  });
}

// Where the members far outnumber the rows, it is better to cut them into parts, and to sum each
// into a table of its own: a thread then reads only its share of the source, in order. That sets
// the order of the sum, so the count must not depend on the threads.
int64_t part_count(const stw_scatter_args& args) {
  constexpr int64_t kMaxParts = 32;
  const int64_t rows = args.indices.limit, members = args.indices.count;
  const int64_t row_bytes = args.width * size_of(args.out.dtype), bytes = rows * row_bytes;
  const int64_t work = members * (row_bytes + simd::kRowWork);
  if (args.reduce != STW_REDUCE_SUM || args.start != STW_START_FROM_ZERO || args.outer != 1 ||
      args.sources || args.scales || !is_floating(args.out.dtype) || members < 4 * kIndexBlock ||
      work < 16 * kWorkPerThread || rows == 0 || bytes > kMaxWordBytes) {
    return 1;
  }
  // A lone thread loses by each table, so they must be small beside the work. Two may be larger for
  // narrow rows, whose owners would each read every cache line of the source.
  const int64_t most = std::min({work / (32 * bytes), work / (8 * kWorkPerThread), kMaxParts});
  if (most > 1) return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most)));
  return work >= 16 * bytes || (row_bytes < simd::kLine && members >= rows + rows / 2) ? 2 : 1;
}

void scatter_by_parts(const stw_scatter_args& args, int64_t parts, int64_t workers) {
  const stw_dtype dtype = args.out.dtype;
  const int64_t bytes = args.indices.limit * args.width * size_of(dtype);
  const Scratch<char> tables(bytes, parts - 1);
  const int64_t length = divide_up(args.indices.count, parts);
  const bool in_turn = workers / parts > kMaxOwners;
  parallel(parts, in_turn ? 1 : workers, [&](int64_t part, int64_t) {
    const int64_t first = part * length;
    stw_scatter_args one = args;
    one.indices.data = advance(args.indices.data, args.indices.dtype, first);
    one.indices.count = std::min(length, args.indices.count - first);
    one.source.data = simd::table_of(args.source).row(first);
    if (part > 0) one.out.data = tables.data(part - 1);
    try {
      scatter_by_owners(one, in_turn ? workers : std::max<int64_t>(workers / parts, 1));
    } catch (Failure& failure) {
      failure.fault.position += first;
      throw;
    }
  });
  constexpr int64_t kPieceBytes = 4096;
  parallel_ranges(divide_up(bytes, kPieceBytes), workers_for(parts * bytes),
                  [&](int64_t piece, int64_t last, int64_t) {
                    for_each_piece(
                        piece * kPieceBytes, std::min(last * kPieceBytes, bytes), kPieceBytes,
                        [&](int64_t start, int64_t size) {
                          for (int64_t part = 0; part < parts - 1; ++part) {
                            void* total = static_cast<char*>(args.out.data) + start;
                            const void* inputs[] = {total, tables.data(part) + start, nullptr};
                            simd::map({STW_MAP_ADD}, dtype, inputs, total, size / size_of(dtype));
                          }
                        });
                  });
}

}  // namespace

void scatter_directly(const stw_scatter_args& args) {
  const int64_t row_bytes = args.width * size_of(args.out.dtype);
  const int64_t start_work = args.start == STW_START_IN_PLACE ? 0 : args.indices.limit * row_bytes;
  const int64_t move_work = args.indices.count * (2 * row_bytes + simd::kRowWork);
  const int64_t workers = workers_for(args.outer * (start_work + move_work));
  const int64_t parts = part_count(args);
  parts > 1 ? scatter_by_parts(args, parts, workers) : scatter_by_owners(args, workers);
}

}  // namespace stw::cpu
