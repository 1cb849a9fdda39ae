// However a lookup is spelled, its step touches the rows that it read, and no others.
#include <map>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

using Spelling = std::function<Tensor(const Context&, const Tensor& table, const Tensor& ids)>;

// For a table of 12 by 6, and ids below 4.
const std::map<std::string, Spelling> kSpellings = {
    {"a slice of rows", [](auto& c, auto& table,
                           auto& ids) { return embedding(c, slice(c, table, 0, 1, 12, 2), ids); }},
    {"rows in reverse", [](auto& c, auto& table,
                           auto& ids) { return embedding(c, slice(c, table, 0, 9, 2, -1), ids); }},
    {"a slice of columns",
     [](auto& c, auto& table, auto& ids) {
       return embedding(c, slice(c, table, 1, 1, 4, 1), ids);
     }},
    {"narrower rows",
     [](auto& c, auto& table, auto& ids) {
       return embedding(c, reshape(c, table, {24, 3}), ids);
     }},
    {"wider rows",
     [](auto& c, auto& table, auto& ids) {
       return embedding(c, reshape(c, table, {6, 12}), ids);
     }},
    {"a third axis",
     [](auto& c, auto& table, auto& ids) {
       return take(c, reshape(c, table, {12, 2, 3}), ids, 0);
     }},
    {"a transpose",
     [](auto& c, auto& table, auto& ids) {
       const Tensor cubes = transpose(c, reshape(c, table, {12, 2, 3}), {0, 2, 1});
       return take(c, cubes, ids, 0);
     }},
    {"a cast",
     [](auto& c, auto& table, auto& ids) { return embedding(c, cast(c, table, STW_F64), ids); }},
    {"a bag of a cast of a slice",
     [](auto& c, auto& table, auto& ids) {
       const Tensor view = cast(c, slice(c, table, 0, 2, 9, 1), STW_F64);
       return embedding_bag(c, view, reshape(c, ids, {1, -1}), {}, {}, STW_REDUCE_MEAN);
     }},
    {"one row by a slice",
     [](auto& c, auto& table, auto& ids) {
       return add(c, embedding(c, table, ids), slice(c, table, 0, 7, 8, 1));
     }},
    {"take_along_axis",
     [](auto& c, auto& table, auto& ids) {
       return take_along_axis(c, table, reshape(c, ids, {-1, 1}), 0);
     }},
};

// Weight decay moves every row of a dense step.
TEST_CASE_METHOD(DeviceFixture, "a row-sparse gradient stays so through views and casts") {
  for (const auto& [name, spelling] : kSpellings) {
    INFO(name);
    const Tensor table = learned(reshape(context, range(context, STW_F32, 1, 73, 1), {12, 6}));
    const Tensor rows = spelling(context, table, i64({3, 0, 3}));
    const Tensor loss = sum(context, square(context, rows), {});
    const Values slopes = values(grad(context, loss, Tensors{table})[0]);
    Values expected = values(table);
    const int64_t width = name == "narrower rows" ? 3 : 6;
    for (int64_t row = 0; row < 72; row += width) {
      if (std::count(&slopes[row], &slopes[row] + width, 0) == width) continue;
      for (int64_t i = row; i < row + width; ++i) expected[i] -= 0.25 * (slopes[i] + expected[i]);
    }

    stw_optimizer_options options = optimizer_options(STW_SGD);
    options.learning_rate = 0.25;
    options.weight_decay = 1;
    backward(context, loss);
    Optimizer(context, {table}, options).step(context);
    CHECK(largest_difference(values(table), expected) < 1e-4);
  }
}

TEST_CASE_METHOD(DeviceFixture, "row_dots does not copy what it broadcasts") {
  const Tensor queries = learned(full(context, STW_F32, {200, 1, 256}, 1));
  const Tensor items = learned(full(context, STW_F32, {300, 256}, 2));
  const int64_t before = stw_memory_count(STW_LIVE_BYTES);
  stw_memory_reset_peak();
  const Tensor scores = row_dots(context, queries, items);
  const Tensors slopes = grad(context, scores, {queries, items});
  CHECK(stw_memory_count(STW_PEAK_BYTES) - before < 200 * 300 * 256 * 4 / 10);
  CHECK(text(mean(context, scores, {})) == "512");
  CHECK(text(mean(context, slopes[0], {})) == "600");
  CHECK(text(mean(context, slopes[1], {})) == "200");
}

TEST_CASE_METHOD(Fixture, "a gradient uses the arrays that forward saw, though they are refilled") {
  using Form = std::function<Tensor(const Tensor& learned, const Tensor& borrowed)>;
  const Form forms[] = {
      [&](auto& a, auto& b) { return multiply(context, a, b); },
      [&](auto& a, auto& b) { return divide(context, a, b); },
      [&](auto& a, auto& b) { return maximum(context, a, b); },
      [&](auto& a, auto& b) { return matmul(context, a, b); },
      [&](auto& a, auto& b) { return linear(context, b, a, {}); },
      [&](auto& a, auto& b) { return row_dots(context, a, b); },
      [&](auto& a, auto& b) { return squared_loss(context, a, b, {}); },
      [&](auto& a, auto& b) {
        return embedding_bag(context, b, i64({2, 2}, {0, 1, 1, 1}), {}, a, STW_REDUCE_SUM);
      },
      [&](auto& a, auto& b) {
        return embedding_bag(context, a, i64({2, 2}, {0, 1, 1, 1}), {}, b, STW_REDUCE_SUM);
      }};
  for (const Form& form : forms) {
    INFO("form " << &form - forms);
    const Tensor weight = learned(f32({2, 2}, {1, 5, 2, 7}));
    std::array<float, 4> batch = {3, 4, 5, 6};
    const Tensor out = form(weight, borrow(context, STW_F32, {2, 2}, {}, batch.data(), false));
    const std::string expected = gradient(out, weight);
    batch.fill(-9);
    CHECK(gradient(out, weight) == expected);
  }
}

}  // namespace
}  // namespace strewn::tests
