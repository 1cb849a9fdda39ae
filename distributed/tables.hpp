// Making sharded tables, and looking rows up in them.
#pragma once

#include "call.hpp"
#include "contract/dense_kernels.h"

namespace stw::mpi {

// `draw` has the type, the distribution and its two parameters.
Tensor random_shard(Call& call, stw_random_args draw, int64_t rows, int64_t width);

void add_shard(Call& call, const stw_tensor* shard);

// Runs a lookup on a table of only the fetched rows, with the indices and padding index renumbered.
using LocalLookup =
    std::function<Tensor(const Tensor& rows, const Tensor& indices, int64_t padding_index)>;

// `padding_index` runs inside `together`.
Tensor look_up(Call& call, const stw_tensor* shard, const stw_tensor* indices,
               const std::function<int64_t()>& padding_index, const LocalLookup& local);

}  // namespace stw::mpi
