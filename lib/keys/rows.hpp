// Adds rows to tables and drops them. <strewn/rows.h> has the rules.
#pragma once

#include "keys/key_map.hpp"
#include "optim/optimizer.hpp"

namespace stw::keys {

// The tables, optimizer state and key map that share one numbering of rows, and so change together.
struct Tables {
  std::span<const Tensor> tensors;
  optim::Optimizer* optimizer;  // may be null
  KeyMap* map;                  // likewise
};

// `batch` is null without a map. With one, each of `values` may be null.
Vector<Tensor> add_rows(Context& context, const Tables& tables, std::span<const Tensor> values,
                        const Batch* batch);
Vector<Tensor> drop_rows(Context& context, const Tables& tables, const Tensor& rows);

}  // namespace stw::keys
