// A gradient that is not finite, or would overflow, fails its step and harms nothing.
#include <cmath>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

class Guarded : public DeviceFixture {
 public:
  // The parameters and all that the optimizer holds.
  Bytes everything(const Optimizer& optimizer, const Tensors& parameters) const {
    const Archive archive(context);
    optimizer.save_state(context, archive, "optimizer.");
    for (size_t i = 0; i < parameters.size(); ++i)
      archive.set_tensor(context, std::to_string(i), parameters[i]);
    return bytes(archive.save_bytes(context));
  }

  // Row 0 of a one-column table gets each of these.
  void give_first_row(const Tensor& data, const Values& gradients) const {
    const int64_t count = std::ssize(gradients);
    backward(context, embedding(context, data, full(context, STW_I64, {count}, 0)),
             make(data.dtype(), {count, 1}, gradients));
  }

  Tensor ones(stw_dtype dtype, const Shape& shape) const {
    return learned(full(context, dtype, shape, 1));
  }
};

TEST_CASE_METHOD(Guarded, "a run with a NaN label equals the run without that batch") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_BF16);
  stw_optimizer_options options = optimizer_options(
      GENERATE(as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAMW, STW_RMSPROP));
  const int clipping = GENERATE(0, 1, 2);
  options.clip_value = clipping == 1;
  options.momentum = 0.5;
  options.sparse_rule = STW_SPARSE_ROW_STEPS;
  const auto run = [&](bool tries_bad_batch) {
    const Tensors parameters = {ones(dtype, {5, 3}), ones(dtype, {1, 3})};
    const Optimizer optimizer(context, parameters, options);
    optimizer.set_clip_norm(context, clipping == 2);
    for (const double row : {0, 1, 2, 3}) {
      if (row == 2 && !tries_bad_batch) continue;
      const Tensor scores =
          linear(context, embedding(context, parameters[0], i64({row, 4})), parameters[1], {});
      const Tensor labels = make(dtype, {2, 1}, {1, row == 2 ? kNan : row});
      backward(context, square(context, subtract(context, scores, labels)));
      CHECK(STATUS_OF(optimizer.step(context)) == (row == 2 ? STW_ERROR_AUTOGRAD : STW_OK));
    }
    return everything(optimizer, parameters);
  };
  CHECK((run(true) == run(false)));
}

TEST_CASE_METHOD(Guarded, "the error names the parameter, from the index base") {
  const int64_t base = GENERATE(0, 1);
  context.set_index_base(base);
  const Tensors all = {ones(STW_F32, {1}), ones(STW_F32, {1}), ones(STW_F32, {1}),
                       ones(STW_F32, {1})};
  const Optimizer optimizer = optimizer_for({all[0]}, STW_SGD, 1);
  optimizer.add_group(context, {all[1], all[2], all[3]}, optimizer_options(STW_ADAM));
  optimizer.set_clip_norm(context, GENERATE(0, 1));
  backward(context, all[0]);
  backward(context, all[3], f32({kNan}));
  const Failure failure = FAILURE_OF(optimizer.step(context));
  CHECK(failure.value == 1 + base);
  CHECK(failure.position == 2 + base);
  CHECK_THAT(failure.message, Contains(base ? "parameter 3 of group 2 is not finite"
                                            : "parameter 2 of group 1 is not finite"));
  CHECK(text(all[0]) == "[1]");
  CHECK(text(pending_grad(context, all[0])) == "null");
}

TEST_CASE_METHOD(Guarded, "a bad number is found wherever it lies") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_F64, STW_F16, STW_BF16);
  const auto [rows, width] = GENERATE(
      Catch::Generators::table<int64_t, int64_t>({{1, 1}, {3, 7}, {2, 33}, {3, 72}, {3, 20'000}}));
  const Tensor data = ones(dtype, {rows, width});
  const Optimizer optimizer = optimizer_for({data}, STW_SGD, 0.5);
  for (const int64_t place : {int64_t{0}, rows * width / 2, rows * width - 1}) {
    // The gradient is the left part of a matrix, and the NaNs beside it are none of its own.
    Values elements(rows * (width + 1), 0);
    for (int64_t row = 0; row < rows; ++row) elements[row * (width + 1) + width] = kNan;
    elements[place + place / width] = place == 0 ? -INFINITY : kNan;
    const Tensor part = slice(context, make(dtype, {rows, width + 1}, elements), 1, 0, width, 1);
    for (const Tensor& used :
         {data, embedding(context, data, range(context, STW_I64, 0, rows, 1))}) {
      backward(context, used, part);
      CHECK(STATUS_OF(optimizer.step(context)) == STW_ERROR_AUTOGRAD);
    }
  }
  CHECK((values(data) == Values(rows * width, 1)));
}

TEST_CASE_METHOD(Guarded, "bad weights of a bag and bad points of a grid fail the step") {
  const Tensor data = learned(hash_grid_table(context, STW_F32, 2, 2, {.levels = 1}));
  const Optimizer optimizer = optimizer_for({data}, STW_ADAM, 1);
  const Bytes before = everything(optimizer, {data});
  SECTION("a weight") {
    backward(context, embedding_bag(context, data, i64({0, 1}), i64({0}), f32({1, INFINITY}),
                                    STW_REDUCE_SUM));
  }
  SECTION("few points are listed, and many are summed into a table") {
    const int64_t points = GENERATE(1, 2000);
    const Tensor codes =
        hash_grid(context, data, full(context, STW_F32, {points, 2}, 0.3), {.levels = 1});
    Values incoming(2 * points, 1);
    incoming.back() = kNan;
    backward(context, codes, f32({points, 2}, incoming));
  }
  CHECK(STATUS_OF(optimizer.step(context)) == STW_ERROR_AUTOGRAD);
  CHECK((everything(optimizer, {data}) == before));
}

TEST_CASE_METHOD(Guarded, "a NaN that no row gets fails no step") {
  const Tensor data = learned(table());
  const Optimizer optimizer = optimizer_for({data}, STW_SGD, 1);
  optimizer.set_clip_norm(context, GENERATE(0, 100));
  const Tensor incoming = f32({2, 2}, {kNan, INFINITY, 1, 1});
  SECTION("padding") {
    backward(context, embedding(context, data, i64({0, 1}), {.padding_index = 0}), incoming);
  }
  SECTION("a filled index") {
    backward(context, take(context, data, i64({9, 1}), 0, {.mode = STW_INDEX_FILL}), incoming);
  }
  SECTION("an empty bag") {
    const stw_reduce reduce = GENERATE(as<int64_t>(), STW_REDUCE_MEAN, STW_REDUCE_MAX);
    backward(context, embedding_bag(context, data, i64({1}), i64({0, 0}), {}, reduce), incoming);
  }
  optimizer.step(context);
  CHECK(text(data) == "[[1,2],[2,3],[5,6],[7,8]]");
}

TEST_CASE_METHOD(Guarded, "finite gradients that would overflow fail the step") {
  struct Case {
    stw_dtype dtype;
    stw_algorithm algorithm;
    double rate, momentum;
    Values gradients;
  };
  for (const Case& large :
       {Case{STW_F32, STW_SGD, 1e-9, 0, {3e38, 3e38}},
        Case{STW_F64, STW_SGD, 1e-9, 0, {1e308, 1e308}}, Case{STW_F32, STW_SGD, 10, 0, {1e38}},
        Case{STW_F32, STW_SGD, 1, 0.9, {1e38}}, Case{STW_F32, STW_ADAGRAD, 1, 0, {1e20}},
        Case{STW_F32, STW_ROWWISE_ADAGRAD, 1, 0, {1e20}}, Case{STW_BF16, STW_ADAM, 1, 0, {1e22}},
        Case{STW_F64, STW_ADAM, 1, 0, {1e200}}, Case{STW_F16, STW_SGD, 1, 0, {4e4, 4e4}},
        Case{STW_F16, STW_ADAM, 1e5, 0, {1}}}) {
    CAPTURE(large.dtype, large.algorithm, large.gradients);
    const Tensor data = ones(large.dtype, {2, 1});
    stw_optimizer_options options = optimizer_options(large.algorithm);
    options.learning_rate = large.rate;
    options.momentum = large.momentum;
    const Optimizer optimizer(context, {data}, options);
    const Bytes before = everything(optimizer, {data});
    give_first_row(data, large.gradients);
    CHECK(STATUS_OF(optimizer.step(context)) == STW_ERROR_AUTOGRAD);
    CHECK((everything(optimizer, {data}) == before));
  }
}

TEST_CASE_METHOD(Guarded, "a huge gradient that fits, cancels or is clipped is applied") {
  const auto [dtype, huge] = GENERATE(
      Catch::Generators::table<stw_dtype, double>({{STW_F32, 0x1p120}, {STW_F64, 0x1p1000}}));
  const Tensor data = ones(dtype, {2, 1});
  stw_optimizer_options options = optimizer_options(STW_ADAGRAD);
  options.learning_rate = 0.5;
  Values gradients = {huge};
  double clip_norm = 0;
  SECTION("by a small rate") {
    options.algorithm = STW_SGD;
    options.learning_rate = 0.5 / huge;
  }
  SECTION("by its opposite") { gradients = {huge, -huge, 1}; }
  SECTION("by value") { options.clip_value = 1; }
  SECTION("by norm") { clip_norm = 1; }
  const Optimizer optimizer(context, {data}, options);
  optimizer.set_clip_norm(context, clip_norm);
  give_first_row(data, gradients);
  optimizer.step(context);
  CHECK(largest_difference(values(data), {0.5, 1}) < 1e-6);
}

TEST_CASE_METHOD(Guarded, "an epsilon of 0 makes no NaN of a zero gradient") {
  stw_optimizer_options options =
      optimizer_options(GENERATE(as<int64_t>(), STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAM));
  options.epsilon = 0;
  const Tensor data = ones(STW_F32, {2, 1});
  give_first_row(data, {0});
  Optimizer(context, {data}, options).step(context);
  CHECK(text(data) == "[[1],[1]]");
}

}  // namespace
}  // namespace strewn::tests
