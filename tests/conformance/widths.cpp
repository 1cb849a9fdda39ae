// Bags and lookups have a routine for each number of vectors in a row, so every width is tried. The
// values are small whole numbers, which every format holds and every order sums exactly.
#include "support/draw.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kTableRows = 7;
constexpr int64_t kWidest = 420;  // past the widest tile of every format
const std::vector<int64_t> kIds = {3, 0, 6, 6, 1, 5, 2};
const std::vector<int64_t> kOffsets = {0, 4, 4, 5};
const std::vector<float> kWeights = {1, 2, -1, 0.5, 3, 1, -2};

// Each row holds 0 and the largest code, so that quantising it loses nothing.
Values whole_numbers(int64_t width, int64_t largest) {
  Draw draw(width);
  Values table(kTableRows * width);
  for (double& value : table) value = static_cast<double>(draw.below(16));
  for (int64_t row = 0; row < kTableRows && width > 1; ++row) {
    table[row * width + row % width] = 0;
    table[row * width + (row + 1) % width] = static_cast<double>(largest);
  }
  return table;
}

template <class Combine>
Values pooled(const Values& table, int64_t width, const Combine& combine) {
  Values out(kOffsets.size() * width);
  for (size_t bag = 0; bag < kOffsets.size(); ++bag) {
    const int64_t end = bag + 1 < kOffsets.size() ? kOffsets[bag + 1] : std::ssize(kIds);
    for (int64_t member = kOffsets[bag]; member < end; ++member) {
      for (int64_t i = 0; i < width; ++i)
        combine(out[bag * width + i], table[kIds[member] * width + i], member);
    }
  }
  return out;
}

TEST_CASE_METHOD(Fixture, "bags and lookups are right at every width") {
  const auto [dtype, bits] = GENERATE(Catch::Generators::table<stw_dtype, int64_t>(
      {{STW_F32, 0}, {STW_F64, 0}, {STW_F16, 0}, {STW_BF16, 0}, {STW_F32, 8}, {STW_F32, 4}}));
  const Tensor ids = tensor(context, {std::ssize(kIds)}, kIds);
  const Tensor offsets = tensor(context, {std::ssize(kOffsets)}, kOffsets);
  const Tensor weights = cast(context, tensor(context, {std::ssize(kWeights)}, kWeights), dtype);
  for (int64_t width = 1; width <= kWidest; ++width) {
    const Values rows = whole_numbers(width, bits == 8 ? 255 : 15);
    Tensor stored = cast(context, tensor(context, {kTableRows, width}, rows), dtype);
    if (bits != 0) stored = quantize_rows(context, stored, bits);
    const Values sums = pooled(rows, width, [](double& sum, double x, int64_t) { sum += x; });
    const Values weighted =
        pooled(rows, width, [](double& sum, double x, int64_t i) { sum += kWeights[i] * x; });
    const Values maxima =
        pooled(rows, width, [](double& best, double x, int64_t) { best = std::max(best, x); });
    Values picked;
    for (const int64_t id : kIds)
      picked.insert(picked.end(), rows.begin() + id * width, rows.begin() + (id + 1) * width);

    std::string wrong;
    for (int64_t i = 0; const char* target = stw_simd_target_name(i); ++i) {
      context.check(stw_set_simd_target(context.get(), target));
      const auto bag = [&](const Tensor& factors, stw_reduce reduce) {
        return values(embedding_bag(context, stored, ids, offsets, factors, reduce));
      };
      if (bag({}, STW_REDUCE_SUM) != sums || bag(weights, STW_REDUCE_SUM) != weighted ||
          bag({}, STW_REDUCE_MAX) != maxima || values(embedding(context, stored, ids)) != picked) {
        wrong += target;
      }
    }
    CAPTURE(dtype, bits, width);
    REQUIRE(wrong.empty());
  }
}

}  // namespace
}  // namespace strewn::tests
