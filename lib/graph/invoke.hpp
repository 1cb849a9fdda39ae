// Calls a function of lib/ops with the arguments of a Call. Functions of one type share their code.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "core/memory.hpp"
#include "graph/strewn_operator.hpp"

namespace stw::graph {

// Null past the last, since a node may leave out optional inputs at its end.
const Tensor& next_tensor(Call& call);
std::span<const Tensor> next_tensors(Call& call);
std::span<const int64_t> next_integers(Call& call);
Shape next_shape(Call& call);
// Takes over the only result.
void give(Call& call, stw_tensor* result);

template <class Type>
decltype(auto) next_argument(Call& call) {
  if constexpr (std::is_same_v<Type, Tensor>) {
    return next_tensor(call);
  } else if constexpr (std::is_same_v<Type, std::span<const Tensor>>) {
    return next_tensors(call);
  } else if constexpr (std::is_same_v<Type, std::span<const int64_t>>) {
    return next_integers(call);
  } else if constexpr (std::is_same_v<Type, Shape>) {
    return next_shape(call);
  } else if constexpr (std::is_same_v<Type, bool>) {
    return *call.words++ != 0;
  } else {  // a number, or options, which are all 64 bits wide
    constexpr size_t kBytes = sizeof(Type);
    std::array<int64_t, kBytes / sizeof(int64_t)> words;
    std::memcpy(words.data(), call.words, sizeof words);
    call.words += words.size();
    return std::bit_cast<Type>(words);
  }
}

// A class, since only braces make sure that arguments are worked out in order.
template <class Result, class... Types>
struct Invocation {
  Invocation(Result (*function)(Context&, Types...), Call& call, Types... arguments) {
    if constexpr (std::is_void_v<Result>) {
      function(call.context, arguments...);
    } else if constexpr (std::is_same_v<Result, Tensor>) {
      give(call, function(call.context, arguments...).leak());
    } else {
      Result results = function(call.context, arguments...);
      std::move(results.begin(), results.begin() + call.outputs.size(), call.outputs.begin());
    }
  }
};

template <class Result, class... Types>
[[gnu::noinline]] void invoke_function(Call& call, Result (*function)(Context&, Types...)) {
  Invocation<Result, Types...>{function, call, next_argument<std::remove_cvref_t<Types>>(call)...};
}

template <auto kFunction>
void invoke(Call& call) {
  invoke_function(call, kFunction);
}

}  // namespace stw::graph
