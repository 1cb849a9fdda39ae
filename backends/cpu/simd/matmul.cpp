// One tile of a matrix product. `b` is taken in narrow panels, and `a` is read where it lies.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/matmul.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/matmul.hpp"
#include "cpu/simd/rows.hpp"
#include "cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stw::cpu::simd::HWY_NAMESPACE {
namespace {

// A block of totals takes half to three quarters of the registers.
constexpr int64_t kBlockRows = HWY_MAX_BYTES >= 64 || HWY_ARCH_ARM_A64 ? 8 : 6;
// A panel of this depth fills a third of a first-level cache.
constexpr int64_t kPanelDepth = 128;
// Rows that are further apart would evict one another from that cache, and are packed first.
constexpr size_t kNearRowBytes = 256;

template <class T>
struct Operand {
  const T* data;
  int64_t row_stride, column_stride;

  explicit Operand(const stw_matrix& matrix)
      : data(static_cast<const T*>(matrix.data)),
        row_stride(matrix.row_stride),
        column_stride(matrix.column_stride) {}
  const T* at(int64_t row, int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
};

// The columns of the product that one panel gives, over part of the depth.
template <class T, int64_t kVectors>
class Panel {
  static constexpr hn::ScalableTag<T> d{};
  static constexpr int64_t kColumns = kVectors * kLanes<T>;

 public:
  Panel(const Matmul& job, int64_t column, int64_t first)
      : job_(job),
        column_(column),
        columns_(std::min(kColumns, job.n - column)),
        first_(first),
        depth_(std::min(kPanelDepth, job.k - first)) {
    const Operand<T> b(job.b);
    if (b.column_stride != 1) {
      if (columns_ < kColumns) std::memset(values_, 0, depth_ * sizeof values_[0]);
      simd::copy_block({b.at(first, column), b.row_stride, b.column_stride, values_, kColumns,
                        depth_, columns_, sizeof(T), 1});
    } else if (columns_ == kColumns &&
               (job.m <= 2 * kBlockRows || b.row_stride * sizeof(T) <= kNearRowBytes)) {
      panel_ = b.at(first, column);
      panel_stride_ = b.row_stride;
    } else {
      for (int64_t p = 0; p < depth_; ++p) {
        STW_UNROLL
        for (int64_t v = 0; v < kVectors; ++v)
          store(read(b.at(first + p, column), v), d, &values_[p][v * kLanes<T>]);
      }
    }
  }

  void multiply_all() const {
    int64_t row = 0;
    for (; row + kBlockRows <= job_.m; row += kBlockRows) multiply_rows<kBlockRows>(row);
    if (row + 4 <= job_.m) multiply_rows<4>(std::exchange(row, row + 4));
    for (; row < job_.m; ++row) multiply_rows<1>(row);
  }

 private:
  HWY_INLINE int64_t lanes_in(int64_t vector) const {
    return std::min(columns_ - vector * kLanes<T>, kLanes<T>);
  }

  HWY_INLINE auto read(const T* row, int64_t vector) const {
    const T* from = row + vector * kLanes<T>;
    return columns_ == kColumns ? load(d, from) : load_first(d, from, lanes_in(vector));
  }

  template <int64_t kRows>
  HWY_INLINE void multiply_rows(int64_t row) const {
    const Operand<T> a(job_.a);
    T* out = static_cast<T*>(job_.out) + row * job_.out_stride + column_;
    const T* bias = job_.bias ? static_cast<const T*>(job_.bias) + column_ : nullptr;
    hn::Vec<hn::ScalableTag<T>> totals[kRows * kVectors];
    STW_UNROLL
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      const T* start = first_ > 0 || job_.accumulates ? out + i / kVectors * job_.out_stride : bias;
      totals[i] = start ? read(start, i % kVectors) : hn::Zero(d);
    }
    const bool rectified = job_.relu && first_ + depth_ == job_.k;
    const T* factors = a.at(row, first_);
    const T* panel = panel_;
    for (int64_t p = 0; p < depth_; ++p, factors += a.column_stride, panel += panel_stride_) {
      STW_UNROLL
      for (int64_t i = 0; i < kRows * kVectors; ++i) {
        totals[i] = hn::MulAdd(hn::Set(d, factors[i / kVectors * a.row_stride]),
                               load(d, panel + i % kVectors * kLanes<T>), totals[i]);
      }
    }
    STW_UNROLL
    for (int64_t i = 0; i < kRows * kVectors; ++i) {
      if (rectified) totals[i] = hn::IfThenZeroElse(totals[i] <= hn::Zero(d), totals[i]);
      T* to = out + i / kVectors * job_.out_stride + i % kVectors * kLanes<T>;
      columns_ == kColumns ? store(totals[i], d, to)
                           : store_first(totals[i], d, to, lanes_in(i % kVectors));
    }
  }

  const Matmul& job_;
  int64_t column_, columns_, first_, depth_;
  alignas(64) T values_[kPanelDepth][kColumns];
  const T* panel_ = values_[0];
  int64_t panel_stride_ = kColumns;
};

// With few rows or one column, packing would cost more than the product.
template <class T>
void multiply_by_dots(const Matmul& job) {
  const Operand<T> a(job.a);
  const Operand<T> b(job.b);
  for (int64_t j = 0; j < job.n; ++j) {
    const T bias = job.bias ? static_cast<const T*>(job.bias)[j] : 0;
    for (int64_t i = 0; i < job.m; ++i) {
      const T total = bias + dot(a.at(i, 0), b.at(0, j), job.k);
      static_cast<T*>(job.out)[i * job.out_stride + j] = job.relu && total <= 0 ? 0 : total;
    }
  }
}

template <class T>
void multiply_as(const Matmul& job) {
  if (job.by_dots) return multiply_by_dots<T>(job);
  for (int64_t first = 0; first == 0 || first < job.k; first += kPanelDepth) {
    for (int64_t column = 0; column < job.n; column += 2 * kLanes<T>) {
      if (job.n - column > kLanes<T>) {
        Panel<T, 2>(job, column, first).multiply_all();
      } else {
        Panel<T, 1>(job, column, first).multiply_all();
      }
    }
  }
}

void multiply(const Matmul& job) {
  job.dtype == STW_F32 ? multiply_as<float>(job) : multiply_as<double>(job);
}

}  // namespace
}  // namespace stw::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void stw::cpu::simd::multiply(const Matmul& job) { STW_DISPATCH(multiply)(job); }
#endif
