// Strewn has no sequences, but for one use, which is how the dynamo exporter writes EmbeddingBag:
// a Loop starts from a SequenceEmpty and appends one tensor in each turn, and ConcatFromSequence
// then joins those along the first axis.
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx {

constexpr std::string_view kSequenceOperators[] = {"ConcatFromSequence", "SequenceEmpty",
                                                   "SequenceInsert"};

// Refuses a graph that uses those operators in any other way.
void check_sequences(const Graph& graph);

}  // namespace stw::onnx
