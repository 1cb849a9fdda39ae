#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

constexpr HashGridOptions kFourByFour{.levels = 1, .base_resolution = 4};

class Grid : public DeviceFixture {
 public:
  // Entry i holds i.
  Tensor counting(int64_t entries) const {
    return reshape(context, range(context, STW_F32, 0, static_cast<double>(entries), 1),
                   {entries, 1});
  }
};

TEST_CASE_METHOD(Grid, "a hash grid has tiny-cuda-nn's layout") {
  CHECK(text(hash_grid(context, counting(16), f32({0.5, 0.5}), kFourByFour)) == "[10]");
  // Levels of 16^3, 32^3 and 64^3 entries, and 13 of 2^19.
  CHECK(hash_grid_table(context, STW_F16, 3, 1).shape() == Shape{7'114'752, 1});
}

TEST_CASE_METHOD(Grid, "a 3-D level of resolution 65,536 is hashed") {
  const HashGridOptions options{.levels = 1, .base_resolution = 65'536, .level_size = 1024};
  // The middle is the corner of cell (2^15, 2^15, 2^15), whose products all end in ten zero bits.
  CHECK(text(hash_grid(context, counting(1024), f32({0.5, 0.5, 0.5}), options)) == "[0]");
  double mean = 0;
  for (uint32_t corner = 0; corner < 8; ++corner) {
    mean +=
        ((corner & 1) ^ (corner >> 1 & 1) * 2654435761U ^ (corner >> 2) * 805459861U) % 1024 / 8.0;
  }
  CHECK(values(hash_grid(context, counting(1024), f32({0, 0, 0}), options)) == Values{mean});
}

TEST_CASE_METHOD(Grid, "coordinates outside the grid follow their rule") {
  const Tensor points = learned(f32({4, 2}, {-3, 0.5, 0, 0.5, kInfinity, 0.5, 1, 0.5}));
  const Tensor clipped = hash_grid(context, counting(16), points, kFourByFour);
  CHECK(text(clipped) == "[[8.5],[8.5],[11.5],[11.5]]");
  CHECK(gradient(clipped, points) == "[[0,12],[3,12],[0,-12],[3,-12]]");
  HashGridOptions extended = kFourByFour;
  extended.outside = STW_OUTSIDE_EXTEND;
  CHECK(text(hash_grid(context, counting(16), f32({3, 2}, {-0.5, 0.5, 1e10, 0, kInfinity, 0}),
                       extended)) == "[[7],[nan],[nan]]");
}

TEST_CASE_METHOD(Grid, "a NaN coordinate gives NaN and spares the table") {
  const HashGridOptions options{.levels = 1, .base_resolution = GENERATE(4, 64)};
  const Tensor table = learned(hash_grid_table(context, STW_F32, 2, 1, options));
  const Tensor points = learned(f32({2, 2}, {0.25, kNan, 0.5, 0.5}));
  for (const Implementation& implementation : implementations()) {
    implementation.select(context);
    const Tensor codes = hash_grid(context, table, points, options);
    CHECK(text(is_nan(context, codes)) == "[[1],[0]]");
    const Tensors gradients = grad(context, codes, {table, points});
    CHECK(text(sum(context, gradients[0], {})) == "1");
    CHECK(text(is_nan(context, gradients[1])) == "[[1,1],[0,0]]");
  }
}

// Few points are listed corner by corner, and many are summed into a table.
TEST_CASE_METHOD(Grid, "a step leaves the entries that no point reaches as they are") {
  const int64_t points = GENERATE(3, 700);
  const stw_algorithm algorithm = GENERATE(as<int64_t>(), STW_SGD, STW_ROWWISE_ADAGRAD, STW_ADAM);
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_BF16, STW_F64);
  const int64_t calls = GENERATE(1, 2);
  // Some seeds put a point on the edge of a cell, where it reaches entries with a gradient of 0.
  context.set_seed(0);
  const HashGridOptions options{.levels = 2, .base_resolution = 40};
  const Tensor table = learned(
      random_uniform(context, dtype, hash_grid_table(context, dtype, 2, 2, options).shape(), 1, 2));
  const Tensor twin = learned(copy(context, detach(context, table)));
  stw_optimizer_options settings = optimizer_options(algorithm);
  settings.learning_rate = settings.weight_decay = settings.momentum = 0.125;
  const Optimizer optimizer(context, {table, twin}, settings);
  for (int step = 0; step < 3; ++step) {
    Tensors codes;
    while (std::ssize(codes) < calls) {
      const Tensor places =
          random_uniform(context, dtype == STW_F64 ? STW_F64 : STW_F32, {points, 2}, 0, 1);
      codes.push_back(hash_grid(context, table, places, options));
    }
    backward(context, concat(context, codes, 0));
    // The twin gets the same gradient through a lookup of the entries that have one.
    const Tensor sums = pending_grad(context, table);
    const Tensor reached = reshape(
        context,
        nonzero(context, greater(context, sum(context, sums, {1}), full(context, dtype, {}, 0))),
        {-1});
    REQUIRE((reached.size() >= points && reached.size() < table.shape()[0] * 3 / 4));
    backward(context, embedding(context, twin, reached), take(context, sums, reached, 0));
    optimizer.step(context);
    CHECK(largest_difference(values(table), values(twin)) <= 8 * epsilon(dtype));
  }
}

TEST_CASE_METHOD(Grid, "a grid's pending gradients are summed as they come") {
  const Tensor table = learned(counting(16));
  Shape live_tensors;
  for (const double x : {0.5, 0.5, 1.0 / 6}) {
    backward(context, hash_grid(context, table, f32({x, 0.5}), kFourByFour));
    live_tensors.push_back(stw_memory_count(STW_LIVE_TENSORS));
  }
  CHECK(live_tensors[2] == live_tensors[0]);
  CHECK(text(take(context, pending_grad(context, table), i64({9, 10}), 0)) == "[[1],[2]]");
}

TEST_CASE_METHOD(Grid, "an eikonal loss reaches the table, and a third derivative is refused") {
  const Tensor table = learned(counting(16));
  const Tensor point = learned(f32({0.25, 0.25}));
  const Tensor slope =
      grad(context, hash_grid(context, table, point, kFourByFour), {point}, {}, true)[0];
  CHECK(text(slope) == "[3,12]");
  const Tensor by_table = grad(context, slope, {table}, f32({1, 0}))[0];
  CHECK(text(take(context, by_table, i64({5, 6, 9, 10, 0}), 0)) ==
        "[[-2.25],[2.25],[-0.75],[0.75],[0]]");
  const Tensor curvature = grad(context, slope, {point}, {}, true)[0];
  CHECK_THAT(REPORT_OF(grad(context, curvature, {point})), Contains("no third derivatives"));
}

TEST_CASE_METHOD(Grid, "a hash grid names what is wrong with its arguments") {
  const auto report = [&](const Tensor& table, const Tensor& points,
                          const HashGridOptions& options) {
    return REPORT_OF(hash_grid(context, table, points, options));
  };
  const Tensor point = f32({0.5, 0.5});
  CHECK_THAT(report(counting(8), point, kFourByFour),
             Contains("table has shape [8, 1], and must have [16, 1]"));
  CHECK_THAT(report(counting(16), f32({0, 0, 0, 0, 0}), kFourByFour), Contains("dimensions is 5"));
  CHECK_THAT(report(full(context, STW_F32, {16, 3}, 0), point, kFourByFour),
             Contains("features is 3"));
  CHECK_THAT(report(counting(16), cast(context, point, STW_F64), kFourByFour),
             Contains("must be f32"));
  CHECK_THAT(report(counting(16), point, {.levels = 0}), Contains("levels is 0"));
  CHECK_THAT(report(counting(16), point, {.levels = 100}), Contains("above 2^30"));
  CHECK_THAT(report(counting(16), point, {.growth = kNan}), Contains("growth is nan"));
  CHECK_THAT(report(counting(16), point, {.level_size = INT32_MAX}), Contains("fewer than 2^31"));
}

TEST_CASE_METHOD(DeviceFixture,
                 "an opaque sample hides what is behind it, and an empty ray is clear") {
  const Tensor densities = learned(f32({0, kInfinity, 5}));
  const auto result =
      composite_rays(context, densities, f32({1, 1, 1}), f32({3, 1}, {2, 3, 4}), i64({0, 0, 3}));
  CHECK(text(result.out) == "[[0],[3]]");
  CHECK(text(result.opacity) == "[0,1]");
  CHECK(gradient(result.out, densities) == "[-1,0,0]");
  const Tensor thin = learned(f32({0, 1}));
  const Tensor endless =
      composite_rays(context, thin, f32({1, kInfinity}), f32({2, 1}, {2, 3}), i64({0, 2})).out;
  CHECK(text(endless) == "[[3]]");
  CHECK(gradient(endless, thin) == "[-1,0]");
  CHECK(STATUS_OF(composite_rays(context, densities, densities, f32({3, 1}, {2, 3, 4}),
                                 i64({0, 2}))) == STW_ERROR_INDEX);
}

}  // namespace
}  // namespace strewn::tests
