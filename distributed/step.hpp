// A data-parallel step: every parameter gets the gradients of all ranks, and then its update.
#pragma once

#include "call.hpp"

namespace stw::mpi {

void step(Call& call, stw_optimizer* optimizer, stw_reduce reduce);

}  // namespace stw::mpi
