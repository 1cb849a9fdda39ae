#include "ops/elementwise.hpp"

namespace stw::ops {

Tensor map(Context& context, const Formula& formula, stw_dtype dtype,
           std::initializer_list<Tensor> inputs, stw_dtype out_dtype) {
  Shape shape = inputs.begin()->shape();
  for (const Tensor& input : inputs) {
    if (input.shape() != shape) shape = broadcast(shape, input.shape());
  }
  Tensor out = context.allocate(out_dtype, shape);
  stw_map_args args = {.formula = formula,
                       .dtype = dtype,
                       .ndim = shape.ndim(),
                       .shape = shape.data(),
                       .out_dtype = out_dtype,
                       .out = out.data()};
  Strides strides[std::size(args.inputs)];
  for (const Tensor& input : inputs) {
    const int64_t i = args.input_count++;
    args.inputs[i] = input.view();
    if (input.shape() == shape) continue;
    strides[i] = broadcast_strides(input, shape, "");
    args.inputs[i].strides = strides[i].data();
  }
  context.launch(args);
  return out;
}

Tensor apply(Context& context, const Formula& formula, const Tensor& data,
             const Derivative& derivative) {
  Tensor out = map(context, formula, data.dtype(), {data}, data.dtype());
  if (!wants_gradient(context, data)) return out;
  const Tensor choices[] = {{}, data, out};
  record(out, {data},
         [at = keep(context, choices[derivative.at]), formula, derivative](Backward& back) {
           const Tensor point = derivative.at == Derivative::kResult ? back.output(at) : at.get();
           back.give(0, derivative.rule(back.context, point, back.incoming, formula));
         });
  return out;
}

Tensor gate(Context& context, const Formula& formula, const Tensor& at, const Tensor& data) {
  Tensor out = map(context, formula, data.dtype(), {at, data}, data.dtype());
  if (wants_gradient(context, data)) {
    record(out, {data}, [at = keep(context, at.detached()), formula](Backward& back) {
      back.give(0, gate(back.context, formula, at.get(), back.incoming));
    });
  }
  return out;
}

Tensor affine(Context& context, const Tensor& data, double scale, double shift) {
  return apply(context, {STW_MAP_AFFINE, scale, shift}, data,
               {Derivative::kNothing, [](auto& context, auto&, auto& incoming, auto& formula) {
                  return formula.j == 1 ? incoming : affine(context, incoming, formula.j);
                }});
}

Tensor differs(Context& context, const Tensor& data, double value) {
  const stw_dtype dtype = compute_type(data.dtype());
  return map(context, STW_MAP_DIFFERS, dtype, {data, scalar(context, dtype, value)}, STW_BOOL);
}

Tensor add_integer(Context& context, const Tensor& data, int64_t value) {
  if (value == 0) return as_type(context, data, STW_I64);
  return map(context, STW_MAP_ADD, STW_I64, {data, integer(context, value)}, STW_I64);
}

Tensor choose(Context& context, const Tensor& mask, const Tensor& a, const Tensor& b) {
  Tensor out = map(context, STW_MAP_SELECT, a.dtype(), {mask, a, b}, a.dtype());
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [mask = keep(context, mask.detached())](Backward& back) {
      const Tensor zero = scalar(back.context, back.incoming.dtype(), 0);
      if (back.wants(0))
        give_summed(back, 0, choose(back.context, mask.get(), back.incoming, zero));
      if (back.wants(1))
        give_summed(back, 1, choose(back.context, mask.get(), zero, back.incoming));
    });
  }
  return out;
}

Tensor choose(Context& context, const Tensor& mask, const Tensor& a, double b) {
  return choose(context, mask, a, scalar(context, a.dtype(), b));
}

Tensor divide_by(Context& context, const Tensor& data, const Tensor& divisor, stw_dtype out_dtype) {
  Tensor out = map(context, STW_MAP_DIVIDE, data.dtype(), {data, divisor}, out_dtype);
  if (wants_gradient(context, data)) {
    record(out, {data}, [divisor = keep(context, divisor)](Backward& back) {
      back.give(0, divide_by(back.context, back.incoming, divisor.get(), back.input_dtype(0)));
    });
  }
  return out;
}

}  // namespace stw::ops
