// MPI's thread level says which threads may call it, and whether two may at once.
#pragma once

namespace stw::mpi {

// Checks that this thread may call MPI, for a scope. If the thread level forbids it, it throws,
// since waiting for a turn could deadlock the ranks. Strewn's own threads never call MPI.
class Permit {
 public:
  Permit();
  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;
  ~Permit();

 private:
  bool exclusive_ = false;
};

}  // namespace stw::mpi
