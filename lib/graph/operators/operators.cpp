#include "graph/operators/operators.hpp"

#include "ops/quantized.hpp"

namespace stw::graph {
namespace {

void require_one_element(const Tensor& tensor, const char* argument) {
  if (tensor.size() == 1) return;
  fail(STW_ERROR_SHAPE, argument, argument, " has shape ", tensor.shape(),
       ", and must have one element");
}

}  // namespace

const GraphOperator& find_graph_operator(std::string_view name) {
  for (const auto family :
       {shape_operators, arithmetic_operators, reduction_operators, indexing_operators,
        padding_operators, control_operators, loop_bag_operators, batch_norm_operators,
        einsum_operators, multi_head_operators, quantized_operators, recurrent_operators,
        window_operators}) {
    for (const GraphOperator& op : family()) {
      if (op.name == name) return op;
    }
  }
  fail(STW_ERROR_NOT_FOUND, "", "Strewn has no operator ", name);
}

std::optional<Shape> KnownOperands::integers(size_t input) const {
  const auto numbers = builder.integers(value(input));
  return numbers ? Shape::of(*numbers) : std::optional<Shape>();
}

HostIntegers::HostIntegers(const Tensor& tensor) {
  if (!tensor) return;
  ops::require_index_type(tensor.dtype(), "a list of extents or axes");
  values_ = ops::contiguous_on_host(tensor, STW_I64);
  static_cast<span&>(*this) = {values_.data<int64_t>(), static_cast<size_t>(values_.size())};
}

Tensor on_device(Context& context, const Tensor& tensor) {
  const bool ready = is_within_reach(context, tensor, "data");
  return ops::decoded(context, ready ? tensor : ops::transfer(context, tensor));
}

double read_number(const Tensor& tensor, const char* argument) {
  require_one_element(tensor, argument);
  return *ops::contiguous_on_host(tensor, STW_F64).data<double>();
}

int64_t read_index(const Tensor& tensor, const char* argument) {
  require_one_element(tensor, argument);
  return ops::read_integer(tensor);
}

Shape named_axes(std::span<const int64_t> axes, const Shape& shape) {
  Shape named = Shape::filled(shape.ndim(), 0);
  for (const int64_t axis : axes) {
    if (named[resolve_axis(axis, shape, "axes")]++ > 0)
      fail(STW_ERROR_SHAPE, "axes", "axes names axis ", axis, " twice");
  }
  return named;
}

Shape sizes_between(const Shape& shape, int64_t start, int64_t stop) {
  const auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + shape.ndim() : axis, 0, shape.ndim());
  };
  return shape.part(bound(start), bound(stop));
}

Type like_first(const KnownOperands& in, size_t /*output*/) { return in[0]; }

Type rank_of_first(const KnownOperands& in, size_t /*output*/) {
  Type type = in[0];
  if (type.shape) type.shape = Shape::filled(type.ndim(), kUnknownSize);
  return type;
}

}  // namespace stw::graph
