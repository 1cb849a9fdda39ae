// The longer expressions of formulas.inc, as members of a class that defines `M` and its number
// type `V`. They are included, not instantiated, since Highway compiles each copy for one
// instruction set. The includer defines STW_PART as their attributes.

STW_PART static V clip(V x, V low, V high) {
  return M::select(x < low, low, M::select(high < x, high, x));
}

STW_PART static V sign(V x) {
  return M::select(M::all(0) < M::abs(x), M::with_sign_of(M::all(1), x), x);
}

STW_PART static V huber(V error, V delta) {
  const V inner = M::select(delta < error, delta, error);
  return inner * M::neg_mul_add(M::all(0.5), inner, error);
}

// In this form a confident and right logit loses no digits.
STW_PART static V logistic(V logit, V target) {
  const V miss = M::zero_if(logit < M::all(0), M::all(1)) - target;
  return M::softplus(M::neg(M::abs(logit))) + M::zero_if(miss == M::all(0), miss * logit);
}

STW_PART static V gelu_derivative(V x) {
  return M::mul_add(x, M::normal_density(x), M::normal_mass(x));
}

STW_PART static V gelu_gate(V x) {
  return M::sigmoid(x * M::mul_add(x * x, M::all(kGeluCubic), M::all(kGeluLinear)));
}

STW_PART static V gelu_by_tanh_derivative(V x) {
  const V gate = gelu_gate(x);
  const V bell = gate * (M::all(1) - gate);
  const V inner = x * M::mul_add(x * x, M::all(3 * kGeluCubic), M::all(kGeluLinear));
  return M::select(bell == M::all(0), gate, M::mul_add(bell, inner, gate));
}

#undef STW_PART
