// Top-k search.
#pragma once

#include "reference/order.hpp"

namespace strewn::tests::reference {

// Values and positions. `bias` and `candidates` may be missing, and `excluded` holds one list for
// each query, or no list at all.
Arrays search(const Array& table, const Array& queries, const Array& bias, const Array& candidates,
              std::vector<Values> excluded, int64_t k, stw_metric metric);

}  // namespace strewn::tests::reference
