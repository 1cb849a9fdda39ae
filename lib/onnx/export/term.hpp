// Arithmetic on the values of a graph that is being written: each call adds ONNX nodes to it.
//
//   const Term norms = emit("Sqrt", {sum(x * x, 1, kKeep)});
#pragma once

#include "onnx/node.hpp"

namespace stw::onnx::forms {

class Form;
struct Operand;

// The end of any axis.
constexpr int64_t kEnd = INT64_MAX;
constexpr bool kKeep = true;

// Axes may be negative. Shapes and sizes are i64, and are worked out at run time.
struct Term {
  explicit operator bool() const { return value != kAbsent; }

  Term shape() const;
  Term shape(int64_t first, int64_t last) const;
  Term dim(int64_t axis) const;  // 0-d
  Term size() const;             // 0-d

  Term cast(stw_dtype dtype) const;
  Term reshape(Term shape) const;
  Term flat() const;
  Term expand(Term shape) const;
  Term unsqueeze(int64_t axis) const;
  // With `count` more axes of size 1 at the end.
  Term padded(int64_t count) const;
  Term slice(int64_t axis, int64_t start, int64_t stop) const;
  Term take(const Operand& indices, int64_t axis = 0) const;
  // Of `ndim` axes, moves the `count` from `from` on, so that they start at `to`.
  Term moved(int64_t ndim, int64_t from, int64_t to, int64_t count = 1) const;

  Form* form = nullptr;
  ValueId value = kAbsent;
};

// A term, or a number: an integer is i64, and a double has the form's working type.
struct Operand {
  Operand(Term term) : value(term) {}
  Operand(std::signed_integral auto number) : value(int64_t{number}) {}
  Operand(double number) : value(number) {}

  std::variant<Term, int64_t, double> value;
};

// An attribute.
struct Setting {
  const char* name;
  std::variant<int64_t, double, const char*, const Shape*> value;
};

// One operand at least must be a term.
Term emit(const char* op, std::initializer_list<Operand> operands,
          std::initializer_list<Setting> settings = {});

Term operator+(const Operand& a, const Operand& b);
Term operator-(const Operand& a, const Operand& b);
Term operator*(const Operand& a, const Operand& b);
Term operator/(const Operand& a, const Operand& b);
Term less(const Operand& a, const Operand& b);
Term equal(const Operand& a, const Operand& b);
Term where(Term condition, const Operand& a, const Operand& b);
Term concat(std::initializer_list<Term> parts, int64_t axis = 0);
Term filled(const Operand& number, Term shape);

// 0, 1, 2 and so on, up to a 0-d count.
Term count_to(Term count);
// With no axes, over all of them. They count from the front, since ONNX Runtime overlooks a
// negative axis of an empty tensor.
Term reduce(const char* op, Term data, const Axes& axes, bool keep_axes = false);
Term sum(Term data, int64_t axis, bool keep_axes = false);
// `a / b`, and 0 where `b` is 0.
Term ratio(Term a, Term b);
// Of integers, rounded down, and 0 where `b` is 0.
Term floor_divide(Term a, Term b);

}  // namespace stw::onnx::forms
