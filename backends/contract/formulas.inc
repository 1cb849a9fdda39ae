/* Every function of the map kernel, written once for the CPU's vectors and a GPU's scalars.
 *
 * The inputs are a, b and c, and the constants j and k. A function without a comment is the
 * operator of its name, and a test gives 1 or 0. Floating-point formulas use the arithmetic and
 * ordering operators, `zero`, `one`, the functions of formula_parts.inc, and those of `M`, which is
 * each backend's `Math`. Integer formulas are plain C++ in int64_t.
 *
 * The includer defines STW_FLOATING(name, formula) and STW_INTEGER(name, formula). */
#ifndef STW_NUMERIC
#define STW_NUMERIC(name, floating, integer) STW_FLOATING(name, floating) STW_INTEGER(name, integer)
#endif

/* clang-format off */
STW_NUMERIC(STW_MAP_ADD, a + b, plus(a, b))
STW_NUMERIC(STW_MAP_SUBTRACT, a - b, plus(a, negated(b)))
STW_NUMERIC(STW_MAP_MULTIPLY, a * b, times(a, b))
STW_NUMERIC(STW_MAP_DIVIDE, a / b, floor_quotient(a, b))
STW_NUMERIC(STW_MAP_MINIMUM, M::neg(M::max(M::neg(a), M::neg(b))), b < a ? b : a)
STW_NUMERIC(STW_MAP_MAXIMUM, M::max(a, b), a < b ? b : a)
STW_NUMERIC(STW_MAP_CLIP, clip(a, j, k), a < j ? j : k < a ? k : a)
STW_NUMERIC(STW_MAP_NEGATE, M::neg(a), negated(a))
STW_NUMERIC(STW_MAP_ABS, M::abs(a), a < 0 ? negated(a) : a)
STW_NUMERIC(STW_MAP_SIGN, sign(a), (a > 0) - (a < 0))
STW_NUMERIC(STW_MAP_EQUAL, M::zero_unless(a == b, one), a == b)
STW_NUMERIC(STW_MAP_NOT_EQUAL, M::zero_if(a == b, one), a != b)
STW_NUMERIC(STW_MAP_LESS, M::zero_unless(a < b, one), a < b)
STW_NUMERIC(STW_MAP_LESS_EQUAL, M::zero_unless(a <= b, one), a <= b)
/* a != b, where all NaNs are equal */
STW_NUMERIC(STW_MAP_DIFFERS, M::zero_if(M::either(a == b, M::both_nan(a, b)), one), a != b)
STW_NUMERIC(STW_MAP_SELECT, M::select(a == zero, c, b), a == 0 ? c : b)

STW_INTEGER(STW_MAP_REMAINDER, floor_remainder(a, b))
STW_INTEGER(STW_MAP_BITWISE_AND, a & b)
STW_INTEGER(STW_MAP_BITWISE_OR, a | b)
STW_INTEGER(STW_MAP_BITWISE_XOR, a ^ b)
STW_INTEGER(STW_MAP_BITWISE_NOT, ~a)
/* A narrower result keeps the low bits. */
STW_INTEGER(STW_MAP_SHIFT_LEFT, b < 0 || b > 63 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(a) << b))
STW_INTEGER(STW_MAP_SHIFT_RIGHT, a >> (b < 0 || b > 63 ? 63 : b))

STW_FLOATING(STW_MAP_AFFINE, M::mul_add(j, a, k))
STW_FLOATING(STW_MAP_SCALED, j * a * b)
STW_FLOATING(STW_MAP_MULTIPLY_ADD, M::mul_add(a, b, c))
STW_FLOATING(STW_MAP_SUBTRACT_MULTIPLY, (a - b) * c)
STW_FLOATING(STW_MAP_POWER, M::power(a, b))
STW_FLOATING(STW_MAP_SQUARE, a * a)
STW_FLOATING(STW_MAP_SQRT, M::sqrt(a))
STW_FLOATING(STW_MAP_RECIPROCAL, one / a)
STW_FLOATING(STW_MAP_FLOOR, M::floor(a))
STW_FLOATING(STW_MAP_CEIL, M::neg(M::floor(M::neg(a))))
STW_FLOATING(STW_MAP_ROUND, M::round(a))

/* The CPU gives more threads to those from EXP to ERF, and from SIGMOID to SOFTPLUS. */
STW_FLOATING(STW_MAP_EXP, M::exp(a))
STW_FLOATING(STW_MAP_SHARE, M::share(a - b)) /* exp(a - b), for an a that is not above b */
STW_FLOATING(STW_MAP_EXPM1, M::expm1(a))
STW_FLOATING(STW_MAP_LOG, M::log(a))
STW_FLOATING(STW_MAP_LOG1P, M::log1p(a))
STW_FLOATING(STW_MAP_SIN, M::sin(a))
STW_FLOATING(STW_MAP_COS, M::cos(a))
STW_FLOATING(STW_MAP_TAN, M::sin(a) / M::cos(a))
STW_FLOATING(STW_MAP_ERF, M::erf(a))
STW_FLOATING(STW_MAP_RELU, M::zero_if(a <= zero, a))
STW_FLOATING(STW_MAP_LEAKY_RELU, M::select(a <= zero, j * a, a))
STW_FLOATING(STW_MAP_SIGMOID, M::sigmoid(a))
STW_FLOATING(STW_MAP_TANH, M::tanh(a))
STW_FLOATING(STW_MAP_GELU, a * M::normal_mass(a))
STW_FLOATING(STW_MAP_GELU_BY_TANH, a * gelu_gate(a))
STW_FLOATING(STW_MAP_SOFTPLUS, M::softplus(a))

/* b times a function's derivative at a, or for the sigmoid and tanh, where its result is a. */
STW_FLOATING(STW_MAP_CLIP_GRADIENT, M::zero_if(M::either(a < j, k < a), b))
STW_FLOATING(STW_MAP_ABS_GRADIENT, sign(a) * b)
STW_FLOATING(STW_MAP_RELU_GRADIENT, M::zero_if(a <= zero, b))
STW_FLOATING(STW_MAP_LEAKY_RELU_GRADIENT, M::select(a <= zero, j * b, b))
STW_FLOATING(STW_MAP_SIGMOID_GRADIENT, a * (one - a) * b)
STW_FLOATING(STW_MAP_TANH_GRADIENT, M::neg_mul_add(a, a, one) * b)
STW_FLOATING(STW_MAP_GELU_GRADIENT, gelu_derivative(a) * b)
STW_FLOATING(STW_MAP_GELU_BY_TANH_GRADIENT, gelu_by_tanh_derivative(a) * b)
STW_FLOATING(STW_MAP_SOFTPLUS_GRADIENT, M::sigmoid(a) * b)

/* The loss of a for the target b, where Huber's delta is j. */
STW_FLOATING(STW_MAP_SQUARED_LOSS, (a - b) * (a - b))
STW_FLOATING(STW_MAP_ABSOLUTE_LOSS, M::abs(a - b))
STW_FLOATING(STW_MAP_HUBER_LOSS, huber(M::abs(a - b), j))
STW_FLOATING(STW_MAP_LOGISTIC_LOSS, logistic(a, b))
STW_FLOATING(STW_MAP_POISSON_LOSS, M::neg_mul_add(a, b, M::exp(a)))

/* k * c times that loss's derivative by a. */
STW_FLOATING(STW_MAP_SQUARED_LOSS_GRADIENT, (a - b) * ((k + k) * c))
STW_FLOATING(STW_MAP_ABSOLUTE_LOSS_GRADIENT, sign(a - b) * (k * c))
STW_FLOATING(STW_MAP_HUBER_LOSS_GRADIENT, clip(a - b, M::neg(j), j) * (k * c))
STW_FLOATING(STW_MAP_LOGISTIC_LOSS_GRADIENT, (M::sigmoid(a) - b) * (k * c))
STW_FLOATING(STW_MAP_POISSON_LOSS_GRADIENT, (M::exp(a) - b) * (k * c))
/* clang-format on */

#undef STW_NUMERIC
#undef STW_INTEGER
#undef STW_FLOATING
