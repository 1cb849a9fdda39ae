// Reads what a model declares about a value: its name, type and shape.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

// Refuses one that is no tensor, or whose type Strewn lacks. `role` starts the message.
Value read_value(std::string_view bytes, const char* role);

}  // namespace stw::graph::onnx
