// Small compositions that the rules of several families use.

#include <cmath>

#include "onnx/import/importer.hpp"

namespace stw::onnx {

ValueId same_call(NodeImport& node) { return node.builder.emit(node.strewn_name(), node.inputs); }

ValueId shape_of(Builder& builder, ValueId data) {
  return builder.emit("shape_of", {data}, {0, STW_MAX_NDIM});
}

ValueId size_along(Builder& builder, ValueId data, int64_t axis) {
  return builder.emit("take", {shape_of(builder, data), builder.integer(axis)}, {0});
}

ValueId axes_from(Builder& builder, ValueId data, int64_t first) {
  const ValueId end =
      first < 0 ? builder.integer(0) : size_along(builder, shape_of(builder, data), 0);
  return builder.emit("range_of", {builder.integer(std::max<int64_t>(first, -STW_MAX_NDIM - 1)),
                                   end, builder.integer(1)});
}

ValueId positions(Builder& builder, ValueId count) {
  return builder.emit("range_of", {builder.integer(0), count, builder.integer(1)});
}

ValueId positions_along(Builder& builder, ValueId data, int64_t axis) {
  return builder.emit("along_axis", {positions(builder, size_along(builder, data, axis)), data},
                      {axis});
}

ValueId expanded(Builder& builder, ValueId data, ValueId sizes) {
  const auto wanted = builder.formulas(sizes);
  const auto own = builder.type(data).shape;
  const bool same = wanted && own && std::ranges::equal(*wanted, *own, {}, as_size);
  return same ? data : builder.emit("expand_to", {data, sizes});
}

ValueId widened(Builder& builder, ValueId data, bool to_floating) {
  const stw_dtype dtype = builder.type(data).dtype;
  return dtype != 0 ? builder.cast(data, widened_type(dtype, to_floating))
                    : builder.emit("widen", {data}, {to_floating});
}

ValueId reduced(Builder& builder, ValueId data, ValueId axes, stw_reduce reduce, bool keep_axes,
                bool only_listed) {
  constexpr const char* kOperators[] = {"", "sum", "mean", "prod", "min", "max"};
  const Type type = builder.type(data);
  const auto list = builder.integers(axes);
  if (list && list->empty() && only_listed) return data;
  // The table's operators widen integers, and have no min or max of nothing.
  const auto is_filled = [&](int64_t axis) { return type.size(axis) > 0; };
  if (list && type.is_float() &&
      (reduce < STW_REDUCE_MIN || (!list->empty() && std::ranges::all_of(*list, is_filled)))) {
    return builder.emit(kOperators[reduce], {data}, {*list, keep_axes});
  }
  return builder.emit("reduce_by", {data, axes}, {reduce, keep_axes, only_listed});
}

ValueId finite_or_zero(Builder& builder, ValueId value) {
  const ValueId finite =
      builder.emit("less", {builder.emit("abs", {value}), builder.scalar_like(value, INFINITY)});
  return builder.emit("where", {finite, value, builder.scalar_like(value, 0)});
}

}  // namespace stw::onnx
