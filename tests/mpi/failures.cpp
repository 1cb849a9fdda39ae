#include "mpi/world.hpp"
#include "support/failure.hpp"

namespace strewn::tests {
namespace {

using Catch::Contains;

// A shard and a replicated table of ones, from which a good step takes one for each rank in row 0.
struct Training : World {
  static stw_optimizer_options unit_rate() {
    stw_optimizer_options options = optimizer_options(STW_SGD);
    options.learning_rate = 1;
    return options;
  }

  void step(int64_t first_id, int64_t replica_id, int64_t second_id) const {
    backward(context, job.embedding(context, shard, ids({0, first_id})));
    backward(context, embedding(context, replica, ids({0, replica_id})));
    backward(context, job.embedding(context, shard, ids({second_id})));
    job.step(context, optimizer, STW_REDUCE_SUM);
  }

  void check_that_only_the_next_step_counts() const {
    step(1, 1, 1);
    const auto n = static_cast<double>(ranks);
    const auto column = [&](double second) {
      return tensor(context, {8, 1}, std::vector<double>{1 - n, second, 1, 1, 1, 1, 1, 1});
    };
    CHECK(values(shard) == values(own_rows(column(1 - 2 * n))));
    CHECK(values(replica) == values(column(1 - n)));
  }

  const std::string on_last = "on rank " + std::to_string(last) + ": ";
  const Tensor replica = parameter(context, full(context, STW_F32, {8, 1}, 1));
  const Tensor shard = shard_of(replica);
  const Optimizer optimizer{context, {shard, replica}, unit_rate()};
};

}  // namespace

TEST_CASE_METHOD(Training, "a bad index in a sharded lookup fails the step on every rank") {
  const int64_t bad = GENERATE(as<int64_t>(), 8, -1, INT64_MIN);
  const Failure failure = FAILURE_OF(step(2, 2, rank == last ? bad : 2));
  CHECK(failure.status == STW_ERROR_INDEX);
  CHECK(failure.fields() ==
        "mpi_embedding: indices, value " + std::to_string(bad) + ", position 0, limit 8");
  CHECK_THAT(failure.message, Contains(on_last));
  if (GENERATE(true, false)) CHECK(job.cancel_step(context).what() == failure.message);
  check_that_only_the_next_step_counts();
}

TEST_CASE_METHOD(Training, "a bad index on one rank alone reaches the others when it cancels") {
  CHECK(STATUS_OF(step(2, rank == last ? 9 : 2, 2)) == STW_ERROR_INDEX);
  const Error shared = job.cancel_step(context);
  CHECK_THAT(shared.what(), Contains(on_last + "embedding: indices[1] is 9"));
  CHECK(shared.value() == 9);
  check_that_only_the_next_step_counts();
}

TEST_CASE_METHOD(Training, "a NaN in one rank's gradient fails the step on every rank") {
  const bool sharded = GENERATE(true, false);
  const Tensor rows =
      sharded ? job.embedding(context, shard, ids({3})) : embedding(context, replica, ids({3}));
  backward(context, rows, full(context, STW_F32, {1, 1}, rank == 0 ? NAN : 1));
  const Failure failure = FAILURE_OF(step(2, 2, 2));
  CHECK(failure.status == STW_ERROR_AUTOGRAD);
  CHECK(failure.position == (sharded ? 0 : 1));
  check_that_only_the_next_step_counts();
}

TEST_CASE_METHOD(World, "16-bit replicas round alike, whatever each rank's seed") {
  context.set_seed(rank);
  const Tensor replica = parameter(context, full(context, STW_BF16, {2, 500}, 1));
  const Optimizer optimizer(context, {replica}, optimizer_options(STW_SGD));
  backward(context, replica);
  job.step(context, optimizer, STW_REDUCE_MEAN);
  CHECK(distance(replica, full(context, STW_BF16, {2, 500}, 1)) > 0);
  CHECK(distance(replica, job.broadcast(context, replica, 0)) == 0);
}

TEST_CASE_METHOD(Training, "a host cancels a step for a cause of its own") {
  const Failure failure =
      rank == last ? Failure(job.cancel_step(context, "no batch")) : FAILURE_OF(step(2, 2, 2));
  CHECK_THAT(failure.message, Contains(on_last + "no batch"));
  check_that_only_the_next_step_counts();
}

TEST_CASE_METHOD(Training, "bad offsets or a lack of memory on one rank fail the lookup on all") {
  const Tensor offsets = ids({0, rank == last ? 5 : 1}),
               many = full(context, STW_I64, {1 << 20}, 1);
  CHECK(STATUS_OF(job.embedding_bag(context, shard, ids({1, 2}), offsets, {}, STW_REDUCE_SUM)) ==
        STW_ERROR_INDEX);
  if (rank == last)
    context.check(
        stw_memory_set_limit(context.get(), stw_memory_count(STW_LIVE_BYTES) + (1 << 20)));
  CHECK(STATUS_OF(job.embedding(context, shard, many)) == STW_ERROR_MEMORY);
  context.check(stw_memory_set_limit(context.get(), 0));
  check_that_only_the_next_step_counts();
}

TEST_CASE_METHOD(Training, "ranks that disagree get an error and no hang") {
  if (ranks == 1) return;
  const auto differ = Contains("the ranks are in different calls");
  CHECK_THAT(REPORT_OF(rank == 0 ? job.step(context, optimizer, STW_REDUCE_SUM) : step(1, 1, 1)),
             differ);
  CHECK_THAT(REPORT_OF(job.all_reduce(context, full(context, STW_F32, {rank}, 1), STW_REDUCE_SUM)),
             differ);
  context.set_seed(rank);
  CHECK_THAT(REPORT_OF(job.random_normal(context, STW_F32, 8, 2, 0, 1)), differ);
  CHECK_THAT(REPORT_OF(job.add_shard(context, full(context, STW_F32, {rank == 0 ? 1 : 3, 2}, 0))),
             Contains("shard has 1 of the table's"));
  check_that_only_the_next_step_counts();
}

TEST_CASE_METHOD(Training, "wrong arguments give a status") {
  const Tensor some = ids({1});
  stw_context* c = context.get();
  stw_tensor* out = nullptr;
  stw_mpi_job* other = nullptr;
  stw_archive* archive = nullptr;
  const Archive filled(context);
  filled.set_tensor(context, "some", some);
  const auto no_job = reinterpret_cast<stw_mpi_job*>(some.get());
  const auto no_tensor = reinterpret_cast<stw_tensor*>(optimizer.get());
  const stw_embedding_options unfilled = {};
  for (const stw_status status : {
           stw_mpi_job_create(nullptr, &other),
           stw_mpi_job_create(c, nullptr),
           stw_mpi_job_from_communicator(c, 123456, &other),
           stw_mpi_finalize(nullptr),
           stw_mpi_step(c, nullptr, optimizer.get(), STW_REDUCE_SUM),
           stw_mpi_step(c, no_job, optimizer.get(), STW_REDUCE_SUM),
           stw_mpi_step(nullptr, job.get(), optimizer.get(), STW_REDUCE_SUM),
           stw_mpi_step(c, job.get(), nullptr, STW_REDUCE_SUM),
           stw_mpi_step(c, job.get(), optimizer.get(), STW_REDUCE_MAX),
           stw_mpi_add_shard(c, job.get(), no_tensor),
           stw_mpi_add_shard(c, job.get(), shard.get()),
           stw_mpi_embedding(c, job.get(), replica.get(), some.get(), nullptr, &out),
           stw_mpi_embedding(c, job.get(), shard.get(), nullptr, nullptr, &out),
           stw_mpi_embedding(c, job.get(), shard.get(), some.get(), &unfilled, &out),
           stw_mpi_embedding(c, job.get(), shard.get(), some.get(), nullptr,
                             rank == last ? nullptr : &out),
           stw_mpi_embedding_bag(c, job.get(), shard.get(), some.get(), no_tensor, nullptr,
                                 STW_REDUCE_SUM, nullptr, &out),
           stw_mpi_all_reduce(c, job.get(), nullptr, STW_REDUCE_SUM, &out),
           stw_mpi_broadcast(c, job.get(), some.get(), ranks, &out),
           stw_mpi_random_uniform(c, job.get(), STW_F32, 4, 4, 1, 0, &out),
           stw_mpi_save(c, job.get(), nullptr, nullptr, "unwritten"),
           stw_mpi_save(c, job.get(), filled.get(), nullptr, nullptr),
           stw_mpi_load(c, job.get(), nullptr, &archive),
       }) {
    CHECK(status == STW_ERROR_ARGUMENT);
  }
  CHECK((!out && !other && !archive));
  CHECK(stw_mpi_rank(no_job) == -1);
  CHECK(STATUS_OF(job.embedding(context, shard, replica)) == STW_ERROR_DTYPE);
  optimizer.set_clip_norm(context, 1);
  CHECK_THAT(REPORT_OF(step(1, 1, 1)), Contains("no rank knows the norm"));
  optimizer.set_clip_norm(context, 0);
  check_that_only_the_next_step_counts();
}

}  // namespace strewn::tests
