// Shape arithmetic as formulas of the sizes of values. One small node works out a whole list of
// them on the host, in place of the chain of nodes that an exporter writes.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph::onnx {

struct Step {
  enum Code : int64_t {
    kNumber,  // pushes the argument
    kDim,     // pushes a size: the argument is value * STW_MAX_NDIM + axis
    kAdd,     // these and the rest work on the top of the stack
    kSubtract,
    kMultiply,
    kDivide,
    kRemainder,
    kMinimum,
    kMaximum,
    kEqual,
    kWhere,
  };

  Code code;
  int64_t argument = 0;

  bool operator==(const Step&) const = default;
};

// Steps that leave one integer on a stack. One with no steps is unknown.
using Term = std::vector<Step>;

// In one value.
constexpr int64_t kMaxTerms = 32;

inline bool is_number(const Term& term) {
  return term.size() == 1 && term[0].code == Step::kNumber;
}

// The term that applies `code` to the operands, worked out as far as it can be.
Term combined(Step::Code code, std::span<const Term> operands);

// A node that gives the values of `terms` as i64, in host memory on any device.
Node dims_node(std::span<const Term> terms, ValueId output);

}  // namespace stw::graph::onnx
