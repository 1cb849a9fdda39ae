// Operators of Strewn's that exporters spell as several nodes.

#include <cmath>

#include "onnx/import/idioms.hpp"
#include "onnx/import/pattern.hpp"

namespace stw::onnx {

ValueId fuse_gelu(Builder& builder, ValueId product) {
  Match match(builder);
  match.define("step", "add(erf(divide(x,1.414213562)|multiply(x,0.707106781)),1)");
  const bool is_gelu = match(product,
                             "multiply(multiply($step,x),0.5)|multiply(multiply($step,0.5),x)|"
                             "multiply($step,multiply(x,0.5))");
  return is_gelu ? builder.emit("gelu", {match["x"]}) : product;
}

// The data over its norm, which is clipped from below and may then be expanded.
ValueId fuse_l2_normalize(Builder& builder, ValueId quotient) {
  Match match(builder);
  if (!match(quotient, "divide(x,expand_to(divisor,shape)|divisor)") ||
      !match(match["divisor"], "clip(cast(norm)|norm)") ||
      !match(match["norm"], "safe_sqrt(total=sum[keep_axes=1](square(x|cast(x))))")) {
    return quotient;
  }
  const Attributes& bounds = match.node("divisor").attributes;
  const auto* epsilon = find_attribute<double>(bounds, "low");
  const auto* limit = find_attribute<double>(bounds, "high");
  const auto& axes = *find_attribute<std::vector<int64_t>>(match.node("total").attributes, "axes");
  if (axes.size() != 1 || !epsilon || !(*epsilon > 0) || !limit || *limit != INFINITY)
    return quotient;
  const ValueId unit = builder.emit("l2_normalize", {match["x"]}, {axes[0], *epsilon});
  return match["shape"] == kAbsent ? unit : expanded(builder, unit, match["shape"]);
}

ValueId fuse_layer_norm(Builder& builder, ValueId quotient) {
  Match match(builder);
  match.define("centred", "subtract(x,average=mean[keep_axes=1](x))");
  match.define("variance",
               "variance=mean[keep_axes=1](square($centred)|multiply($centred,$centred))");
  if (!match(quotient, "divide($centred,safe_sqrt(add($variance,epsilon)))")) return quotient;
  const int64_t ndim = builder.type(match["x"]).ndim();
  const auto is_along_rows = [&](const char* name) {
    const auto& axes = *find_attribute<std::vector<int64_t>>(match.node(name).attributes, "axes");
    return axes.size() == 1 && (axes[0] == -1 || (ndim > 0 && axes[0] == ndim - 1));
  };
  const double epsilon = builder.number(match["epsilon"]).value_or(-1);
  const bool fits = is_along_rows("average") && is_along_rows("variance") && epsilon >= 0 &&
                    epsilon <= 1 &&
                    builder.type(match["epsilon"]).ndim() <= std::max<int64_t>(ndim, 1);
  return fits ? builder.emit("layer_norm", {match["x"]}, {epsilon}) : quotient;
}

ValueId extend_layer_norm(Importer& builder, ValueId result) {
  Match match(builder);
  if (!match(result,
             "multiply(norm=layer_norm(x),row=scale)|"
             "add(norm=layer_norm(x)|norm=layer_norm(x,scale),row=bias)") ||
      builder.shared.contains(match["norm"])) {
    return result;
  }
  // Rows of a width that is not known must be as long as the weights, or they would not broadcast,
  // unless they have one element. Nobody normalises those.
  const Type row = builder.type(match["row"]);
  const int64_t width = builder.type(match["x"]).size(-1);
  if (row.ndim() != 1 || row.size(0) <= 1 || (width >= 0 && width != row.size(0))) return result;
  return builder.emit("layer_norm", {match["x"], match["scale"], match["bias"]},
                      {*find_attribute<double>(match.node("norm").attributes, "epsilon")});
}

}  // namespace stw::onnx
