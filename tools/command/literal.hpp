// Tensors as text.
#pragma once

#include <ostream>
#include <strewn/strewn.hpp>
#include <string>

namespace command {

// From nested lists as in JSON, whose outer brackets may be left out: "3", "1,2" or "[[1],[2]]".
// The result is i64 if all are integers, and otherwise f64.
strewn::Tensor parse_literal(const strewn::Context& context, const std::string& text);

// As nested lists, a row to a line, with the fewest digits that give each value back.
void print_literal(const strewn::Context& context, const strewn::Tensor& tensor, std::ostream& out);

}  // namespace command
