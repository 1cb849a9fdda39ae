// Strewn's operators as nodes. One description of a function's parameters, generated from the
// operator table, serves to capture a call, to check a node and to run it.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph {

struct Parameter {
  enum class Kind : uint8_t {
    kTensor,
    kTable,  // which the operator takes as it is when it is quantised
    kIndices,
    kDestination,
    kForeign,
    kInteger,
    kFloat,
    kShape,  // or axes
    kOutput,
  };
  enum class Form : uint8_t { kPlain, kOptional, kList, kOptionalList, kOption };

  bool is_input() const { return kind <= Kind::kForeign; }
  bool is_list() const { return form == Form::kList || form == Form::kOptionalList; }
  bool is_optional() const { return form == Form::kOptional || form == Form::kOptionalList; }

  char name[22];
  Kind kind;
  Form form = Form::kPlain;
  double default_value = 0;  // of an option
};

// The arguments of one call, which the function's parameters take in turn.
struct Call {
  Context& context;
  std::span<const Tensor> inputs;
  std::span<Tensor> outputs;
  const int64_t* words;  // all that is no tensor; a list follows its length
};

struct StrewnOperator : Operator {
  std::span<const Parameter> parameters;  // in the order of the C function's
  void (*invoke)(Call& call);
};

std::span<const StrewnOperator> strewn_operators();

Runner bind_strewn(const Node& node, int64_t opset);

// Whether a tensor that is not on the context's stream can be used as it is. Indices on the host
// cannot, and are to be uploaded. Any other tensor of another device is refused.
bool is_within_reach(const Context& context, const Tensor& tensor, std::string_view name);
[[noreturn]] void fail_out_of_reach(const Context& context, const Tensor& tensor,
                                    std::string_view name);

}  // namespace stw::graph
