// Every rank runs the same tests. Each checks its own results, against one process where it can.
#pragma once

#include <catch2/catch.hpp>
#include <strewn/mpi.hpp>

namespace strewn::tests {

struct World {
  World() { context.set_seed(0); }

  Tensor ids(const std::vector<int64_t>& values) const {
    return tensor(context, {std::ssize(values)}, values);
  }
  std::vector<double> values(const Tensor& data) const { return read<double>(context, data); }
  // A copy of this rank's rows.
  Tensor own_rows(const Tensor& whole) const;
  // A parameter with this rank's rows, which the job knows.
  Tensor shard_of(const Tensor& whole) const;
  double distance(const Tensor& a, const Tensor& b) const;

  const Context context;
  const mpi::Job job{context};
  const int64_t rank = job.rank(), ranks = job.rank_count(), last = ranks - 1;
};

}  // namespace strewn::tests
