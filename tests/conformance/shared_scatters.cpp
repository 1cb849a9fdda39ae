// A large scatter is shared out in one of several ways, by its sizes and the number of threads.
#include "support/draw.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

struct TableShape {
  int64_t rows, width;
};

class SharedScatter : public Fixture {
 public:
  static constexpr int64_t kCount = 70'001;

  // A third of the ids name one row, and some are outside the table if `dropped`.
  void build(TableShape of, bool dropped = false) {
    sizes = of;
    Draw draw(sizes.rows + sizes.width);
    ids.resize(kCount);
    for (int64_t& id : ids)
      id = draw.one_in(3) ? sizes.rows / 3 : draw.below(sizes.rows + (dropped ? 5 : 0));
    terms.resize(kCount * sizes.width);
    for (float& term : terms) term = static_cast<float>(draw.below(2001) - 1000) / 997;
  }

  Tensor indices() { return tensor(context, {kCount}, ids); }
  Tensor source() { return tensor(context, {kCount, sizes.width}, terms); }
  Tensor zeros() { return full(context, STW_F32, {sizes.rows, sizes.width}, 0); }

  // The result on one thread, once every other count has given the same bits.
  std::vector<float> on_any_threads(const std::function<Tensor()>& call) {
    set_threads(1);
    std::vector<float> alone = read<float>(context, call());
    for (const int64_t threads : {2, 4, 5, 24}) {
      set_threads(threads);
      CAPTURE(sizes.rows, sizes.width, threads);
      CHECK((read<float>(context, call()) == alone));
    }
    return alone;
  }

  void check_sums(const std::function<Tensor()>& call) {
    const std::vector<float> sums = on_any_threads(call);
    std::vector<double> errors(sums.begin(), sums.end());
    for (int64_t i = 0; i < std::ssize(terms); ++i) {
      const int64_t row = ids[i / sizes.width];
      if (row < sizes.rows) errors[row * sizes.width + i % sizes.width] -= terms[i];
    }
    CHECK(std::ranges::all_of(errors, [](double error) { return std::abs(error) < 1e-3; }));
  }

  TableShape sizes{};
  std::vector<int64_t> ids;
  std::vector<float> terms;
};

// Parts, small and large; owners of words; owners of wider rows.
const std::vector<TableShape> kShapes = {
    {90, 1}, {40'000, 2}, {300'000, 1}, {200'000, 2}, {3000, 19}};

TEST_CASE_METHOD(SharedScatter, "a large sum by row has the same bits however it is shared") {
  build(GENERATE(from_range(kShapes)));
  const Tensor data = learned(zeros()), values = source();
  const Tensor index = cast(context, indices(), GENERATE(as<int64_t>(), STW_I64, STW_I32));
  check_sums([&] { return grad(context, take(context, data, index, 0), {data}, values)[0]; });
  check_sums([&] { return index_add(context, zeros(), index, values, 0); });
}

TEST_CASE_METHOD(SharedScatter, "dropped ids stay out of a shared sum") {
  build(GENERATE(from_range(kShapes)), true);
  const Tensor data = learned(zeros()), values = source();
  const Tensor taken = take(context, data, indices(), 0, {.mode = STW_INDEX_FILL});
  check_sums([&] { return grad(context, taken, {data}, values)[0]; });
}

TEST_CASE_METHOD(SharedScatter, "the last write wins however a scatter is shared") {
  build(GENERATE(from_range(kShapes)));
  std::vector<float> expected(sizes.rows * sizes.width);
  for (int64_t i = 0; i < kCount; ++i)
    std::copy_n(&terms[i * sizes.width], sizes.width, &expected[ids[i] * sizes.width]);
  const Tensor index = indices(), values = source();
  CHECK(
      (on_any_threads([&] { return index_copy(context, zeros(), index, values, 0); }) == expected));
}

TEST_CASE_METHOD(SharedScatter, "a shared scatter names the first bad id") {
  build(GENERATE(from_range(kShapes)));
  ids[50'123] = ids[69'000] = sizes.rows;
  set_threads(GENERATE(1, 2, 24));
  try {
    unsorted_segment_reduce(context, source(), indices(), sizes.rows, STW_REDUCE_SUM);
    FAIL("it was accepted");
  } catch (const Error& error) {
    CHECK(error.position() == 50'123);
  }
}

}  // namespace
}  // namespace strewn::tests
