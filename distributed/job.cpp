#include "job.hpp"

#include <algorithm>

#include "failure.hpp"
#include "threads.hpp"

namespace stw::mpi {
namespace {

bool began_mpi = false;

bool is(int (*ask)(int*)) {
  int answer = 0;
  check(ask(&answer));
  return answer != 0;
}

}  // namespace

void require_running() {
  if (!is(MPI_Initialized)) fail(STW_ERROR_BACKEND, "", "the host has not initialised MPI");
  if (is(MPI_Finalized))
    fail(STW_ERROR_BACKEND, "", "MPI has been finalised, and cannot start again");
}

bool is_main_thread() { return is(MPI_Is_thread_main); }

void check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  fail(STW_ERROR_BACKEND, "", "MPI failed: ", text);
}

MPI_Comm world() {
  if (!is(MPI_Initialized)) {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided));
    began_mpi = true;
  }
  require_running();
  return MPI_COMM_WORLD;
}

MPI_Comm communicator_at(int64_t fortran_handle) {
  const Permit permit;
  const auto narrow = static_cast<MPI_Fint>(fortran_handle);
  MPI_Comm found = narrow == fortran_handle ? MPI_Comm_f2c(narrow) : MPI_COMM_NULL;
  int joins_two = 0;
  if (found && found != MPI_COMM_NULL) check(MPI_Comm_test_inter(found, &joins_two));
  if (!found || found == MPI_COMM_NULL || joins_two) {
    fail(STW_ERROR_ARGUMENT, "communicator", "communicator is ", fortran_handle,
         ", which is the MPI_Comm_c2f of no intracommunicator");
  }
  return found;
}

void finalize() {
  if (!began_mpi || is(MPI_Finalized)) return;
  if (!is_main_thread())
    fail(STW_ERROR_BACKEND, "", "MPI must be finalised by the thread that made the first job");
  check(MPI_Finalize());
}

}  // namespace stw::mpi

namespace mpi = stw::mpi;

stw_mpi_job::stw_mpi_job(MPI_Comm host) {
  if (std::string_view(stw_version()) != STREWN_VERSION) {
    mpi::fail(STW_ERROR_BACKEND, "",
              "the MPI module is from Strewn " STREWN_VERSION ", and the library is ",
              stw_version());
  }
  const mpi::Permit permit;
  mpi::check(MPI_Comm_dup(host, &communicator));
  mpi::check(MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN));
  mpi::check(MPI_Comm_rank(communicator, &rank));
  mpi::check(MPI_Comm_size(communicator, &rank_count));
}

stw_mpi_job::~stw_mpi_job() {
  try {
    const mpi::Permit permit;
    MPI_Comm_free(&communicator);
  } catch (...) {  // NOLINT(bugprone-empty-catch): MPI frees the communicator when it ends
  }
}

const mpi::Table* stw_mpi_job::table_of(const stw_tensor* shard) const {
  const auto found =
      std::ranges::find(tables, shard, [](const mpi::Table& table) { return table.shard.get(); });
  return found == tables.end() ? nullptr : &*found;
}

void stw_mpi_job::require_usable() const {
  if (diverged) {
    mpi::fail(STW_ERROR_BACKEND, "job",
              "a step failed while it was applied, so the ranks may differ: load the last "
              "checkpoint in a new job");
  }
}
