// One call of an operator: its inputs, what a reference loop makes of them, and its forms.
#pragma once

#include <functional>
#include <optional>

#include "support/exchange.hpp"

namespace strewn::tests {

// One result or several.
template <class Result>
struct Results : std::vector<Result> {
  Results(Result only) { this->push_back(std::move(only)); }
  Results(std::vector<Result> all) : std::vector<Result>(std::move(all)) {}
};

struct Operands {
  const Tensor& operator[](int64_t i) const { return tensors[i]; }

  Context context;
  Tensors tensors;
};

// How far a floating-point result may be from the reference: it combines up to `terms` numbers of
// about `size` in the compute type, and is rounded once. With no terms it must be equal.
struct Rounding {
  double terms = 0;
  double size = 1;
};

// The rounding of a reduction of up to `terms` numbers near 1. Those that only choose have none.
Rounding sum_of(int64_t terms, stw_reduce reduce = STW_REDUCE_SUM);

// An input of indices that the operator must check. Element i has limit `limits[i % size]`.
struct Bound {
  int64_t input = -1;
  std::string argument{};
  Shape limits{};
};

struct Case {
  std::string settings{};  // the attributes, for the report of a failure
  Arrays inputs{};
  std::function<Results<Array>(const Arrays&)> expected{};
  std::function<Results<Tensor>(const Operands&)> call{};
  std::function<void(const Operands&, const Tensor& out)> into{};
  std::function<void(const Operands&)> in_place{};  // leaves the result in the first input
  Rounding rounding{};
  std::vector<int64_t> differentiable{};  // the inputs on which the first result depends smoothly
  bool second_derivatives = true;
  bool has_f64_form = true;  // whether the call also takes these inputs widened to f64
  Bound bound{};
  std::optional<int64_t> seed{};  // which a random call starts from each time
};

// "axis 1, mode 0" from {{"axis", 1}, {"mode", 0}}.
struct Setting {
  template <class Number>
  Setting(const char* label, Number number) : name(label), value(static_cast<double>(number)) {}

  const char* name;
  double value;
};
std::string describe(std::initializer_list<Setting> settings);

// The settings, and each input's type and shape, with its values if they are few.
std::string describe(const Case& example);
std::string describe(const Array& array);

}  // namespace strewn::tests
