// Rows and lists of indices that are long enough for threads to share, with the contents that make
// a kernel choose a way of its own.
#include <cstring>

#include "support/draw.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

using Integers = std::vector<int64_t>;

class LongLists : public DeviceFixture {
 public:
  // Each implementation gets another thread count.
  void check_everywhere(const std::function<Tensor()>& call, const Tensor& expected) const {
    const Bytes wanted = bytes(expected);
    int64_t turn = 0;
    for (const Implementation& implementation : implementations()) {
      implementation.select(context);
      const int64_t threads = std::array{1, 5, 2, 16}[turn++ % 4];
      set_threads(threads);
      CAPTURE(implementation.name(), threads);
      CHECK((bytes(call()) == wanted));
    }
  }

  // Elements of random bits, drawn from `kinds` of them. A few are then made zeros or NaNs, by
  // clearing or setting all but the sign and the lowest bit.
  Tensor any_bits(stw_dtype dtype, const Shape& shape, int64_t kinds, uint64_t cleared) {
    const auto size = static_cast<size_t>(stw_dtype_size(dtype));
    const uint64_t sign = uint64_t{1} << (8 * size - 1);
    std::vector<uint64_t> pool(kinds);
    for (uint64_t& bits : pool) {
      bits = draw.bits() & ~cleared;
      if (is_float(dtype) && draw.one_in(4))
        bits = draw.one_in(2) ? bits & sign : bits | (sign - 2);
    }
    std::vector<char> elements(shape[0] * shape[1] * size);
    for (size_t at = 0; at < elements.size(); at += size)
      std::memcpy(&elements[at], &pool[draw.below(kinds)], size);
    return tensor(context, dtype, shape, static_cast<const void*>(elements.data()));
  }

  Tensor list(const Integers& elements) const {
    return tensor(context, {std::ssize(elements)}, elements);
  }

  Draw draw{1};
};

TEST_CASE_METHOD(LongLists, "sorted values have the bits that the stable order gives", "[sort]") {
  const stw_dtype dtype =
      GENERATE(as<int64_t>(), STW_F32, STW_F64, STW_F16, STW_I8, STW_U32, STW_I64);
  const Shape shape = GENERATE(Shape{70, 37}, Shape{3, 700}, Shape{1, 33'001});
  const int64_t kinds = GENERATE(7, 20'000);
  // With all its bits an i64 is too large for a key. With these cleared, half the f64 are
  // subnormal.
  const uint64_t cleared = GENERATE(as<uint64_t>(), 0, uint64_t{0xffe} << 52);
  if (cleared != 0 && dtype != STW_F64 && dtype != STW_I64) return;
  draw = Draw(dtype + shape[1] + kinds);
  const Tensor data = any_bits(dtype, shape, kinds, cleared);
  const SortOptions options{draw.one_in(2), draw.one_in(2)};
  CAPTURE(dtype, shape, kinds, cleared, options.descending, options.nan_last);
  check_everywhere([&] { return sort(context, data, 1, options); },
                   take_along_axis(context, data, argsort(context, data, 1, options), 1));
}

TEST_CASE_METHOD(LongLists, "top_k of one long row is the start of its order", "[top_k]") {
  constexpr int64_t kLength = 150'001;
  const int64_t k = GENERATE(3, 700);
  // Where the sample that a first guess comes from holds only the best, too few elements pass it.
  const int64_t period = GENERATE(1, 75);
  Values scores(kLength);
  for (int64_t i = 0; i < kLength; ++i)
    scores[i] = static_cast<double>(draw.below(50'000) + (i % period == 0 ? 50'000 : 0));
  const Tensor data = make(GENERATE(as<int64_t>(), STW_F32, STW_I32), {kLength}, scores);
  const Tensor order = argsort(context, data, 0, {.descending = true});
  const Tensor best_five = slice(context, order, 0, 0, 5, 1);
  check_everywhere([&] { return top_k(context, data, best_five, {}, k, 0).positions; },
                   slice(context, order, 0, 5, 5 + k, 1));
}

TEST_CASE_METHOD(LongLists, "only the last write of a long list gets a gradient", "[index_copy]") {
  constexpr int64_t kRows = 30'011, kCount = 100'003;
  Integers ids(kCount);
  for (int64_t& id : ids) id = draw.below(kRows + 50);  // the last few are dropped
  Values expected(kCount);
  std::vector<bool> written(kRows);
  for (int64_t i = kCount - 1; i >= 0; --i) {
    if (ids[i] >= kRows || written[ids[i]]) continue;
    written[ids[i]] = true;
    expected[i] = static_cast<double>(ids[i] + 1);
  }
  const Tensor source = learned(f32(expected));
  const Tensor incoming = range(context, STW_F32, 1, kRows + 1, 1);
  const Tensor out = index_copy(context, incoming, list(ids), source, 0, {.mode = STW_INDEX_FILL});
  check_everywhere([&] { return grad(context, out, {source}, incoming)[0]; }, f32(expected));
}

TEST_CASE_METHOD(LongLists,
                 "the gradient over an order is right whether or not it is a permutation",
                 "[segment_reduce]") {
  constexpr int64_t kRows = 40'000, kWidth = 16, kLength = 8, kSegments = kRows / kLength;
  Integers order(kRows);
  for (int64_t i = 0; i < kRows; ++i) order[i] = i * 7'919 % kRows;
  // A repeat that no thread sees by itself, one that the first does, and none.
  order[GENERATE_COPY(kRows - 1, 1, 0)] = order[0];
  Values expected(kRows);
  for (int64_t i = 0; i < kRows; ++i) {
    const int64_t segment = i / kLength;
    expected[order[i]] += static_cast<double>(segment + 1);
  }
  const auto as_rows = [&](const Tensor& column, int64_t rows) {
    return copy(context, expand(context, reshape(context, column, {rows, 1}), {rows, kWidth}));
  };
  const Tensor data = learned(as_rows(f32(expected), kRows));
  const Tensor offsets = range(context, STW_I64, 0, kRows + 1, kLength);
  const Tensor sums = segment_reduce(context, data, offsets, list(order), STW_REDUCE_SUM).out;
  const Tensor incoming = as_rows(range(context, STW_F32, 1, kSegments + 1, 1), kSegments);
  check_everywhere([&] { return grad(context, sums, {data}, incoming)[0]; },
                   as_rows(f32(expected), kRows));
}

}  // namespace
}  // namespace strewn::tests
