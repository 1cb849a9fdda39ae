// The node that fails a run in which a value has another size than its capture read. An input
// needs none, since it declares its sizes.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph {

// Ends the message of such a failure.
constexpr const char* kReadInCapture =
    ", since the capture read that size: leave a size that varies to -1 or to an operator";

const Operator& dim_check();

// Refuses a tensor without the sizes that the value declares. For a quantised table those are the
// sizes of its packed bytes, which is what the C API shows to whoever declares them.
void require_declared_shape(const Value& declared, const Tensor& tensor);

// Appends a check for each of the value's sizes that was read.
void add_dim_checks(Graph& graph, ValueId value);

}  // namespace stw::graph
