// One collective call. All that can fail on a single rank happens inside `together`, which ends
// with the ranks comparing notes. So they enter an MPI collective all or none, and nobody hangs.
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

  // Runs local work, and throws on every rank if it threw on any, or if they expect other things.
  void together(const std::function<void()>& work);

  // What must be the same on all ranks at the end of `together`.
  void expect(int64_t value);
  void expect(std::string_view text);
  void expect_layout(const Tensor& tensor, int64_t first_axis = 0);

  // The rest communicates, and so stands outside `together`. Each `make` runs inside one.
  using Maker = std::function<Tensor()>;

  // Each rank's `values` in turn.
  std::vector<int64_t> gather(std::span<const int64_t> values) const;
  // How many rows each rank has for this one.
  Counts counts_from(const Counts& sent) const;
  // The rows that `make` gives are in the order of their receivers, and the result's in that of the
  // senders.
  Tensor exchange(const Maker& make, const Counts& sent, const Counts& received);
  // Each rank's rows in turn.
  Tensor gather_rows(const Maker& make, const Counts& counts);
  // `make` gives a contiguous tensor of its own, which these change in place.
  Tensor all_reduce(const Maker& make, MPI_Op operation);
  Tensor broadcast(const Maker& make, int root);

 private:
  uint64_t expected_ = 0;
};

}  // namespace stw::mpi
