// The node that fails a run in which a value has another extent than its capture read. An input
// needs none, since it declares its extents.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph {

// Ends the message of such a failure.
constexpr const char* kReadInCapture =
    ", since the capture read that size: leave a size that varies to -1 or to an operator";

const Operator& extent_check();

// Of a quantised table's values, and not of its bytes.
int64_t logical_extent(const Tensor& tensor, int64_t axis);

// Appends a check for each of the value's extents that was read.
void add_extent_checks(Graph& graph, ValueId value);

}  // namespace stw::graph
