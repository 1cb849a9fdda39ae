// Tensors of integer codes, which stand for (code - zero point) * scale. Scales and zero points
// broadcast to their codes. The host has kernels for the usual shapes, and compositions do the
// rest.
//
// Rounding has no gradient. So an operator that reads codes may also be given their `source`, the
// values that they were rounded from, and passes its gradient straight through to those that did
// not saturate, as PyTorch's fake quantisation does.

#include "graph/operators/operators.hpp"
#include "ops/packed.hpp"

namespace stw::graph {
namespace {

using namespace parameters;

void require_bytes(const Tensor& codes, const char* name) {
  if (codes.dtype() == STW_U8 || codes.dtype() == STW_I8) return;
  fail(STW_ERROR_DTYPE, name, name, " is ", name_of(codes.dtype()), ", and must be u8 or i8");
}

// The codes have the zero point's type.
Tensor quantize_linear(Context& context, const Tensor& data, const Tensor& scale,
                       const Tensor& zero_point) {
  require_bytes(zero_point, "zero_point");
  const stw_dtype dtype = zero_point.dtype();
  if (!context.device() && data.dtype() == STW_F32 && scale.dtype() == STW_F32 &&
      scale.size() == 1 && zero_point.size() == 1) {
    Tensor codes = context.allocate(dtype, data.shape());
    context.launch(stw_quantize_linear_args{dtype, data.size(),
                                            ops::contiguous(context, data).data<float>(), false,
                                            scale.data<float>(), zero_point.data(), codes.data()});
    return codes;
  }
  const RecordingScope unrecorded(context, false);
  const Tensor steps = ops::divide(context, ops::as_type(context, data, scale.dtype()), scale);
  const Tensor codes = ops::add(context, ops::round(context, ops::as_compute_type(context, steps)),
                                ops::cast(context, zero_point, compute_type(steps.dtype())));
  const double low = dtype == STW_U8 ? 0 : -128;
  return ops::cast(context, ops::clip(context, codes, low, low + 255), dtype);
}

// Gives u8 codes, and the scale and the zero point that spread the data's range, and 0, over them.
std::array<Tensor, 3> dynamic_quantize(Context& context, const Tensor& data) {
  ops::require_type(data, STW_F32, "data");
  if (!context.device()) {
    const Tensor codes = context.allocate(STW_U8, data.shape());
    const Tensor scale = context.allocate(STW_F32, {}), zero_point = context.allocate(STW_U8, {});
    context.launch(stw_quantize_linear_args{STW_U8, data.size(),
                                            ops::contiguous(context, data).data<float>(), true,
                                            scale.data<float>(), zero_point.data(), codes.data()});
    return {codes, scale, zero_point};
  }
  const RecordingScope unrecorded(context, false);
  const Tensor zero = ops::scalar(context, STW_F32, 0);
  const Tensor values = data.size() == 0 ? zero : data;
  const Tensor below =
      ops::negate(context, ops::minimum(context, ops::min(context, values, {}), zero));
  const Tensor range =
      ops::add(context, ops::maximum(context, ops::max(context, values, {}), zero), below);
  const Tensor scale = ops::choose(
      context, range, ops::divide(context, range, ops::scalar(context, STW_F32, 255)), 1);
  const Tensor zero_point = quantize_linear(context, below, scale, ops::scalar(context, STW_U8, 0));
  return {quantize_linear(context, data, scale, zero_point), scale, zero_point};
}

// One quantised operand. All but the codes may be null.
struct Quantized {
  // The codes less the zero point, in a floating-point type.
  Tensor steps(Context& context, stw_dtype dtype) const {
    Tensor out = ops::as_type(context, codes, dtype);
    if (zero_point) out = ops::subtract(context, out, ops::as_type(context, zero_point, dtype));
    if (!ops::wants_gradient(context, source)) return out;
    const Tensor exact =
        ops::divide(context, ops::as_type(context, source, dtype), scale.detached());
    const Tensor error = ops::abs(context, ops::subtract(context, exact.detached(), out));
    const Tensor in_range = ops::less(context, error, ops::scalar(context, dtype, 0.501));
    return ops::add(
        context, out,
        ops::choose(context, in_range, ops::subtract(context, exact, exact.detached()), 0));
  }

  const Tensor &codes, &zero_point, &scale, &source;
};

// The result has the scale's type, f32 or f64.
Tensor dequantize_linear(Context& context, const Tensor& codes, const Tensor& scale,
                         const Tensor& zero_point, const Tensor& source) {
  const stw_dtype dtype = scale.dtype();
  ops::require_floating(dtype, "scale");
  if (ops::wants_gradient(context, scale, source))
    return ops::multiply(context, Quantized{codes, zero_point, scale, source}.steps(context, dtype),
                         scale);
  const Tensor zero =
      zero_point ? ops::as_type(context, zero_point, dtype) : ops::scalar(context, dtype, 0);
  return ops::map(context, STW_MAP_SUBTRACT_MULTIPLY, dtype, {codes, zero, scale}, dtype);
}

bool suits_kernel(const Quantized& a, const Quantized& b, const Tensor& bias) {
  if (a.codes.ndim() == 0 || b.codes.ndim() != 2 || a.codes.shape().back() != b.codes.shape()[0])
    return false;
  const auto is_one_or = [](int64_t size, const Tensor& values) {
    return !values || (values.ndim() <= 1 && (values.size() == 1 || values.size() == size));
  };
  const int64_t n = b.codes.shape()[1];
  return is_one_or(1, a.zero_point) && is_one_or(1, a.scale) && is_one_or(n, b.zero_point) &&
         is_one_or(n, b.scale) && is_one_or(n, bias);
}

Tensor compose_matmul(Context& context, const Quantized& a, const Quantized& b, const Tensor& bias,
                      stw_activation activation) {
  // A list of several values for `a` has one for each row.
  const auto by_rows = [&](const Tensor& values) {
    const bool is_list = values && values.ndim() == 1 && values.size() > 1;
    return is_list ? ops::reshape(context, values, {values.size(), 1}) : values;
  };
  const Tensor a_zero_point = by_rows(a.zero_point), a_scale = by_rows(a.scale);
  const stw_dtype dtype = a_scale ? STW_F32 : STW_F64;
  const Tensor sums = ops::matmul(
      context, Quantized{a.codes, a_zero_point, a_scale, a.source}.steps(context, dtype),
      b.steps(context, dtype));
  if (!a_scale) return ops::cast(context, ops::cast(context, sums, STW_I64), STW_I32);
  Tensor out = ops::multiply(context, sums, ops::multiply(context, a_scale, b.scale));
  if (bias) out = ops::add(context, out, bias);
  if (activation == STW_ACTIVATION_NONE) return out;
  return activation == STW_ACTIVATION_RELU ? ops::relu(context, out) : ops::gelu(context, out);
}

// As `matmul`, of bytes. Without scales it gives the exact sums in i32. With both, it gives f32, to
// which it adds the bias, and applies ReLU or GELU. `packed` is `b`, if that is constant.
Tensor quantized_matmul(Context& context, const Tensor& a_codes, const Tensor& b_codes,
                        const Tensor& a_zero_point, const Tensor& b_zero_point,
                        const Tensor& a_scale, const Tensor& b_scale, const Tensor& source,
                        const Tensor& bias, const Tensor& packed, stw_activation activation) {
  require_bytes(a_codes, "a");
  require_bytes(b_codes, "b");
  if (a_zero_point) ops::require_type(a_zero_point, a_codes.dtype(), "a_zero_point");
  if (b_zero_point) ops::require_type(b_zero_point, b_codes.dtype(), "b_zero_point");
  if (a_scale) ops::require_type(a_scale, STW_F32, "a_scale");
  if (b_scale) ops::require_type(b_scale, STW_F32, "b_scale");
  if (bias) ops::require_type(bias, STW_F32, "bias");
  const Tensor none;
  const Quantized a = {a_codes, a_zero_point, a_scale, source};
  const Quantized b = {b_codes, b_zero_point, b_scale, none};
  if (context.device() || ops::wants_gradient(context, a_scale, b_scale, source, bias) ||
      !suits_kernel(a, b, bias)) {
    return compose_matmul(context, a, b, bias, activation);
  }
  const auto by_columns = [&](const Tensor& values, stw_dtype dtype) {
    const Shape columns = {b_codes.shape()[1]};
    if (!values || (values.dtype() == dtype && values.shape() == columns))
      return ops::contiguous(context, values);
    return ops::converted_copy(context, ops::expand(context, values, columns), dtype);
  };
  return ops::packed_matmul(context, a_codes, b_codes,
                            packed ? packed : ops::pack_weight(context, b_codes),
                            {a_zero_point, by_columns(b_zero_point, STW_I32), a_scale,
                             by_columns(b_scale, STW_F32), by_columns(bias, STW_F32), activation});
}

Type quantize_type(const KnownOperands& in, size_t /*output*/) {
  return {in[2].dtype, in[0].shape};
}
Type dequantize_type(const KnownOperands& in, size_t /*output*/) {
  return {in[1].dtype, in[0].shape};
}

Type dynamic_quantize_type(const KnownOperands& in, size_t output) {
  return {output == 1 ? STW_F32 : STW_U8, output == 0 ? in[0].shape : Shape()};
}

Type quantized_matmul_type(const KnownOperands& in, size_t output) {
  const Node product = {find_strewn_operator("matmul"), {}, {in.value(0), in.value(1)}};
  return {in.has(4) ? STW_F32 : STW_I32, infer({product, in.types}, output).shape};
}

constexpr Parameter kScale = {"scale", kTensor};
constexpr Parameter kSource = {"source", kTensor, kOptional};
constexpr Parameter kQuantizeLinear[] = {kData, kScale, {"zero_point", kTensor}, kOut};
constexpr Parameter kDynamicQuantize[] = {kData, kOut, {"scale", kOutput}, {"zero_point", kOutput}};
constexpr Parameter kDequantizeLinear[] = {
    {"codes", kTensor}, kScale, {"zero_point", kTensor, kOptional}, kSource, kOut};
constexpr Parameter kQuantizedMatmul[] = {{"a", kTensor},
                                          {"b", kTensor},
                                          {"a_zero_point", kTensor, kOptional},
                                          {"b_zero_point", kTensor, kOptional},
                                          {"a_scale", kTensor, kOptional},
                                          {"b_scale", kTensor, kOptional},
                                          kSource,
                                          {"bias", kTensor, kOptional},
                                          {"packed", kTensor, kOptional},
                                          {"activation", kInteger},
                                          kOut};

constexpr GraphOperator kQuantizedOperators[] = {
    graph_operator<quantize_linear>("quantize_linear", kQuantizeLinear, quantize_type),
    graph_operator<dynamic_quantize>("dynamic_quantize", kDynamicQuantize, dynamic_quantize_type),
    graph_operator<dequantize_linear>("dequantize_linear", kDequantizeLinear, dequantize_type),
    graph_operator<quantized_matmul>("quantized_matmul", kQuantizedMatmul, quantized_matmul_type),
};

}  // namespace

std::span<const GraphOperator> quantized_operators() { return kQuantizedOperators; }

}  // namespace stw::graph
