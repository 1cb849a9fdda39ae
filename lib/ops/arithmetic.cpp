#include <cmath>

#include "ops/elementwise.hpp"

namespace stw::ops {
namespace {

Tensor binary(Context& context, const Formula& formula, const Tensor& a, const Tensor& b) {
  require_numeric(a.dtype(), "a");
  require_type(b, a.dtype(), "b");
  return map(context, formula, a.dtype(), {a, b}, a.dtype());
}

// An operand is saved only if the other one's gradient needs it.
Saved saved_for(Context& context, const Tensor& other, const Tensor& operand) {
  return keep(context, other.requires_grad() ? operand : Tensor());
}

Tensor integer_division(Context& context, stw_map_function function, const Tensor& a,
                        const Tensor& b) {
  if (is_floating(a.dtype())) {
    fail(STW_ERROR_DTYPE, "a", "a is ", name_of(a.dtype()), ", and must be an integer type");
  }
  return binary(context, function, a, b);
}

Tensor extreme_of_two(Context& context, stw_map_function function, const Tensor& a,
                      const Tensor& b) {
  Tensor out = binary(context, function, a, b);
  if (!wants_gradient(context, a, b)) return out;
  const Tensor b_won = map(context, STW_MAP_DIFFERS, a.dtype(), {a, out}, STW_BOOL);
  return choose(context, b_won, b, a);
}

// The nearest number of a 16-bit type, which a kernel in f32 would not tell from its neighbours.
double as_stored(stw_dtype dtype, double value) {
  if (!is_half(dtype) || !std::isnormal(value)) return value;
  const int exponent = std::max(std::ilogb(value), dtype == STW_F16 ? -14 : -126);
  const double step = std::ldexp(1.0, exponent - (dtype == STW_F16 ? 10 : 7));
  return std::nearbyint(value / step) * step;
}

}  // namespace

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

Tensor scaled_product(Context& context, double scale, const Tensor& a, const Tensor& b) {
  Tensor out = binary(context, {scale == 1 ? STW_MAP_MULTIPLY : STW_MAP_SCALED, scale}, a, b);
  if (wants_gradient(context, a, b)) {
    record(out, {a, b},
           [scale, a = saved_for(context, b, a), b = saved_for(context, a, b)](Backward& back) {
             Context& context = back.context;
             if (back.wants(0))
               give_summed(back, 0, scaled_product(context, scale, back.incoming, b.get()));
             if (back.wants(1))
               give_summed(back, 1, scaled_product(context, scale, back.incoming, a.get()));
           });
  }
  return out;
}

Tensor multiply(Context& context, const Tensor& a, const Tensor& b) {
  return scaled_product(context, 1, a, b);
}

Tensor divide(Context& context, const Tensor& a, const Tensor& b) {
  require_floating(a.dtype(), "a");
  Tensor out = binary(context, STW_MAP_DIVIDE, a, b);
  if (wants_gradient(context, a, b)) {
    record(out, {a, b}, [b = keep(context, b), out = saved_for(context, b, out)](Backward& back) {
      Context& context = back.context;
      const Tensor share = divide(context, back.incoming, b.get());
      if (back.wants(0)) give_summed(back, 0, share);
      if (back.wants(1)) give_summed(back, 1, scaled_product(context, -1, share, back.output(out)));
    });
  }
  return out;
}

Tensor floor_divide(Context& context, const Tensor& a, const Tensor& b) {
  return integer_division(context, STW_MAP_DIVIDE, a, b);
}

Tensor remainder(Context& context, const Tensor& a, const Tensor& b) {
  return integer_division(context, STW_MAP_REMAINDER, a, b);
}

Tensor power(Context& context, const Tensor& a, const Tensor& b) {
  require_floating(a.dtype(), "a");
  Tensor out = binary(context, STW_MAP_POWER, a, b);
  if (!wants_gradient(context, a, b)) return out;
  record(out, {a, b}, [a = keep(context, a), b = keep(context, b)](Backward& back) {
    Context& context = back.context;
    const Tensor base = as_compute_type(context, a.get());
    const Tensor exponent = as_compute_type(context, b.get());
    const auto give = [&](size_t input, const Tensor& derivative) {
      const Tensor gradient =
          multiply(context, as_compute_type(context, back.incoming), derivative);
      back.give(input, as_type(context, sum_to(context, gradient, back.input_shape(input)),
                               back.input_dtype(input)));
    };
    if (back.wants(0)) {
      const Tensor either = choose(context, base, base, exponent);
      const Tensor lower = choose(context, either, affine(context, exponent, 1, -1), 0);
      give(0, multiply(context, exponent, power(context, base, lower)));
    }
    if (back.wants(1)) {
      const Tensor safe = choose(context, base, base, 1);
      give(1, multiply(context, power(context, safe, exponent), log(context, safe)));
    }
  });
  return out;
}

Tensor minimum(Context& context, const Tensor& a, const Tensor& b) {
  return extreme_of_two(context, STW_MAP_MINIMUM, a, b);
}

Tensor maximum(Context& context, const Tensor& a, const Tensor& b) {
  return extreme_of_two(context, STW_MAP_MAXIMUM, a, b);
}

Tensor clip(Context& context, const Tensor& data, double low, double high) {
  require_numeric(data.dtype(), "data");
  if (!(low <= high)) fail(STW_ERROR_ARGUMENT, "high", "[", low, ", ", high, "] holds no number");
  if (low != -HUGE_VAL) require_representable(data.dtype(), low, "low");
  if (high != HUGE_VAL) require_representable(data.dtype(), high, "high");
  return apply(context, {STW_MAP_CLIP, as_stored(data.dtype(), low), as_stored(data.dtype(), high)},
               data,
               {Derivative::kInput, [](auto& context, auto& x, auto& incoming, auto& formula) {
                  return gate(context, {STW_MAP_CLIP_GRADIENT, formula.j, formula.k}, x, incoming);
                }});
}

Tensor negate(Context& context, const Tensor& data) {
  require_numeric(data.dtype(), "data");
  return apply(context, STW_MAP_NEGATE, data,
               {Derivative::kNothing, [](auto& context, auto&, auto& incoming, auto&) {
                  return negate(context, incoming);
                }});
}

Tensor abs(Context& context, const Tensor& data) {
  require_numeric(data.dtype(), "data");
  return apply(context, STW_MAP_ABS, data,
               {Derivative::kInput, [](auto& context, auto& x, auto& incoming, auto&) {
                  return gate(context, STW_MAP_ABS_GRADIENT, x, incoming);
                }});
}

Tensor sign(Context& context, const Tensor& data) {
  require_numeric(data.dtype(), "data");
  return map(context, STW_MAP_SIGN, data.dtype(), {data}, data.dtype());
}

}  // namespace stw::ops
