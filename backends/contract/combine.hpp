// The scalar rules of reductions: how a value is combined into a running total.
#pragma once

#include "numbers.hpp"
#include "operands.h"

namespace stw {

// Whether `value` replaces `best` in a min or a max. A NaN beats any number.
template <stw_reduce kReduce, class T>
STW_PORTABLE bool beats(T value, T best) {
  const bool better = kReduce == STW_REDUCE_MIN ? value < best : value > best;
  if constexpr (std::is_integral_v<T>) return better;
  return better || (std::isnan(value) && !std::isnan(best));
}

template <class T>
STW_PORTABLE bool beats(stw_reduce reduce, T value, T best) {
  return reduce == STW_REDUCE_MIN ? beats<STW_REDUCE_MIN>(value, best)
                                  : beats<STW_REDUCE_MAX>(value, best);
}

template <stw_reduce kReduce, class T>
STW_PORTABLE T combine(T total, T value) {
  if constexpr (kReduce == STW_REDUCE_SUM) return plus(total, value);
  if constexpr (kReduce == STW_REDUCE_PROD) return times(total, value);
  return beats<kReduce>(value, total) ? value : total;
}

template <class T>
STW_PORTABLE T mean_of(T total, int64_t size) {
  if constexpr (std::is_integral_v<T>) {
    return total / size - (total % size < 0);
  } else {
    return total / static_cast<T>(size);
  }
}

}  // namespace stw
