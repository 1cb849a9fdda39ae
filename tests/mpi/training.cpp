#include "mpi/world.hpp"

namespace strewn::tests {
namespace {

constexpr int64_t kRows = 41, kWidth = 6, kClasses = 3, kBatch = 12, kLength = 4, kSteps = 12;
constexpr int64_t kPadding = 5;

// Two tables, each used twice, and a dense layer. With a job, the first table is a shard.
struct Model {
  Tensor loss(const Context& context, const Tensor& ids, const Tensor& weights,
              const Tensor& labels) const {
    const auto bag = [&](const Tensor& scales, stw_reduce reduce) {
      const BagOptions options = {.padding_index = kPadding};
      return job ? job->embedding_bag(context, items, ids, {}, scales, reduce, options)
                 : embedding_bag(context, items, ids, {}, scales, reduce, options);
    };
    const Tensor first = reshape(context, slice(context, ids, 1, 0, 1, 1), {ids.shape()[0]});
    Tensor features = bag(weights, STW_REDUCE_SUM);
    features = add(context, features, bag({}, STW_REDUCE_MAX));
    features =
        add(context, features, embedding(context, users, first, {.padding_index = kPadding}));
    features = add(
        context, features,
        embedding_bag(context, users, ids, {}, {}, STW_REDUCE_MEAN, {.padding_index = kPadding}));
    return cross_entropy(context, linear(context, features, weight, {}), labels, {});
  }

  const mpi::Job* job;
  Tensor items, users, weight;
};

stw_optimizer_options settings(stw_algorithm algorithm, stw_sparse_rule rule) {
  stw_optimizer_options options = optimizer_options(algorithm);
  options.learning_rate = 0.05;
  options.momentum = 0.5;
  options.weight_decay = 0.01;
  options.epsilon = 1e-4;
  options.sparse_rule = rule;
  return options;
}

}  // namespace

TEST_CASE_METHOD(World, "ranks reach the weights of one process on the same global batches") {
  const stw_algorithm algorithm =
      GENERATE(as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ROWWISE_ADAGRAD, STW_ADAM, STW_ADAMW);
  const stw_sparse_rule rule =
      GENERATE(as<int64_t>(), STW_SPARSE_LAZY, STW_SPARSE_ROW_STEPS, STW_SPARSE_DENSE);
  const bool sharded = GENERATE(true, false);
  const int64_t base = algorithm == STW_ADAM ? 1 : 0;
  CAPTURE(algorithm, rule, sharded);
  context.set_index_base(base);
  const auto drawn = [&](int64_t rows) {
    return parameter(context, random_normal(context, STW_F32, {rows, kWidth}, 0, 0.5));
  };
  const auto twin = [&](const Tensor& whole) {
    return parameter(context, copy(context, detach(context, whole)));
  };
  const Model alone = {nullptr, drawn(kRows), drawn(kRows), drawn(kClasses)};
  const Model shared = {sharded ? &job : nullptr,
                        sharded ? shard_of(alone.items) : twin(alone.items), twin(alone.users),
                        twin(alone.weight)};
  const Tensor before = own_rows(alone.items);
  const Optimizer one(context, {alone.items, alone.users, alone.weight}, settings(algorithm, rule));
  const Optimizer many(context, {shared.items, shared.users, shared.weight},
                       settings(algorithm, rule));

  for (int64_t step = 0; step < kSteps; ++step) {
    // Every third batch names one row, so that some owners get nothing.
    const Tensor named = random_integers(context, STW_I32, {kBatch, kLength}, base,
                                         (step % 3 == 1 ? 1 : kRows) + base);
    const Tensor weights = random_uniform(context, STW_F32, {kBatch, kLength}, 0, 1);
    const Tensor labels = random_integers(context, STW_I64, {kBatch}, base, kClasses + base);
    backward(context, alone.loss(context, named, weights, labels));
    one.step(context);
    backward(context, shared.loss(context, own_rows(named), own_rows(weights), own_rows(labels)));
    job.step(context, many, STW_REDUCE_MEAN);
  }
  CHECK(distance(before, own_rows(alone.items)) > 0.01);
  CHECK(distance(shared.items, sharded ? own_rows(alone.items) : alone.items) < 1e-5);
  CHECK(distance(shared.users, alone.users) < 1e-5);
  CHECK(distance(shared.weight, alone.weight) < 1e-5);
  for (const Tensor& replica : {shared.users, shared.weight})
    CHECK(distance(replica, job.broadcast(context, replica, 0)) == 0);
}

TEST_CASE_METHOD(World, "each kind of gradient is summed, whatever the other ranks have") {
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_F64, STW_F16);
  const auto coordinates = [&](const Tensor& table) {
    return gather_nd(context, table, reshape(context, ids({3, 1, 0, 0}), {2, 2}));
  };
  const std::vector<std::function<Tensor(const Tensor&)>> uses = {
      [&](const Tensor& table) {
        return take(context, table, ids({-1, 2, 2}), 0);
      },
      [&](const Tensor& table) {
        return take(context, table, ids({9, 1, -9}), 0, {.mode = STW_INDEX_FILL});
      },
      [&](const Tensor& table) {
        return take(context, table, ids({9, -7}), 0, {.mode = STW_INDEX_WRAP});
      },
      coordinates,
      [&](const Tensor& table) { return add(context, table, table); },
  };
  stw_optimizer_options options = optimizer_options(STW_SGD);
  options.learning_rate = 1;
  for (size_t first = 0; first < uses.size(); ++first) {
    const Tensor alone = parameter(context, full(context, dtype, {4, 2, 3}, 0));
    const Tensor shared = parameter(context, full(context, dtype, {4, 2, 3}, 0));
    // Rank 2 has no gradient.
    for (int64_t other = 0; other < ranks; other += other == 1 ? 2 : 1) {
      const auto& use = uses[(first + other) % uses.size()];
      backward(context, use(alone));
      if (other == rank) backward(context, use(shared));
    }
    Optimizer(context, {alone}, options).step(context);
    job.step(context, Optimizer(context, {shared}, options), STW_REDUCE_SUM);
    CHECK(values(shared) == values(alone));
  }
}

TEST_CASE_METHOD(World, "a hash grid trains as in one process") {
  const HashGridOptions grid = {.levels = 3, .base_resolution = 4, .level_size = 64};
  const Tensor alone = parameter(context, hash_grid_table(context, STW_F32, 2, 2, grid));
  const Tensor shared = parameter(context, copy(context, detach(context, alone)));
  const Tensor points = random_uniform(context, STW_F32, {GENERATE(4, 400), 2}, 0, 0.5);
  const stw_optimizer_options options = settings(STW_ADAMW, STW_SPARSE_LAZY);
  backward(context, hash_grid(context, alone, points, grid));
  Optimizer(context, {alone}, options).step(context);
  backward(context, hash_grid(context, shared, own_rows(points), grid));
  job.step(context, Optimizer(context, {shared}, options), STW_REDUCE_SUM);
  CHECK(distance(shared, alone) < 1e-6);
}

}  // namespace strewn::tests
