// Tables and results too large for any cache, where kernels stream and partition. The values are
// small whole numbers, so every order of summation gives the same bits.
#include <cstring>

#include "support/draw.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

using Floats = std::vector<float>;

constexpr int64_t kElements = 6'700'000;  // 27 MB of f32

Floats digits(int64_t count, uint32_t state) {
  Floats values(count);
  for (float *value = values.data(), *end = value + count; value != end; ++value) {
    state = state * 1664525 + 1013904223;
    *value = static_cast<float>(state >> 29);
  }
  return values;
}

void add_row(const Floats& from, int64_t from_row, Floats& to, int64_t to_row, int64_t width) {
  const float* source = from.data() + from_row * width;
  float* target = to.data() + to_row * width;
  for (int64_t column = 0; column < width; ++column) target[column] += source[column];
}

class LargeTable : public DeviceFixture {
 public:
  // As many ids as rows, a quarter of them crowded into a few rows.
  void build(int64_t row_width) {
    width = row_width;
    rows = kElements / width;
    Draw draw(width);
    ids.resize(rows);
    for (int32_t& id : ids) id = static_cast<int32_t>(draw.below(draw.one_in(4) ? 9 : rows));
    table_values = digits(rows * width, 1);
    source_values = digits(rows * width, 2);
    data = learned(tensor(context, {rows, width}, table_values));
    source = learned(tensor(context, {rows, width}, source_values));
    indices = tensor(context, {rows}, ids);
  }

  // Each implementation gets another thread count.
  void check_everywhere(const std::function<Tensor()>& call, const Floats& expected) const {
    int64_t threads = 0;
    Floats actual(expected.size());
    for (const Implementation& implementation : implementations()) {
      implementation.select(context);
      set_threads(threads = threads % 4 + 1);
      context.check(
          stw_tensor_read(context.get(), call().get(), STW_F32, actual.data(), std::ssize(actual)));
      CAPTURE(width, implementation.name(), threads);
      CHECK(std::memcmp(actual.data(), expected.data(), actual.size() * sizeof(float)) == 0);
    }
  }

  int64_t width = 0;
  int64_t rows = 0;
  std::vector<int32_t> ids;
  Floats table_values;
  Floats source_values;
  Tensor data;
  Tensor source;
  Tensor indices;
};

TEST_CASE_METHOD(LargeTable, "take and its gradient beyond the cache") {
  build(GENERATE(4, 16, 67, 512));
  Floats taken(rows * width);
  Floats summed(rows * width);
  for (int64_t i = 0; i < rows; ++i) {
    add_row(table_values, ids[i], taken, i, width);
    add_row(source_values, i, summed, ids[i], width);
  }
  check_everywhere([&] { return take(context, data, indices, 0); }, taken);
  const Tensor picked = take(context, data, indices, 0);
  check_everywhere([&] { return grad(context, picked, {data}, detach(context, source))[0]; },
                   summed);
}

TEST_CASE_METHOD(LargeTable, "index_copy and index_add beyond the cache") {
  build(GENERATE(9, 512));
  Floats copied = table_values;
  Floats added = table_values;
  for (int64_t i = 0; i < rows; ++i) {
    std::copy_n(&source_values[i * width], width, &copied[ids[i] * width]);
    add_row(source_values, i, added, ids[i], width);
  }
  Floats to_winners(rows * width);
  std::vector<uint8_t> won(rows);
  for (int64_t i = rows - 1; i >= 0; --i) {
    if (std::exchange(won[ids[i]], 1) == 0) add_row(table_values, ids[i], to_winners, i, width);
  }
  check_everywhere([&] { return index_copy(context, data, indices, source, 0); }, copied);
  check_everywhere([&] { return index_add(context, data, indices, source, 0); }, added);
  const Tensor written = index_copy(context, data, indices, source, 0);
  check_everywhere([&] { return grad(context, written, {source}, detach(context, data))[0]; },
                   to_winners);
}

TEST_CASE_METHOD(LargeTable, "a bag and its training step beyond the cache") {
  constexpr int64_t kBagSize = 10;
  build(GENERATE(10, 134));
  const int64_t bags = rows / kBagSize;
  Floats pooled(bags * width);
  for (int64_t i = 0; i < rows; ++i) add_row(table_values, ids[i], pooled, i / kBagSize, width);
  Floats stepped = table_values;
  for (int64_t i = 0; i < rows; ++i) add_row(source_values, i / kBagSize, stepped, ids[i], width);

  const Tensor bag_ids = reshape(context, indices, {bags, kBagSize});
  const Tensor descent =
      multiply(context, slice(context, detach(context, source), 0, 0, bags, 1), f32({-1}));
  check_everywhere([&] { return embedding_bag(context, data, bag_ids, {}, {}, STW_REDUCE_SUM); },
                   pooled);
  check_everywhere(
      [&] {
        Tensor trained = learned(copy(context, detach(context, data)));
        backward(context, embedding_bag(context, trained, bag_ids, {}, {}, STW_REDUCE_SUM),
                 descent);
        optimizer_for({trained}, STW_SGD, 1).step(context);
        return trained;
      },
      stepped);
}

TEST_CASE_METHOD(DeviceFixture, "a million keys are sorted and their order inverted") {
  constexpr int64_t kCount = 1'000'003;  // a prime, so that multiplying by kStride permutes
  constexpr int64_t kStride = 618'041;
  set_threads(GENERATE(1, 3));
  std::vector<int64_t> shuffled(kCount);
  std::vector<int64_t> inverse(kCount);
  for (int64_t i = 0; i < kCount; ++i) inverse[shuffled[i] = i * kStride % kCount] = i;
  const Tensor keys = tensor(context, {kCount}, shuffled);
  CHECK((read<int64_t>(context, invert_permutation(context, keys)) == inverse));
  for (const stw_dtype dtype : {STW_F32, STW_F64, STW_I64}) {
    CHECK((read<int64_t>(context, argsort(context, cast(context, keys, dtype), 0)) == inverse));
  }
}

TEST_CASE_METHOD(DeviceFixture, "a product large enough for any provider is exact") {
  constexpr int64_t kRows = 301;
  constexpr int64_t kDepth = 263;
  constexpr int64_t kColumns = 277;
  const Floats left = digits(kRows * kDepth, 1);
  const Floats right = digits(kDepth * kColumns, 2);
  Floats expected(kRows * kColumns);
  for (int64_t i = 0; i < kRows * kDepth; ++i) {
    const float factor = left[i];
    const float* from = &right[i % kDepth * kColumns];
    float* to = &expected[i / kDepth * kColumns];
    for (int64_t column = 0; column < kColumns; ++column) to[column] += factor * from[column];
  }
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    for (const stw_dtype dtype : {STW_F32, STW_F64}) {
      const Tensor a = cast(context, tensor(context, {kRows, kDepth}, left), dtype);
      const Tensor b = cast(context, tensor(context, {kDepth, kColumns}, right), dtype);
      CAPTURE(implementation.name(), dtype);
      CHECK((read<float>(context, matmul(context, a, b)) == expected));
    }
  }
}

}  // namespace
}  // namespace strewn::tests
