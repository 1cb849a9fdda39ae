// Shares a search out among threads. Its result is the same however that is done, since a row's
// score depends on nothing but the row and the query.

#include <memory>
#include <numeric>
#include <optional>

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/search/scanner.hpp"

namespace stw::cpu {
namespace {

// What it costs to score a row and enter it in a shortlist, in the units of `workers_for`.
constexpr int64_t kEntryWork = 512;

// Shortlists admit about this many rows, if those come in no particular order.
int64_t expected_entries(const stw_search_args& args) {
  const int64_t k = std::clamp<int64_t>(args.candidate_count, 1, args.k);
  return k * std::bit_width(static_cast<uint64_t>(args.candidate_count / k));
}

int64_t reading_work(const stw_search_args& args) {
  const int64_t bytes = args.bits != 0 ? args.width : 4 * args.width;
  return args.candidate_count * (bytes + (args.candidates.data ? 4 : 1) * simd::kRowWork);
}

// The most queries that share a pass over the rows. Their factors and shortlists should stay in the
// second-level cache, but a batch is worth having even if they do not.
int64_t max_batch(const stw_search_args& args) {
  if (args.candidate_stride != 0) return 1;
  const int64_t list_bytes = Shortlist::capacity(args) * int64_t{sizeof(Shortlist::Entry)};
  const int64_t cached =
      std::clamp<int64_t>((512 << 10) / (4 * args.width + list_bytes + 1), 64, 256);
  return std::clamp<int64_t>((8 << 20) / (list_bytes + 1), 1, cached);
}

// A screen must repay the preparing of queries, and the transposing of plain rows. That costs as
// much as scoring them ten times, but for the sums across lanes, which weigh on narrow ones.
simd::Screen choose_screen(const stw_search_args& args, int64_t batch) {
  const bool is_column_major = args.column_stride != 1 && args.table.row_stride == 1;
  const bool has_many = batch > 1 && batch * (args.width + 128) >= 10 * args.width;
  const bool pays = args.candidate_count >= 4 * simd::kTileRows &&
                    (has_many || args.bits != 0 || is_column_major);
  const bool fits = args.width > 0 && args.width <= simd::kMaxScreenWidth;
  return pays && fits ? screen_for(row_format(args)) : simd::Screen{};
}

// The candidates in blocks, which are taken in a scattered order. In their own, rows that are
// sorted by rising score would each enter a shortlist.
class ScatteredBlocks {
 public:
  ScatteredBlocks(const stw_search_args& args, int64_t workers) : rows_(args.candidate_count) {
    // Long enough to stream from memory, and several for each worker.
    constexpr int64_t kBlockWork = 1 << 20, kMaxBlocks = 1 << 12, kBlocksPerWorker = 8;
    const int64_t wanted =
        std::max(std::min(reading_work(args) / kBlockWork, kMaxBlocks), kBlocksPerWorker * workers);
    tiles_ = divide_up(rows_, simd::kTileRows);
    count_ = std::min(wanted, tiles_);
    // Near the golden section, which spreads every run of turns evenly.
    for (step_ = count_ * 5 / 8; count_ > 1 && std::gcd(step_, count_) != 1;) ++step_;
  }

  int64_t count() const { return count_; }
  std::pair<int64_t, int64_t> operator[](int64_t turn) const {
    const int64_t block = turn * step_ % count_;
    return {start(block), start(block + 1)};
  }

 private:
  int64_t start(int64_t block) const {
    return std::min(tiles_ * block / count_ * simd::kTileRows, rows_);
  }

  int64_t rows_, tiles_, count_, step_;
};

// A scanner for each worker, which that worker makes when it first needs it.
class Scanners {
 public:
  Scanners(const SearchInputs& inputs, const QueryBatch& queries, int64_t workers)
      : inputs_(inputs), queries_(queries), workers_(workers), scanners_(1, workers) {
    for (int64_t worker = 0; worker < workers; ++worker) std::construct_at(scanners_.data(worker));
  }
  Scanners(const Scanners&) = delete;
  Scanners& operator=(const Scanners&) = delete;
  ~Scanners() {
    for (int64_t worker = 0; worker < workers_; ++worker) std::destroy_at(scanners_.data(worker));
  }

  Scanner& operator[](int64_t worker) const {
    std::optional<Scanner>& scanner = *scanners_.data(worker);
    return scanner ? *scanner : scanner.emplace(inputs_, queries_);
  }

 private:
  const SearchInputs& inputs_;
  const QueryBatch& queries_;
  int64_t workers_;
  Scratch<std::optional<Scanner>> scanners_;
};

// Each worker scans some of the rows for all queries. Their shortlists are merged pairwise.
void search_by_rows(const SearchInputs& inputs, const QueryBatch& queries, int64_t workers) {
  const stw_search_args& args = inputs.args;
  const Scanners scanners(inputs, queries, workers);
  const ScatteredBlocks blocks(args, workers);
  parallel(blocks.count(), workers, [&](int64_t turn, int64_t worker) {
    const auto [first, last] = blocks[turn];
    scanners[worker].scan(first, last);
  });
  for (int64_t worker = 0; worker < workers; ++worker) scanners[worker];  // some took no task

  const auto for_each_list = [&](int64_t count, const auto& visit) {
    const int64_t work = count * Shortlist::capacity(args) * kEntryWork / 4;
    parallel_ranges(count, std::min(workers, workers_for(work)),
                    [&](int64_t index, int64_t last, int64_t) {
                      for (; index < last; ++index)
                        visit(index / queries.count(), index % queries.count());
                    });
  };
  for (int64_t left = workers; left > 1; left = divide_up(left, 2)) {
    for_each_list(left / 2 * queries.count(), [&](int64_t pair, int64_t query) {
      scanners[pair].shortlist(query).absorb(scanners[left - 1 - pair].shortlist(query));
    });
  }
  for_each_list(queries.count(), [&](int64_t, int64_t query) {
    scanners[0].shortlist(query).finish(queries.first() + query);
  });
}

void search_queries(const SearchInputs& inputs, int64_t first, int64_t last, int64_t workers) {
  const int64_t batch = divide_up(last - first, divide_up(last - first, max_batch(inputs.args)));
  QueryBatch queries(inputs.args, choose_screen(inputs.args, batch), batch);
  for_each_piece(first, last, batch, [&](int64_t start, int64_t count) {
    queries.load(start, count, workers);
    search_by_rows(inputs, queries, workers);
  });
}

}  // namespace

void run(const stw_search_args& args) {
  check(args.candidates, args.candidates.count);
  const SearchInputs inputs(args);
  const int64_t count = args.query_count;
  if (count == 0 || args.k == 0) return;

  // A product costs about a sixteenth of reading its row.
  const auto passes = static_cast<double>(divide_up(count, max_batch(args)));
  const auto reading = static_cast<double>(reading_work(args));
  const auto listing =
      static_cast<double>(expected_entries(args) * kEntryWork) * static_cast<double>(count);
  const double work = reading * (passes + static_cast<double>(count) / 16) + listing;
  // Rows are only read, and each worker has shortlists to set up and merge, so it takes more work.
  const int64_t workers = workers_for(static_cast<int64_t>(std::min(work / 4, 1e18)));

  // If workers share out the rows, each fills every shortlist. If they share out the queries, each
  // reads every row. They do whichever repeats less.
  const auto crew = static_cast<double>(workers);
  const bool by_queries =
      count >= workers && (passes >= crew || reading * (crew - passes) < listing * (crew - 1));
  if (!by_queries) {
    const int64_t tiles = divide_up(args.candidate_count, simd::kTileRows);
    return search_queries(inputs, 0, count, std::clamp<int64_t>(tiles, 1, workers));
  }
  const int64_t parts = workers * std::clamp<int64_t>(count / max_batch(args) / workers, 1, 8);
  parallel(parts, workers, [&](int64_t part, int64_t) {
    search_queries(inputs, count * part / parts, count * (part + 1) / parts, 1);
  });
}

}  // namespace stw::cpu
