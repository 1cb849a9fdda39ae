// What the hand-fused loops share.
#pragma once

#include <algorithm>
#include <cmath>
#include <new>

#include "training.hpp"

#ifdef __x86_64__
#define FOR_EACH_CPU [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define FOR_EACH_CPU
#endif

namespace fused {

constexpr float kAdagradEpsilon = 1e-10F;
constexpr std::align_val_t kCacheLine{64};

template <class T>
struct AlignedAllocator {
  using value_type = T;
  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kCacheLine)); }
  void deallocate(T* block, size_t) { operator delete(block, kCacheLine); }
  bool operator==(const AlignedAllocator&) const = default;
};
using Floats = std::vector<float, AlignedAllocator<float>>;

// A weight with its optimizer's state. `gradients` has a row for each slot of a `Touched`.
struct Table {
  Table(const Array& array, const Recipe& recipe)
      : rows(array.ndim > 0 ? array.shape[0] : 1),
        width(array.ndim > 1 ? array.shape[1] : 1),
        values(static_cast<float*>(array.data), static_cast<float*>(array.data) + rows * width),
        squares(rows * width, static_cast<float>(recipe.initial_accumulator)),
        gradients(rows * width),
        means(recipe.algorithm == STW_ADAM ? rows * width : 0) {}

  int64_t rows, width;
  Floats values, squares, gradients, means;
};

// Numbers the distinct rows of a batch, so that their gradients lie side by side in the cache.
struct Touched {
  explicit Touched(int64_t table_rows) : slots(table_rows, -1), rows(table_rows + 1) {}

  // Without a branch, which would often be mispredicted.
  [[gnu::always_inline]] int64_t slot_of(int64_t row) {
    const int32_t known = slots[row];
    const int64_t is_new = static_cast<uint32_t>(known) >> 31;
    const int64_t slot = known + ((count + 1) & -is_new);
    rows[count] = static_cast<int32_t>(row);
    slots[row] = static_cast<int32_t>(slot);
    count += is_new;
    return slot;
  }

  [[gnu::always_inline]] void clear() {
    for (int64_t slot = 0; slot < count; ++slot) slots[rows[slot]] = -1;
    count = 0;
  }

  std::vector<int32_t> slots, rows;
  int64_t count = 0;
};

struct Model {
  Recipe recipe;
  std::vector<Table> tables;
  std::vector<Touched> touched;  // for each table
  Floats errors, sums;           // scratch for a batch
  int64_t steps = 0;
};

struct Batch {
  template <class T>
  const T* column(size_t number, int64_t width = 1) const {
    return static_cast<const T*>(columns[number].data()) + first * width;
  }

  const std::vector<strewn::Tensor>& columns;
  int64_t first, size;
};

// Calls `rule(value, square, gradient)` on each element of the touched rows.
template <bool kScalars, class Rule>
[[gnu::always_inline]] inline void update(Table& table, const Touched& touched, const Rule& rule) {
  const int64_t width = kScalars ? 1 : table.width;
  float *values = table.values.data(), *squares = table.squares.data();
  float* gradients = table.gradients.data();
  for (int64_t slot = 0; slot < touched.count; ++slot) {
    const int64_t start = touched.rows[slot] * width;
#pragma omp simd
    for (int64_t k = 0; k < width; ++k) {
      rule(values[start + k], squares[start + k], gradients[slot * width + k]);
      gradients[slot * width + k] = 0;
    }
  }
}

struct Adagrad {
  [[gnu::always_inline]] void operator()(float& value, float& square, float gradient) const {
    square += gradient * gradient;
    value -= rate * gradient / (std::sqrt(square) + kAdagradEpsilon);
  }
  float rate;
};

struct Sgd {
  [[gnu::always_inline]] void operator()(float& value, float&, float gradient) const {
    value -= rate * (gradient + decay * value);
  }
  float rate, decay;
};

[[gnu::always_inline]] inline float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

// In hand_fused_layers.cpp.
void entities_step(Model& model, const Batch& batch);
void neural_filter_step(Model& model, const Batch& batch);

}  // namespace fused
