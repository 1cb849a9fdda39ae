// A job: a communicator, and the tables that are sharded over it.
#pragma once

#include <mpi.h>
#include <strewn/mpi.h>

#include <atomic>
#include <strewn/strewn.hpp>
#include <vector>

namespace stw::mpi {

using strewn::Context, strewn::Tensor;

struct Table {
  Tensor shard;
  // A parameter with the whole table's shape, broadcast from one row of zeros. Lookups are recorded
  // on it, so its pending gradient lists the rows that this rank must send to their owners.
  Tensor stand_in;
};

// Throws the error for an MPI return code, unless it is MPI_SUCCESS.
void check(int code);

void require_running();
// Whether this thread initialised MPI.
bool is_main_thread();

// Initialises MPI if nobody has.
MPI_Comm world();
MPI_Comm communicator_at(int64_t fortran_handle);
void finalize();

}  // namespace stw::mpi

struct stw_mpi_job {
  static constexpr uint64_t kTag = 0x626f6a5f69706d73;

  explicit stw_mpi_job(MPI_Comm host);
  stw_mpi_job(const stw_mpi_job&) = delete;
  stw_mpi_job& operator=(const stw_mpi_job&) = delete;
  ~stw_mpi_job();

  // Null if the tensor is no shard.
  const stw::mpi::Table* table_of(const stw_tensor* shard) const;
  void require_usable() const;

  const uint64_t tag = kTag;
  std::atomic<int64_t> references{1};
  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0;
  int rank_count = 0;
  std::vector<stw::mpi::Table> tables;
  bool diverged = false;  // whether a step was applied on some ranks only
};
