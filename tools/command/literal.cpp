#include "literal.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

namespace command {
namespace {

using nlohmann::json;

struct Numbers {
  strewn::Shape shape;
  std::vector<int64_t> integers;  // as long as `reals` only if all are integers
  std::vector<double> reals;

  void add(const json& value, size_t axis) {
    if (value.is_array() != (axis < shape.size()) ||
        (value.is_array() && std::ssize(value) != shape[axis])) {
      throw std::runtime_error("its lists are not all of one length and depth");
    }
    if (value.is_array()) {
      for (const json& item : value) add(item, axis + 1);
    } else {
      add_number(value.is_boolean() ? json(int64_t{value.get<bool>()}) : value);
    }
  }

  void add_number(const json& value) {
    if (!value.is_number()) throw std::runtime_error("it holds something other than numbers");
    reals.push_back(value.get<double>());
    const bool too_large = value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX;
    if (value.is_number_integer() && !too_large) integers.push_back(value.get<int64_t>());
  }
};

template <class T>
void print_axis(const T*& values, const strewn::Shape& shape, size_t axis, std::ostream& out) {
  if (axis == shape.size()) {
    char text[32];
    out.write(text, std::to_chars(text, std::end(text), *values++).ptr - text);
    return;
  }
  const std::string separator =
      axis + 1 == shape.size() ? ", " : ",\n" + std::string(axis + 1, ' ');
  out << '[';
  for (int64_t item = 0; item < shape[axis]; ++item) {
    if (item > 0) out << separator;
    print_axis(values, shape, axis + 1, out);
  }
  out << ']';
}

template <class T>
void print_as(const strewn::Context& context, const strewn::Tensor& tensor, std::ostream& out) {
  const std::vector<T> values = strewn::read<T>(context, tensor);
  const T* next = values.data();
  print_axis(next, tensor.shape(), 0, out);
}

}  // namespace

strewn::Tensor parse_literal(const strewn::Context& context, const std::string& text) {
  const json items = json::parse("[" + text + "]", nullptr, false);
  if (items.is_discarded())
    throw std::runtime_error("it is neither numbers with commas nor a file");
  const json& value = items.size() == 1 ? items[0] : items;
  Numbers numbers;
  for (const json* list = &value; list->is_array(); list = &list->front()) {
    if (numbers.shape.size() == STW_MAX_NDIM) throw std::runtime_error("it is nested too deeply");
    numbers.shape.push_back(std::ssize(*list));
    if (list->empty()) break;
  }
  numbers.add(value, 0);
  return numbers.integers.size() == numbers.reals.size()
             ? strewn::tensor(context, numbers.shape, numbers.integers)
             : strewn::tensor(context, numbers.shape, numbers.reals);
}

void print_literal(const strewn::Context& context, const strewn::Tensor& tensor,
                   std::ostream& out) {
  switch (tensor.dtype()) {
    case STW_F64:
      return print_as<double>(context, tensor, out);
    case STW_F32:
    case STW_F16:
    case STW_BF16:
      return print_as<float>(context, tensor, out);
    default:
      return print_as<int64_t>(context, tensor, out);
  }
}

}  // namespace command
