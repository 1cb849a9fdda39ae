// Hand-fused steps of the models that have a hidden layer, whose width is a multiple of 16.
#include <cstring>

#include "hand_fused.hpp"

namespace fused {
namespace {

constexpr int64_t kLanes = 16;
using Vector [[gnu::vector_size(4 * kLanes), gnu::aligned(4), gnu::may_alias]] = float;

// c = a b, where `b` and `c` are contiguous with rows of whole vectors.
struct Matmul {
  template <int kRows, int kVectors>
  [[gnu::always_inline]] void block(int64_t row, int64_t column) const {
    Vector totals[kRows][kVectors] = {};
    for (int64_t p = 0; p < k; ++p) {
      const auto* right = reinterpret_cast<const Vector*>(b + p * n + column);
#pragma GCC unroll 16
      for (int i = 0; i < kRows * kVectors; ++i)
        totals[i / kVectors][i % kVectors] +=
            a[(row + i / kVectors) * a_row + p * a_column] * right[i % kVectors];
    }
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i)
      reinterpret_cast<Vector*>(c + (row + i / kVectors) * n + column)[i % kVectors] =
          totals[i / kVectors][i % kVectors];
  }

  template <int kVectors>
  [[gnu::always_inline]] void columns(int64_t column) const {
    int64_t row = 0;
    for (; row + 8 <= m; row += 8) block<8, kVectors>(row, column);
    for (; row < m; ++row) block<1, kVectors>(row, column);
  }

  const float* a;
  int64_t a_row, a_column;
  const float* b;
  float* c;
  int64_t m, n, k;
};

FOR_EACH_CPU void multiply(const Matmul job) {
  int64_t column = 0;
  for (; column + 2 * kLanes <= job.n; column += 2 * kLanes) job.columns<2>(column);
  if (column < job.n) job.columns<1>(column);
}

// The last four tables are a hidden layer with a ReLU, and one logit. Their scratch lies in `sums`.
class Layers {
 public:
  Layers(Model& model, int64_t rows)
      : tables_(&model.tables[model.tables.size() - 4]),
        rows_(rows),
        hidden_(tables_[0].rows),
        width_(tables_[0].width) {
    stride = (width_ + kLanes - 1) / kLanes * kLanes;
    model.sums.resize(
        std::max<size_t>(model.sums.size(), (rows + 2 * hidden_) * (2 * stride + hidden_)));
    inputs = model.sums.data();
    input_gradients = inputs + rows * stride;
  }

  // From `inputs` to all the gradients of `scale` times the summed logistic loss.
  [[gnu::always_inline]] void forward_and_backward(const float* labels, float* errors,
                                                   float scale) const {
    const int64_t hidden = hidden_;
    float *units = input_gradients + rows_ * stride, *padded = units + rows_ * hidden;
    float* transposed = padded + hidden * stride;
    const float *weight = tables_[0].values.data(), *bias = tables_[1].values.data(),
                *last = tables_[2].values.data();
    for (int64_t unit = 0; unit < hidden; ++unit) {
      std::memcpy(padded + unit * stride, weight + unit * width_, width_ * sizeof(float));
      for (int64_t i = 0; i < width_; ++i)
        transposed[i * hidden + unit] = weight[unit * width_ + i];
    }
    multiply({inputs, stride, 1, transposed, units, rows_, hidden, width_});
    for (int64_t row = 0; row < rows_; ++row) {
      float logit = tables_[3].values[0], *unit = units + row * hidden;
#pragma omp simd reduction(+ : logit)
      for (int64_t k = 0; k < hidden; ++k)
        logit += (unit[k] = std::max(unit[k] + bias[k], 0.0F)) * last[k];
      errors[row] = logit;
    }
    float total = 0, *to_bias = tables_[1].gradients.data(), *to_last = tables_[2].gradients.data();
    for (int64_t row = 0; row < rows_; ++row)
      total += errors[row] = scale * (sigmoid(errors[row]) - labels[row]);
    tables_[3].gradients[0] = total;
    for (int64_t row = 0; row < rows_; ++row) {
      float* unit = units + row * hidden;
      const float error = errors[row];
#pragma omp simd
      for (int64_t k = 0; k < hidden; ++k) {
        to_last[k] += error * unit[k];
        to_bias[k] += unit[k] = unit[k] > 0 ? error * last[k] : 0;
      }
    }
    multiply({units, hidden, 1, padded, input_gradients, rows_, stride, hidden});
    multiply({units, 1, hidden, inputs, padded, hidden, stride, rows_});
    for (int64_t unit = 0; unit < hidden; ++unit)
      std::memcpy(&tables_[0].gradients[unit * width_], padded + unit * stride,
                  width_ * sizeof(float));
  }

  std::span<Table> tables() const { return {tables_, 4}; }

  float *inputs, *input_gradients;  // [rows, stride]
  int64_t stride;

 private:
  Table* tables_;
  int64_t rows_, hidden_, width_;
};

FOR_EACH_CPU void entities(Model& model, const Batch& batch) {
  constexpr float kBeta1 = 0.9F, kBeta2 = 0.999F, kEpsilon = 1e-8F;
  Table& table = model.tables[0];
  const int64_t fields = stw_tensor_shape(batch.columns[0].get())[1], width = table.width;
  const auto* ids = batch.column<int64_t>(0, fields);
  const Layers layers(model, batch.size);
  const auto for_each_row = [&](Floats & rows, float* beside, const auto& combine)
      __attribute__((always_inline)) {
    for (int64_t i = 0; i < batch.size; ++i) {
      for (int64_t field = 0; field < fields; ++field) {
        float *row = &rows[ids[i * fields + field] * width],
              *other = beside + i * layers.stride + field * width;
#pragma omp simd
        for (int64_t k = 0; k < width; ++k) combine(row[k], other[k]);
      }
    }
  };
  for_each_row(table.values, layers.inputs, [](float value, float& input) { input = value; });
  layers.forward_and_backward(batch.column<float>(1), model.errors.data(),
                              1 / static_cast<float>(batch.size));
  for_each_row(table.gradients, layers.input_gradients,
               [](float& sum, float term) { sum += term; });

  const auto steps = static_cast<double>(++model.steps);
  const auto rate = static_cast<float>(model.recipe.learning_rate / (1 - std::pow(0.9, steps)));
  const auto factor = static_cast<float>(1 / std::sqrt(1 - std::pow(0.999, steps)));
  for (Table& weight : model.tables) {
    float *values = weight.values.data(), *gradients = weight.gradients.data();
    float *means = weight.means.data(), *squares = weight.squares.data();
#pragma omp simd
    for (int64_t i = 0; i < weight.rows * weight.width; ++i) {
      means[i] += (1 - kBeta1) * (gradients[i] - means[i]);
      squares[i] = kBeta2 * squares[i] + (1 - kBeta2) * gradients[i] * gradients[i];
      values[i] -= rate * means[i] / (std::sqrt(squares[i]) * factor + kEpsilon);
      gradients[i] = 0;
    }
  }
}

FOR_EACH_CPU void neural_filter(Model& model, const Batch& batch) {
  const int64_t width = model.tables[0].width;
  const Layers layers(model, batch.size);
  for (int64_t side = 0; side < 2; ++side) {
    const auto* ids = batch.column<int64_t>(side);
    for (int64_t i = 0; i < batch.size; ++i) {
      const float* row = &model.tables[side].values[ids[i] * width];
      float* input = layers.inputs + i * layers.stride + side * width;
#pragma omp simd
      for (int64_t k = 0; k < width; ++k) input[k] = row[k];
    }
  }
  layers.forward_and_backward(batch.column<float>(2), model.errors.data(), 1);

  const Adagrad rule{static_cast<float>(model.recipe.learning_rate)};
  for (int64_t side = 0; side < 2; ++side) {
    const auto* ids = batch.column<int64_t>(side);
    Touched& seen = model.touched[side];
    for (int64_t i = 0; i < batch.size; ++i) {
      float* sum = &model.tables[side].gradients[seen.slot_of(ids[i]) * width];
      const float* term = layers.input_gradients + i * layers.stride + side * width;
#pragma omp simd
      for (int64_t k = 0; k < width; ++k) sum[k] += term[k];
    }
    update<false>(model.tables[side], seen, rule);
    seen.clear();
  }
  for (Table& weight : layers.tables()) {
    float *values = weight.values.data(), *squares = weight.squares.data(),
          *gradients = weight.gradients.data();
#pragma omp simd
    for (int64_t i = 0; i < weight.rows * weight.width; ++i) {
      rule(values[i], squares[i], gradients[i]);
      gradients[i] = 0;
    }
  }
}

}  // namespace

void entities_step(Model& model, const Batch& batch) { entities(model, batch); }
void neural_filter_step(Model& model, const Batch& batch) { neural_filter(model, batch); }

}  // namespace fused
