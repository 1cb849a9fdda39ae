// The list, in a file's metadata, of the calls that its standard nodes stand for. With it, Strewn
// runs the very operators that it saved, with their bits, gradients and errors.
//
// The first line is a checksum of the rest and of the file's nodes. Each further line takes the
// next nodes: their number, the operator, then `<input`, `>output`, `attribute=value`, `unrecorded`
// and `part:N`. For the operator, `@2` is the third of those nodes itself. Its values then come in
// pairs: one that it has in the file, and the one to take that place.
//
//   9 embedding_bag <table <ids <offsets < >pooled reduce=2
#pragma once

#include "onnx/export/standardize.hpp"

namespace stw::onnx {

// Empty if the file's nodes say it all.
std::string list_calls(const Graph& given, const forms::Standardized& file);

// Puts the calls in the place of the nodes. Gives false, and changes nothing, if another program
// has edited either.
bool restore_calls(Graph& graph, std::string_view calls);

// A name as one word, in which `%` and two hexadecimal digits stand for a space and the like.
std::string as_word(std::string_view name);
// Takes what precedes the next separator from `text`, and the separator.
std::string_view take_until(char separator, std::string_view& text);

}  // namespace stw::onnx
