// The gradient rules of the scatters.

#include "ops/selection.hpp"

namespace stw::ops {
namespace {

constexpr size_t kData = 0;
constexpr size_t kSource = 1;

// Works with the data as [outer, rows, width] and the source as [outer, count, width].
class ScatterGradient {
 public:
  ScatterGradient(Backward& back, const Selection& selection, Combination combination)
      : back_(back), context_(back.context), combination_(combination) {
    const Shape& shape = back.incoming.shape();
    data_shape_ = {shape.count(0, selection.first), shape.count(selection.first, selection.last),
                   shape.count(selection.last, shape.ndim())};
    const int64_t count = selection.indices.size();
    slices_ = {1, 2, selection.indices, selection.rule, data_shape_.with(1, count)};
    rows_ = {0, 1, selection.indices, selection.rule, {count}};
    incoming_ = reshape(context_, back.incoming, data_shape_);
  }

  void of_writes() const {
    if (back_.wants(kData)) give(kData, without_written(incoming_));
    if (!back_.wants(kSource)) return;
    const Tensor writers = positions(context_, rows_.shape[0]);
    const Tensor last_writers =
        scatter(context_, constant(context_, STW_I64, {data_shape_[1]}, -1), rows_, writers, {});
    // Turned round, that is the row for each writer that won one.
    const Tensor rows = scatter(context_, constant(context_, STW_I64, rows_.shape, -1),
                                select_axis(context_, rows_.shape, last_writers, 0),
                                positions(context_, data_shape_[1]), {});
    give(kSource, gather(context_, incoming_, select_axis(context_, data_shape_, rows, 1)));
  }

  void of_sum() const { of_shares(incoming_); }

  void of_mean() const {
    const auto ones = [&](const Shape& shape) { return constant(context_, STW_I64, shape, 1); };
    const Tensor sizes = scatter(context_, ones({data_shape_[1]}), rows_, ones(rows_.shape),
                                 {STW_REDUCE_SUM, combination_.include_self});
    const Tensor divisors = reshape(context_, sizes, {data_shape_[1], 1});
    of_shares(divide_by(context_, incoming_, divisors, incoming_.dtype()));
  }

  void of_extreme(const Tensor& all_winners) const {
    const Tensor winners = reshape(context_, all_winners, data_shape_);
    if (back_.wants(kData)) {
      const Tensor zero = scalar(context_, incoming_.dtype(), 0);
      give(kData, where(context_, differs(context_, winners, -1), zero, incoming_));
    }
    if (back_.wants(kSource)) {
      const Selection won = select_along(context_, slices_.shape, winners, 1);
      give(kSource, scatter_sum(context_, slices_.shape, won, incoming_));
    }
  }

  // A factor's gradient is the product of the others. Zeros are kept apart, so that it can be found
  // by division.
  void of_product(const Tensor& before, const Tensor& source) const {
    const Factors data = split(reshape(context_, before, data_shape_));
    const Factors members = split(reshape(context_, source, slices_.shape));
    const auto reduce = [&](Tensor Factors::*part, stw_reduce how) {
      return scatter(context_, data.*part, slices_, members.*part,
                     {how, combination_.include_self});
    };
    const Tensor incoming = as_type(context_, incoming_, data.others.dtype());
    const Factors all = {multiply(context_, reduce(&Factors::others, STW_REDUCE_PROD), incoming),
                         reduce(&Factors::zeros, STW_REDUCE_SUM),
                         reduce(&Factors::zero_count, STW_REDUCE_SUM)};
    if (back_.wants(kData)) give_data(all_but(all, data));
    if (!back_.wants(kSource)) return;
    const auto of_members = [&](const Tensor& part) { return gather(context_, part, slices_); };
    give(kSource,
         all_but({of_members(all.others), of_members(all.zeros), of_members(all.zero_count)},
                 members));
  }

 private:
  struct Factors {
    Tensor others;  // the product of those that are not zero
    Tensor zeros;   // the sum of those that are: 0, but with a derivative
    Tensor zero_count;
  };

  Factors split(const Tensor& stored) const {
    const Tensor values = as_type(context_, stored, compute_type(stored.dtype()));
    const Tensor nonzero = differs(context_, values, 0);
    const Tensor zero = scalar(context_, values.dtype(), 0);
    return {where(context_, nonzero, values, 1), where(context_, nonzero, zero, values),
            where(context_, nonzero, zero, 1)};
  }

  Tensor all_but(const Factors& all, const Factors& one) const {
    const Tensor zero_count = subtract(context_, all.zero_count, one.zero_count);
    const Tensor zero = scalar(context_, zero_count.dtype(), 0);
    const Tensor lone_zero = where(context_, differs(context_, zero_count, 1), zero,
                                   subtract(context_, all.zeros, one.zeros));
    const Tensor zeros = where(context_, differs(context_, zero_count, 0), lone_zero, 1);
    const Tensor product = multiply(context_, divide(context_, all.others, one.others), zeros);
    return as_type(context_, product, incoming_.dtype());
  }

  void of_shares(const Tensor& shares) const {
    if (back_.wants(kData)) give_data(shares);
    if (back_.wants(kSource)) give(kSource, gather(context_, shares, slices_));
  }

  Tensor without_written(const Tensor& gradient) const {
    return scatter(context_, gradient, slices_,
                   constant(context_, gradient.dtype(), slices_.shape, 0), {});
  }

  void give_data(const Tensor& gradient) const {
    give(kData, combination_.include_self ? gradient : without_written(gradient));
  }

  void give(size_t input, const Tensor& gradient) const {
    back_.give(input, as_shape(context_, gradient, back_.input_shape(input)));
  }

  Backward& back_;
  Context& context_;
  Combination combination_;
  Shape data_shape_;
  Selection slices_;  // of the data
  Selection rows_;    // of a list with one entry for each row
  Tensor incoming_;
};

}  // namespace

void record_scatter(Context& context, const Tensor& out, const Tensor& before,
                    const Selection& selection, const Tensor& source, Combination combination,
                    const Tensor& winners) {
  const bool product = combination.reduce == STW_REDUCE_PROD;
  record(out, {before, source},
         [selection = SavedSelection(context, selection), combination, winners = Saved(winners),
          before = Saved(product ? before : Tensor()),
          source = Saved(product ? source : Tensor())](Backward& back) {
           const ScatterGradient gradient(back, selection.get(), combination);
           switch (combination.reduce) {
             case STW_REDUCE_NONE:
               return gradient.of_writes();
             case STW_REDUCE_SUM:
               return gradient.of_sum();
             case STW_REDUCE_MEAN:
               return gradient.of_mean();
             case STW_REDUCE_PROD:
               return gradient.of_product(before.get(), source.get());
             default:
               return gradient.of_extreme(winners.get());
           }
         });
}

}  // namespace stw::ops
