#include "threads.hpp"

#include "failure.hpp"
#include "job.hpp"

namespace stw::mpi {
namespace {

std::atomic<bool> in_exclusive_call = false;

}  // namespace

Permit::Permit() {
  require_running();
  int level = MPI_THREAD_SINGLE;
  check(MPI_Query_thread(&level));
  if (level < MPI_THREAD_SERIALIZED && !is_main_thread()) {
    fail(STW_ERROR_BACKEND, "", "MPI's thread level is ",
         level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED",
         ", so only the thread that initialised it may call it: ask MPI_Init_thread for "
         "MPI_THREAD_SERIALIZED or more");
  }
  if (level == MPI_THREAD_MULTIPLE) return;
  if (in_exclusive_call.exchange(true)) {
    fail(STW_ERROR_BACKEND, "",
         "another thread is in a call of MPI, whose thread level allows one at a time: ask "
         "MPI_Init_thread for MPI_THREAD_MULTIPLE");
  }
  exclusive_ = true;
}

Permit::~Permit() {
  if (exclusive_) in_exclusive_call = false;
}

}  // namespace stw::mpi
