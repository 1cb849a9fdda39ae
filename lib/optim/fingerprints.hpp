// Hashes of the parameters' values, by which a checkpoint tells parameters of one shape apart.
#pragma once

#include "optim/optimizer.hpp"

namespace stw::optim {

// One i64 for each parameter, on the host. It waits for a device.
Tensor fingerprints_of(std::span<const Group> groups);

// Refuses parameters that are the saved ones in another order, where that would give one of them
// another's state or settings. Parameters with other values tell nothing, and pass.
void require_same_order(std::span<const Group> groups, const Tensor& own, const Tensor& saved,
                        int64_t base);

}  // namespace stw::optim
