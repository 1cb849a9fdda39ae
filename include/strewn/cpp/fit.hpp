// What the ready-made models share; see fit.h.
//
// They take ids as a range of strings or of integers, or as Keys, and numbers as a range or a
// Tensor. They answer in strings, or with `<int64_t>` in integers:
// `model.recommend<int64_t>(context, 7, 10)`.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "../fit.h"
#include "text.hpp"

namespace strewn {

// An answer, with its probability or its score.
template <class Id = std::string>
struct Scored {
  Id id;
  float score;
};

// Best first.
template <class Id = std::string>
using Ranking = std::vector<Scored<Id>>;

// A training that goes a piece at a time, so that a program can show its progress or abandon it.
//
//   while (fit.progress() < 1 && !cancelled) fit.advance(context, 0.1);
class Fit {
 public:
  stw_fit* get() const noexcept { return handle_.get(); }
  void advance(const Context& context, double seconds) const {
    context.check(stw_fit_advance(context.get(), get(), seconds));
  }
  double progress() const { return stw_fit_progress(get()); }

 protected:
  Fit() = default;

  detail::Handle<stw_fit, stw_fit_retain, stw_fit_release> handle_;
};

namespace detail {

// Not `char`, so that one string is never taken for a range of integer ids.
template <class T>
concept Integer = std::integral<T> && sizeof(T) > 1;

template <class T>
concept SingleId = Integer<T> || std::convertible_to<const T&, std::string_view>;

inline Keys as_texts(const Context&, const Keys& texts) { return texts; }
Keys as_texts(const Context& context, const std::ranges::range auto& texts) {
  return strings(context, texts);
}

inline Keys as_ids(const Context&, const Keys& ids) { return ids; }
template <std::ranges::range Range>
Keys as_ids(const Context& context, const Range& ids) {
  using Id = std::ranges::range_value_t<Range>;
  static_assert(SingleId<Id>, "ids are a range of strings or of integers");
  if constexpr (Integer<Id>) {
    std::vector<int64_t> integers;
    for (const Id id : ids) {
      if (!std::in_range<int64_t>(id)) {
        throw Error(STW_ERROR_ARGUMENT, "tensor_create", "values",
                    "the id " + std::to_string(id) + " is too large for i64; give ids as strings");
      }
      integers.push_back(static_cast<int64_t>(id));
    }
    return tensor(context, {std::ssize(integers)}, integers);
  } else {
    return strings(context, ids);
  }
}

inline Tensor as_numbers(const Context&, const Tensor& numbers) { return numbers; }
Tensor as_numbers(const Context& context, const std::ranges::range auto& numbers) {
  std::vector<double> values;
  std::ranges::transform(numbers, std::back_inserter(values),
                         [](auto number) { return static_cast<double>(number); });
  return tensor(context, {std::ssize(values)}, values);
}

inline int64_t integer_id(const std::string& id) {
  int64_t integer = 0;
  std::from_chars(id.data(), id.data() + id.size(), integer);
  if (std::to_string(integer) == id) return integer;
  throw Error(STW_ERROR_DTYPE, "tensor_read", "dtype", "the id \"" + id + "\" is no integer");
}

template <class Id>
std::vector<Id> read_ids(const Context& context, const Keys& keys) {
  static_assert(std::same_as<Id, std::string> || std::same_as<Id, int64_t>);
  std::vector<Id> ids;
  if constexpr (std::same_as<Id, std::string>) {
    if (keys.lengths) return read_strings(context, keys);
    for (const int64_t id : read<int64_t>(context, keys.keys)) ids.push_back(std::to_string(id));
  } else {
    if (!keys.lengths) return read<int64_t>(context, keys.keys);
    for (const std::string& id : read_strings(context, keys)) ids.push_back(integer_id(id));
  }
  return ids;
}

}  // namespace detail
}  // namespace strewn
