// One collective call. Everything that can fail on a single rank happens inside `together`, which
// ends with an all-reduce of the ranks' statuses. So either all ranks enter the next MPI collective
// or none does, and none hangs.
#pragma once

#include <functional>
#include <span>

#include "failure.hpp"
#include "job.hpp"

namespace stw::mpi {

// A number of rows for each rank.
using Counts = std::vector<int64_t>;

class Call {
 public:
  Call(Context context, stw_mpi_job& job, const char* function);

  const Context context;
  stw_mpi_job& job;

  // Runs local work. Throws on every rank if it threw on any, or if their `expect` calls differed.
  void together(const std::function<void()>& work);

  // These add to a hash, which must be the same on all ranks at the end of `together`.
  void expect(int64_t value);
  void expect(std::string_view text);
  void expect_layout(const Tensor& tensor, int64_t first_axis = 0);

  // The functions below communicate, so call them outside `together`. Each runs `make` inside one.
  using Maker = std::function<Tensor()>;

  // An all-gather: every rank's `values`, in rank order.
  std::vector<int64_t> gather(std::span<const int64_t> values) const;
  // An all-to-all of counts: how many rows each rank will send to this one.
  Counts counts_from(const Counts& sent) const;
  // An all-to-all of rows. Those that `make` gives are sorted by receiver, and the result by
  // sender.
  Tensor exchange(const Maker& make, const Counts& sent, const Counts& received);
  // An all-gather of rows, in rank order.
  Tensor gather_rows(const Maker& make, const Counts& counts);
  // `make` must give a new contiguous tensor, which these change in place.
  Tensor all_reduce(const Maker& make, MPI_Op operation);
  Tensor broadcast(const Maker& make, int root);

 private:
  uint64_t expected_ = 0;
};

}  // namespace stw::mpi
