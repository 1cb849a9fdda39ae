// Elementwise operators.

#include "ops/internal.hpp"

namespace stw::ops {
namespace {

Tensor binary(Context& context, stw_map_function function, const Tensor& a, const Tensor& b) {
  require_numeric(a.dtype(), "a");
  require_type(b, a.dtype(), "b");
  return map(context, function, a.dtype(), {a, b}, a.dtype());
}

Tensor negate(Context& context, const Tensor& data) {
  return multiply(context, data, scalar(context, data.dtype(), -1));
}

void give_summed(Backward& back, size_t input, const Tensor& gradient) {
  back.give(input, sum_to(back.context, gradient, back.input_shape(input)));
}

// An operand is saved only if the other one's gradient needs it.
Saved saved_for(const Tensor& other, const Tensor& operand) {
  return other.requires_grad() ? operand : Tensor();
}

Tensor pass_where_positive(Context& context, const Tensor& signs, const Tensor& data) {
  Tensor out = map(context, STW_MAP_RELU_GRADIENT, data.dtype(), {signs, data}, data.dtype());
  if (wants_gradient(context, data)) {
    record(out, {data}, [signs = Saved(signs)](Backward& back) {
      back.give(0, pass_where_positive(back.context, signs.get(), back.incoming));
    });
  }
  return out;
}

}  // namespace

Tensor map(Context& context, stw_map_function function, stw_dtype dtype,
           std::initializer_list<Tensor> inputs, stw_dtype out_dtype) {
  Shape shape;
  for (const Tensor& input : inputs) shape = broadcast(shape, input.shape());
  Tensor out = context.allocate(out_dtype, shape);
  stw_map_args args = {.function = function,
                       .dtype = dtype,
                       .ndim = shape.ndim(),
                       .shape = shape.data(),
                       .out_dtype = out_dtype,
                       .out = out.data()};
  Strides strides[std::size(args.inputs)];
  for (const Tensor& input : inputs) {
    const int64_t i = args.input_count++;
    strides[i] = broadcast_strides(input, shape, "");
    args.inputs[i] = {input.data(), input.dtype(), strides[i].data()};
  }
  context.launch(args);
  return out;
}

Tensor differs(Context& context, const Tensor& data, double value) {
  const stw_dtype dtype = compute_type(data.dtype());
  return map(context, STW_MAP_DIFFERS, dtype, {data, scalar(context, dtype, value)}, STW_BOOL);
}

Tensor add_integer(Context& context, const Tensor& data, int64_t value) {
  if (value == 0) return as_type(context, data, STW_I64);
  return map(context, STW_MAP_ADD, STW_I64, {data, upload(context, STW_I64, {}, &value)}, STW_I64);
}

Tensor where(Context& context, const Tensor& mask, const Tensor& a, const Tensor& b) {
  Tensor out = map(context, STW_MAP_SELECT, a.dtype(), {mask, a, b}, a.dtype());
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [mask = Saved(mask)](Backward& back) {
      const Tensor zero = scalar(back.context, back.incoming.dtype(), 0);
      if (back.wants(0)) back.give(0, where(back.context, mask.get(), back.incoming, zero));
      if (back.wants(1)) back.give(1, where(back.context, mask.get(), zero, back.incoming));
    });
  }
  return out;
}

Tensor where(Context& context, const Tensor& mask, const Tensor& a, double b) {
  return where(context, mask, a, scalar(context, a.dtype(), b));
}

Tensor divide_by(Context& context, const Tensor& data, const Tensor& divisor, stw_dtype out_dtype) {
  Tensor out = map(context, STW_MAP_DIVIDE, data.dtype(), {data, divisor}, out_dtype);
  if (wants_gradient(context, data)) {
    record(out, {data}, [divisor = Saved(divisor)](Backward& back) {
      back.give(0, divide_by(back.context, back.incoming, divisor.get(), back.input_dtype(0)));
    });
  }
  return out;
}

Tensor add(Context& context, const Tensor& a, const Tensor& b) {
  Tensor out = binary(context, STW_MAP_ADD, a, b);
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [](Backward& back) {
      if (back.wants(0)) give_summed(back, 0, back.incoming);
      if (back.wants(1)) give_summed(back, 1, back.incoming);
    });
  }
  return out;
}

Tensor subtract(Context& context, const Tensor& a, const Tensor& b) {
  Tensor out = binary(context, STW_MAP_SUBTRACT, a, b);
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [](Backward& back) {
      if (back.wants(0)) give_summed(back, 0, back.incoming);
      if (back.wants(1)) give_summed(back, 1, negate(back.context, back.incoming));
    });
  }
  return out;
}

Tensor multiply(Context& context, const Tensor& a, const Tensor& b) {
  Tensor out = binary(context, STW_MAP_MULTIPLY, a, b);
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [a = saved_for(b, a), b = saved_for(a, b)](Backward& back) {
      if (back.wants(0)) give_summed(back, 0, multiply(back.context, back.incoming, b.get()));
      if (back.wants(1)) give_summed(back, 1, multiply(back.context, back.incoming, a.get()));
    });
  }
  return out;
}

Tensor divide(Context& context, const Tensor& a, const Tensor& b) {
  require_floating(a.dtype(), "a");
  Tensor out = binary(context, STW_MAP_DIVIDE, a, b);
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [b = Saved(b), out = saved_for(b, out)](Backward& back) {
      Context& context = back.context;
      const Tensor share = divide(context, back.incoming, b.get());
      if (back.wants(0)) give_summed(back, 0, share);
      if (back.wants(1)) {
        give_summed(back, 1, negate(context, multiply(context, share, back.output(out))));
      }
    });
  }
  return out;
}

Tensor relu(Context& context, const Tensor& data) {
  require_floating(data.dtype(), "data");
  Tensor out = map(context, STW_MAP_RELU, data.dtype(), {data}, data.dtype());
  if (wants_gradient(context, data)) {
    record(out, {data}, [out = Saved(out)](Backward& back) {
      back.give(0, pass_where_positive(back.context, out.get(), back.incoming));
    });
  }
  return out;
}

}  // namespace stw::ops
