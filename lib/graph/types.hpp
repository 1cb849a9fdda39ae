// Type and shape inference for Strewn's operators. Capture and the ONNX importer both use it.
#pragma once

#include "graph/graph.hpp"

namespace stw::graph {

// In an inferred shape a size is a number, unknown, or named. A named size is "axis A of value V",
// the place where it first appears, so two sizes with the same name are equal in every run.
constexpr int64_t kUnknownSize = -1;

struct NamedSize {
  static bool is_one(int64_t size) { return size < kUnknownSize; }
  static NamedSize of(int64_t size) {
    return {static_cast<ValueId>((-2 - size) / STW_MAX_NDIM), (-2 - size) % STW_MAX_NDIM};
  }
  int64_t size() const { return -2 - (int64_t{value} * STW_MAX_NDIM + axis); }

  ValueId value;
  int64_t axis;
};

// What is known of a value in every run in which its node succeeds.
struct Type {
  int64_t ndim() const { return shape ? shape->ndim() : -1; }
  // Unknown if there is no such axis. Negative ones count from the end.
  int64_t size(int64_t axis) const;
  bool is_float() const { return dtype != 0 && is_floating(dtype); }
  // Names each unknown size after `value`, which has this type.
  void name_sizes(ValueId value);

  stw_dtype dtype = 0;  // 0 if it is unknown
  std::optional<Shape> shape;
};

// The type of an initializer, or the one that an input declares.
Type type_of_source(const Graph& graph, ValueId value);

// The operands of a node, as an inference rule sees them.
struct Operands {
  // Nothing is known of an absent input.
  Type operator[](size_t input) const;
  bool has(size_t input) const {
    return input < node.inputs.size() && node.inputs[input] != kAbsent;
  }
  int64_t integer(std::string_view attribute) const;  // 0 if it is left out
  Shape list(std::string_view attribute) const;

  const Node& node;
  std::span<const Type> types;  // by value
};

// The type of one output. An operator with no rule, or a node that cannot succeed, gives nothing.
Type infer(const Operands& operands, size_t output);

// Declares the sizes of the results of Strewn's nodes, from the inputs' declarations and the
// initializers as they are now. One that follows an input gets a name such as "ids_dim0".
void declare_sizes(Graph& graph);

// Whether an initializer no longer has the shape that it had when the sizes were declared.
bool is_resized(const Value& declared, const Tensor& initializer);

// Shape rules that operators share. They throw where the shapes cannot fit.

Shape broadcast_sizes(const Shape& a, const Shape& b);
// Works out a -1 in `wanted`, if the sizes of `data` allow that.
Shape reshaped_sizes(const Type& data, Shape wanted);
// No `axes` means all of them.
Shape reduced_sizes(const Shape& shape, const Axes& axes, bool keep_axes);

}  // namespace stw::graph
