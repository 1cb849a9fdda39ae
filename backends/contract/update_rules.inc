// The optimizers' formulas for one element, written once for the CPU's vectors and a GPU's scalars.
// They are included, not instantiated, since Highway compiles each copy for one instruction set.
// The includer defines STW_RULE as their attributes.
//
// Each gives the new weight from a gradient that is already clipped and has its weight decay. `m`
// has the backend's arithmetic, and reads and writes the element's state.
template <class Real>
struct UpdateRules {
  explicit UpdateRules(const stw_update& update) : UpdateRules(update, update.options) {}

  // Gradient descent in two stages, each taken if the algorithm keeps its state: division by the
  // root of the squares' sum or moving mean, then momentum. One loop for all keeps the library
  // small.
  template <class M, class V>
  STW_RULE V descend(const M& m, V weight, V gradient) const {
    if (has_second) {
      const V squares =
          m.mul_add(m.all(new_share) * gradient, gradient, m.all(old_share) * m.second());
      m.set_second(squares);
      gradient = gradient / (m.sqrt(squares) + m.all(epsilon));
    }
    if (has_first) {
      const V velocity = m.mul_add(m.all(momentum), m.first(), gradient);
      m.set_first(velocity);
      gradient = nesterov ? m.mul_add(m.all(momentum), velocity, gradient) : velocity;
    }
    return m.neg_mul_add(m.all(rate), gradient, weight);
  }

  // The rate and the factor of the root hold the corrections for this step's bias.
  template <class M, class V>
  STW_RULE V adam(const M& m, V weight, V gradient, Real corrected_rate, Real root_factor) const {
    const V old = m.first();
    const V first = m.mul_add(m.all(rest1), gradient - old, old);
    const V second = m.mul_add(m.all(rest2) * gradient, gradient, m.all(beta2) * m.second());
    m.set_first(first);
    m.set_second(second);
    const V divisor = m.mul_add(m.sqrt(second), m.all(root_factor), m.all(epsilon));
    return m.neg_mul_add(m.all(corrected_rate), first / divisor, weight * m.all(kept));
  }

  bool has_first, has_second, nesterov;
  Real rate, epsilon, momentum, rest1, beta2, rest2;
  Real old_share, new_share;  // in the squares; both are 1 for Adagrad
  Real kept;                  // what AdamW's weight decay leaves of a weight

 private:
  UpdateRules(const stw_update& update, const stw_optimizer_options& options)
      : has_first(update.first != nullptr),
        has_second(update.second != nullptr),
        nesterov(options.nesterov != 0),
        rate(real(options.learning_rate)),
        epsilon(real(std::max(options.epsilon, kMinEpsilon<Real>))),
        momentum(real(options.momentum)),
        rest1(real(1 - options.beta1)),
        beta2(real(options.beta2)),
        rest2(real(1 - options.beta2)),
        old_share(real(options.algorithm == STW_RMSPROP ? options.alpha : 1)),
        new_share(real(1 - options.alpha)),
        kept(real(options.algorithm == STW_ADAMW ? 1 - options.learning_rate * options.weight_decay
                                                 : 1)) {}

  static Real real(double value) { return static_cast<Real>(value); }
};

#undef STW_RULE
