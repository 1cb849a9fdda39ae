// Softmaxes and norms of rows, their gradients, and the cross-entropy.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/normalize.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/math-inl.hpp"
#include "cpu/simd/normalize.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// Passes over rows of one width. A formula gets `at`, which loads its place of any row.
template <class T>
class Passes : public Math<T> {
 public:
  using Math<T>::all;
  using Math<T>::d;
  using typename Math<T>::V;

  explicit Passes(int64_t width) : width_(width), whole_(width - width % kLanes<T>) {}

  template <class Formula>
  HWY_INLINE void write(T* out, const Formula& formula) const {
    for (int64_t i = 0; i < whole_; i += kLanes<T>) store(formula(Whole{i}), d, out + i);
    if (whole_ < width_) store_first(formula(rest()), d, out + whole_, width_ - whole_);
  }

  // With `out`, it writes the terms too.
  template <class Formula>
  HWY_INLINE T sum(const Formula& formula, T* out = nullptr) const {
    V totals = all(0);
    // In blocks, so that the sum of a very long row does not drift.
    constexpr int64_t kBlock = 512 * kLanes<T>;
    for (int64_t i = 0; i < whole_;) {
      V sums = all(0);
      for (const int64_t end = std::min(i + kBlock, whole_); i < end; i += kLanes<T>) {
        const V terms = formula(Whole{i});
        if (out) store(terms, d, out + i);
        sums += terms;
      }
      totals += sums;
    }
    if (whole_ < width_) {
      const V terms = formula(rest());
      if (out) store_first(terms, d, out + whole_, width_ - whole_);
      totals += hn::IfThenElseZero(hn::FirstN(d, static_cast<size_t>(width_ - whole_)), terms);
    }
    return sum_of(d, totals);
  }

  struct Shares {
    T most, total;
  };
  // exp(data - most), which goes to `out` unless that is null.
  HWY_NOINLINE Shares shares(const T* data, T* out) const {
    V most = load_first(d, data + whole_, width_ - whole_, -Math<T>::kInfinity);
    for (int64_t i = 0; i < whole_; i += kLanes<T>) most = hn::Max(most, load(d, data + i));
    most = hn::MaxOfLanes(d, most);
    return {hn::GetLane(most),
            sum([&](auto at) STW_INLINE { return Math<T>::share(at(data) - most); }, out)};
  }

  HWY_NOINLINE T total(const T* row) const {
    return sum([&](auto at) STW_INLINE { return at(row); });
  }

  HWY_NOINLINE T dot(const T* a, const T* b) const {
    return sum([&](auto at) STW_INLINE { return at(a) * at(b); });
  }

  // out = (data - shift) * factor
  HWY_NOINLINE void shift_and_scale(const T* data, T shift, T factor, T* out) const {
    write(out, [&](auto at) STW_INLINE { return (at(data) - all(shift)) * all(factor); });
  }

 private:
  // All passes but a row's first find it in cache, and leave memory free to fetch later rows.
  struct Whole {
    int64_t first;
    HWY_INLINE V operator()(const T* row) const {
      Math<T>::read_ahead(row + first);
      return load(d, row + first);
    }
  };
  struct Rest {
    int64_t first, count;
    HWY_INLINE V operator()(const T* row) const { return load_first(d, row + first, count); }
  };
  Rest rest() const { return {whole_, width_ - whole_}; }

  int64_t width_, whole_;
};

template <class T>
T layer_norm(const stw_normalize_args& args, const Passes<T>& passes, const T* data, T* out) {
  using P = Passes<T>;
  const auto width = static_cast<T>(args.width);
  const auto mean = P::all(passes.total(data) / width);
  const T squares =
      passes.sum([&](auto at) STW_INLINE { return (at(data) - mean) * (at(data) - mean); });
  const T factor = 1 / std::sqrt(squares / width + static_cast<T>(args.epsilon));
  const auto* scale = static_cast<const T*>(args.scale);
  const auto* bias = static_cast<const T*>(args.bias);
  passes.write(out, [&](auto at) STW_INLINE {
    return hn::MulAdd((at(data) - mean) * P::all(factor), scale ? at(scale) : P::all(1),
                      bias ? at(bias) : P::all(0));
  });
  return factor;
}

template <class T>
void normalize_as(const stw_normalize_args args, int64_t first, int64_t last) {
  const Passes<T> passes(args.width);
  for (int64_t row = first; row < last; ++row) {
    const T* data = static_cast<const T*>(args.data) + row * args.width;
    T* out = static_cast<T*>(args.out) + row * args.width;
    T factor = 0;
    if (args.kind == STW_SOFTMAX) {
      passes.shift_and_scale(out, 0, 1 / passes.shares(data, out).total, out);
    } else if (args.kind == STW_LOG_SOFTMAX) {
      const auto [most, total] = passes.shares(data, nullptr);
      passes.write(out, [data, most = passes.all(most), log = passes.all(std::log(total))](auto at)
                            STW_INLINE { return (at(data) - most) - log; });
    } else if (args.kind == STW_LAYER_NORM) {
      factor = layer_norm(args, passes, data, out);
    } else {
      factor = 1 / std::max(std::sqrt(passes.dot(data, data)), static_cast<T>(args.epsilon));
      passes.shift_and_scale(data, 0, factor, out);
    }
    if (args.factors) static_cast<T*>(args.factors)[row] = factor;
  }
}

void normalize(const stw_normalize_args& args, int64_t first, int64_t last) {
  (args.dtype == STW_F32 ? normalize_as<float> : normalize_as<double>)(args, first, last);
}

template <class T>
void normalize_gradient_as(const stw_normalize_gradient_args& args, int64_t first, int64_t last) {
  using P = Passes<T>;
  const stw_normalize_args forward = args.forward;
  const P passes(forward.width);
  for (int64_t row = first; row < last; ++row) {
    const T* results = static_cast<const T*>(forward.out) + row * forward.width;
    const T* incoming = static_cast<const T*>(args.incoming) + row * forward.width;
    T* out = static_cast<T*>(args.out) + row * forward.width;
    if (forward.kind == STW_LOG_SOFTMAX) {
      const auto total = P::all(passes.total(incoming));
      passes.write(
          out, [&](auto at) STW_INLINE { return at(incoming) - P::share(at(results)) * total; });
      continue;
    }
    T along = passes.dot(incoming, results);
    if (forward.kind == STW_SOFTMAX) {
      passes.write(
          out, [&](auto at) STW_INLINE { return at(results) * (at(incoming) - P::all(along)); });
      continue;
    }
    const T factor = static_cast<const T*>(forward.factors)[row];
    T mean = 0;
    if (forward.kind == STW_LAYER_NORM) {
      mean = passes.total(incoming) / static_cast<T>(forward.width);
      along /= static_cast<T>(forward.width);
    } else if (factor == 1 / static_cast<T>(forward.epsilon)) {
      along = 0;
    }
    passes.write(out, [&](auto at) STW_INLINE {
      return hn::NegMulAdd(at(results), P::all(along), at(incoming) - P::all(mean)) *
             P::all(factor);
    });
  }
}

void normalize_gradient(const stw_normalize_gradient_args& args, int64_t first, int64_t last) {
  const bool single = args.forward.dtype == STW_F32;
  (single ? normalize_gradient_as<float> : normalize_gradient_as<double>)(args, first, last);
}

template <class T>
void attention_weights_as(const AttentionWeights job) {
  using P = Passes<T>;
  for (int64_t row = 0; row < job.rows; ++row) {
    T* scores = static_cast<T*>(job.scores) + row * job.width;
    const T* mask = job.mask ? static_cast<const T*>(job.mask) + row * job.mask_stride : nullptr;
    int64_t seen = std::clamp<int64_t>(job.diagonal + row + 1, 0, job.width);
    const P passes(seen);
    passes.write(scores, [&](auto at) STW_INLINE {
      return at(scores) * P::all(job.scale) + (mask ? at(mask) : P::all(0));
    });
    if (std::all_of(scores, scores + seen, [](T score) { return score == -P::kInfinity; })) {
      seen = 0;
    } else {
      passes.shift_and_scale(scores, 0, 1 / passes.shares(scores, scores).total, scores);
    }
    std::fill(scores + seen, scores + job.width, T{0});
  }
}

void attention_weights(const AttentionWeights& job) {
  (job.dtype == STW_F32 ? attention_weights_as<float> : attention_weights_as<double>)(job);
}

template <class T>
void cross_entropy_as(const CrossEntropy job, int64_t first, int64_t last) {
  using P = Passes<T>;
  const stw_cross_entropy_args args = *job.args;
  const P passes(args.width);
  const auto* weights = static_cast<const T*>(args.class_weights);
  const auto factor = static_cast<T>(job.factor);
  const auto spread = static_cast<T>(args.smoothing / static_cast<double>(args.width));
  const T spread_mass =
      spread == 0 ? 0 : spread * (weights ? passes.total(weights) : static_cast<T>(args.width));
  const auto weight = [&](auto at) STW_INLINE { return weights ? at(weights) : P::all(1); };
  for (int64_t row = first; row < last; ++row) {
    const T* logits = static_cast<const T*>(args.logits) + row * args.width;
    T* derivatives =
        args.derivatives ? static_cast<T*>(args.derivatives) + row * args.width : nullptr;
    const int64_t label = job.labels[row];
    T& loss = static_cast<T*>(job.losses)[row] = 0;
    if (label < 0) {
      if (derivatives) std::fill_n(derivatives, args.width, static_cast<T*>(args.masses)[row] = 0);
      continue;
    }
    const auto shares = passes.shares(logits, derivatives);
    const T own = static_cast<T>(1 - args.smoothing) * (weights ? weights[label] : 1);
    const T mass = own + spread_mass;
    loss = mass * std::log(shares.total) + own * (shares.most - logits[label]);
    if (spread != 0) {
      loss += spread * passes.sum([&](auto at) STW_INLINE {
        return weight(at) * (P::all(shares.most) - at(logits));
      });
    }
    if (!derivatives) continue;
    const auto scale = P::all(factor * mass / shares.total);
    passes.write(derivatives, [&](auto at) STW_INLINE {
      return at(derivatives) * scale - weight(at) * P::all(factor * spread);
    });
    derivatives[label] -= factor * own;
    static_cast<T*>(args.masses)[row] = factor * mass;
  }
}

void cross_entropy(const CrossEntropy& job, int64_t first, int64_t last) {
  (job.args->dtype == STW_F32 ? cross_entropy_as<float> : cross_entropy_as<double>)(job, first,
                                                                                    last);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stw::cpu::simd {

void normalize(const stw_normalize_args& args, int64_t first, int64_t last) {
  STW_DISPATCH(normalize)(args, first, last);
}

void normalize_gradient(const stw_normalize_gradient_args& args, int64_t first, int64_t last) {
  STW_DISPATCH(normalize_gradient)(args, first, last);
}

void attention_weights(const AttentionWeights& job) { STW_DISPATCH(attention_weights)(job); }

void cross_entropy(const CrossEntropy& job, int64_t first, int64_t last) {
  STW_DISPATCH(cross_entropy)(job, first, last);
}

}  // namespace stw::cpu::simd
#endif
