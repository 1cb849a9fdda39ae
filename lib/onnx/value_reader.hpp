// Reads what a model declares about a value: its name, type and shape.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

// Refuses one that is no tensor, or whose type Strewn lacks. `role` starts the message. With
// `widens`, a type that can be widened gives the wide one.
Value read_value(std::string_view bytes, const char* role, bool widens);

}  // namespace stw::graph::onnx
