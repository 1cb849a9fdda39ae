// Saving a checkpoint. The library reads them, so that it needs no MPI to serve one.
#pragma once

#include "call.hpp"

namespace stw::mpi {

void save(Call& call, const stw_archive* archive, const stw_optimizer* optimizer, const char* path);

}  // namespace stw::mpi
