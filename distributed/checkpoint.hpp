// Saves a sharded checkpoint. Loading is in the main library, so serving one needs no MPI.
#pragma once

#include "call.hpp"

namespace stw::mpi {

void save(Call& call, const stw_archive* archive, const stw_optimizer* optimizer, const char* path);

}  // namespace stw::mpi
