#include <cmath>

#include "harness/conform.hpp"
#include "support/draw.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr stw_metric kMetrics[] = {STW_METRIC_DOT, STW_METRIC_COSINE, STW_METRIC_SQUARED_DISTANCE};

class Searching : public DeviceFixture {
 public:
  SearchResult find(const Tensor& rows, const Tensor& queries, int64_t k,
                    stw_metric metric = STW_METRIC_DOT) const {
    return search(context, rows, queries, {}, {}, {}, {}, k, {metric});
  }
  std::string listed(const SearchResult& found) const {
    return text(found.values) + " at " + text(found.positions);
  }
};

TEST_CASE_METHOD(Searching, "a search gives the best rows, without the excluded", "[search]") {
  const Tensor query = f32({1, 0});
  CHECK(listed(find(table(), query, 2)) == "[7,5] at [3,2]");
  CHECK(listed(find(quantize_rows(context, table(), 8), query, 2)) == "[7,5] at [3,2]");
  CHECK(listed(search(context, table(), query, {}, {}, i64({3}), {}, 2)) == "[5,3] at [2,1]");
  CHECK(listed(search(context, table(), query, f32({9, 0, 0, 0}), {}, {}, {}, 2)) ==
        "[10,7] at [0,3]");
  CHECK(listed(find(table(), f32({3, 3}), 3, STW_METRIC_SQUARED_DISTANCE)) ==
        "[1,5,13] at [1,0,2]");
}

TEST_CASE_METHOD(Searching, "NaN is last in a search, and places with no row follow it",
                 "[search]") {
  const Tensor rows = f32({5, 1}, {kNan, -kInfinity, 2, -0.0, 0});
  CHECK(listed(find(rows, f32({1}), 6)) == "[2,0,0,-inf,nan,-inf] at [2,3,4,1,0,-1]");
  CHECK(listed(find(rows, f32({1}), 6, STW_METRIC_SQUARED_DISTANCE)) ==
        "[1,1,1,inf,nan,inf] at [2,3,4,1,0,-1]");
}

TEST_CASE_METHOD(Searching, "candidates are a set, of which the earlier row wins a tie",
                 "[search]") {
  const Tensor rows = f32({4, 1}, {1, 9, 1, 0});
  const Tensor candidates = i64({2, 5}, {2, 3, 2, 0, 2, 1, 1, 1, 1, 1});
  CHECK(listed(search(context, rows, f32({2, 1}, {1, 1}), {}, candidates, {}, {}, 2)) ==
        "[[1,1],[9,-inf]] at [[0,2],[1,-1]]");
}

TEST_CASE_METHOD(Searching, "a cosine is 0 for a zero vector, and right at any length",
                 "[search]") {
  const auto [dtype, far] = GENERATE(std::pair{STW_F32, 0x1p120}, std::pair{STW_F64, 0x1p1000});
  const Tensor rows = make(dtype, {4, 2}, {0, 0, 3 / far, 4 / far, 4 * far, 3 * far, -1, 0});
  for (const double length : {1.0, far, 1 / far}) {
    const SearchResult found = find(rows, make(dtype, {2}, {length, 0}), 4, STW_METRIC_COSINE);
    CHECK(largest_difference(values(found.values), {0.8, 0.6, 0, -1}) < 1e-6);
    CHECK(text(found.positions) == "[2,1,0,3]");
  }
  CHECK(listed(find(rows, make(dtype, {2}, {0, 0}), 2, STW_METRIC_COSINE)) == "[0,0] at [0,1]");
  const Tensor zero = learned(f32({1, 2}, {0, 0}));
  CHECK(gradient(find(zero, f32({1, 2}), 1, STW_METRIC_COSINE).values, zero) == "[[0,0]]");
}

TEST_CASE_METHOD(Searching, "distances tell long vectors apart that all but coincide", "[search]") {
  constexpr int64_t kRows = 300, kQueries = 8;
  Array rows(STW_F32, {kRows, 4}, 1e6);
  for (int64_t row = 0; row < kRows; ++row)
    rows[4 * row] += static_cast<double>(kRows - 1 - row) / 8;
  const SearchResult found =
      find(upload(context, rows), upload(context, Array(STW_F32, {kQueries, 4}, 1e6)), 3,
           STW_METRIC_SQUARED_DISTANCE);
  CHECK(text(slice(context, found.values, 0, kQueries - 1, kQueries, 1)) ==
        "[[0,0.015625,0.0625]]");
  CHECK(text(slice(context, found.positions, 0, 0, 1, 1)) == "[[299,298,297]]");
}

TEST_CASE_METHOD(Searching, "a step after a search moves only the rows that it found", "[search]") {
  const Tensor rows = learned(table());
  const Optimizer optimizer = optimizer_for({rows}, STW_ADAM, 0.5);
  for (const double direction : {1, -1}) {
    backward(context, find(rows, f32({direction, 0}), 1).values);
    optimizer.step(context);
  }
  // A dense gradient would have carried row 3 on in the second step.
  CHECK(text(slice(context, rows, 0, 1, 4, 1)) == "[[3,4],[5,6],[6.5,8]]");
}

TEST_CASE_METHOD(Searching, "the best rows are found across chunks of rows and of queries",
                 "[search]") {
  constexpr int64_t kRows = 40, kQueries = 260, kWidth = 512;
  const auto places = [&](int64_t count) {
    const Tensor numbers = range(context, STW_F32, 0, static_cast<double>(count), 1);
    return expand(context, reshape(context, numbers, {count, 1}), {count, kWidth});
  };
  // Query q is nearest to row q, which it excludes, and then as near to both rows beside that.
  Array excluded(STW_I64, {kQueries, 1});
  Values expected;
  for (int64_t query = 0; query < kQueries; ++query) {
    const double own = excluded[query] = static_cast<double>(std::min(query, kRows - 1));
    const double first = query == 0 ? 1 : own - 1;
    expected.insert(expected.end(), {first, query == 0 ? 2 : own == kRows - 1 ? own - 2 : own + 1});
  }
  const SearchResult found =
      search(context, places(kRows), places(kQueries), {}, {}, upload(context, excluded), {}, 2,
             {STW_METRIC_SQUARED_DISTANCE});
  CHECK(values(found.positions) == expected);
}

// Values that strain the bounds by which the CPU rules rows out.
Array straining_values(Draw& draw, stw_dtype dtype, const Shape& shape, int64_t kind) {
  Array array(dtype, shape);
  const int64_t width = shape[1];
  const int64_t reach = dtype == STW_F64 ? 200 : 60;
  for (int64_t row = 0; row < shape[0]; ++row) {
    const double scale = kind == 1 ? std::ldexp(1, static_cast<int>(draw.between(-reach, reach)))
                         : kind == 2 && draw.one_in(2) ? 0
                         : kind == 3                   ? 1e-6
                                                       : 1;
    for (int64_t column = 0; column < width; ++column) {
      double value = scale * draw.real(-1, 1);
      if (kind == 3) value += std::sin(column + 1);  // rows that differ in their last bits
      if (kind == 4) value = column == 0 ? 100 : value < 0 ? -1 : 1;  // queries that round badly
      if (kind == 5) value = value < 0 ? 0 : 1;                       // extreme codes, and factors
      if (kind == 6 && draw.one_in(20 * width))
        value = value < 0 ? kNan : value < 0.5 ? kInfinity : -kInfinity;
      array[row * width + column] = dtype == STW_F64 ? value : static_cast<float>(value);
    }
  }
  return array;
}

TEST_CASE_METHOD(Fixture, "a search finds the very bits that scoring every row does", "[search]") {
  constexpr int64_t kKinds = 7;
  for (uint64_t seed = 0; seed < 420; ++seed) {
    if (!is_sampled(seed)) continue;
    Draw draw(seed);
    const int64_t kind = static_cast<int64_t>(seed) % kKinds;
    const int64_t rows = draw.between(256, 500), width = draw.between(1, draw.one_in(4) ? 140 : 40);
    const int64_t bits = kind == 6 ? 0 : draw.among({0, 8, kind == 1 ? 8 : 4});
    const stw_dtype dtype = bits == 0 && draw.one_in(3) ? STW_F64 : STW_F32;
    Tensor searched =
        upload(context, straining_values(draw, dtype, {rows, width}, kind == 4 ? 5 : kind));
    if (bits != 0) searched = quantize_rows(context, searched, bits);
    const Tensor queries =
        upload(context, straining_values(draw, dtype, {draw.among({1, 3, 9, 27}), width}, kind));
    const Tensor bias =
        draw.one_in(2)
            ? Tensor()
            : reshape(context,
                      upload(context, straining_values(draw, dtype, {rows, 1}, draw.below(kKinds))),
                      {rows});
    const stw_metric metric = kMetrics[draw.below(3)];
    const int64_t k = draw.one_in(8) ? 40 : draw.between(1, 6);
    for (int64_t target = 0; stw_simd_target_name(target); ++target) {
      INFO("seed " << seed << " on " << stw_simd_target_name(target));
      context.check(stw_set_simd_target(context.get(), stw_simd_target_name(target)));
      const SearchResult best = search(context, searched, queries, bias, {}, {}, {}, k, {metric});
      // No row can be ruled out while there is room for all.
      const SearchResult all = search(context, searched, queries, bias, {}, {}, {}, rows, {metric});
      REQUIRE(bytes(best.positions) == bytes(slice(context, all.positions, 1, 0, k, 1)));
      REQUIRE(bytes(best.values) == bytes(slice(context, all.values, 1, 0, k, 1)));
    }
  }
}

TEST_CASE_METHOD(Searching, "the first rows win a tie at 0, on any number of threads", "[search]") {
  const Tensor rows = random_normal(context, STW_F32, {20'000, 8}, 0, 1);
  set_threads(GENERATE(1, 5));
  const SearchResult found =
      search(context, rows, full(context, STW_F32, {4, 8}, 0), {}, {}, i64({1}), {}, 3);
  CHECK(text(found.positions) == "[[0,2,3],[0,2,3],[0,2,3],[0,2,3]]");
  // Here the rows that score 0 start in the middle, and later ones are seen before them.
  const Tensor below = full(context, STW_F32, {9'000, 8}, -1),
               zeros = full(context, STW_F32, {11'000, 8}, 0);
  const Tensor ones = full(context, STW_F32, {2, 8}, 1);
  CHECK(text(find(concat(context, {below, zeros}, 0), ones, 2, STW_METRIC_COSINE).positions) ==
        "[[9000,9001],[9000,9001]]");
}

TEST_CASE_METHOD(Fixture, "a search needs no memory in proportion to its table", "[search]") {
  constexpr int64_t kRows = 1 << 21;
  const Tensor rows = expand(context, f32({1, 2}, {1, 2}), {kRows, 2});
  const Tensor bias = expand(context, make(STW_F32, {1}, {1}), {kRows});
  const Tensor query = f32({1, 1}), excluded = i64({0, 2});
  set_threads(4);
  context.check(
      stw_memory_set_limit(context.get(), stw_memory_count(STW_LIVE_BYTES) + (256 << 10)));
  CHECK(text(search(context, rows, query, bias, {}, excluded, {}, 2).positions) == "[1,3]");
  // The results fit, and the shortlists of the threads do not.
  CHECK(FAILURE_OF(search(context, rows, query, {}, {}, {}, {}, 10'000)).status ==
        STW_ERROR_MEMORY);
}

}  // namespace
}  // namespace strewn::tests
