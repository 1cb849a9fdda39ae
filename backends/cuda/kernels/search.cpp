// `search`. It scores a window of queries and rows, offers that to a Selection, and moves on.

#include "contract/order_keys.hpp"
#include "cuda/kernels/exclusions.hpp"
#include "cuda/kernels/formats.hpp"
#include "cuda/kernels/selection.hpp"
#include "cuda/kernels/team.hpp"

// Tests lower this, to cross a window's edge without millions of rows.
#ifndef STW_WINDOW_SCORES
#define STW_WINDOW_SCORES (1 << 24)
#endif

namespace stw::cuda {
namespace {

constexpr int64_t kWindowQueries = 256;
// So many threads share so many rows. Each reads every fourth piece of them all, and ends with the
// scores of one.
constexpr int kTeam = 4;

struct Window {
  Table table;  // from the window's first row
  const float* queries;
  int64_t rows, query_count, width;
  stw_metric metric;
  Table bias;
  float* scores;  // [query_count, rows]
};

// For a row whose squares overflow or vanish in f32.
__device__ __noinline__ float cosine_in_f64(const Window& window, int64_t query, int64_t row) {
  double dot = 0, squares = 0;
  for (int64_t i = 0; i < window.width; ++i) {
    const double value =
        read_columns<OneColumn<float>>(window.table, window.table.row(0, row), i)[0];
    dot += value * window.queries[query * window.width + i];
    squares += value * value;
  }
  return static_cast<float>(squares == 0 ? dot : dot / std::sqrt(squares));
}

// One thread's share of the sums of kTeam rows with kQueries queries.
template <class Format, int kQueries>
struct ScoreTile {
  template <bool kDistance>
  __device__ void add_columns(const Window& window, int lane) {
    const char* rows[kTeam];
    unrolled<kTeam>(
        [&](int r) { rows[r] = window.table.row(0, std::min(first_row + r, window.rows - 1)); });
    constexpr int64_t kColumns = Format::kColumns;
    for (int64_t column = lane * kColumns; column < window.width; column += kTeam * kColumns) {
      typename Format::Fetched fetched[kTeam];
      Values<Format> values[kTeam];
      unrolled<kTeam>([&](int r) { fetched[r] = Format::fetch(window.table, rows[r], column); });
      unrolled<kTeam>([&](int r) {
        values[r] = Format::widen(window.table, fetched[r]);
        if (!kDistance) add<false>(squares[r], values[r], values[r]);
      });
      unrolled<kQueries>([&](int q) {
        const int64_t query = first_query + q;
        const auto asked = read<Values<Format>>(window.queries + query * window.width + column);
        unrolled<kTeam>([&](int r) { add<kDistance>(sums[q][r], values[r], asked); });
      });
    }
  }

  __device__ void write_scores(const Window& window, int lane) const {
    const int64_t row = first_row + lane;
    const bool has_bias = window.bias.data && row < window.rows;
    const float bias = has_bias ? load<float>(window.bias.row(0, row), window.bias.dtype)[0] : 0;
    const bool is_cosine = window.metric == STW_METRIC_COSINE;
    const float length = is_cosine ? std::sqrt(own_total(squares, lane)) : 1;
    Pack<float, kQueries> totals;
    unrolled<kQueries>([&](int q) { totals[q] = own_total(sums[q], lane); });
    if (row >= window.rows) return;
    float* scores = window.scores + first_query * window.rows + row;
    if (length > 0x1p-40F && length < 0x1p60F) {
      const float factor = 1 / length;
      unrolled<kQueries>([&](int q) { scores[q * window.rows] = totals[q] * factor + bias; });
    } else {
      for (int64_t q = 0; q < kQueries; ++q)
        scores[q * window.rows] = cosine_in_f64(window, first_query + q, row) + bias;
    }
  }

  template <bool kDistance>
  __device__ static void add(float& sum, const Values<Format>& a, const Values<Format>& b) {
    unrolled<Format::kColumns>([&](int i) {
      sum = kDistance ? std::fma(a[i] - b[i], a[i] - b[i], sum) : std::fma(a[i], b[i], sum);
    });
  }

  // The team's total for this lane's row. Each exchange halves the rows that a lane still holds.
  __device__ static float own_total(const float (&parts)[kTeam], int lane) {
    const unsigned team = mask_of_team(kTeam);
    const auto exchange = [&](float low, float high, int distance) {
      const bool is_high = (lane & distance) != 0;
      return (is_high ? high : low) + __shfl_xor_sync(team, is_high ? low : high, distance);
    };
    const float even = exchange(parts[0], parts[2], 2);
    const float odd = exchange(parts[1], parts[3], 2);
    return exchange(even, odd, 1);
  }

  int64_t first_query, first_row;
  float sums[kQueries][kTeam] = {}, squares[kTeam] = {};
};

// A warp takes 32 rows. Those that take the same rows follow each other, and find them in cache.
// The last group of queries may overlap the one before, and writes the same scores again.
template <class Format, int kQueries>
void score_tiles(Stream& stream, const Window& window) {
  const Divisor groups(divide_up(window.query_count, kQueries));
  const int64_t items = round_up(window.rows, int64_t{kWarp}) * groups.value();
  for_each(stream, items, [=] __device__(int64_t item) {
    const auto [stretch, group] = groups.split(item / kWarp);
    const auto lane = static_cast<int>(item % kTeam);
    ScoreTile<Format, kQueries> tile = {std::min(group * kQueries, window.query_count - kQueries),
                                        stretch * kWarp + item % kWarp - lane};
    if (window.metric == STW_METRIC_SQUARED_DISTANCE) {
      tile.template add_columns<true>(window, lane);
    } else {
      tile.template add_columns<false>(window, lane);
    }
    tile.write_scores(window, lane);
  });
}

void score(Stream& stream, const Window& window) {
  const auto score_as = [&]<class Format>(Format) {
    // Rows that need widening leave fewer registers for sums.
    constexpr int kMany = std::is_same_v<Format, Adjacent<float, 4>> ? 8 : 4;
    if constexpr (std::is_same_v<typename Format::Real, float>)
      (window.query_count >= kMany ? score_tiles<Format, kMany> : score_tiles<Format, 1>)(stream,
                                                                                          window);
  };
  const Table& table = window.table;
  const int64_t columns = widest_columns(
      window.width, {table, Table::contiguous(window.queries, STW_F32, window.width)});
  table.bits != 0 && columns >= 4 ? score_as(FourCodes())
                                  : with_floating_format(table, columns, score_as);
}

const float* unit_queries(Stream& stream, const stw_search_args& args) {
  const auto* queries = static_cast<const float*>(args.queries);
  const int64_t width = args.width;
  if (args.metric != STW_METRIC_COSINE || width == 0) return queries;
  auto* units = stream.scratch<float>(args.query_count * width);
  for_each_row(stream, args.query_count, width, [=] __device__(const Team& team, int64_t query) {
    const float* given = queries + query * width;
    const double squares = team.sum(width, [&](int64_t i) { return double{given[i]} * given[i]; });
    const double factor = squares == 0 ? 0 : 1 / std::sqrt(squares);
    team.share(width, [&](int64_t i) {
      units[query * width + i] = static_cast<float>(given[i] * factor);
    });
  });
  return units;
}

// For the queries from `first` on. `window` is the first one, at its full size.
void search_windows(Stream& stream, const stw_search_args& args, Window window,
                    const Exclusions& excluded, int64_t first) {
  const bool is_distance = args.metric == STW_METRIC_SQUARED_DISTANCE;
  const KeyMaker<float> keys({.descending = !is_distance, .nan_last = args.nan_last});
  Selection selection(stream, window.query_count, window.rows, args.k);
  int64_t start = 0;
  do {
    window.rows = std::min(window.rows, args.candidate_count - start);
    score(stream, window);
    excluded.mark(stream, first, start);
    const float* scores = window.scores;
    const int64_t rows = window.rows;
    selection.offer(stream, rows, [=] __device__(int64_t query, int64_t row) {
      const Candidate offered = candidate(keys(scores[query * rows + row]), start + row);
      return excluded.hold(query, row) ? kNoCandidate : offered;
    });
    window.table.data += rows * window.table.row_bytes;
    window.bias.data += rows * window.bias.row_bytes;
    start += rows;
  } while (start < args.candidate_count);

  const Candidate* best = selection.finish(stream);
  const float worst = (is_distance ? 1 : -1) * std::numeric_limits<float>::infinity();
  float* values = static_cast<float*>(args.values) + first * args.k;
  int64_t* positions = args.positions + first * args.k;
  for_each(stream, window.query_count * args.k, [=, base = args.base] __device__(int64_t i) {
    values[i] = best[i] == kNoCandidate ? worst : keys.number_of(key_of(best[i]));
    positions[i] = position_of(best[i]) + base;
  });
}

}  // namespace

bool can_run(const stw_search_args& args) {
  return args.table.dtype != STW_F64 && !args.candidates.data &&
         (args.bits == 0 || args.column_stride == 1) && Selection::can_select(args.k, args.rows);
}

void run(Stream& stream, const stw_search_args& args) {
  const int64_t queries = std::clamp<int64_t>(args.query_count, 1, kWindowQueries);
  const int64_t rows = std::min(args.candidate_count, STW_WINDOW_SCORES / queries);
  const Exclusions excluded(stream, args.excluded, args.lists, queries, rows);
  if (args.query_count * args.k == 0) return;
  Window window = {.table = Table(args.table, args.column_stride).quantized(args.bits, args.width),
                   .rows = rows,
                   .width = args.width,
                   .metric = args.metric,
                   .bias = args.bias.data ? Table(args.bias) : Table(),
                   .scores = stream.scratch<float>(queries * rows)};
  const float* all_queries = unit_queries(stream, args);
  for (int64_t first = 0; first < args.query_count; first += queries) {
    window.queries = all_queries + first * args.width;
    window.query_count = std::min(queries, args.query_count - first);
    search_windows(stream, args, window, excluded, first);
  }
}

}  // namespace stw::cuda
