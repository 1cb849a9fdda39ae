#include "mpi/world.hpp"

namespace strewn::tests {

TEST_CASE_METHOD(World, "all_reduce combines the ranks' values") {
  const auto n = static_cast<double>(ranks);
  for (const stw_dtype dtype : {STW_F32, STW_F64, STW_F16, STW_BF16, STW_I64}) {
    const Tensor own = cast(context, ids({rank + 1, -2}), dtype);
    const Tensor sum = job.all_reduce(context, own, STW_REDUCE_SUM);
    CHECK(sum.dtype() == dtype);
    CHECK(values(sum) == std::vector{n * (n + 1) / 2, -2 * n});
    CHECK(values(job.all_reduce(context, own, STW_REDUCE_MIN)) == std::vector{1.0, -2.0});
    CHECK(values(job.all_reduce(context, own, STW_REDUCE_MAX)) == std::vector{n, -2.0});
    if (dtype != STW_I64)
      CHECK(values(job.all_reduce(context, own, STW_REDUCE_MEAN)) ==
            std::vector{(n + 1) / 2, -2.0});
    CHECK(values(own) == std::vector{static_cast<double>(rank + 1), -2.0});
  }
}

TEST_CASE_METHOD(World, "broadcast gives all ranks the root's values") {
  const Tensor reversed = slice(context, ids({rank, 7}), 0, -1, INT64_MIN, -1);
  CHECK(read<int64_t>(context, job.broadcast(context, reversed, last)) ==
        std::vector<int64_t>{7, last});
}

TEST_CASE_METHOD(World, "random shards are the rows of one process's table") {
  for (const stw_dtype dtype : {STW_F32, STW_F64, STW_F16, STW_BF16}) {
    const Context alone;
    context.set_seed(0);
    alone.set_seed(0);
    CHECK(distance(job.random_uniform(context, dtype, 11, 5, -1, 2),
                   own_rows(random_uniform(alone, dtype, {11, 5}, -1, 2))) == 0);
    const Tensor normal = job.random_normal(context, dtype, 3, 7, 1, 0.5);
    CHECK(distance(normal, own_rows(random_normal(alone, dtype, {3, 7}, 1, 0.5))) < 1e-12);
    CHECK(normal.shape()[0] == job.shard_rows(3));
    CHECK(context.seed() == alone.seed());
  }
}

TEST_CASE_METHOD(World, "a sharded lookup gives the bits of the whole table's") {
  const int64_t base = GENERATE(0, 1);
  const stw_dtype index_type = GENERATE(as<int64_t>(), STW_I32, STW_U32, STW_I64);
  context.set_index_base(base);
  const Tensor whole = random_normal(context, STW_F32, {GENERATE(3, 50), 6}, 0, 1);
  const Tensor shard = shard_of(whole);
  context.set_seed(rank);
  // The last rank asks for nothing.
  const int64_t bags = ranks > 1 && rank == last ? 0 : 5;
  const Tensor named =
      random_integers(context, index_type, {bags, 4}, base, whole.shape()[0] + base);
  CHECK(distance(job.embedding(context, shard, named), embedding(context, whole, named)) == 0);
  for (const stw_reduce reduce : {STW_REDUCE_SUM, STW_REDUCE_MEAN, STW_REDUCE_MAX}) {
    const BagOptions options = {.padding_index = 2};
    CHECK(distance(job.embedding_bag(context, shard, named, {}, {}, reduce, options),
                   embedding_bag(context, whole, named, {}, {}, reduce, options)) == 0);
  }
}

}  // namespace strewn::tests
