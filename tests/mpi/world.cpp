#include "mpi/world.hpp"

namespace strewn::tests {

Tensor World::own_rows(const Tensor& whole) const {
  return copy(context, slice(context, detach(context, whole), 0, rank, INT64_MAX, ranks));
}

Tensor World::shard_of(const Tensor& whole) const {
  Tensor shard = parameter(context, own_rows(whole));
  job.add_shard(context, shard);
  return shard;
}

double World::distance(const Tensor& a, const Tensor& b) const {
  if (a.shape() != b.shape()) return INFINITY;
  const std::vector<double> first = values(a), second = values(b);
  double most = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    const double gap = std::abs(first[i] - second[i]);
    most = std::isnan(gap) ? INFINITY : std::max(most, gap);
  }
  return most;
}

}  // namespace strewn::tests

// It sorts after the other tests, in the order that test_ranks.py asks for.
TEST_CASE("~ MPI cannot start again once it is finalised") {
  const strewn::tests::World world;
  strewn::mpi::finalize(world.context);
  CHECK_THROWS_WITH(strewn::mpi::Job(world.context), Catch::Contains("has been finalised"));
  CHECK_THROWS_WITH(world.job.broadcast(world.context, world.ids({1}), 0),
                    Catch::Contains("has been finalised"));
}
