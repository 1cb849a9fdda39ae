// The gradient rules of the scatters.

#include <cmath>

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
    const bool own = selection.own_lists;
    const int64_t lists = own ? data_shape_[0] : 1;
    const int64_t count = selection.indices.size() / lists;
    slices_ = {1, 2, selection.indices, selection.rule, data_shape_.with(1, count), false, own};
    incoming_ = reshape(context_, back.incoming, data_shape_);
  }

  void of_writes() const {
    if (back_.wants(kData)) give(kData, without_written(incoming_));
    if (back_.wants(kSource)) give(kSource, gather_last(context_, incoming_, slices_));
  }

  void of_sum() const { of_shares(incoming_); }

  void of_mean() const {
    const auto ones = [&](const Shape& shape) { return constant(context_, STW_I64, shape, 1); };
    const Selection rows = {0, 1, slices_.indices, slices_.rule, {slices_.shape[1]}};
    const Tensor sizes = scatter(context_, ones({data_shape_[1]}), rows, ones(rows.shape),
                                 {STW_REDUCE_SUM, combination_.include_self});
    const Tensor divisors = reshape(context_, sizes, {data_shape_[1], 1});
    of_shares(divide_by(context_, incoming_, divisors, incoming_.dtype()));
  }

  void of_extreme(const Tensor& all_winners) const {
    const Tensor winners = reshape(context_, all_winners, data_shape_);
    if (back_.wants(kData)) {
      const Tensor zero = scalar(context_, incoming_.dtype(), 0);
      give(kData, choose(context_, differs(context_, winners, -1), zero, incoming_));
    }
    if (!back_.wants(kSource)) return;
    if (!context_.recording && is_quicker_by_rows())
      return give(kSource, gather_won(context_, incoming_, slices_, winners));
    const Selection won = select_along(context_, slices_.shape, winners, 1);
    give(kSource, scatter_sum(context_, slices_.shape, won, incoming_));
  }

  // A factor's gradient is the product of the other factors. For the source that is found by
  // dividing the whole product, in f64, with zeros and infinities counted separately.
  void of_product(const Tensor& before, const Tensor& source) const {
    const auto wide = [&](const Tensor& tensor, const Shape& shape) {
      return as_type(context_, reshape(context_, tensor, shape), STW_F64);
    };
    const Tensor incoming = wide(incoming_, data_shape_);
    const Tensor members = wide(source, slices_.shape);
    const auto times_incoming = [&](const Tensor& others, const Tensor& gradient) {
      return as_type(context_, multiply(context_, others, gradient), incoming_.dtype());
    };
    if (back_.wants(kData)) {
      const Tensor ones = constant(context_, STW_F64, data_shape_, 1);
      give_data(
          times_incoming(scatter(context_, ones, slices_, members, {STW_REDUCE_PROD}), incoming));
    }
    if (!back_.wants(kSource)) return;
    const Factors data = split(wide(before, data_shape_));
    const Factors each = split(members);
    const auto total = [&](Tensor Factors::*part, stw_reduce how) {
      const Tensor rows =
          scatter(context_, data.*part, slices_, each.*part, {how, combination_.include_self});
      return gather(context_, rows, slices_);
    };
    const auto sum_of_others = [&](Tensor Factors::*part) {
      return subtract(context_, total(part, STW_REDUCE_SUM), each.*part);
    };
    const Tensor others =
        joined({divide(context_, total(&Factors::ordinary, STW_REDUCE_PROD), each.ordinary),
                sum_of_others(&Factors::zeros), sum_of_others(&Factors::zero_count),
                sum_of_others(&Factors::infinity_count)});
    // A member whose index was dropped gets a gradient of 0.
    const Tensor kept = gather(context_, constant(context_, STW_BOOL, data_shape_, 1), slices_);
    give(kSource,
         times_incoming(choose(context_, kept, others, 0), gather(context_, incoming, slices_)));
  }

 private:
  // A NaN counts as a zero and as an infinity.
  struct Factors {
    Tensor ordinary;  // the product of the finite, nonzero factors and of the signs of infinities
    Tensor zeros;     // the sum of the zeros: 0, but with a derivative
    Tensor zero_count;
    Tensor infinity_count;
  };

  // Whether the source's rows fetch what they won sooner than the data's elements go to their
  // winners. Moving one element, or starting on a row, takes as long as comparing 16 in a row.
  bool is_quicker_by_rows() const {
    constexpr int64_t kCost = 16;
    const int64_t width = data_shape_[2];
    return slices_.shape[1] * (kCost + width) / kCost < data_shape_[1] * width;
  }

  Tensor number(double value) const { return scalar(context_, STW_F64, value); }

  Factors split(const Tensor& values) const {
    const auto apply = [&](stw_map_function function, const Tensor& a, double b) {
      return map(context_, function, STW_F64, {a, number(b)}, STW_F64);
    };
    const Tensor nonzero = apply(STW_MAP_DIFFERS, values, 0);
    const Tensor infinite = apply(STW_MAP_DIFFERS, apply(STW_MAP_MULTIPLY, values, 0), 0);
    const Tensor signs = apply(STW_MAP_SUBTRACT, apply(STW_MAP_RELU_GRADIENT, values, 2), 1);
    const Tensor no_zero = multiply(context_, nonzero, apply(STW_MAP_DIFFERS, values, NAN));
    return {choose(context_, infinite, signs, choose(context_, nonzero, values, 1)),
            choose(context_, nonzero, number(0), values), subtract(context_, number(1), no_zero),
            infinite};
  }

  Tensor joined(const Factors& factors) const {
    const Tensor lone_zero =
        choose(context_, differs(context_, factors.zero_count, 1), number(0), factors.zeros);
    const Tensor zeros = choose(context_, factors.zero_count, lone_zero, 1);
    const Tensor infinities = choose(context_, factors.infinity_count, number(HUGE_VAL), 1);
    return multiply(context_, factors.ordinary, multiply(context_, zeros, infinities));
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
  Selection slices_;  // the selection in the data
  Tensor incoming_;
};

}  // namespace

void record_scatter(Context& context, const Tensor& out, const Tensor& before,
                    const Selection& selection, const Tensor& source, Combination combination,
                    const Tensor& winners) {
  const bool product = combination.reduce == STW_REDUCE_PROD;
  record(out, {before, source},
         [selection = SavedSelection(context, selection), combination, winners = Saved(winners),
          before = keep(context, product ? before : Tensor()),
          source = keep(context, product ? source : Tensor())](Backward& back) {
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
