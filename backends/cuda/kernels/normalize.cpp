// Softmaxes and norms of rows, their gradients, and the cross-entropy.

#include "cuda/kernels/indices.hpp"
#include "cuda/kernels/math.hpp"
#include "cuda/kernels/team.hpp"

namespace stw::cuda {
namespace {

// A row's softmax, as its max and the sum of exp(x - max).
template <class T>
struct Shares {
  __device__ Shares(const Team& team, const T* row, int64_t width)
      : most(team.greatest(width, -std::numeric_limits<T>::infinity(),
                           [&](int64_t i) { return row[i]; })),
        total(team.sum(width, [&](int64_t i) { return of(row[i]); })) {}

  __device__ T of(T value) const { return std::exp(value - most); }

  T most, total;
};

template <class T>
__device__ T dot(const Team& team, const T* a, const T* b, int64_t width) {
  return team.sum(width, [&](int64_t i) { return a[i] * b[i]; });
}

template <class T>
__device__ T total(const Team& team, const T* row, int64_t width) {
  return team.sum(width, [&](int64_t i) { return row[i]; });
}

template <class T>
void normalize(Stream& stream, const stw_normalize_args& args) {
  for_each_row(stream, args.rows, args.width, [=] __device__(const Team& team, int64_t row) {
    const int64_t width = args.width;
    const T* data = static_cast<const T*>(args.data) + row * width;
    T* out = static_cast<T*>(args.out) + row * width;
    if (args.kind == STW_SOFTMAX || args.kind == STW_LOG_SOFTMAX) {
      const Shares<T> shares(team, data, width);
      const T log = std::log(shares.total);
      return team.share(width, [&](int64_t i) {
        out[i] = args.kind == STW_SOFTMAX ? shares.of(data[i]) / shares.total
                                          : (data[i] - shares.most) - log;
      });
    }
    const auto epsilon = static_cast<T>(args.epsilon);
    const bool layer = args.kind == STW_LAYER_NORM;
    const T mean = layer ? total(team, data, width) / static_cast<T>(width) : 0;
    const T squares =
        team.sum(width, [&](int64_t i) { return (data[i] - mean) * (data[i] - mean); });
    const T factor = 1 / (layer ? std::sqrt(squares / static_cast<T>(width) + epsilon)
                                : std::max(std::sqrt(squares), epsilon));
    team.share(width, [&](int64_t i) {
      T value = (data[i] - mean) * factor;
      if (args.scale) value *= static_cast<const T*>(args.scale)[i];
      out[i] = args.bias ? value + static_cast<const T*>(args.bias)[i] : value;
    });
    if (args.factors && team.lane == 0) static_cast<T*>(args.factors)[row] = factor;
  });
}

template <class T>
void normalize_gradient(Stream& stream, const stw_normalize_gradient_args& args) {
  for_each_row(
      stream, args.forward.rows, args.forward.width, [=] __device__(const Team& team, int64_t row) {
        const stw_normalize_args& forward = args.forward;
        const int64_t width = forward.width;
        const T* results = static_cast<const T*>(forward.out) + row * width;
        const T* incoming = static_cast<const T*>(args.incoming) + row * width;
        T* out = static_cast<T*>(args.out) + row * width;
        if (forward.kind == STW_LOG_SOFTMAX) {
          const T all = total(team, incoming, width);
          return team.share(width,
                            [&](int64_t i) { out[i] = incoming[i] - std::exp(results[i]) * all; });
        }
        T along = dot(team, incoming, results, width);
        if (forward.kind == STW_SOFTMAX) {
          return team.share(width, [&](int64_t i) { out[i] = results[i] * (incoming[i] - along); });
        }
        const T factor = static_cast<const T*>(forward.factors)[row];
        T mean = 0;
        if (forward.kind == STW_LAYER_NORM) {
          mean = total(team, incoming, width) / static_cast<T>(width);
          along /= static_cast<T>(width);
        } else if (factor == 1 / static_cast<T>(forward.epsilon)) {
          along = 0;
        }
        team.share(width, [&](int64_t i) {
          out[i] = std::fma(-results[i], along, incoming[i] - mean) * factor;
        });
      });
}

template <class T>
__device__ T class_weight(const stw_cross_entropy_args& args, int64_t label) {
  return args.class_weights ? static_cast<const T*>(args.class_weights)[label] : 1;
}

// From 0; negative if it is ignored or bad.
__device__ int64_t checked_label(const Faults& faults, const stw_cross_entropy_args& args,
                                 int64_t row) {
  const int64_t label = read_index(args.labels, row);
  return label == args.ignored_label ? -1 : checked_row(faults, args.labels, row, label);
}

// The sum of the weights of all labels, on the device.
template <class T>
const double* total_weight(Stream& stream, const stw_cross_entropy_args& args) {
  const int64_t rows = args.labels.count;
  double* weights = stream.scratch<double>(rows + 1);
  const Faults faults = stream.faults();
  for_each(stream, rows, [=] __device__(int64_t row) {
    const int64_t label = checked_label(faults, args, row);
    weights[row] = label < 0 ? 0 : class_weight<T>(args, label);
  });
  run(stream, stw_sum_args{STW_F64, 1, rows, 1, 1, weights, weights + rows});
  return weights + rows;
}

template <class T>
void cross_entropy(Stream& stream, const stw_cross_entropy_args& args) {
  const int64_t rows = args.labels.count;
  const double* divisor = args.reduce == STW_REDUCE_MEAN ? total_weight<T>(stream, args) : nullptr;
  double* parts = args.reduce != STW_REDUCE_NONE ? stream.scratch<double>(rows) : nullptr;
  const auto spread =
      static_cast<T>(args.smoothing / static_cast<double>(std::max<int64_t>(args.width, 1)));
  const Faults faults = stream.faults();
  for_each_row(stream, rows, args.width, [=] __device__(const Team& team, int64_t row) {
    const int64_t width = args.width;
    const T* logits = static_cast<const T*>(args.logits) + row * width;
    T* derivatives = args.derivatives ? static_cast<T*>(args.derivatives) + row * width : nullptr;
    const int64_t label = checked_label(faults, args, row);
    const double factor = !divisor ? 1 : *divisor == 0 ? 0 : 1 / *divisor;
    const auto weight = [&](int64_t i) { return class_weight<T>(args, i); };
    T loss = 0;
    T mass = 0;
    if (label >= 0) {
      const Shares<T> shares(team, logits, width);
      const T own = static_cast<T>(1 - args.smoothing) * weight(label);
      mass = own + (spread == 0 ? 0 : spread * team.sum(width, weight));
      loss = mass * std::log(shares.total) + own * (shares.most - logits[label]);
      if (spread != 0)
        loss += spread *
                team.sum(width, [&](int64_t i) { return weight(i) * (shares.most - logits[i]); });
      team.share(derivatives ? width : 0, [&](int64_t i) {
        const T wanted = weight(i) * spread + (i == label ? own : 0);
        derivatives[i] =
            static_cast<T>(factor) * (shares.of(logits[i]) / shares.total * mass - wanted);
      });
    } else {
      team.share(derivatives ? width : 0, [&](int64_t i) { derivatives[i] = 0; });
    }
    if (team.lane != 0) return;
    if (derivatives) static_cast<T*>(args.masses)[row] = static_cast<T>(factor) * mass;
    if (parts) {
      parts[row] = factor * loss;
    } else {
      static_cast<T*>(args.loss)[row] = loss;
    }
  });
  if (parts) sum_into(stream, {STW_F64, 1, rows, 1, 1, parts, args.loss}, args.dtype);
}

}  // namespace

void run(Stream& stream, const stw_normalize_args& args) {
  if (args.width > 0) (args.dtype == STW_F32 ? normalize<float> : normalize<double>)(stream, args);
}

void run(Stream& stream, const stw_normalize_gradient_args& args) {
  if (args.forward.width == 0) return;
  (args.forward.dtype == STW_F32 ? normalize_gradient<float> : normalize_gradient<double>)(stream,
                                                                                           args);
}

void run(Stream& stream, const stw_cross_entropy_args& args) {
  (args.dtype == STW_F32 ? cross_entropy<float> : cross_entropy<double>)(stream, args);
}

}  // namespace stw::cuda
