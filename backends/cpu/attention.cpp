// Attention, one block of a head's queries at a time, so that its scores never leave the cache.

#include <cmath>
#include <cstring>

#include "cpu/host.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/matmul.hpp"
#include "cpu/simd/normalize.hpp"

namespace stw::cpu {
namespace {

// Each block transposes the keys again, which costs as much as about 8 of its rows.
constexpr int64_t kBlockRows = 64;
// Exporters hide a key with the lowest finite number. A key that is masked by `kHidden` has no
// share beside one that is masked by less than `kVisible`.
constexpr double kHidden = -1e30;
constexpr double kVisible = -1e20;

struct Keys {
  int64_t first, last;
};

class Block {
 public:
  Block(const stw_attention_args& args, int64_t head, int64_t row)
      : args_(args),
        head_(head),
        row_(row),
        rows_(std::min(kBlockRows, args.queries - row)),
        mask_(args.mask.data ? rows_of(args.mask, row) : stw_matrix{}) {}

  void attend(void* scores) const {
    const auto [first, last] = visible_keys();
    const int64_t count = std::max<int64_t>(last - first, 0);
    void* out = advance(args_.out, args_.dtype, (head_ * args_.queries + row_) * args_.value_width);
    if (count == 0)
      return void(std::memset(out, 0, rows_ * args_.value_width * size_of(args_.dtype)));
    stw_matrix keys = rows_of(args_.key, first);
    std::swap(keys.row_stride, keys.column_stride);
    multiply(rows_of(args_.query, row_), keys, args_.width, count, scores);
    simd::attention_weights({.dtype = args_.dtype,
                             .scores = scores,
                             .rows = rows_,
                             .width = count,
                             .scale = args_.scale,
                             .mask = mask_.data ? advance(mask_.data, args_.dtype, first) : nullptr,
                             .mask_stride = mask_.row_stride,
                             .diagonal = args_.causal ? row_ - first : count});
    multiply({scores, 0, count, 1}, rows_of(args_.value, first), count, args_.value_width, out);
  }

 private:
  // This head's matrix, from that row on.
  stw_matrix rows_of(const stw_view& view, int64_t row) const {
    int64_t offset = row * view.strides[args_.ndim];
    for (int64_t axis = args_.ndim - 1, rest = head_; axis >= 0; rest /= args_.shape[axis--])
      offset += rest % args_.shape[axis] * view.strides[axis];
    return {advance(view.data, args_.dtype, offset), 0, view.strides[args_.ndim], 1};
  }

  void multiply(const stw_matrix& a, const stw_matrix& b, int64_t k, int64_t n, void* out) const {
    simd::multiply({.dtype = args_.dtype,
                    .m = rows_,
                    .n = n,
                    .k = k,
                    .a = a,
                    .b = b,
                    .out = out,
                    .out_stride = n});
  }

  double mask_at(int64_t row, int64_t key) const {
    const int64_t place = row * mask_.row_stride + key;
    return args_.dtype == STW_F32 ? static_cast<const float*>(mask_.data)[place]
                                  : static_cast<const double*>(mask_.data)[place];
  }

  // Leaves out the keys at either end that no query of the block sees, such as padding.
  Keys visible_keys() const {
    const auto end_of = [&](int64_t row) {
      return args_.causal ? std::min(args_.keys, row_ + row + 1) : args_.keys;
    };
    if (!mask_.data) return {0, end_of(rows_ - 1)};
    Keys seen = {args_.keys, 0};
    const bool rows_are_alike = mask_.row_stride == 0 && !args_.causal;
    for (int64_t row = rows_are_alike ? 0 : rows_ - 1; row >= 0; --row) {
      Keys own = {0, end_of(row)};
      int64_t visible = 0;
      while (visible < own.last && mask_at(row, visible) <= kVisible) ++visible;
      const double hidden = visible < own.last ? kHidden : -HUGE_VAL;
      while (own.first < own.last && mask_at(row, own.first) <= hidden) ++own.first;
      if (own.first == own.last) continue;
      while (own.last > seen.last && mask_at(row, own.last - 1) <= hidden) --own.last;
      seen = {std::min(seen.first, own.first), std::max(seen.last, own.last)};
    }
    return seen;
  }

  const stw_attention_args& args_;
  int64_t head_, row_, rows_;
  stw_matrix mask_;
};

}  // namespace

void run(const stw_attention_args& args) {
  int64_t heads = 1;
  for (int64_t axis = 0; axis < args.ndim; ++axis) heads *= args.shape[axis];
  if (heads * args.queries * args.value_width == 0) return;
  const int64_t blocks = divide_up(args.queries, kBlockRows);
  // The softmax of a score costs as much as about 64 multiplications.
  const int64_t work = work_of(stw_matmul_args{.batch = heads,
                                               .m = args.queries,
                                               .n = args.keys + 16,
                                               .k = args.width + args.value_width + 64});
  const int64_t workers = std::min(workers_for(work), heads * blocks);
  const Scratch<char> scores(std::min(kBlockRows, args.queries) * args.keys * size_of(args.dtype),
                             workers);
  parallel_ranges(heads * blocks, workers, [&](int64_t block, int64_t last, int64_t worker) {
    for (; block < last; ++block)
      Block(args, block / blocks, block % blocks * kBlockRows).attend(scores.data(worker));
  });
}

}  // namespace stw::cpu
