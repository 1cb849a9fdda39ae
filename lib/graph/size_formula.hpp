// Shape arithmetic as formulas of named sizes. One `extents` node evaluates a list of them on the
// host, in place of a chain of nodes on tiny tensors.
#pragma once

#include "graph/types.hpp"

namespace stw::graph {

// One instruction of a stack machine.
struct SizeStep {
  enum Code : int64_t {
    kNumber,  // pushes the argument
    kSize,    // pushes the named size that the argument is
    kAdd,     // these and the rest replace their operands by the result
    kSubtract,
    kMultiply,
    kDivide,  // toward zero
    kRemainder,
    kMinimum,
    kMaximum,
    kEqual,
    kWhere,
  };

  Code code;
  int64_t argument = 0;

  bool operator==(const SizeStep&) const = default;
};

// Steps that leave one integer on the stack. One with no steps is unknown.
using SizeFormula = std::vector<SizeStep>;

// The longest list that is followed element by element.
constexpr int64_t kMaxFormulas = 32;

inline SizeFormula number_formula(int64_t number) { return {{SizeStep::kNumber, number}}; }
inline bool is_number(const SizeFormula& formula) {
  return formula.size() == 1 && formula[0].code == SizeStep::kNumber;
}

// To and from a size of an inferred shape.
SizeFormula size_formula(int64_t size);
int64_t as_size(const SizeFormula& formula);

// The formula that applies `code` to the operands, simplified.
SizeFormula combined(SizeStep::Code code, std::span<const SizeFormula> operands);
inline SizeFormula combined(SizeStep::Code code, const SizeFormula& a, const SizeFormula& b) {
  const SizeFormula operands[] = {a, b};
  return combined(code, operands);
}

// A node, with no output yet, that gives the values as an i64 list in host memory.
Node extents_node(std::span<const SizeFormula> formulas);

}  // namespace stw::graph
