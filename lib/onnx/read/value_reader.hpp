// Reads what a model declares about a value: its name, type and shape.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

// Refuses one that is no tensor, or whose type Strewn lacks. `role` starts the message. With
// `widens`, a type that can be widened gives the wide one. With `takes_sequences`, a sequence is a
// value of unknown type.
Value read_value(std::string_view bytes, const char* role, bool widens,
                 bool takes_sequences = false);

}  // namespace stw::onnx
