// Matches the nodes that make a value against a pattern, and remembers the values that it names.
//
//   Match match(builder);
//   if (match(value, "log(shares=softmax[axis=1](x))")) use(match["x"], match.node("shares"));
//
// A pattern has no spaces. It is one of:
//
//   op(a,b)       a node of that operator with exactly those inputs; add and multiply in any order
//   op[k=1](a)    likewise, with an attribute that is that integer, or a list of it alone
//   x             any value, but the same one wherever the name comes again
//   x=pattern     the pattern, whose value is named
//   0.5           a constant with that one element, which adds no axes by broadcasting
//   $part         the pattern that was defined by that name
//   a|b           the first of these that matches
#pragma once

#include "onnx/import/importer.hpp"

namespace stw::onnx {

class Match {
 public:
  explicit Match(Builder& builder) : builder_(builder) {}

  // A pattern that fails names nothing.
  bool operator()(ValueId value, std::string_view pattern) { return matches(value, pattern, 0); }
  void bind(std::string_view name, ValueId value) { names_.emplace_back(name, value); }
  void define(std::string_view part, std::string_view pattern) {
    parts_.emplace_back(part, pattern);
  }

  // kAbsent if nothing has the name.
  ValueId operator[](std::string_view name) const;
  const Node& node(std::string_view name) const { return *builder_.producer((*this)[name]); }

 private:
  bool matches(ValueId value, std::string_view pattern, int64_t max_ndim);
  bool matches_term(ValueId value, std::string_view term, int64_t max_ndim);
  bool matches_inputs(const Node& node, std::string_view patterns, bool swapped);

  Builder& builder_;
  // Patterns are literals, so these outlive the match.
  std::vector<std::pair<std::string_view, ValueId>> names_;
  std::vector<std::pair<std::string_view, std::string_view>> parts_;
};

}  // namespace stw::onnx
