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

}  // namespace stw::onnx
